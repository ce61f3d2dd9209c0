//! A producer's output as a relocatable ELF object.

use std::collections::HashMap;

use anyhow::{Context, ensure};
use gimli::Reader;
use object::write::{
    Object, Relocation, SectionId, StandardSection, Symbol, SymbolId, SymbolSection,
};
use object::{BinaryFormat, RelocationFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope};

use super::meaning::{
    self, Fact, Kind, Output, Piece, Reading, Replay, Role, SectionReading, Slice, Value, store,
};
use super::{Dwarf, Isa};
use crate::{Scenario, Transcript};

/// The most bytes of `.text` that one symbol gets.
const MOST_PER_SYMBOL: u64 = 16 << 20;
/// The size of `.text` from which further symbols get no more than their alignment.
const MOST_CODE: u64 = 64 << 20;
/// The alignment of each symbol, and the fewest bytes that it gets.
const CODE_ALIGNMENT: u64 = 16;

/// Writes the sections of the scenario's first producer that has any.
///
/// Each symbol number `N` of the scenario becomes a weak `symbol_N`, at the start of as many
/// zeros in `.text` as its addresses need. So the object links alone, or with real definitions.
pub fn object(
    scenario: &Scenario<Dwarf>,
    transcript: &Transcript<Dwarf>,
) -> anyhow::Result<Vec<u8>> {
    let replay = Replay::new(scenario);
    let outputs = Output::gather(&replay, transcript);
    let (request, output) = (replay.requests.iter().zip(&outputs))
        .find(|(_, output)| !output.sections.is_empty())
        .context(
            "there are no sections to export: no `transform_to_disk_form` succeeded and was read",
        )?;
    ensure!(
        output.pieces.iter().all(Piece::was_read),
        "only some of the sections were read"
    );
    let target = output.target;
    let architecture = target.architecture().with_context(|| {
        let isa = Isa(target.isa).name().unwrap_or_default();
        format!(
            "cannot write an object for {isa} with {}-bit addresses",
            8 * target.address_size
        )
    })?;

    let reading = Reading::new(request, output, false);
    let mut file = Object::new(BinaryFormat::Elf, architecture, target.endianness());
    let symbols = define_symbols(&mut file, &reading, output);
    let sections = reading.sections.iter().map(|reading| {
        let kind = reading.section.kind;
        (
            kind,
            file.add_section(Vec::new(), kind.name().into(), SectionKind::Debug),
        )
    });
    let sections = sections.collect();
    // Tells linkers that the stack need not be executable.
    file.add_section(Vec::new(), ".note.GNU-stack".into(), SectionKind::Other);
    let mut writer = Writer {
        file,
        output,
        sections,
        symbols,
    };
    for section in &reading.sections {
        writer
            .section(section)
            .with_context(|| format!("cannot export {}", section.section.kind.name()))?;
    }
    Ok(writer.file.write()?)
}

/// The section that a relocation's symbol stands for, if it is not one of the caller's.
fn section_of(reading: &SectionReading<'_>, index: usize, output: &Output<'_>) -> Option<Kind> {
    let symbol = reading.section.relocations[index].symbol;
    let claim = reading.claims[index]?;
    // A caller points into another section with `dwarf_add_AT_dataref` and that section's symbol.
    let is_offset = matches!(
        reading.items[claim.item].fact,
        Some(Fact::Attribute {
            value: Value::Offset(_) | Value::GlobalReference(_),
            ..
        })
    );
    let mut kinds = output.sections.iter().map(|section| section.kind);
    claim
        .section
        .or(kinds.find(|&kind| is_offset && output.symbol(kind) == Some(symbol)))
}

/// Lays out the caller's symbols in order of first use, and gives each one's id and value.
fn define_symbols(
    file: &mut Object<'_>,
    reading: &Reading<'_>,
    output: &Output<'_>,
) -> HashMap<u64, (SymbolId, u64)> {
    let mut extents = HashMap::new();
    for fact in reading
        .sections
        .iter()
        .flat_map(|section| &section.items)
        .filter_map(|item| item.fact.as_ref())
    {
        let (address, length) = match *fact {
            Fact::Attribute {
                value: Value::Address(address),
                ..
            }
            | Fact::EndSequence(address) => (address, 0),
            Fact::Row(row) => (row.address, 1),
            // A range that ends at another symbol says nothing of the size of the first.
            Fact::Fde { range, .. } | Fact::Range(range) => {
                (range.start, range.between.map_or(range.length, |_| 0))
            }
            _ => continue,
        };
        let extent = extents.entry(address.symbol).or_insert(0);
        *extent = address.offset.saturating_add(length).max(*extent);
    }

    let (text, mut end) = (file.section_id(StandardSection::Text), 0);
    let mut symbols = HashMap::new();
    for section in &reading.sections {
        for (index, &meaning::Relocation { symbol, .. }) in
            section.section.relocations.iter().enumerate()
        {
            if symbol == 0
                || section_of(section, index, output).is_some()
                || symbols.contains_key(&symbol)
            {
                continue;
            }
            let room = MOST_PER_SYMBOL.min(MOST_CODE.saturating_sub(end));
            let size = extents.get(&symbol).map_or(0, |&extent| room.min(extent));
            let id = file.add_symbol(Symbol {
                name: format!("symbol_{symbol}").into(),
                value: end,
                size,
                kind: SymbolKind::Label,
                scope: SymbolScope::Dynamic,
                weak: true,
                section: SymbolSection::Section(text),
                flags: SymbolFlags::None,
            });
            symbols.insert(symbol, (id, end));
            end += size.max(1).next_multiple_of(CODE_ALIGNMENT);
        }
    }
    file.set_section_data(text, vec![0; end as usize], CODE_ALIGNMENT);
    symbols
}

struct Writer<'a> {
    file: Object<'static>,
    output: &'a Output<'a>,
    sections: Vec<(Kind, SectionId)>,
    symbols: HashMap<u64, (SymbolId, u64)>,
}

impl Writer<'_> {
    fn id(&self, kind: Kind) -> anyhow::Result<SectionId> {
        let found = self.sections.iter().find(|section| section.0 == kind);
        found
            .map(|&(_, id)| id)
            .with_context(|| format!("there is no {}", kind.name()))
    }

    fn section(&mut self, reading: &SectionReading<'_>) -> anyhow::Result<()> {
        let (target, section) = (self.output.target, reading.section);
        let (id, mut bytes, mut relocations) =
            (self.id(section.kind)?, section.linked.clone(), Vec::new());
        for (index, relocation) in section.relocations.iter().enumerate() {
            let offset = relocation.offset;
            let (field, kind) = (relocation
                .field(bytes.len())
                .zip(target.relocation(relocation.size)))
            .with_context(|| format!("the relocation at {offset:#x} fits no field"))?;
            let field = &mut bytes[field];
            let addend = Slice::new(field, target.endian).read_uint(field.len())?;
            let defined = self.symbols.get(&relocation.symbol).copied();
            let value = defined.map_or(0, |(_, value)| value);
            let (symbol, constant) = match (
                relocation.role,
                section_of(reading, index, self.output),
                defined,
            ) {
                // ELF cannot subtract symbols, but both are in `.text`, so the length is known.
                (Role::LengthFrom, ..) => (None, addend.wrapping_sub(value)),
                (Role::LengthTo, ..) => (None, addend.wrapping_add(value)),
                (_, Some(kind), _) => (Some(self.file.section_symbol(self.id(kind)?)), 0),
                (_, _, Some((symbol, _))) => (Some(symbol), 0),
                (_, None, None) => (None, addend),
            };
            store(field, constant, target.endian);
            let (addend, flags) = (
                meaning::sign_extend(addend, kind.size),
                RelocationFlags::Elf { r_type: kind.code },
            );
            relocations.extend(symbol.map(|symbol| Relocation {
                offset,
                symbol,
                addend,
                flags,
            }));
        }
        self.file.set_section_data(id, bytes, 1);
        relocations
            .into_iter()
            .try_for_each(|relocation| Ok(self.file.add_relocation(id, relocation)?))
    }
}
