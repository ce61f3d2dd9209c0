//! The C ABI of [`lockstep_uwx`], as declared and documented in `include/uwx.h` and
//! `include/uwx_cache.h`. Each function converts its arguments, calls the unwinder and
//! converts the result.
//!
//! # Safety
//!
//! An environment is *valid* if it is null, or came from [`uwx_init`], has not been freed, and
//! is in use on no other thread. Until [`uwx_set_remote`] is called, the addresses that its
//! walks lead to must be readable in this process. An output is *valid* if it is null or
//! can be written.

mod allocator;
mod answer;
mod callbacks;
pub mod constants;
mod convert;
mod env;
mod symbol_cache;
mod symbols;
mod walk;

pub use env::*;
pub use symbol_cache::SymbolCache;
pub use symbols::*;
pub use walk::*;
