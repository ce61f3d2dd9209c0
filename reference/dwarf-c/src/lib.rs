//! The C ABI of `lockstep-dwarf`, declared and documented in `include/libdwarf.h`.
//!
//! An entry point converts its arguments, makes one call into the producer and converts the result.
//! Its pointer parameters have types that only a C caller can make, such as `Text` and `Dbg`. Each
//! stands for the header's promise about that pointer, so the `unsafe` code is theirs alone.

mod argument;
mod entry;
mod error;
mod handle;
mod instance;
mod report;
