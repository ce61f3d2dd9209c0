//! Fields that a linker must complete.

use crate::{SectionId, Symbol};

/// What a relocation does to its field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    /// The field is the target's address plus the addend.
    Absolute,
    /// The field is a length that starts at the target plus the addend. A
    /// [`LengthEnd`](Self::LengthEnd) for the same field follows.
    LengthStart,
    /// The field is a length that ends at the target plus the addend.
    LengthEnd,
}

/// What a relocation refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationTarget {
    /// A symbol of the caller's.
    Symbol(Symbol),
    /// The start of one of the producer's sections.
    Section(SectionId),
}

impl From<Symbol> for RelocationTarget {
    #[inline]
    fn from(symbol: Symbol) -> Self {
        Self::Symbol(symbol)
    }
}

/// A field that a linker must complete. It holds the value that it would have if every target were 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Where the field is in its section.
    pub offset: u32,
    /// The size of the field: 4 or 8.
    pub size: u8,
    /// What is done to the field.
    pub kind: RelocationKind,
    /// What it refers to.
    pub target: RelocationTarget,
    /// The offset from the target.
    pub addend: u64,
}

/// A relocation in as many bytes as the largest ELF entry, which can thus take its place.
pub(super) type Packed = [u8; 24];

impl Relocation {
    #[inline(always)]
    pub(super) fn pack(self) -> [[u8; 8]; 3] {
        let (is_section, target) = match self.target {
            RelocationTarget::Symbol(symbol) => (false, symbol.0),
            RelocationTarget::Section(section) => (true, section as u64),
        };
        let details = u32::from_le_bytes([self.size, self.kind as u8, is_section.into(), 0]);
        let head = u64::from(self.offset) + (u64::from(details) << 32);
        [head, target, self.addend].map(u64::to_le_bytes)
    }

    #[inline(always)]
    pub(super) fn unpack(packed: &Packed) -> Self {
        let words = packed.as_chunks::<8>().0;
        let [.., size, kind, is_section, _] = words[0];
        let target = u64::from_le_bytes(words[1]);
        Self {
            offset: u64::from_le_bytes(words[0]) as u32,
            size,
            kind: match kind {
                0 => RelocationKind::Absolute,
                1 => RelocationKind::LengthStart,
                _ => RelocationKind::LengthEnd,
            },
            target: match is_section {
                0 => RelocationTarget::Symbol(Symbol(target)),
                _ => RelocationTarget::Section(SectionId::ALL[target as usize]),
            },
            addend: u64::from_le_bytes(words[2]),
        }
    }

    #[inline]
    pub(super) fn unpack_all(packed: &[u8]) -> impl ExactSizeIterator<Item = Self> {
        packed.as_chunks().0.iter().map(Self::unpack)
    }
}
