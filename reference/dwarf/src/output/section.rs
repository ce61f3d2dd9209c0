//! The finished sections.

use std::mem::take;

use super::Writer;
use super::elf::Format;
use crate::store::{Bytes, Grown, Store};
use crate::{Config, PlacedSection, Relocation, SectionId, SectionKind};

/// A finished section.
#[derive(Clone, Copy, Debug)]
pub struct Section<'a> {
    id: SectionId,
    data: &'a [u8],
    packed_relocations: &'a [u8],
}

impl<'a> Section<'a> {
    /// Which section this is.
    pub fn id(self) -> SectionId {
        self.id
    }

    /// Its bytes.
    pub fn data(self) -> &'a [u8] {
        self.data
    }

    /// Its relocations, in order of offset.
    pub fn relocations(self) -> impl ExactSizeIterator<Item = Relocation> {
        Relocation::unpack_all(self.packed_relocations)
    }
}

/// The output of a producer, in a form that suits any object file format.
#[derive(Debug)]
pub struct Sections {
    config: Config,
    /// Each section, followed by its packed relocations if it has any. [`Self::place`] completes them where they lie.
    pub(super) parts: Store<PlacedSection>,
}

impl Sections {
    #[inline]
    pub(crate) fn new(config: Config) -> Self {
        Self {
            config,
            parts: Store::default(),
        }
    }

    /// What the sections were written for.
    #[inline]
    pub fn config(&self) -> Config {
        self.config
    }

    /// The sections, in the order of [`SectionId::ALL`].
    pub fn iter(&self) -> impl Iterator<Item = Section<'_>> {
        self.parts
            .as_slice()
            .chunk_by(|a, b| a.id == b.id)
            .map(|parts| Section {
                id: parts[0].id,
                data: &parts[0].data,
                packed_relocations: parts.get(1).map_or(&[], |part| &part.data),
            })
    }

    /// One section, if it was made.
    pub fn get(&self, id: SectionId) -> Option<Section<'_>> {
        self.iter().find(|section| section.id == id)
    }

    /// Adds a section that [`Writer::header`] began.
    #[inline(always)]
    pub(crate) fn add_with_header(&mut self, id: SectionId, section: &mut Writer) -> Grown {
        section.data.end_length(0, self.config.endian);
        self.add(id, section)
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, id: SectionId, section: &mut Writer) -> Grown {
        self.add_plain(id, &mut section.data)?;
        if section.relocations.is_empty() {
            return Ok(());
        }
        self.add_part(id, Format::of(self.config).kind(), &mut section.relocations)
    }

    /// Adds a section that has no relocations.
    #[inline(always)]
    pub(crate) fn add_plain(&mut self, id: SectionId, data: &mut Bytes) -> Grown {
        self.add_part(id, SectionKind::Data, data)
    }

    #[inline(always)]
    fn add_part(&mut self, id: SectionId, kind: SectionKind, data: &mut Bytes) -> Grown {
        // Room comes first, so that the part is made in its place.
        self.parts.reserve(1)?;
        self.parts.push(PlacedSection {
            id,
            kind,
            index: 0,
            data: take(data).into_vec(),
        })
    }
}
