//! The DWARF producer of elftoolchain's libdwarf.

pub mod bindings;
