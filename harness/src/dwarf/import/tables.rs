//! Address ranges, public names and macros.

use std::collections::HashMap;

use anyhow::Context;
use gimli::{AttributeValue, DebugPubNames, MacroEntry, Range, SectionId, UnitOffset};

use super::entries::{Dies, value_of};
use super::image::Image;
use super::{CALL_BYTES, Script, Unit};
use crate::dwarf::Call;
use crate::dwarf::meaning::Address;

pub const NAMELESS: &str = "public names of no entry";

/// An entry of `.debug_pubnames` or `.debug_pubtypes`.
pub struct Name<'a> {
    name: &'a [u8],
    die: UnitOffset,
    is_type: bool,
}

/// The public names and types, by the offset of their unit.
pub fn index_names<'a>(image: &'a Image<'_>) -> anyhow::Result<HashMap<usize, Vec<Name<'a>>>> {
    let mut names: HashMap<_, Vec<_>> = HashMap::new();
    for (section, is_type) in [(".debug_pubnames", false), (".debug_pubtypes", true)] {
        for entry in DebugPubNames::from(image.slice(section)).items() {
            let entry = entry.with_context(|| format!("cannot read {section}"))?;
            let name = Name {
                name: entry.name().slice(),
                die: entry.die_offset(),
                is_type,
            };
            names
                .entry(entry.unit_header_offset().0)
                .or_default()
                .push(name);
        }
    }
    Ok(names)
}

impl Script<'_> {
    /// Lifts the ranges of code that a unit covers, and gives them.
    pub(super) fn ranges(&mut self, unit: Unit<'_, '_>) -> anyhow::Result<Vec<Range>> {
        let (mut ranges, mut found) = (unit.unit_ranges()?, Vec::new());
        while let Some(range) = ranges.next()? {
            self.grow(CALL_BYTES)?;
            let (Address { symbol, offset }, length) = (
                self.image.locate(range.begin),
                range.end.saturating_sub(range.begin),
            );
            self.add(Call::AddArange {
                dbg: self.dbg,
                start: offset,
                length,
                symbol,
            });
            found.push(range);
        }
        Ok(found)
    }

    pub(super) fn names(&mut self, names: Vec<Name<'_>>, dies: &Dies) -> anyhow::Result<()> {
        for Name { name, die, is_type } in names {
            let (dbg, die, name) = (self.dbg, dies.at(die), self.text(name)?);
            match (die, is_type) {
                (None, _) => self.omit(NAMELESS),
                (_, false) => self.add(Call::AddPubname { dbg, die, name }),
                (_, true) => self.add(Call::AddTypename { dbg, die, name }),
            }
        }
        Ok(())
    }

    pub(super) fn macros(&mut self, unit: Unit<'_, '_>) -> anyhow::Result<()> {
        let root = unit.entry(unit.header.root_offset())?;
        let table = root
            .attrs()
            .iter()
            .find_map(|attribute| match value_of(attribute) {
                AttributeValue::DebugMacinfoRef(offset) => Some(unit.macinfo(offset)),
                AttributeValue::DebugMacroRef(offset) => Some(unit.macros(offset)),
                _ => None,
            });
        let dbg = self.dbg;
        // The unit's list, and then those that are being imported.
        let mut lists = Vec::from_iter(table.transpose()?);
        while let Some(list) = lists.last_mut() {
            let Some(entry) = list.next()? else {
                lists.pop();
                continue;
            };
            self.grow(CALL_BYTES)?;
            let call = match entry {
                MacroEntry::Define { line, text } => {
                    let mut parts = text.string(unit)?.slice().splitn(2, |&byte| byte == b' ');
                    let mut part = || parts.next().map_or(Ok(None), |part| self.text(part));
                    let (name, value) = (part()?, part()?);
                    Call::DefMacro {
                        dbg,
                        line,
                        name,
                        value,
                    }
                }
                MacroEntry::Undef { line, name } => {
                    let name = self.text(&name.string(unit)?)?;
                    Call::UndefMacro { dbg, line, name }
                }
                MacroEntry::StartFile { line, file } => {
                    let file = super::lines::file_number(unit, file);
                    Call::StartMacroFile { dbg, line, file }
                }
                MacroEntry::EndFile => Call::EndMacroFile { dbg },
                MacroEntry::VendorExt { numeric, string } => Call::VendorExt {
                    dbg,
                    constant: numeric,
                    string: self.text(&string)?,
                },
                // A list that units share goes to the first, so that a cycle ends too.
                MacroEntry::Import { offset }
                    if self.shared.taken.insert((SectionId::DebugMacro, offset.0)) =>
                {
                    lists.push(unit.macros(offset)?);
                    continue;
                }
                MacroEntry::Import { .. } | MacroEntry::ImportSup { .. } => {
                    self.omit("lists of macros that belong to another unit or file");
                    continue;
                }
            };
            self.add(call);
        }
        Ok(())
    }
}
