//! Runs one scenario through two implementations of a C API, and compares all that a caller sees.
//!
//! Everything here is written once, over the [`Api`] trait. Each API is a folder that implements
//! it.

pub mod api;
pub mod dwarf;
pub mod filter;
pub mod listing;
pub mod scenario;
pub mod symbols;
pub mod text;
pub mod transcript;
pub mod uwx;

pub use api::Api;
pub use scenario::Scenario;
pub use transcript::Transcript;
