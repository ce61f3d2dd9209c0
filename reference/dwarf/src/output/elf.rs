//! ELF relocation entries, by the processor supplements to the System V ABI.

use super::placement::SectionSymbols;
use super::relocation::Packed;
use crate::cursor::Cursor;
use crate::{
    AddressSize, Config, Endian, Error, Isa, Relocation, RelocationStyle, Result, SectionKind,
};

/// The layout of an entry. Its number is its size.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Rel32 = 8,
    Rela32 = 12,
    Rela64 = 24,
}

impl Format {
    #[inline]
    pub fn of(config: Config) -> Self {
        match (config.address_size, config.relocations, config.isa) {
            (AddressSize::Bits64, ..) => Self::Rela64,
            (_, RelocationStyle::Symbolic, _) | (.., Isa::Arm | Isa::Mips | Isa::X86) => {
                Self::Rel32
            }
            _ => Self::Rela32,
        }
    }

    #[inline]
    pub fn kind(self) -> SectionKind {
        if self == Self::Rel32 {
            SectionKind::Rel
        } else {
            SectionKind::Rela
        }
    }

    /// The size of the entries for these packed relocations.
    #[inline]
    pub fn section_size(self, packed: &[u8]) -> usize {
        packed.len() / size_of::<Packed>() * self as usize
    }
}

impl SectionKind {
    /// The `sh_type` of such a section.
    #[inline]
    pub fn elf_type(self) -> u32 {
        match self {
            Self::Data => 1,
            Self::Rela => 4,
            Self::Rel => 9,
        }
    }
}

impl Config {
    /// The type of the ELF relocation that puts an absolute address in a field of `size` bytes.
    #[inline]
    pub fn elf_relocation_type(self, size: u8) -> Result<u32> {
        self.choose_type(self.elf_types(), size)
    }

    /// The relocation types for 4 and for 8 bytes.
    #[inline]
    fn elf_types(self) -> (u32, Option<u32>) {
        match self.isa {
            Isa::Arm => (2, None),         // R_ARM_ABS32
            Isa::X86 => (1, None),         // R_386_32
            Isa::X86_64 => (10, Some(1)),  // R_X86_64_32, _64
            Isa::Mips => (2, Some(18)),    // R_MIPS_32, _64
            Isa::PowerPc => (1, Some(38)), // R_PPC_ADDR32, R_PPC64_ADDR64
            Isa::Sparc => (23, Some(54)),  // R_SPARC_UA32, _UA64
            Isa::RiscV => (1, Some(2)),    // R_RISCV_32, _64
            Isa::Aarch64 => match self.address_size {
                AddressSize::Bits32 => (1, None),        // R_AARCH64_P32_ABS32
                AddressSize::Bits64 => (258, Some(257)), // R_AARCH64_ABS32, _ABS64
            },
            Isa::Ia64 => match self.endian {
                Endian::Big => (0x24, Some(0x26)),    // R_IA64_DIR32MSB, _DIR64MSB
                Endian::Little => (0x25, Some(0x27)), // R_IA64_DIR32LSB, _DIR64LSB
            },
        }
    }

    #[inline]
    fn choose_type(self, (four, eight): (u32, Option<u32>), size: u8) -> Result<u32> {
        match (size, eight) {
            (4, _) => Ok(four),
            (8, Some(eight)) => Ok(eight),
            _ => Err(Error::NoRelocationType {
                isa: self.isa,
                size,
            }),
        }
    }
}

/// Turns packed relocations into an ELF section where they lie. If that holds the addends, `data` loses them.
pub(super) fn encode(
    relocations: &mut Vec<u8>,
    data: &mut [u8],
    symbols: &SectionSymbols,
    config: Config,
) -> Result<()> {
    match Format::of(config) {
        Format::Rel32 => encode_as(Format::Rel32, relocations, data, symbols, config),
        Format::Rela32 => encode_as(Format::Rela32, relocations, data, symbols, config),
        Format::Rela64 => encode_as(Format::Rela64, relocations, data, symbols, config),
    }
}

/// Inlined for each format, whose sizes are then constants.
#[inline(always)]
fn encode_as(
    format: Format,
    relocations: &mut Vec<u8>,
    data: &mut [u8],
    symbols: &SectionSymbols,
    config: Config,
) -> Result<()> {
    let (word_size, symbol_bits) = if format == Format::Rela64 {
        (8, 32)
    } else {
        (4, 24)
    };
    // Where the symbol and the type lie in `r_info`.
    let (symbol_shift, type_shift) = match (format, config.isa, config.endian) {
        // MIPS64 has a 32-bit symbol and then four bytes, the type last, in either byte order.
        (Format::Rela64, Isa::Mips, Endian::Little) => (0, 56),
        _ => (8 * word_size - symbol_bits, 0),
    };
    let types = config.elf_types();
    let bytes = relocations.as_mut_slice();
    for index in 0..bytes.len() / size_of::<Packed>() {
        let Relocation {
            offset,
            size,
            target,
            addend,
            ..
        } = Relocation::unpack(&bytes.as_chunks().0[index]);
        let (kind, symbol) = (config.choose_type(types, size)?, symbols.resolve(target));
        if symbol.0 >> symbol_bits != 0 {
            return Err(Error::SymbolTooWide(symbol));
        }
        let info = (symbol.0 << symbol_shift) + (u64::from(kind) << type_shift);
        // What spills past a small entry lands on relocations that have been read.
        let entry: &mut Packed = bytes[index * format as usize..]
            .first_chunk_mut()
            .expect("no entry lies after its source");
        Cursor::fill(
            entry,
            #[inline(always)]
            |out| {
                for word in [offset.into(), info, addend] {
                    out.uint(word, word_size, config.endian);
                }
            },
        );
        if format != Format::Rel32 {
            match size {
                4 => data[offset as usize..][..4].fill(0),
                _ => data[offset as usize..][..8].fill(0),
            }
        }
    }
    relocations.truncate(format.section_size(relocations));
    Ok(())
}
