//! What a producer hands out: sections, their relocations, and both in the form of an ELF file.

mod elf;
mod name;
mod placement;
mod relocation;
mod section;
mod writer;

pub use name::{SectionId, SectionKind};
pub use placement::{Header, Placed, PlacedRelocations, PlacedSection, Placement};
pub use relocation::{Relocation, RelocationKind, RelocationTarget};
pub use section::{Section, Sections};
pub(crate) use writer::Writer;
