//! Lifts the unwind table of a real program into scenarios that stop in every function.

use std::collections::BTreeSet;

use lockstep_uwx::record::{BodyRecord, Move, PrologueRecord, Record as Decoded};
use object::{Endian, Object, ObjectSection};

use super::Uwx;
use super::language::*;
use super::regions::Regions;
use super::table::{Entry, UnwindTable};
use crate::Scenario;
use crate::api::Omissions;
use crate::text::Bytes;

/// The most functions in one scenario.
const FUNCTIONS: usize = 100;
/// The most stops in one function.
const STOPS: usize = 256;
/// The most descriptor bytes of one function.
const LONGEST_AREA: usize = 1 << 16;

/// Gives `save` the scenarios of a file's unwind table, each with its name.
pub fn scenarios(
    file: &[u8],
    save: &mut dyn FnMut(&str, Scenario<Uwx>) -> anyhow::Result<()>,
) -> anyhow::Result<Omissions> {
    let mut omissions = Omissions::new();
    let mut omit = |what: &str, count: usize| {
        if count > 0 {
            *omissions.entry(what.into()).or_default() += count;
        }
    };
    let Some(table) = UnwindTable::find(file)? else {
        let is_table = |section: &object::Section| {
            section.name().is_ok_and(|name| {
                name.starts_with(".IA_64.unwind")
                    && !name.contains("_info")
                    && !name.contains("_hdr")
            })
        };
        let unlinked =
            object::File::parse(file).map_or(0, |file| file.sections().filter(is_table).count());
        omit("unwind tables that are not linked", unlinked);
        return Ok(omissions);
    };

    let mut reached = 0;
    let mut functions = Vec::new();
    for entry in table.entries() {
        match table.info(entry) {
            _ if entry.start < reached || entry.end <= entry.start => {
                omit("empty, unsorted or overlapping unwind entries", 1)
            }
            _ if entry.start % 16 != 0 => omit("unwind entries that do not start at a bundle", 1),
            None => omit(
                "unwind entries whose info block lies outside the text segment",
                1,
            ),
            Some((_, area)) if area.len() > LONGEST_AREA => {
                omit("unwind entries with over 64 KiB of descriptors", 1)
            }
            Some((header, area)) => {
                reached = entry.end;
                omit(
                    "personality routines, which no unwinder reads",
                    usize::from(header & 3 != 0),
                );
                functions.push((entry, header, area));
            }
        }
    }

    for (number, functions) in functions.chunks(FUNCTIONS).enumerate() {
        let (narrow, big_endian) = (table.narrow, table.endian.is_big_endian());
        let (base, size) = (table.text_base, MODULE_SIZE.max(reached));
        let module = Setup::Module {
            base,
            size,
            narrow,
            big_endian,
            flags: 0,
            gp: None,
            name: None,
        };
        let mut statements = vec![module.into()];
        for &(Entry { start, end, .. }, header, area) in functions {
            statements.push(
                Setup::Function {
                    start,
                    size: end - start,
                    header,
                    name: None,
                }
                .into(),
            );
            statements.push(
                Record::Raw {
                    bytes: Bytes(area.into()),
                }
                .into(),
            );
        }
        let module = super::target::Module::new(base, narrow);
        for &(entry, _, area) in functions {
            let slots = turning_slots(area, (entry.end - entry.start).div_ceil(16) * 3);
            omit(
                "stops past the 256th of a function",
                slots.len().saturating_sub(STOPS),
            );
            for slot in slots.into_iter().take(STOPS) {
                // Both stacks move from stop to stop, so that every NaT bit gets its turn.
                let turn = statements.len() as u64 / 2;
                let ip = module.address_of(entry.start.wrapping_add(slot / 3 * 16 + slot % 3));
                let (sp, bsp) = (SP + 16 * (turn % 32), BSP + 8 * (turn % 63));
                statements.push(
                    Call::InitContext {
                        ip,
                        sp,
                        bsp,
                        cfm: CFM,
                    }
                    .into(),
                );
                statements.push(
                    Call::Walk {
                        steps: 1,
                        show: Show::PRESERVED,
                        skip: Vec::new(),
                    }
                    .into(),
                );
            }
        }
        save(&format!("unwind-{number:03}"), Scenario::new(statements))?;
    }
    Ok(omissions)
}

/// The slots on both sides of each change that the descriptors describe.
fn turning_slots(area: &[u8], slots: u64) -> BTreeSet<u64> {
    let last = slots - 1;
    let mut turns = vec![0, slots];
    for span in Regions::read(area, last).spans {
        let (first, length) = (last - span.slot, span.header.length);
        let mut turn = |slot: u64| turns.push(first.saturating_add(slot));
        turn(length);
        for item in span.items {
            match item.record {
                Decoded::Prologue(
                    PrologueRecord::Time(_, time)
                    | PrologueRecord::PriunatMemoryTime(time)
                    | PrologueRecord::FixedFrame { time, .. }
                    | PrologueRecord::Move(Move { time, .. }),
                )
                | Decoded::Body(BodyRecord::Move(Move { time, .. })) => {
                    turn(time.saturating_add(1))
                }
                Decoded::Prologue(PrologueRecord::SpillMask(mask)) => {
                    (1..)
                        .zip(mask.marks())
                        .filter(|&(_, mark)| mark != 0)
                        .for_each(|(slot, _)| turn(slot));
                }
                Decoded::Body(BodyRecord::Epilogue { time, .. }) => {
                    turn(length.saturating_sub(time))
                }
                _ => {}
            }
        }
    }
    let sides = turns
        .into_iter()
        .flat_map(|turn| [turn.saturating_sub(1), turn]);
    sides.filter(|&slot| slot < slots).collect()
}
