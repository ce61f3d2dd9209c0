//! The sections of an ELF file as they are after linking.
//!
//! A relocatable file is linked here: each of its sections gets an address, so that an address in
//! its DWARF can be turned back into a symbol and an offset.

use std::borrow::Cow;
use std::collections::HashMap;

use anyhow::Context;
use gimli::leb128::write::Leb128;
use gimli::{Reader, RunTimeEndian};
use object::{
    Architecture, Object, ObjectKind, ObjectSection, ObjectSymbol, RelocationFlags, RelocationKind,
    RelocationTarget, SectionIndex, SymbolSection, elf,
};

use super::omit;
use crate::api::Omissions;
use crate::dwarf::Isa;
use crate::dwarf::meaning::{Address, Slice, Target, low_bytes, store};

/// The symbol of a linked file's addresses. In a relocatable file the sections have the numbers
/// that follow, and then the undefined symbols. All are clear of the section callback's.
const FIRST_SYMBOL: u64 = 1000;
/// The space on each side of a section, for addresses that lie just outside it.
const MARGIN: u64 = 0x400;

/// The distance to a symbol on MIPS, for which the `object` crate has no name.
const R_MIPS_PC32: elf::RelocationType = elf::RelocationType(248);

/// The sections that are lifted, or that those refer to.
const USED: &[&str] = &[
    ".debug_abbrev",
    ".debug_addr",
    ".debug_aranges",
    ".debug_frame",
    ".debug_info",
    ".debug_line",
    ".debug_line_str",
    ".debug_loc",
    ".debug_loclists",
    ".debug_macinfo",
    ".debug_macro",
    ".debug_pubnames",
    ".debug_pubtypes",
    ".debug_ranges",
    ".debug_rnglists",
    ".debug_str",
    ".debug_str_offsets",
    ".debug_types",
    ".eh_frame",
];

pub struct Image<'a> {
    pub address_size: u8,
    pub endian: RunTimeEndian,
    pub isa: Option<Isa>,
    pub bases: gimli::BaseAddresses,
    /// By name. Sections of one name are joined.
    sections: HashMap<&'static str, Cow<'a, [u8]>>,
    layout: Layout,
}

/// Where the parts of a relocatable file were put.
#[derive(Default)]
struct Layout {
    /// The address of each part by its symbol. That of a debug section is its offset in the whole.
    addresses: HashMap<u64, u64>,
    /// The address and symbol of each part that is in memory, in order.
    loaded: Vec<(u64, u64)>,
    end: u64,
}

impl Layout {
    fn place(&mut self, symbol: u64, size: u64) -> u64 {
        *self.addresses.entry(symbol).or_insert_with(|| {
            let start = self.end.saturating_add(2 * MARGIN);
            self.end = start.saturating_add(size);
            self.loaded.push((start, symbol));
            start
        })
    }
}

fn symbol_of(section: SectionIndex) -> u64 {
    FIRST_SYMBOL + section.0 as u64
}

impl<'a> Image<'a> {
    pub fn load(bytes: &'a [u8], omissions: &mut Omissions) -> anyhow::Result<Self> {
        let file = object::File::parse(bytes).context("cannot read the file as ELF")?;
        let mut image = Self {
            address_size: if file.is_64() { 8 } else { 4 },
            endian: if file.is_little_endian() {
                RunTimeEndian::Little
            } else {
                RunTimeEndian::Big
            },
            isa: Target::isa_of(file.architecture()).map(Isa),
            bases: gimli::BaseAddresses::default(),
            sections: HashMap::new(),
            layout: Layout::default(),
        };
        let relocatable = file.kind() == ObjectKind::Relocatable;
        let mut parts = Vec::new();
        for section in file.sections() {
            let name = section
                .name()
                .unwrap_or_default()
                .replace(".zdebug_", ".debug_");
            let Some(&name) = USED.iter().find(|used| **used == name) else {
                if name.starts_with(".debug_") {
                    omit(
                        omissions,
                        &format!("sections named {}", name.escape_default()),
                        1,
                    );
                } else if relocatable && section.kind() != object::SectionKind::Metadata {
                    image
                        .layout
                        .place(symbol_of(section.index()), section.size());
                }
                continue;
            };
            let data = section
                .uncompressed_data()
                .with_context(|| format!("cannot read {name}"))?;
            let whole = image.sections.entry(name).or_default();
            let start = whole.len();
            if start == 0 {
                *whole = data
            } else {
                whole.to_mut().extend_from_slice(&data)
            }
            image
                .layout
                .addresses
                .insert(symbol_of(section.index()), start as u64);
            parts.push((section, name, start));
        }
        let address_of = |name| {
            file.section_by_name(name)
                .map_or(0, |section| section.address())
        };
        image.bases = image
            .bases
            .set_eh_frame(address_of(".eh_frame"))
            .set_text(address_of(".text"))
            .set_got(address_of(".got"));
        let sections = file.sections().count() as u64;
        for (section, name, start) in parts.into_iter().filter(|_| relocatable) {
            for (offset, relocation) in section.relocations() {
                let place = (start as u64).saturating_add(offset);
                let value = image.value_of(&file, relocation.target(), sections)?;
                let applied = image.relocate(file.architecture(), name, place, &relocation, value);
                if !applied.with_context(|| format!("cannot relocate {name}+{offset:#x}"))? {
                    omit(
                        omissions,
                        "relocations that are not of an address or an offset",
                        1,
                    );
                }
            }
        }
        Ok(image)
    }

    /// The bytes of a section, which are empty if there is none.
    pub fn slice(&self, name: &str) -> Slice<'_> {
        Slice::new(
            self.sections.get(name).map_or(&[], |bytes| bytes),
            self.endian,
        )
    }

    /// An address as a symbol and an offset.
    pub fn locate(&self, address: u64) -> Address {
        let loaded = &self.layout.loaded;
        let below = loaded.partition_point(|&(start, _)| start - MARGIN <= address);
        let (start, symbol) = loaded[..below].last().copied().unwrap_or((0, FIRST_SYMBOL));
        Address::new(
            symbol,
            low_bytes(address.wrapping_sub(start), self.address_size),
        )
    }

    /// The address of a relocation's symbol. An undefined one is numbered after the `sections`.
    fn value_of(
        &mut self,
        file: &object::File<'_>,
        target: RelocationTarget,
        sections: u64,
    ) -> anyhow::Result<u64> {
        let RelocationTarget::Symbol(index) = target else {
            return Ok(0);
        };
        let symbol = file.symbol_by_index(index)?;
        Ok(match symbol.section() {
            SymbolSection::Section(section) => self
                .layout
                .place(symbol_of(section), 0)
                .wrapping_add(symbol.address()),
            SymbolSection::Absolute => symbol.address(),
            _ => self
                .layout
                .place(FIRST_SYMBOL + sections + index.0 as u64, symbol.size()),
        })
    }

    /// Applies a relocation whose symbol has this value, if its type is known.
    fn relocate(
        &mut self,
        architecture: Architecture,
        section: &'static str,
        place: u64,
        relocation: &object::Relocation,
        value: u64,
    ) -> anyhow::Result<bool> {
        if relocation.kind() == RelocationKind::None {
            return Ok(true);
        }
        let Some((effect, bits)) = effect(architecture, relocation) else {
            return Ok(false);
        };
        let bytes = self.sections.entry(section).or_default().to_mut();
        let rest = bytes.get_mut(place as usize..).unwrap_or_default();
        let mut input = Slice::new(rest, self.endian);
        let old = match bits {
            Some(bits) => input.read_uint(bits.div_ceil(8).into()),
            None => input.read_uleb128(),
        };
        let old = old.ok().context("the field is outside the section")?;
        let size = rest.len() - input.len();
        let implicit = if relocation.has_implicit_addend() {
            old
        } else {
            0
        };
        let value = value
            .wrapping_add_signed(relocation.addend())
            .wrapping_add(implicit);
        let new = match effect {
            Effect::Set => value,
            Effect::Relative => value.wrapping_sub(place),
            Effect::Add => old.wrapping_add(value),
            Effect::Subtract => old.wrapping_sub(value),
        };
        match bits {
            Some(bits) => {
                let mask = u64::MAX >> (64 - bits);
                store(&mut rest[..size], old & !mask | new & mask, self.endian);
            }
            None => overwrite_uleb(&mut rest[..size], new),
        }
        Ok(true)
    }
}

/// What a relocation does with its field.
#[derive(Clone, Copy)]
enum Effect {
    Set,
    Relative,
    Add,
    Subtract,
}

/// A relocation's effect, and the bits of its field unless that is a LEB128 number.
fn effect(
    architecture: Architecture,
    relocation: &object::Relocation,
) -> Option<(Effect, Option<u8>)> {
    use Effect::{Add, Relative, Set, Subtract};
    let (effect, bits) = match (
        relocation.kind(),
        relocation.size(),
        architecture,
        relocation.flags(),
    ) {
        (RelocationKind::Absolute, bits @ 1..=64, ..) => (Set, bits),
        (RelocationKind::Relative, bits @ 1..=64, ..) => (Relative, bits),
        (
            ..,
            Architecture::Mips | Architecture::Mips64 | Architecture::Mips64_N32,
            RelocationFlags::Elf {
                r_type: R_MIPS_PC32,
            },
        ) => (Relative, 32),
        (
            ..,
            Architecture::PowerPc,
            RelocationFlags::Elf {
                r_type: elf::R_PPC_REL32,
            },
        )
        | (
            ..,
            Architecture::PowerPc64,
            RelocationFlags::Elf {
                r_type: elf::R_PPC64_REL32,
            },
        )
        | (
            ..,
            Architecture::Arm,
            RelocationFlags::Elf {
                r_type: elf::R_ARM_REL32,
            },
        )
        | (
            ..,
            Architecture::Sparc | Architecture::Sparc32Plus | Architecture::Sparc64,
            RelocationFlags::Elf {
                r_type: elf::R_SPARC_DISP32,
            },
        ) => (Relative, 32),
        // RISC-V's linker shortens code, so the distances in its DWARF are pairs of relocations.
        (.., Architecture::Riscv32 | Architecture::Riscv64, RelocationFlags::Elf { r_type }) => {
            match r_type {
                elf::R_RISCV_32_PCREL => (Relative, 32),
                elf::R_RISCV_SET6 => (Set, 6),
                elf::R_RISCV_SET8 => (Set, 8),
                elf::R_RISCV_SET16 => (Set, 16),
                elf::R_RISCV_SET32 => (Set, 32),
                elf::R_RISCV_ADD8 => (Add, 8),
                elf::R_RISCV_ADD16 => (Add, 16),
                elf::R_RISCV_ADD32 => (Add, 32),
                elf::R_RISCV_ADD64 => (Add, 64),
                elf::R_RISCV_SUB6 => (Subtract, 6),
                elf::R_RISCV_SUB8 => (Subtract, 8),
                elf::R_RISCV_SUB16 => (Subtract, 16),
                elf::R_RISCV_SUB32 => (Subtract, 32),
                elf::R_RISCV_SUB64 => (Subtract, 64),
                elf::R_RISCV_SET_ULEB128 => return Some((Set, None)),
                elf::R_RISCV_SUB_ULEB128 => return Some((Subtract, None)),
                _ => return None,
            }
        }
        _ => return None,
    };
    Some((effect, Some(bits)))
}

/// Stores the low bits of a number in a LEB128 field, which keeps its length.
fn overwrite_uleb(field: &mut [u8], value: u64) {
    let number = Leb128::unsigned(value);
    let groups = number.bytes().iter().chain(std::iter::repeat(&0));
    for (byte, group) in field.iter_mut().zip(groups) {
        *byte = *byte & 0x80 | group & 0x7f;
    }
}
