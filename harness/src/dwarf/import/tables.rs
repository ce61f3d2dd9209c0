//! Address ranges, public names and macros.

use std::collections::HashMap;

use anyhow::Context;
use gimli::{AttributeValue, DebugPubNames, MacroEntry, Range, UnitOffset};

use super::entries::Dies;
use super::image::Image;
use super::{Script, Unit, text};
use crate::dwarf::Call;
use crate::dwarf::meaning::Address;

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
            let (Address { symbol, offset }, length) = (
                self.locate(range.begin),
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

    pub(super) fn names(&mut self, names: Vec<Name<'_>>, dies: &Dies) {
        for Name { name, die, is_type } in names {
            let (dbg, die, name) = (self.dbg, dies.at(die), text(name));
            match (die, is_type) {
                (None, _) => self.omit("public names of no entry"),
                (_, false) => self.add(Call::AddPubname { dbg, die, name }),
                (_, true) => self.add(Call::AddTypename { dbg, die, name }),
            }
        }
    }

    pub(super) fn macros(&mut self, unit: Unit<'_, '_>) -> anyhow::Result<()> {
        let root = unit.entry(unit.header.root_offset())?;
        let table = root
            .attrs()
            .iter()
            .find_map(|attribute| match attribute.value() {
                AttributeValue::DebugMacinfoRef(offset) => Some(unit.macinfo(offset)),
                AttributeValue::DebugMacroRef(offset) => Some(unit.macros(offset)),
                _ => None,
            });
        let dbg = self.dbg;
        for entry in table.transpose()?.into_iter().flatten() {
            let call = match entry? {
                MacroEntry::Define {
                    line,
                    text: definition,
                } => {
                    let mut parts = definition
                        .string(unit)?
                        .slice()
                        .splitn(2, |&byte| byte == b' ');
                    Call::DefMacro {
                        dbg,
                        line,
                        name: parts.next().and_then(text),
                        value: parts.next().and_then(text),
                    }
                }
                MacroEntry::Undef { line, name } => Call::UndefMacro {
                    dbg,
                    line,
                    name: text(&name.string(unit)?),
                },
                MacroEntry::StartFile { line, file } => Call::StartMacroFile {
                    dbg,
                    line,
                    file: super::lines::file_number(unit, file),
                },
                MacroEntry::EndFile => Call::EndMacroFile { dbg },
                MacroEntry::VendorExt { numeric, string } => Call::VendorExt {
                    dbg,
                    constant: numeric,
                    string: text(&string),
                },
                MacroEntry::Import { .. } | MacroEntry::ImportSup { .. } => {
                    self.omit("lists of macros that units share");
                    continue;
                }
            };
            self.add(call);
        }
        Ok(())
    }
}
