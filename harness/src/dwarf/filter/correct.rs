//! The one defect that no scenario with a name table can avoid.

use std::collections::BTreeSet;

use gimli::{Endianity, RunTimeEndian};

use crate::Transcript;
use crate::dwarf::{Dwarf, Event};
use crate::filter::Filters;

const DEFECT: &str = "names-unit-size";
/// Where a name table's header has the version, 2, and the size of the unit.
const VERSION: usize = 4;
const UNIT_SIZE: std::ops::Range<usize> = 10..14;
/// The size of the unit's own length field, which elftoolchain leaves out.
const SHORTFALL: u32 = 4;

/// Adds what is missing to the unit's size in each name table, where exactly that is missing.
pub(in crate::dwarf) fn correct(filters: &mut Filters, transcript: &mut Transcript<Dwarf>) {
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
                if tables.contains(&(*index, bytes.len(), whole)) && filters.catch(DEFECT) {
                    endian.write_u32(&mut bytes[UNIT_SIZE], whole);
                }
            }
            _ => {}
        }
    }
}
