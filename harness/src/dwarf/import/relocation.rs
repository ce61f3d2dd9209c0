//! Applies the relocations that compilers use in DWARF and in `.eh_frame`.

use anyhow::Context;
use gimli::leb128::write::Leb128;
use gimli::{Reader, RunTimeEndian};
use object::{Architecture, Object, RelocationFlags, RelocationKind, elf};

use crate::dwarf::meaning::{Slice, store};

/// The distance to a symbol on MIPS, for which the `object` crate has no name.
const R_MIPS_PC32: elf::RelocationType = elf::RelocationType(248);

/// Relocates the field at `place` with a symbol's value, and says whether its type is known.
pub fn apply(
    file: &object::File<'_>,
    relocation: &object::Relocation,
    value: u64,
    bytes: &mut [u8],
    place: u64,
    endian: RunTimeEndian,
) -> anyhow::Result<bool> {
    if relocation.kind() == RelocationKind::None {
        return Ok(true);
    }
    let Some((effect, bits)) = effect(file.architecture(), relocation) else {
        return Ok(false);
    };
    let rest = bytes.get_mut(place as usize..).unwrap_or_default();
    let mut input = Slice::new(rest, endian);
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
            store(&mut rest[..size], old & !mask | new & mask, endian);
        }
        None => overwrite_uleb(&mut rest[..size], new),
    }
    Ok(true)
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
