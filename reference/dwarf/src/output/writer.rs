//! A section in the making.

use super::relocation::Relocations;
use crate::store::{Bytes, Grown};
use crate::{Address, Config, Relocation, RelocationKind, RelocationTarget, Section, SectionId};

/// The version in the header of each section that has one.
const VERSION: u64 = 2;

/// Bytes and their relocations, in the target's encoding.
#[derive(Debug)]
pub(crate) struct Writer {
    pub config: Config,
    pub data: Bytes,
    pub relocations: Relocations,
}

impl Writer {
    #[inline]
    pub fn new(config: Config) -> Self {
        Self {
            config,
            data: Bytes::default(),
            relocations: Relocations::default(),
        }
    }

    /// Begins a section with a length and a version.
    #[inline]
    pub fn with_header(config: Config) -> Grown<Self> {
        let mut writer = Self::new(config);
        writer.data.begin_length()?;
        writer.uint(VERSION, 2)?;
        Ok(writer)
    }

    /// Ends a section that [`with_header`](Self::with_header) began.
    #[inline]
    pub fn finish_with_header(mut self, id: SectionId) -> Section {
        self.data.end_length(0, self.config.endian);
        self.finish(id)
    }

    #[inline]
    pub fn finish(self, id: SectionId) -> Section {
        Section {
            id,
            data: self.data,
            relocations: self.relocations,
        }
    }

    /// Runs `write`, and takes back what it wrote if it fails.
    #[inline]
    pub fn atomically(&mut self, write: impl FnOnce(&mut Self) -> Grown) -> Grown {
        let (bytes, relocations) = (self.data.len(), self.relocations.0.len());
        write(self).inspect_err(|_| {
            self.data.truncate(bytes);
            self.relocations.0.truncate(relocations);
        })
    }

    #[inline]
    pub fn uint(&mut self, value: u64, size: u8) -> Grown {
        self.data.uint(value, size, self.config.endian)
    }

    /// Writes an address, with a relocation whatever its symbol.
    #[inline]
    pub fn relocated_address(&mut self, address: Address) -> Grown {
        self.relocated(
            self.config.address_size.bytes(),
            address.symbol.into(),
            address.offset,
        )
    }

    /// Writes an offset in `section`, with its relocation.
    #[inline]
    pub fn section_offset(&mut self, section: SectionId, offset: u32, size: u8) -> Grown {
        self.relocated(size, RelocationTarget::Section(section), offset.into())
    }

    #[inline(always)]
    fn relocated(&mut self, size: u8, target: RelocationTarget, addend: u64) -> Grown {
        self.relocate(self.data.len(), size, target, addend)?;
        self.uint(addend, size)
    }

    /// Records a relocation of the field at `offset`.
    #[inline(always)]
    pub fn relocate(
        &mut self,
        offset: u32,
        size: u8,
        target: RelocationTarget,
        addend: u64,
    ) -> Grown {
        self.relocations.push(Relocation {
            offset,
            size,
            kind: RelocationKind::Absolute,
            target,
            addend,
        })
    }

    /// Appends what another writer holds.
    pub fn append(&mut self, other: &Self) -> Grown {
        for relocation in other.relocations.iter() {
            self.relocations.push(Relocation {
                offset: self.data.len() + relocation.offset,
                ..relocation
            })?;
        }
        self.data.extend(other.data.as_slice())
    }
}
