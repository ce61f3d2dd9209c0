//! Runs one scenario through two implementations of a C API, and compares all that a caller sees.
//!
//! Everything here is written once, over the [`Api`] trait. Each API is a folder that implements
//! it.
//!
//! ```
//! use lockstep::api::Verdict;
//! use lockstep::dwarf::Dwarf;
//! use lockstep::{Api, Scenario, Transcript};
//!
//! let scenario: Scenario<Dwarf> = "lockstep dwarf 1
//!     dbg = producer_init
//!     unit = new_die dbg compile_unit
//!     add_die_to_debug dbg unit
//!     transform_to_disk_form dbg"
//!     .parse()?;
//! let transcript = Transcript::of_reference(&scenario);
//! assert_eq!(Dwarf::judge(&scenario, &transcript), Verdict::Right);
//! # Ok::<(), lockstep::text::SyntaxError>(())
//! ```

pub mod abi;
pub mod api;
mod apis;
pub mod backtrace;
pub mod blame;
pub mod c_source;
pub mod campaign;
pub mod cases;
pub mod check;
pub mod corpus;
pub mod diff;
pub mod difference;
pub mod dwarf;
pub mod failure;
pub mod files;
pub mod filter;
pub mod finding;
pub mod fuzz_target;
mod implementation;
pub mod known;
pub mod listing;
pub mod mutate;
pub mod pairing;
pub mod recording;
pub mod report;
pub mod rig;
pub mod scenario;
pub mod shrink;
pub mod symbols;
pub mod text;
pub mod transcript;
pub mod uwx;
pub mod worker;

pub use api::Api;
pub use apis::ApiName;
pub use implementation::Implementation;
pub use scenario::Scenario;
pub use transcript::Transcript;
