//! The target that a producer writes for.

use crate::{Error, Result};

/// The size of an address on the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressSize {
    /// 4 bytes.
    Bits32 = 4,
    /// 8 bytes.
    Bits64 = 8,
}

impl AddressSize {
    /// The size in bytes.
    #[inline]
    pub const fn bytes(self) -> u8 {
        self as u8
    }
}

/// The byte order of the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endian {
    /// The least significant byte comes first.
    Little,
    /// The most significant byte comes first.
    Big,
}

impl Endian {
    /// The byte order of the host.
    pub const NATIVE: Self = if cfg!(target_endian = "big") {
        Self::Big
    } else {
        Self::Little
    };

    /// Eight bytes, of which the first `size` hold the low bytes of `value`.
    #[inline]
    pub(crate) fn encode(self, value: u64, size: u8) -> [u8; 8] {
        match self {
            Self::Little => value.to_le_bytes(),
            Self::Big => (value << (64 - 8 * size)).to_be_bytes(),
        }
    }
}

/// The instruction set. It decides the ELF relocations and the line table's instruction length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isa {
    /// 32-bit Arm.
    Arm,
    /// Itanium.
    Ia64,
    /// MIPS.
    Mips,
    /// PowerPC.
    PowerPc,
    /// SPARC.
    Sparc,
    /// 32-bit x86.
    X86,
    /// x86-64.
    X86_64,
    /// 64-bit Arm.
    Aarch64,
    /// RISC-V.
    RiscV,
}

impl Isa {
    /// The unit of address steps in the line table: a power of two.
    pub(crate) fn minimum_instruction_length(self) -> u8 {
        match self {
            Self::X86 | Self::X86_64 => 1,
            Self::Arm => 2,
            _ => 4,
        }
    }
}

/// The form in which [`Sections::place`](crate::Sections::place) hands out relocations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationStyle {
    /// Finished ELF relocation sections.
    Stream,
    /// Lists of [`Relocation`](crate::Relocation)s. Only these can express
    /// [`Extent::Until`](crate::Extent::Until).
    Symbolic,
}

/// What a [`Producer`](crate::Producer) writes for.
///
/// ```
/// use lockstep_dwarf::{Config, Endian, Isa};
///
/// let sparc64 = Config { isa: Isa::Sparc, endian: Endian::Big, ..Config::X86_64 };
/// assert_eq!(sparc64.elf_relocation_type(8), Ok(54));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Config {
    /// The size of an address. Section offsets always have 32 bits.
    pub address_size: AddressSize,
    /// The byte order.
    pub endian: Endian,
    /// The instruction set.
    pub isa: Isa,
    /// The form of relocations.
    pub relocations: RelocationStyle,
}

impl Config {
    /// x86-64, with ELF relocation sections.
    pub const X86_64: Self = Self {
        address_size: AddressSize::Bits64,
        endian: Endian::Little,
        isa: Isa::X86_64,
        relocations: RelocationStyle::Stream,
    };

    #[inline]
    pub(crate) fn check_address(self, value: u64) -> Result<()> {
        match self.address_size {
            AddressSize::Bits32 => check_fits(value, 4),
            AddressSize::Bits64 => Ok(()),
        }
    }
}

/// Accepts a value that a field of `size` bytes holds, as an unsigned or as a signed number.
#[inline]
pub(crate) fn check_fits(value: u64, size: u8) -> Result<()> {
    let largest = u64::MAX >> (64 - 8 * size);
    let most_negative = !(largest >> 1);
    if value <= largest || value >= most_negative {
        Ok(())
    } else {
        Err(Error::ValueTooWide { value, size })
    }
}
