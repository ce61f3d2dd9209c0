//! Unwind tables and info blocks, and the words that they are made of.

use crate::Target;

/// The byte order of table entries and info block headers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    /// As on Linux.
    Little,
    /// As on HP-UX.
    Big,
}

impl ByteOrder {
    /// The order of the host.
    pub const NATIVE: Self = if cfg!(target_endian = "big") {
        Self::Big
    } else {
        Self::Little
    };
}

/// The size of a table's words, which is also the unit of an info block's length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// As in HP-UX's ILP32 programs.
    Bits32 = 4,
    /// As everywhere else.
    Bits64 = 8,
}

impl Width {
    #[inline]
    pub(crate) fn bytes(self) -> u64 {
        self as u64
    }

    #[inline]
    pub(crate) fn truncate(self, value: u64) -> u64 {
        match self {
            Self::Bits32 => (value as u32).into(),
            Self::Bits64 => value,
        }
    }

    /// The 64-bit form of a pointer. A 32-bit one is *swizzled*: its top bits select the region.
    #[inline]
    pub(crate) fn address(self, pointer: u64) -> u64 {
        let pointer = self.truncate(pointer);
        match self {
            Self::Bits32 => pointer + (pointer >> 30 << 61),
            Self::Bits64 => pointer,
        }
    }

    /// Reads one word of unwind data, with its first byte lowest.
    #[inline(always)]
    pub(crate) fn read(self, target: &mut impl Target, address: u64) -> Option<u64> {
        match self {
            Self::Bits32 => target
                .read_unwind_data(address)
                .map(u32::from_le_bytes)
                .map(u64::from),
            Self::Bits64 => target.read_unwind_data(address).map(u64::from_le_bytes),
        }
    }

    /// The number in a word that [`read`](Self::read) returned.
    #[inline(always)]
    pub(crate) fn value(self, word: u64, order: ByteOrder) -> u64 {
        match order {
            ByteOrder::Little => word,
            ByteOrder::Big => word.swap_bytes() >> (64 - 8 * self.bytes()),
        }
    }
}

/// A module's unwind table: sorted entries of three words, the offsets from the text base of
/// a function's start, its end and its info block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Table {
    /// The address of the module's text segment.
    pub text_base: u64,
    /// The address of the first entry.
    pub start: u64,
    /// The address just past the last entry.
    pub end: u64,
    /// With 32-bit words, all three addresses and the IP are cut to 32 bits.
    pub width: Width,
}

/// A function's unwind information: a 64-bit header, then the descriptor area.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InfoBlock {
    /// The address of the header.
    pub address: u64,
    /// The address of the function.
    pub function_start: u64,
    /// The unit of the length in the header.
    pub width: Width,
}

impl InfoBlock {
    /// The number of instruction slots between the start of the function and `ip`.
    #[inline]
    pub(crate) fn slot(self, ip: u64) -> u64 {
        let bundles = self
            .width
            .truncate((ip & !15).wrapping_sub(self.function_start))
            / 16;
        bundles * 3 + (ip & 15)
    }
}
