//! The machine that a producer writes for, and what its ELF ABI says about relocations.

use gimli::RunTimeEndian;
use object::{Architecture, elf};

use crate::dwarf::bindings::{self as c, Dwarf_ISA};
use crate::dwarf::{Flags, fits};

/// The settings of one producer that decide how its output is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// The size of an address: 4 or 8.
    pub address_size: u8,
    /// The byte order.
    pub endian: RunTimeEndian,
    /// The instruction set.
    pub isa: Dwarf_ISA,
    /// Whether relocations come as arrays, and not as ELF sections.
    pub symbolic: bool,
}

/// A relocation that adds a symbol's value to a field of data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataRelocation {
    /// Its number in the ABI.
    pub code: elf::RelocationType,
    /// Its name in the ABI.
    pub name: &'static str,
    /// The size of the field.
    pub size: u8,
}

macro_rules! relocations {
    ($($name:ident: $size:literal),*) => {
        &[$(DataRelocation { code: elf::$name, name: stringify!($name), size: $size }),*]
    };
}

impl Target {
    /// The target that the flags of `dwarf_producer_init` choose.
    pub fn from_flags(flags: Flags) -> Self {
        Self {
            address_size: flags.address_size(),
            endian: if flags.big_endian() {
                RunTimeEndian::Big
            } else {
                RunTimeEndian::Little
            },
            isa: flags.isa().0,
            symbolic: flags.symbolic(),
        }
    }

    /// Whether addresses have 64 bits, and with them ELF's structures.
    pub fn is_64(self) -> bool {
        self.address_size == 8
    }

    /// The byte order, as the `object` crate names it.
    pub fn endianness(self) -> object::Endianness {
        match self.endian {
            RunTimeEndian::Little => object::Endianness::Little,
            RunTimeEndian::Big => object::Endianness::Big,
        }
    }

    /// The ELF architecture, if the instruction set has one with this size of address.
    pub fn architecture(self) -> Option<Architecture> {
        let found = ARCHITECTURES.iter().find(|&&(architecture, isa)| {
            isa == self.isa
                && architecture.address_size().map(|size| size.bytes()) == Some(self.address_size)
        });
        found.map(|&(architecture, _)| architecture)
    }

    /// The instruction set of an ELF architecture, if the producer knows it.
    pub fn isa_of(architecture: Architecture) -> Option<Dwarf_ISA> {
        let found = ARCHITECTURES.iter().find(|row| row.0 == architecture);
        found.map(|&(_, isa)| isa)
    }

    /// The relocations that suit fields of DWARF, which are not aligned. The usual ones are first.
    pub fn relocations(self) -> &'static [DataRelocation] {
        match (self.isa, self.is_64(), self.endian) {
            (c::DW_ISA_ARM, ..) => relocations!(R_ARM_ABS32: 4),
            (c::DW_ISA_X86, ..) => relocations!(R_386_32: 4),
            (c::DW_ISA_X86_64, ..) => relocations!(R_X86_64_32: 4, R_X86_64_64: 8),
            (c::DW_ISA_AARCH64, false, _) => relocations!(R_AARCH64_P32_ABS32: 4),
            (c::DW_ISA_AARCH64, ..) => relocations!(R_AARCH64_ABS32: 4, R_AARCH64_ABS64: 8),
            (c::DW_ISA_MIPS, ..) => relocations!(R_MIPS_32: 4, R_MIPS_64: 8),
            (c::DW_ISA_PPC, false, _) => relocations!(R_PPC_ADDR32: 4, R_PPC_UADDR32: 4),
            (c::DW_ISA_PPC, ..) => relocations!(
                R_PPC64_ADDR32: 4, R_PPC64_ADDR64: 8, R_PPC64_UADDR32: 4, R_PPC64_UADDR64: 8
            ),
            (c::DW_ISA_SPARC, ..) => relocations!(R_SPARC_UA32: 4, R_SPARC_UA64: 8),
            (c::DW_ISA_RISCV, ..) => relocations!(R_RISCV_32: 4, R_RISCV_64: 8),
            (c::DW_ISA_IA64, _, RunTimeEndian::Little) => {
                relocations!(R_IA64_DIR32LSB: 4, R_IA64_DIR64LSB: 8)
            }
            (c::DW_ISA_IA64, ..) => relocations!(R_IA64_DIR32MSB: 4, R_IA64_DIR64MSB: 8),
            _ => &[],
        }
    }

    /// The usual relocation for a field of this size.
    pub fn relocation(self, size: u8) -> Option<&'static DataRelocation> {
        self.relocations().iter().find(|kind| kind.size == size)
    }

    /// Whether the ABI takes relocations with explicit addends (RELA), or those without (REL).
    pub fn allows_format(self, explicit_addends: bool) -> bool {
        match (self.isa, self.is_64()) {
            (c::DW_ISA_ARM | c::DW_ISA_MIPS, false) => true,
            (c::DW_ISA_X86, false) => !explicit_addends,
            _ => explicit_addends,
        }
    }

    /// Whether a relocation entry has room for this symbol's index.
    pub fn holds_symbol(self, symbol: u64) -> bool {
        self.symbolic || symbol >> if self.is_64() { 32 } else { 24 } == 0
    }

    /// Whether a field of the size of an address can be relocated against this symbol.
    pub fn can_relocate(self, symbol: u64) -> bool {
        self.holds_symbol(symbol) && (self.symbolic || self.relocation(self.address_size).is_some())
    }
}

const ARCHITECTURES: &[(Architecture, Dwarf_ISA)] = &[
    (Architecture::Aarch64, c::DW_ISA_AARCH64),
    (Architecture::Aarch64_Ilp32, c::DW_ISA_AARCH64),
    (Architecture::Arm, c::DW_ISA_ARM),
    (Architecture::I386, c::DW_ISA_X86),
    (Architecture::Ia64, c::DW_ISA_IA64),
    (Architecture::Mips, c::DW_ISA_MIPS),
    (Architecture::Mips64, c::DW_ISA_MIPS),
    (Architecture::Mips64_N32, c::DW_ISA_MIPS),
    (Architecture::PowerPc, c::DW_ISA_PPC),
    (Architecture::PowerPc64, c::DW_ISA_PPC),
    (Architecture::Riscv32, c::DW_ISA_RISCV),
    (Architecture::Riscv64, c::DW_ISA_RISCV),
    (Architecture::Sparc, c::DW_ISA_SPARC),
    (Architecture::Sparc32Plus, c::DW_ISA_SPARC),
    (Architecture::Sparc64, c::DW_ISA_SPARC),
    (Architecture::X86_64, c::DW_ISA_X86_64),
    (Architecture::X86_64_X32, c::DW_ISA_X86_64),
];

/// The low `size` bytes of a number.
pub fn low_bytes(value: u64, size: u8) -> u64 {
    value & u64::MAX >> (64 - 8 * u32::from(size))
}

/// The low `size` bytes of a number, read as signed.
pub fn sign_extend(value: u64, size: u8) -> i64 {
    let spare = 64 - 8 * u32::from(size);
    (value << spare) as i64 >> spare
}

/// What a field of `size` bytes holds of a number, if that loses nothing under either signedness.
pub fn fit(value: u64, size: u8) -> Option<u64> {
    fits(value, size).then(|| low_bytes(value, size))
}

/// Stores the low bytes of a number in a field of at most 8 bytes.
pub fn store(field: &mut [u8], value: u64, endian: RunTimeEndian) {
    field.copy_from_slice(&value.to_le_bytes()[..field.len()]);
    if endian == RunTimeEndian::Big {
        field.reverse();
    }
}
