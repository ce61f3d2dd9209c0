//! Giving each section its index and symbol in the caller's ELF file.

use std::ffi::CStr;

use super::elf::{self, Format};
use super::relocation::Relocations;
use crate::store::{LIMIT, Store};
use crate::{
    Error, Relocation, RelocationStyle, RelocationTarget, Result, Section, SectionId, SectionKind,
    Sections, Symbol,
};

/// What the caller needs for a section's ELF header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// The section, or the one that these relocations apply to.
    pub id: SectionId,
    /// Whether it holds DWARF or relocations.
    pub kind: SectionKind,
    /// Its size in bytes, at most `i32::MAX`.
    pub size: u32,
    /// `sh_info`: the index of the section that relocations apply to, and 0 for DWARF.
    pub info: u32,
}

impl Header {
    /// The name, such as `.rela.debug_info`.
    pub fn name(&self) -> &'static str {
        self.id.name_of(self.kind).text
    }

    /// The name, with a NUL.
    #[inline]
    pub fn c_name(&self) -> &'static CStr {
        self.id.name_of(self.kind).terminated
    }
}

/// Where the caller has put a section.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    /// Its index among the file's sections.
    pub index: u32,
    /// The symbol at its start. That of a relocation section is not used.
    pub symbol: Symbol,
}

/// The content of a section of the caller's file.
#[derive(Debug)]
pub struct PlacedSection {
    /// The header that the caller was shown.
    pub header: Header,
    /// The index that the caller gave.
    pub index: u32,
    /// The bytes.
    pub data: Vec<u8>,
}

/// The symbolic relocations of one section.
#[derive(Debug)]
pub struct PlacedRelocations {
    /// The header that the caller was shown.
    pub header: Header,
    /// The index that the caller gave.
    pub index: u32,
    relocations: Relocations,
    symbols: SectionSymbols,
}

impl PlacedRelocations {
    /// Each relocation, with the symbol that its target stands for.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Relocation, Symbol)> {
        self.relocations
            .iter()
            .map(|relocation| (relocation, self.symbols.resolve(relocation.target)))
    }
}

/// The output of a producer, once every section has its place.
#[derive(Debug)]
pub struct Placed {
    /// The sections. With [`RelocationStyle::Stream`], each is followed by its relocation section.
    pub sections: Vec<PlacedSection>,
    /// With [`RelocationStyle::Symbolic`], the relocations of each section that has any.
    pub relocations: Vec<PlacedRelocations>,
}

/// The symbol of each section.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SectionSymbols([Symbol; SectionId::ALL.len()]);

impl SectionSymbols {
    #[inline]
    pub fn resolve(&self, target: RelocationTarget) -> Symbol {
        match target {
            RelocationTarget::Symbol(symbol) => symbol,
            RelocationTarget::Section(section) => self.0[section as usize],
        }
    }
}

impl Sections {
    /// Asks `place` where each section goes, each directly followed by its relocations if it has any,
    /// and then encodes the relocations. `None` stops it with [`Error::NotPlaced`].
    ///
    /// ```
    /// # use lockstep_dwarf::{Config, Placement, Producer, Symbol, constants::*};
    /// # let mut producer = Producer::new(Config::X86_64);
    /// # let unit = producer.new_die(DW_TAG_compile_unit, None)?;
    /// # producer.set_root(unit)?;
    /// let mut names = Vec::new();
    /// let placed = producer.finish()?.place(|header| {
    ///     names.push(header.name());
    ///     Some(Placement { index: names.len() as u32, symbol: Symbol(names.len() as u64) })
    /// })?;
    /// assert_eq!(names, [".debug_info", ".rela.debug_info", ".debug_abbrev", ".debug_str"]);
    /// assert_eq!(placed.sections[1].data.len(), 24); // One Elf64_Rela.
    /// # Ok::<(), lockstep_dwarf::Error>(())
    /// ```
    pub fn place(self, mut place: impl FnMut(&Header) -> Option<Placement>) -> Result<Placed> {
        let format = Format::of(self.config);
        let mut symbols = SectionSymbols::default();
        // The indices of each section and of its relocations.
        let mut indices = [(0, 0); SectionId::ALL.len()];
        for section in &self {
            let mut ask = |header| place(&header).ok_or(Error::NotPlaced(section.id));
            let Placement { index, symbol } = ask(data_header(section))?;
            let relocations = relocation_header(section, format, index)?
                .map(ask)
                .transpose()?;
            symbols.0[section.id as usize] = symbol;
            indices[section.id as usize] =
                (index, relocations.map_or(0, |placement| placement.index));
        }

        let (mut sections, mut symbolic) = (Store::default(), Store::default());
        for section in self.list.into_vec() {
            let (index, relocations_index) = indices[section.id as usize];
            let (header, relocations_header) = (
                data_header(&section),
                relocation_header(&section, format, index)?,
            );
            let position = sections.len();
            sections.push(PlacedSection {
                header,
                index,
                data: section.data.into_vec(),
            })?;
            let Some(header) = relocations_header else {
                continue;
            };
            let (index, relocations) = (relocations_index, section.relocations);
            match self.config.relocations {
                RelocationStyle::Stream => {
                    let data = elf::encode(
                        relocations,
                        &mut sections[position].data,
                        &symbols,
                        self.config,
                    )?;
                    sections.push(PlacedSection {
                        header,
                        index,
                        data,
                    })?;
                }
                RelocationStyle::Symbolic => symbolic.push(PlacedRelocations {
                    header,
                    index,
                    relocations,
                    symbols,
                })?,
            }
        }
        Ok(Placed {
            sections: sections.into_vec(),
            relocations: symbolic.into_vec(),
        })
    }
}

#[inline]
fn data_header(section: &Section) -> Header {
    Header {
        id: section.id,
        kind: SectionKind::Data,
        size: section.data.len(),
        info: 0,
    }
}

/// The header of the relocations of the section at `index`, if it has any.
#[inline]
fn relocation_header(section: &Section, format: Format, index: u32) -> Result<Option<Header>> {
    match (section.relocations.0.len() as usize).saturating_mul(format as usize) {
        0 => Ok(None),
        size @ ..=LIMIT => Ok(Some(Header {
            id: section.id,
            kind: format.kind(),
            size: size as u32,
            info: index,
        })),
        _ => Err(Error::TooLarge),
    }
}
