//! A DWARF 2 producer that writes the same bytes as elftoolchain's libdwarf, without its defects.
//!
//! A [`Producer`] collects one compilation unit: entries, line rows, call frames, address ranges,
//! names and macros. [`Producer::finish`] turns them into [`Sections`] of bytes and relocations,
//! which the caller puts in an object file, directly or through [`Sections::place`].
//!
//! A call that fails changes nothing. No input causes a panic, and a failed allocation is
//! [`Error::OutOfMemory`].
//!
//! ```
//! use lockstep_dwarf::constants::*;
//! use lockstep_dwarf::{Config, Link, Producer, SectionId, Value};
//!
//! let mut producer = Producer::new(Config::X86_64);
//! let unit = producer.new_die(DW_TAG_compile_unit, None)?;
//! producer.set_root(unit)?;
//! producer.add_attribute(unit, DW_AT_name, "hello.c")?;
//! let int = producer.new_die(DW_TAG_base_type, Link::Parent(unit))?;
//! producer.add_attribute(int, DW_AT_name, "int")?;
//! producer.add_attribute(int, DW_AT_byte_size, Value::Unsigned(4))?;
//!
//! let sections = producer.finish()?;
//! let names: Vec<_> = sections.iter().map(|section| section.id().name()).collect();
//! assert_eq!(names, [".debug_info", ".debug_abbrev", ".debug_str"]);
//! assert_eq!(sections.get(SectionId::Str).unwrap().data(), b"hello.c\0int\0");
//! # Ok::<(), lockstep_dwarf::Error>(())
//! ```

#![forbid(unsafe_code)]
// The standard's names for its constants are used as patterns.
#![allow(non_upper_case_globals)]

#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct ManualPage;

mod address;
mod aranges;
mod config;
mod cursor;
mod error;
mod expression;
mod frame;
mod id;
mod info;
mod line;
mod lists;
mod macinfo;
mod names;
mod operand;
mod output;
mod producer;
mod store;

/// The constants of the DWARF standard, such as `DW_TAG_variable`.
pub use gimli::constants;

pub use address::{Address, Extent, Range, Symbol};
pub use config::{AddressSize, Config, Endian, Isa, RelocationStyle};
pub use error::{Error, Result};
pub use frame::Cie;
pub use id::{CieId, DieId, ExpressionId, FdeId, Id, kind};
pub use info::{Link, Tag, Value};
pub use line::{DirectoryId, File, FileId, Row};
pub use macinfo::Macro;
pub use names::NameTable;
pub use operand::{Operand, Operands};
pub use output::{
    Header, Placed, PlacedRelocations, PlacedSection, Placement, Relocation, RelocationKind,
    RelocationTarget, Section, SectionId, SectionKind, Sections,
};
pub use producer::Producer;
