//! The registers that libunwind restores wrongly from a function's descriptors at one slot.

use std::collections::BTreeSet;

use lockstep_uwx::record::{BodyRecord, Move, PrologueRecord, Record};
use lockstep_uwx::{Place, Register};

use super::dialect;
use crate::uwx::filter::Defect;
use crate::uwx::filter::descriptors::{has_wide_operand, homes, marks, return_links};
use crate::uwx::language::Reg;
use crate::uwx::regions::{Regions, Span, saves};

/// A frame that is about to be left.
pub struct Site<'a> {
    /// The descriptors of its function.
    pub area: &'a [u8],
    /// What has to be read of them.
    pub regions: Regions<'a>,
    /// Its frame marker.
    pub cfm: u64,
    /// The byte order of the target.
    pub big_endian: bool,
}

type Victims = fn(&Site<'_>) -> Vec<Reg>;

/// The fault of a step through descriptors that the reference refuses.
pub const MALFORMED: Defect = "libunwind-malformed";

/// The fault that spoils only the NaT bits of [`spilled_without_priunat`].
pub const LOST_NAT: Defect = "libunwind-lost-nat";

/// The faults that put a register in the wrong place. One that may strike anywhere names rp.
pub const WRONG_REGISTERS: [(Defect, Victims); 15] = [
    ("libunwind-popped-frame", |at| in_popped_frame(&at.regions)),
    ("libunwind-past-regions", |at| past_regions(&at.regions)),
    ("libunwind-saved-again", |at| saved_again(&at.regions)),
    ("libunwind-chained-save", |at| chained(&at.regions)),
    ("libunwind-unmarked-moves", |at| {
        marked_with_moves(&at.regions)
    }),
    ("libunwind-repeated-record", |at| {
        at.regions.in_force().flat_map(described_twice).collect()
    }),
    ("libunwind-lone-time", |at| {
        let faulty = [Reg::PSP, Reg::BSP, Reg::BSPSTORE, Reg::RNAT, Reg::PRIUNAT];
        let homeless = at.regions.in_force().flat_map(homeless);
        homeless.filter(|it| faulty.contains(it)).collect()
    }),
    ("libunwind-last-prologue", |at| {
        let ends_area =
            |span: &&Span<'_>| span.items.iter().any(|it| it.range.end == at.area.len());
        let last = at.regions.current().filter(ends_area);
        last.map(described).unwrap_or_default()
    }),
    ("libunwind-early-move", |at| {
        at.regions.spans.iter().flat_map(moved_early).collect()
    }),
    ("libunwind-rotated-save", |at| {
        let is_rotated = |home| at.cfm >> 18 & 127 != 0 && dialect::rotates(home, at.cfm);
        let rotated = homes(&at.regions).filter(|&(_, home)| is_rotated(home));
        // A register with only a time is somewhere among the stacked ones.
        let homeless = at.regions.in_force().flat_map(homeless);
        let homeless = homeless.filter(|_| is_rotated(Reg::gr(32)));
        (rotated.map(|(register, _)| register).chain(homeless)).collect()
    }),
    ("libunwind-big-endian-float", |at| {
        let in_float = |&(register, home): &(Reg, Reg)| home.is_float() && !register.is_float();
        let in_floats = homes(&at.regions).filter(|save| at.big_endian && in_float(save));
        in_floats.map(|(register, _)| register).collect()
    }),
    ("libunwind-stale-return-link", |at| {
        let links = at.regions.spans.iter().flat_map(return_links);
        everything_if(links.count() > at.regions.in_force().flat_map(return_links).count())
    }),
    ("libunwind-wide-operand", |at| {
        let is_late = |record: Move| i32::try_from(record.time).is_err();
        let is_wide = |span: &Span<'_>| has_wide_operand(span) || moves(span).any(is_late);
        everything_if(at.regions.spans.iter().any(is_wide))
    }),
    ("libunwind-region-kind", |at| {
        let first_byte = |span: &Span<'_>| at.area[span.items[0].range.start];
        let mut headers = at.regions.spans.iter().map(first_byte);
        everything_if(headers.any(|byte| byte & 0x62 == 0x62))
    }),
    (MALFORMED, |at| {
        let saves = at.regions.spans.iter().flat_map(Span::saves);
        let links = at.regions.spans.iter().flat_map(return_links);
        let mut homes = saves.filter_map(|(_, place)| home(place)).chain(links);
        everything_if(homes.any(|home| matches!(home.split(), Some(('b', 8..) | (_, 128..)))))
    }),
];

fn everything_if(provoked: bool) -> Vec<Reg> {
    Vec::from_iter(provoked.then_some(Reg::RP))
}

/// The register that a place is, if it is one.
fn home(place: Option<Place>) -> Option<Reg> {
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
        let outer: BTreeSet<_> = in_force.flat_map(mentioned).collect();
        registers.retain(|register| outer.contains(register));
    }
    registers
}

/// The registers that take their times from a spill mask, together with those of a P2 or a P9.
fn marked_with_moves(regions: &Regions<'_>) -> Vec<Reg> {
    let Some(span) = regions.current().filter(|span| marks(span).is_some()) else {
        return Vec::new();
    };
    let files = span.prologue().filter_map(|record| match record {
        PrologueRecord::GrsInGrs(_) => Some('r'),
        PrologueRecord::BrsInGrs(_) => Some('b'),
        _ => None,
    });
    let (files, mut registers) = (BTreeSet::from_iter(files), described(span));
    registers.retain(|register| {
        register
            .split()
            .is_some_and(|(file, _)| files.contains(&file))
    });
    registers
}

/// The registers that several records of a region place. One in the spill area shifts the rest
/// there, and so does one that takes the next free register.
fn described_twice(span: &Span<'_>) -> BTreeSet<Reg> {
    let (mut placed, mut spilled, mut masks) = (Vec::new(), Vec::new(), Vec::new());
    for item in span.items.iter().filter(|it| as_move(&it.record).is_none()) {
        let registers = saves(&item.record).into_iter().map(|save| save.0);
        match item.record {
            Record::Prologue(PrologueRecord::Spilled { grs, frs, brs }) => {
                masks.extend([grs.and(Some('r')), frs.and(Some('f')), brs.and(Some('b'))]);
                spilled.extend(registers);
            }
            _ => placed.extend(registers),
        }
    }
    placed.extend(&spilled);
    let mut twice = repeated(&placed);
    let moved = moves(span).map(|record| Reg::from(record.register));
    let described = BTreeSet::from_iter(described(span));
    twice.extend(moved.filter(|register| described.contains(register)));
    let masks_repeat = repeated(&masks).iter().any(Option::is_some);
    if masks_repeat || spilled.iter().any(|register| twice.contains(register)) {
        twice.extend(spilled);
    }
    if homeless(span).any(|register| twice.contains(&register)) {
        twice.extend(homeless(span));
    }
    let has_fixed_frame = (span.saves()).any(|(_, place)| matches!(place, Some(Place::SpPlus(_))));
    let times_psp = |record| matches!(record, PrologueRecord::Time(Register::PSP, _));
    twice.extend((has_fixed_frame && span.prologue().any(times_psp)).then_some(Reg::PSP));
    twice
}

fn repeated<T: Copy + Ord>(items: &[T]) -> BTreeSet<T> {
    let mut seen = BTreeSet::new();
    let items = items.iter().copied();
    items.filter(|&item| !seen.insert(item)).collect()
}

/// The registers with a time and no place, X records aside.
fn homeless(span: &Span<'_>) -> impl Iterator<Item = Reg> {
    // Only the primary UNaT has one time for a register and another for memory.
    let records = span.items.iter().filter(|it| as_move(&it.record).is_none());
    let placed: BTreeSet<_> = (records.flat_map(|item| saves(&item.record)))
        .map(|(saved, place)| (saved, saved == Reg::PRIUNAT && home(place).is_none()))
        .collect();
    span.prologue().filter_map(move |record| {
        let (register, in_memory) = match record {
            PrologueRecord::Time(register, _) => (Reg::from(register), false),
            PrologueRecord::PriunatMemoryTime(_) => (Reg::PRIUNAT, true),
            _ => return None,
        };
        (!placed.contains(&(register, in_memory))).then_some(register)
    })
}

/// The registers of the X records that stand before a label or a copy.
fn moved_early(span: &Span<'_>) -> impl Iterator<Item = Reg> {
    let before = span.items.iter().rev().skip_while(|item| {
        !matches!(
            item.record,
            Record::Body(BodyRecord::Label(_) | BodyRecord::Copy(_))
        )
    });
    before.filter_map(|item| Some(as_move(&item.record)?.register.into()))
}

/// The registers that are kept in one that is saved too.
fn chained(regions: &Regions<'_>) -> Vec<Reg> {
    let saves = regions.in_force().flat_map(Span::saves);
    let saved: BTreeSet<_> = saves.map(|(register, _)| register).collect();
    let chained = homes(regions).filter(|(_, home)| !home.is_stacked() && saved.contains(home));
    chained.map(|(register, _)| register).collect()
}

/// Those of r4 to r7 that may be in memory while the primary UNaT is still in ar.unat.
pub fn spilled_without_priunat(regions: &Regions<'_>) -> Vec<Reg> {
    let has_priunat = |span: &&Span<'_>| mentioned(span).contains(&Reg::PRIUNAT);
    let savers: Vec<_> = regions.in_force().filter(has_priunat).collect();
    if matches!(savers[..], [only] if !only.is_current() && described(only).contains(&Reg::PRIUNAT))
    {
        return Vec::new();
    }
    let saves = regions.in_force().flat_map(Span::saves);
    let spilled = saves.filter(|&(register, place)| {
        matches!(register.split(), Some(('r', _))) && home(place).is_none()
    });
    spilled.map(|(register, _)| register).collect()
}
