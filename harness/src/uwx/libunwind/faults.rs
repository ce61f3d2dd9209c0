//! The registers that libunwind restores wrongly from a function's descriptors at one slot.

use lockstep_uwx::Place;
use lockstep_uwx::record::{BodyRecord, Move, PrologueRecord, Record};

use crate::uwx::filter::Defect;
use crate::uwx::filter::descriptors::{has_wide_operand, marks, return_link};
use crate::uwx::language::Reg;
use crate::uwx::regions::{Regions, Span, saves};

type Victims = fn(&Regions<'_>) -> Vec<Reg>;

/// The fault of a step through descriptors that the reference refuses.
pub const MALFORMED: Defect = "libunwind-malformed";

/// The faults that put a register in the wrong place. One that may strike anywhere names rp.
pub const WRONG_REGISTERS: [(Defect, Victims); 9] = [
    ("libunwind-popped-frame", in_popped_frame),
    ("libunwind-past-regions", past_regions),
    ("libunwind-saved-again", saved_again),
    ("libunwind-unmarked-moves", marked_with_moves),
    ("libunwind-record-order", moved_and_saved),
    ("libunwind-chained-save", chained),
    ("libunwind-stale-return-link", |regions| {
        let links = regions
            .spans
            .iter()
            .filter(|span| return_link(span).is_some());
        let in_force = regions
            .in_force()
            .filter(|span| return_link(span).is_some());
        everything_if(links.count() > in_force.count())
    }),
    ("libunwind-wide-operand", |regions| {
        everything_if(regions.spans.iter().any(has_wide_operand))
    }),
    (MALFORMED, |regions| {
        let homes = regions.spans.iter().flat_map(Span::saves);
        let mut homes = homes.filter_map(|(_, place)| home(place));
        everything_if(homes.any(|home| matches!(home.split(), Some(('b', 8..) | (_, 128..)))))
    }),
];

/// The faults that spoil only a NaT bit.
pub const WRONG_NATS: [(Defect, Victims); 1] = [("libunwind-lost-nat", spilled_without_priunat)];

fn everything_if(provoked: bool) -> Vec<Reg> {
    Vec::from_iter(provoked.then_some(Reg::RP))
}

/// The register that a place is, if it is one.
pub fn home(place: Option<Place>) -> Option<Reg> {
    match place? {
        Place::Register(home) => Some(home.into()),
        _ => None,
    }
}

fn as_move(record: &Record<'_>) -> Option<Move> {
    match *record {
        Record::Prologue(PrologueRecord::Move(record)) | Record::Body(BodyRecord::Move(record)) => {
            Some(record)
        }
        _ => None,
    }
}

/// The X records of a region.
pub fn moves<'a>(span: &'a Span<'_>) -> impl Iterator<Item = Move> + 'a {
    span.items.iter().filter_map(|item| as_move(&item.record))
}

/// The registers that a region gives a place or a time by other than X records.
fn described(span: &Span<'_>) -> Vec<Reg> {
    let mut registers = Vec::new();
    for item in &span.items {
        match item.record {
            Record::Prologue(PrologueRecord::Time(register, _)) => registers.push(register.into()),
            Record::Prologue(PrologueRecord::PriunatMemoryTime(_)) => registers.push(Reg::PRIUNAT),
            ref record if as_move(record).is_none() => {
                registers.extend(saves(record).into_iter().map(|(register, _)| register));
            }
            _ => {}
        }
    }
    registers
}

/// The registers that any record of a region is about.
fn mentioned(span: &Span<'_>) -> Vec<Reg> {
    let mut registers = described(span);
    registers.extend(moves(span).map(|record| Reg::from(record.register)));
    registers
}

fn in_popped_frame(regions: &Regions<'_>) -> Vec<Reg> {
    if !regions.current().is_some_and(Span::has_restored_sp) {
        return Vec::new();
    }
    let saves = regions.in_force().flat_map(Span::saves);
    let below_psp =
        saves.filter(|(_, place)| matches!(place, None | Some(Place::PspRelative(17..))));
    below_psp.map(|(register, _)| register).collect()
}

fn past_regions(regions: &Regions<'_>) -> Vec<Reg> {
    match regions.current() {
        Some(_) => Vec::new(),
        None => regions.spans.iter().flat_map(mentioned).collect(),
    }
}

fn saved_again(regions: &Regions<'_>) -> Vec<Reg> {
    let mut in_force = regions.in_force();
    let mut registers = in_force.next().map(described).unwrap_or_default();
    if !registers.is_empty() {
        let outer: Vec<_> = in_force.flat_map(mentioned).collect();
        registers.retain(|register| outer.contains(register));
    }
    registers
}

/// The registers that take their times from a spill mask, together with those of a P2 or a P9.
fn marked_with_moves(regions: &Regions<'_>) -> Vec<Reg> {
    let Some(span) = regions.current().filter(|span| marks(span).is_some()) else {
        return Vec::new();
    };
    let has_run = |file| {
        span.prologue().any(|record| {
            matches!(
                (file, record),
                ('r', PrologueRecord::GrsInGrs(_)) | ('b', PrologueRecord::BrsInGrs(_))
            )
        })
    };
    let mut registers = described(span);
    registers.retain(|register| register.split().is_some_and(|(file, _)| has_run(file)));
    registers
}

fn moved_and_saved(regions: &Regions<'_>) -> Vec<Reg> {
    let mut registers = Vec::new();
    for span in regions.in_force() {
        let moved = moves(span).map(|record| Reg::from(record.register));
        registers.extend(moved.filter(|register| described(span).contains(register)));
    }
    registers
}

/// The registers that are saved in one that is saved too.
fn chained(regions: &Regions<'_>) -> Vec<Reg> {
    let saves: Vec<_> = regions.in_force().flat_map(Span::saves).collect();
    let is_saved = |home: Reg| !home.is_stacked() && saves.iter().any(|(saved, _)| *saved == home);
    let chained = (saves.iter()).filter(|(_, place)| home(*place).is_some_and(is_saved));
    chained.map(|&(register, _)| register).collect()
}

/// Those of r4 to r7 that may be in memory while the primary UNaT is still in ar.unat.
fn spilled_without_priunat(regions: &Regions<'_>) -> Vec<Reg> {
    let has_moved =
        |span: &Span<'_>| moves(span).any(|record| Reg::from(record.register) == Reg::PRIUNAT);
    let has_saved = |span: &Span<'_>| !span.is_current() && described(span).contains(&Reg::PRIUNAT);
    if regions.in_force().any(has_saved) && !regions.in_force().any(has_moved) {
        return Vec::new();
    }
    let saves = regions.in_force().flat_map(Span::saves);
    let spilled = saves.filter(|&(register, place)| {
        matches!(register.split(), Some(('r', _))) && home(place).is_none()
    });
    spilled.map(|(register, _)| register).collect()
}
