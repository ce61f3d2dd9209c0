//! Giving each section its index and symbol in the caller's ELF file.

use std::ffi::CStr;
use std::mem::take;

use super::elf::{self, Format};
use crate::store::Store;
use crate::{
    Error, Relocation, RelocationStyle, RelocationTarget, Result, SectionId, SectionKind, Sections,
    Symbol,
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
    /// The section, or the one that these relocations apply to.
    pub id: SectionId,
    /// Whether it holds DWARF or relocations.
    pub kind: SectionKind,
    /// The index that the caller gave.
    pub index: u32,
    /// The bytes.
    pub data: Vec<u8>,
}

/// The symbolic relocations of one section.
#[derive(Debug)]
pub struct PlacedRelocations {
    /// The index that the caller gave them.
    pub index: u32,
    /// The index of the section that they apply to.
    pub applies_to: u32,
    packed: Vec<u8>,
    symbols: SectionSymbols,
}

impl PlacedRelocations {
    /// Each relocation, with the symbol that its target stands for.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Relocation, Symbol)> {
        Relocation::unpack_all(&self.packed)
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
    #[inline(always)]
    pub fn place(self, mut place: impl FnMut(&Header) -> Option<Placement>) -> Result<Placed> {
        let (config, mut sections) = (self.config(), self.parts.into_vec());
        let mut symbols = SectionSymbols::default();
        let mut previous_index = 0;
        for PlacedSection {
            id,
            kind,
            index,
            data,
        } in &mut sections
        {
            let (size, info) = match kind {
                SectionKind::Data => (data.len(), 0),
                _ => (Format::of(config).section_size(data), previous_index),
            };
            let header = Header {
                id: *id,
                kind: *kind,
                size: size as u32,
                info,
            };
            let placement = place(&header).ok_or(Error::NotPlaced(*id))?;
            if *kind == SectionKind::Data {
                symbols.0[*id as usize] = placement.symbol;
            }
            (*index, previous_index) = (placement.index, placement.index);
        }

        // Relocations point forwards too, so only now are all their symbols known.
        let mut symbolic = Store::default();
        for parts in sections.chunk_by_mut(|a, b| a.id == b.id) {
            let [section, relocations] = parts else {
                continue;
            };
            match config.relocations {
                RelocationStyle::Stream => {
                    elf::encode(&mut relocations.data, &mut section.data, &symbols, config)?
                }
                RelocationStyle::Symbolic => symbolic.push(PlacedRelocations {
                    index: relocations.index,
                    applies_to: section.index,
                    packed: take(&mut relocations.data),
                    symbols,
                })?,
            }
        }
        if !symbolic.is_empty() {
            sections.retain(|section| section.kind == SectionKind::Data);
        }
        Ok(Placed {
            sections,
            relocations: symbolic.into_vec(),
        })
    }
}
