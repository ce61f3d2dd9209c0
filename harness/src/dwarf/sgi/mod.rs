//! The libdwarf of the SGI lineage, as Debian ships it: our functions' names with another ABI.
//!
//! The one driver makes its calls, with the help of [`abi`]. It encodes the same requests in other
//! bytes, so [`project`] leaves only what the sections mean to be compared.

pub(super) mod abi;
pub(super) mod attributes;
mod bindings;
mod projection;
mod results;

pub(super) use projection::{listing, project};
pub(super) use results::{in_our_terms, judge_calls};

/// The name of this ABI. Those of its known divergences start with it.
pub(super) const DIALECT: &str = "sgi";
