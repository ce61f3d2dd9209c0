//! Defects of single fields, which no scenario with that section can avoid.

use std::collections::{BTreeMap, BTreeSet};

use gimli::{Endianity, RunTimeEndian};

use crate::dwarf::meaning::Replay;
use crate::dwarf::{Dwarf, Event, bindings as c};
use crate::filter::Filters;
use crate::{Scenario, Transcript};

const NAMES: &str = "names-unit-size";
const LINES: &str = "sgi-line-address-half-relocated";
const FRAMES: &str = "sgi-fde-relocation-misplaced";
/// Where a name table's header has the version, 2, and the size of the unit.
const VERSION: usize = 4;
const UNIT_SIZE: std::ops::Range<usize> = 10..14;
/// The size of the unit's own length field, which elftoolchain leaves out.
const SHORTFALL: u32 = 4;

pub(in crate::dwarf) fn correct(
    scenario: &Scenario<Dwarf>,
    filters: &mut Filters,
    transcript: &mut Transcript<Dwarf>,
) {
    if filters.applies(NAMES) {
        correct_unit_sizes(filters, transcript);
    }
    if filters.applies(LINES) || filters.applies(FRAMES) {
        correct_relocations(scenario, filters, transcript);
    }
}

/// Puts right the symbolic relocations of the addresses in a 64-bit target's lines and frames.
fn correct_relocations(
    scenario: &Scenario<Dwarf>,
    filters: &mut Filters,
    transcript: &mut Transcript<Dwarf>,
) {
    let requests = Replay::new(scenario).requests;
    let wide = requests.iter().filter(|request| request.target.is_64());
    let transforms: BTreeSet<_> = wide.filter_map(|request| request.transform).collect();
    let mut names = BTreeMap::new();
    for (statement, event) in &mut transcript.events {
        match event {
            _ if !transforms.contains(statement) => {}
            Event::Callback { name, index, .. } => {
                _ = names.insert(i64::from(*index), name.clone())
            }
            Event::Relocations { link, entries, .. } => {
                let section = names.get(link).map_or(&[][..], |name| name.as_bytes());
                for entry in entries {
                    match (section, entry.kind.into(), entry.length) {
                        (b".debug_line", c::dwarf_drt_data_reloc, 4) if filters.catch(LINES) => {
                            entry.length = 8
                        }
                        (b".debug_frame", c::dwarf_drt_data_reloc, 8) if filters.catch(FRAMES) => {
                            entry.offset = entry.offset.wrapping_sub(4);
                        }
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
}

/// Adds what is missing to the unit's size in each name table, where exactly that is missing.
fn correct_unit_sizes(filters: &mut Filters, transcript: &mut Transcript<Dwarf>) {
    // The index and size of each name table, with the size of its unit.
    let (mut tables, mut unit_size) = (BTreeSet::new(), 0);
    for (_, event) in &mut transcript.events {
        match event {
            Event::Callback {
                name, size, index, ..
            } => match name.as_bytes() {
                b".debug_info" => unit_size = *size as u32,
                name if name.starts_with(b".debug_") && name.ends_with(b"names") => {
                    tables.insert((i64::from(*index), *size as usize, unit_size));
                }
                _ => {}
            },
            Event::Section { index, bytes } if bytes.0.len() >= UNIT_SIZE.end => {
                let bytes = &mut bytes.0;
                let endian = if bytes[VERSION] == 0 {
                    RunTimeEndian::Big
                } else {
                    RunTimeEndian::Little
                };
                let whole = endian.read_u32(&bytes[UNIT_SIZE]).wrapping_add(SHORTFALL);
                if tables.contains(&(*index, bytes.len(), whole)) && filters.catch(NAMES) {
                    endian.write_u32(&mut bytes[UNIT_SIZE], whole);
                }
            }
            _ => {}
        }
    }
}
