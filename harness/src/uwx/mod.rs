//! HP's IA-64 unwinder, libuwx.

pub mod bindings;
pub mod language;
pub mod target;
