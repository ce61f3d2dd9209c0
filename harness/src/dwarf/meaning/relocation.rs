//! Relocations in one form, whether they came as ELF entries or as a symbolic array.

use std::ops::Range;

use gimli::Reader;

use super::target::{fit, sign_extend, store};
use super::{Piece, Slice, Target};
use crate::dwarf::{self, bindings as c};

/// What the linker does with a relocation's symbol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// Adds it to the field.
    #[default]
    Add,
    /// Subtracts it from a length.
    LengthFrom,
    /// Adds it to a length.
    LengthTo,
}

/// One relocation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Relocation {
    /// Where its field is.
    pub offset: u64,
    /// The size of its field.
    pub size: u8,
    /// The index of its symbol.
    pub symbol: u64,
    /// What is done with the symbol.
    pub role: Role,
    /// The name of its type.
    pub name: &'static str,
    /// Its bytes in the table. A symbolic one has none.
    pub entry: Range<usize>,
    /// What is wrong with it.
    pub fault: Option<String>,
}

impl Relocation {
    /// Its field, if that lies within a section of this size.
    pub fn field(&self, section_size: usize) -> Option<Range<usize>> {
        let start = usize::try_from(self.offset).ok()?;
        let end = start.checked_add(self.size.into())?;
        (end <= section_size).then_some(start..end)
    }
}

/// Reads a table of relocations, and moves their explicit addends into the section.
pub fn apply(table: &Piece<'_>, target: Target, section: &mut [u8]) -> Vec<Relocation> {
    if let Some(entries) = table.entries {
        return entries.iter().map(symbolic).collect();
    }
    let explicit = table.explicit_addends == Some(true);
    let size = usize::from(target.address_size) * if explicit { 3 } else { 2 };
    let entries = table.bytes.unwrap_or_default().chunks(size).enumerate();
    let read = |(nth, bytes): (usize, &[u8])| {
        let relocation = elf(Slice::new(bytes, target.endian), explicit, target, section);
        let cut_short = |_| Relocation {
            fault: Some("the entry is cut short".into()),
            ..Relocation::default()
        };
        Relocation {
            entry: nth * size..nth * size + bytes.len(),
            ..relocation.unwrap_or_else(cut_short)
        }
    };
    entries.map(read).collect()
}

fn symbolic(entry: &dwarf::Relocation) -> Relocation {
    let known = match entry.kind.into() {
        c::dwarf_drt_data_reloc => Some((Role::Add, "data_reloc")),
        c::dwarf_drt_first_of_length_pair => Some((Role::LengthFrom, "first_of_length_pair")),
        c::dwarf_drt_second_of_length_pair => Some((Role::LengthTo, "second_of_length_pair")),
        _ => None,
    };
    let (role, name) = known.unwrap_or_default();
    Relocation {
        offset: entry.offset,
        size: entry.length,
        symbol: entry.symbol,
        role,
        name,
        entry: 0..0,
        fault: known
            .is_none()
            .then(|| format!("{} is no type of relocation", entry.kind)),
    }
}

fn elf(
    mut entry: Slice<'_>,
    explicit: bool,
    target: Target,
    section: &mut [u8],
) -> gimli::Result<Relocation> {
    let offset = entry.read_address(target.address_size)?;
    let (symbol, code) = if !target.is_64() {
        let info = entry.read_u32()?;
        (info >> 8, info & 0xff)
    } else if target.isa == c::DW_ISA_MIPS {
        // A symbol, then four single bytes: a second symbol, and three types from last to first.
        (
            entry.read_u32()?,
            u32::from_be_bytes(entry.read_u8_array()?),
        )
    } else {
        let info = entry.read_u64()?;
        ((info >> 32) as u32, info as u32)
    };
    let addend = explicit
        .then(|| entry.read_address(target.address_size))
        .transpose()?;
    let mut relocation = Relocation {
        offset,
        symbol: symbol.into(),
        ..Relocation::default()
    };
    let Some(kind) = target.relocations().iter().find(|kind| kind.code.0 == code) else {
        relocation.fault = Some(format!(
            "type {code} does not relocate data on this machine"
        ));
        return Ok(relocation);
    };
    (relocation.name, relocation.size) = (kind.name, kind.size);
    if !target.allows_format(explicit) {
        let [used, right] = if explicit {
            ["RELA", "REL"]
        } else {
            ["REL", "RELA"]
        };
        relocation.fault = Some(format!(
            "the entry is {used}, and this machine's ABI uses {right}"
        ));
    }
    if let Some((addend, field)) = addend.zip(relocation.field(section.len())) {
        let addend = sign_extend(addend, target.address_size) as u64;
        store(&mut section[field], addend, target.endian);
        if fit(addend, kind.size).is_none() {
            relocation.fault = Some(format!("the addend {addend:#x} does not fit the field"));
        }
    }
    Ok(relocation)
}
