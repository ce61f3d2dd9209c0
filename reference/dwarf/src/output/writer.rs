//! A section in the making.

use super::relocation::Packed;
use crate::store::{Bytes, Grown};
use crate::{Address, Config, Relocation, RelocationKind, RelocationTarget, SectionId};

/// The version in the header of each section that has one.
const VERSION: u64 = 2;

/// Bytes and their relocations, in the target's encoding.
#[derive(Debug)]
pub(crate) struct Writer {
    pub config: Config,
    pub data: Bytes,
    /// Packed, in order of offset.
    pub(super) relocations: Bytes,
}

impl Writer {
    #[inline]
    pub fn new(config: Config) -> Self {
        Self {
            config,
            data: Bytes::default(),
            relocations: Bytes::default(),
        }
    }

    /// Begins a section with a length and a version.
    #[inline(always)]
    pub fn header(&mut self) -> Grown {
        let endian = self.config.endian;
        self.data.encode::<12>(
            #[inline(always)]
            |out| {
                out.uint(0, 4, endian);
                out.uint(VERSION, 2, endian);
            },
        )
    }

    /// Finds room for so many more bytes and relocations at once, which spares the copies of growing.
    pub fn reserve(&mut self, bytes: usize, relocations: usize) -> Grown {
        self.data.reserve(bytes)?;
        self.relocations
            .reserve(relocations.saturating_mul(size_of::<Packed>()))
    }

    /// Runs `write`, and takes back what it wrote if it fails.
    #[inline(always)]
    pub fn atomically(&mut self, write: impl FnOnce(&mut Self) -> Grown) -> Grown {
        let (bytes, relocations) = (self.data.len(), self.relocations.len());
        write(self).inspect_err(|_| {
            self.data.truncate(bytes);
            self.relocations.truncate(relocations);
        })
    }

    #[inline(always)]
    pub fn uint(&mut self, value: u64, size: u8) -> Grown {
        self.data.uint(value, size, self.config.endian)
    }

    /// Writes an address, with a relocation whatever its symbol.
    #[inline(always)]
    pub fn relocated_address(&mut self, address: Address) -> Grown {
        self.relocated(
            self.config.address_size.bytes(),
            address.symbol.into(),
            address.offset,
        )
    }

    /// Writes an offset in `section`, with its relocation.
    #[inline(always)]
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
        self.push_relocation(Relocation {
            offset,
            size,
            kind: RelocationKind::Absolute,
            target,
            addend,
        })
    }

    #[inline(always)]
    pub fn push_relocation(&mut self, relocation: Relocation) -> Grown {
        self.relocations.extend(relocation.pack().as_flattened())
    }

    pub fn relocations(&self) -> impl Iterator<Item = Relocation> {
        Relocation::unpack_all(self.relocations.as_slice())
    }

    /// Appends what another writer holds.
    pub fn append(&mut self, other: &Self) -> Grown {
        for relocation in other.relocations() {
            self.push_relocation(Relocation {
                offset: self.data.len() + relocation.offset,
                ..relocation
            })?;
        }
        self.data.extend(other.data.as_slice())
    }
}
