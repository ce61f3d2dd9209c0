//! Lifts the unwind table of a real program into scenarios that stop in every function.

use std::collections::BTreeSet;

use anyhow::ensure;
use lockstep_uwx::record::{BodyRecord, Move, PrologueRecord, Record as Decoded};
use object::{Endian, Object, ObjectSection};

use super::Uwx;
use super::language::*;
use super::regions::Regions;
use super::table::{Entry, UnwindTable};
use super::target::Module;
use crate::Scenario;
use crate::api::Omissions;
use crate::text::Bytes;

/// The most functions in one scenario.
const FUNCTIONS: usize = 100;
/// The most stops in one function.
const STOPS: usize = 256;
/// The most descriptor bytes of one function.
const LONGEST_AREA: usize = 1 << 16;
/// The most entries of a table.
const ENTRIES: usize = 1_000_000;
/// The most descriptor bytes of all entries. Entries can share them, so a file's size is no limit.
const DESCRIPTOR_BYTES: usize = 64 << 20;

/// An entry that a scenario can hold.
struct Function<'a> {
    entry: Entry,
    header: u32,
    area: &'a [u8],
}

/// Gives `save` the scenarios of a file's unwind table, each with its name.
pub fn scenarios(
    file: &[u8],
    save: &mut dyn FnMut(&str, Scenario<Uwx>) -> anyhow::Result<()>,
) -> anyhow::Result<Omissions> {
    let mut omissions = Omissions::new();
    let omit = &mut |what: &str, count: usize| {
        if count > 0 {
            *omissions.entry(what.into()).or_default() += count;
        }
    };
    let Some(table) = UnwindTable::find(file)? else {
        omit(
            "unwind tables that have not been linked",
            unlinked_tables(file),
        );
        return Ok(omissions);
    };
    for (number, functions) in functions(&table, omit)?.chunks(FUNCTIONS).enumerate() {
        save(
            &format!("unwind-{number:03}"),
            scenario(&table, functions, omit),
        )?;
    }
    Ok(omissions)
}

/// Counts things of one kind that are left out.
type Omit<'a> = &'a mut dyn FnMut(&str, usize);

fn unlinked_tables(file: &[u8]) -> usize {
    let is_table = |section: &object::Section| {
        let suffix = section
            .name()
            .ok()
            .and_then(|name| name.strip_prefix(".IA_64.unwind"));
        suffix.is_some_and(|suffix| !suffix.starts_with('_'))
    };
    object::File::parse(file).map_or(0, |file| file.sections().filter(is_table).count())
}

fn functions<'a>(table: &UnwindTable<'a>, omit: Omit<'_>) -> anyhow::Result<Vec<Function<'a>>> {
    let count = table.entries().len();
    ensure!(
        count <= ENTRIES,
        "its unwind table has {count} entries, and the limit is {ENTRIES}"
    );
    let mut functions: Vec<Function<'_>> = Vec::new();
    for entry in table.entries() {
        let reached = functions.last().map_or(0, |last| last.entry.end);
        let flaw = match table.info(entry) {
            _ if entry.start < reached || entry.end <= entry.start => {
                "that are empty, unsorted or overlapping"
            }
            _ if entry.start % 16 != 0 => "that do not start at a bundle",
            None => "whose info block lies outside the text segment",
            Some((_, area)) if area.len() > LONGEST_AREA => "with over 64 KiB of descriptors",
            Some((header, area)) => {
                omit(
                    "personality routines, which libuwx does not read",
                    usize::from(header & 3 != 0),
                );
                functions.push(Function {
                    entry,
                    header,
                    area,
                });
                continue;
            }
        };
        omit(&format!("unwind entries {flaw}"), 1);
    }
    let bytes: usize = functions.iter().map(|function| function.area.len()).sum();
    ensure!(
        bytes <= DESCRIPTOR_BYTES,
        "its unwind entries have {bytes} bytes of descriptors, and the limit is {} MiB",
        DESCRIPTOR_BYTES >> 20
    );
    Ok(functions)
}

/// A module with these functions, and a step from each slot where their descriptors turn.
fn scenario(table: &UnwindTable<'_>, functions: &[Function<'_>], omit: Omit<'_>) -> Scenario<Uwx> {
    let module = Module::new(table.text_base, table.narrow);
    let mut statements = vec![Statement::Setup(Setup::Module {
        base: table.text_base,
        size: functions
            .iter()
            .fold(MODULE_SIZE, |size, function| size.max(function.entry.end)),
        narrow: table.narrow,
        big_endian: table.endian.is_big_endian(),
        flags: 0,
        gp: None,
        name: None,
    })];
    for &Function {
        entry,
        header,
        area,
    } in functions
    {
        let (start, size, name) = (entry.start, entry.end - entry.start, None);
        let bytes = Bytes(area.into());
        statements.push(
            Setup::Function {
                start,
                size,
                header,
                name,
            }
            .into(),
        );
        statements.push(Record::Raw { bytes }.into());
    }
    for &Function { entry, area, .. } in functions {
        let slots = turning_slots(area, (entry.end - entry.start).div_ceil(16) * 3);
        omit(
            "stops past the 256th of a function",
            slots.len().saturating_sub(STOPS),
        );
        for slot in slots.into_iter().take(STOPS) {
            // Both stacks move from stop to stop, so that every NaT bit gets its turn.
            let turn = statements.len() as u64 / 2;
            let (sp, bsp) = (SP + 16 * (turn % 32), BSP + 8 * (turn % 63));
            let ip = module.address_of(entry.start.wrapping_add(slot / 3 * 16 + slot % 3));
            let (steps, show, skip) = (1, Show::PRESERVED, Vec::new());
            statements.push(
                Call::InitContext {
                    ip,
                    sp,
                    bsp,
                    cfm: CFM,
                }
                .into(),
            );
            statements.push(Call::Walk { steps, show, skip }.into());
        }
    }
    Scenario::new(statements)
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
