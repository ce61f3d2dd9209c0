//! What bindgen makes of Debian's `libdwarf.h`, for the functions that the driver calls.

#![allow(dead_code, nonstandard_style, clippy::all)]
#![allow(clippy::undocumented_unsafe_blocks)]

// Handles are opaque in both ABIs, and relocations have one layout.
use crate::dwarf::bindings::{
    Dwarf_P_Attribute, Dwarf_P_Debug, Dwarf_P_Die, Dwarf_P_Expr, Dwarf_P_Fde, Dwarf_Relocation_Data,
};

include!("generated.rs");
