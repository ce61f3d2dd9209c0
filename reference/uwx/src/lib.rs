//! An IA-64 stack unwinder for any host.
//!
//! An [`Unwinder`] stands in one frame of a [`Target`]: a process, a core file or an emulator.
//! It reads that frame's registers, and [steps](Unwinder::step) to the caller by way of the
//! target's unwind tables.
//!
//! ```
//! use lockstep_uwx::*;
//!
//! /// One function, at 0x1000, that keeps its return address in r33 and ar.pfs in r34.
//! struct Program;
//!
//! const INFO_BLOCK: [u8; 16] = *b"\x01\0\0\0\0\0\x01\0\x46\x21\x02\x3f\0\0\0\0";
//!
//! impl Target for Program {
//!     fn look_up(&mut self, _: Query) -> Result<Answer<'_>, Error> {
//!         let block = InfoBlock { address: 0, function_start: 0x1000, width: Width::Bits64 };
//!         Ok(Unwind::InfoBlock(block).into())
//!     }
//!     fn read_unwind_data<const N: usize>(&mut self, address: u64) -> Option<[u8; N]> {
//!         INFO_BLOCK.get(address as usize..)?.first_chunk().copied()
//!     }
//!     fn read_backing_store(&mut self, address: u64) -> Option<u64> {
//!         // The caller's r32-r34, whose return address of zero ends the stack, then the callee's.
//!         [7, 0, 0, 8, 0x1020, 3 << 7].get(address as usize / 8).copied()
//!     }
//!     fn read_stack(&mut self, _: u64) -> Option<u64> { None }
//!     fn read_register(&mut self, _: Register) -> Option<u64> { None }
//! }
//!
//! let mut unwinder = Unwinder::new(Program, ByteOrder::Little)?;
//! unwinder.start(Context { ip: 0x1010, sp: 0x8000, bsp: 24, cfm: 3 });
//! assert_eq!(unwinder.register(Register::gr(32))?, 8);
//!
//! assert_eq!(unwinder.step()?, Step::Caller);
//! assert_eq!(unwinder.register(Register::IP)?, 0x1020);
//! assert_eq!(unwinder.register(Register::gr(32))?, 7);
//! assert_eq!(unwinder.register(Register::gr(8)), Err(Error::Scratch(Register::gr(8))));
//!
//! assert_eq!(unwinder.step()?, Step::Bottom);
//! # Ok::<(), Error>(())
//! ```
//!
//! No data of the target can make the unwinder panic or loop. It does not notice a stack
//! that leads back to itself, so a walk of an untrusted stack needs a limit on its depth.

#![no_std]
#![forbid(unsafe_code)]

mod backing_store;
mod cache;
mod decode;
mod error;
mod frame;
mod layout;
mod names;
mod place;
pub mod record;
mod register;
mod search;
mod symbols;
mod table;
mod target;
mod unwinder;

pub use allocator_api2;
pub use backing_store::add_to_bsp;
pub use cache::CachePolicy;
pub use decode::{MAX_DESCRIPTOR_BYTES, MAX_STATES};
pub use error::Error;
pub use frame::Context;
pub use layout::FrameLayout;
pub use place::{Location, Place};
pub use register::Register;
pub use symbols::{Symbol, SymbolTable};
pub use table::{ByteOrder, InfoBlock, Table, Width};
pub use target::{Answer, Query, SymbolInfo, SymbolQuery, Target, Unwind, Wanted};
pub use unwinder::{FrameSymbol, Module, Step, Unwinder};
