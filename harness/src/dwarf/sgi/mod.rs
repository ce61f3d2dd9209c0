//! The libdwarf of the SGI lineage, as Debian ships it: our functions' names with another ABI.
//!
//! The one driver makes its calls, with the help of [`abi`] and [`translate`]. The library encodes
//! the same requests in other bytes, so [`project`] leaves only their meaning to be compared.

pub(super) mod abi;
mod arguments;
pub(super) mod attributes;
mod bindings;
mod projection;
mod results;

pub(super) use arguments::translate;
pub(super) use projection::{listing, project};
pub(super) use results::{in_our_terms, judge_calls};

/// The name of this ABI. Those of its known divergences start with it.
pub(super) const DIALECT: &str = "sgi";
