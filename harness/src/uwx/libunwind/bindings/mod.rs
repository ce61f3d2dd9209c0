//! What bindgen makes of the part of `libunwind-ia64.h` that the driver uses.

#![allow(dead_code, missing_docs, nonstandard_style, clippy::all)]
#![allow(clippy::undocumented_unsafe_blocks)]

include!("generated.rs");
