//! What bindgen makes of `uwx.h`: types, constants, and `Functions`, the table of entry points.

#![allow(dead_code, missing_docs, nonstandard_style, clippy::all)]
#![allow(clippy::undocumented_unsafe_blocks)]

// Defines the symbols behind `Functions::linked`.
use uwx_c as _;

include!("generated.rs");
