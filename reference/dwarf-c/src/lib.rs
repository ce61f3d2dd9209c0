//! The C ABI of `lockstep-dwarf`, declared and documented in `include/libdwarf.h`.
//!
//! An entry point converts its arguments, makes one call into the producer and converts the result.
//! Its pointer parameters have types that only a C caller can make, such as `Text` and `Dbg`. Each
//! stands for the header's promise about that pointer, so the `unsafe` code is theirs alone.
//!
//! Rust programs are better served by [`lockstep_dwarf`], but can link to these symbols too:
//!
//! ```
//! use std::ffi::{c_char, c_int, c_void};
//! use std::ptr::null_mut;
//! use dwarf as _;
//!
//! type Pointer = *mut c_void;
//! type Callback = extern "C" fn(*mut c_char, c_int, u64, u64, u64, u64, *mut u64, *mut c_int) -> c_int;
//! const DW_DLC_WRITE: u64 = 2;
//!
//! unsafe extern "C" {
//!     fn dwarf_producer_init_b(
//!         flags: u64, callback: Callback, handler: Pointer, argument: Pointer, error: Pointer,
//!     ) -> Pointer;
//!     fn dwarf_producer_finish(dbg: Pointer, error: Pointer) -> u64;
//! }
//!
//! extern "C" fn new_section(
//!     _: *mut c_char, _: c_int, _: u64, _: u64, _: u64, _: u64, _: *mut u64, _: *mut c_int,
//! ) -> c_int {
//!     1
//! }
//!
//! // SAFETY: the handler, its argument and the errors may be null, and `dbg` is finished once.
//! unsafe {
//!     let dbg = dwarf_producer_init_b(DW_DLC_WRITE, new_section, null_mut(), null_mut(), null_mut());
//!     assert_eq!(dwarf_producer_finish(dbg, null_mut()), 1);
//! }
//! ```

mod argument;
mod entry;
mod error;
mod handle;
mod instance;
mod report;
