//! What a producer hands out: sections, their relocations, and both in the form of an ELF file.

mod elf;
mod placement;
mod relocation;
mod section;
mod writer;

pub use placement::{Header, Placed, PlacedRelocations, PlacedSection, Placement};
pub use relocation::{Relocation, RelocationKind, RelocationTarget};
pub use section::{Section, SectionId, SectionKind, Sections};
pub(crate) use writer::Writer;
