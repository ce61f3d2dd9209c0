//! The defects that a function's descriptors provoke at one slot.

use std::collections::BTreeSet;

use lockstep_uwx::record::{BodyRecord, Malformed, PrologueRecord, Record};
use lockstep_uwx::{Place, Register};

use super::Defect;
use crate::uwx::language::Reg;
use crate::uwx::regions::{Regions, Span};

type Provokes = fn(&Regions<'_>) -> bool;

/// Each defect that spoils a whole frame.
pub const DEFECTS: [(Defect, Provokes); 17] = [
    ("x1-record", |regions| has_record(regions, 0xf9)),
    ("x2-record", |regions| has_record(regions, 0xfa)),
    ("x3-record", |regions| has_record(regions, 0xfb)),
    ("x4-record", |regions| has_record(regions, 0xfc)),
    ("bsp-records", |regions| {
        regions.spans.iter().any(mentions_bsp)
    }),
    ("odd-offset", |regions| {
        regions
            .error
            .is_some_and(|(error, _)| error.cause == Malformed::OddOffset)
    }),
    ("wide-operand", |regions| {
        regions.spans.iter().any(has_wide_operand)
    }),
    ("epilogue-off-by-one", |regions| {
        let is_in_frame = |(register, place): (Reg, Option<Place>)| {
            register == Reg::PSP || place.is_none_or(Place::is_memory)
        };
        regions.current().is_some_and(follows_restore_of_sp)
            && regions.in_force().flat_map(Span::saves).any(is_in_frame)
    }),
    ("false-bottom", |regions| {
        is_in_popped_frame(regions, Reg::RP)
    }),
    ("epilogue-loses-pfs", |regions| {
        is_in_popped_frame(regions, Reg::PFS)
    }),
    ("spill-too-early", |regions| {
        regions
            .current()
            .is_some_and(|span| span.slot > 0 && marks(span).is_none() && masked(span) != [0; 3])
    }),
    ("short-spill-mask", |regions| {
        regions.in_force().any(has_unmarked_save)
    }),
    ("implicit-gr", |regions| {
        regions.in_force().any(has_lone_time)
    }),
    ("chained-save", |regions| {
        regions.in_force().any(saves_in_preserved_register)
    }),
    ("nested-rp-br", |regions| {
        regions
            .in_force()
            .skip_while(|span| return_links(span).next().is_none())
            .skip(1)
            .any(|outer| places(outer, Reg::RP))
    }),
    ("repeated-rp-br", |regions| {
        let mut links = regions.in_force().flat_map(return_links);
        let first = links.next();
        links.any(|link| Some(link) != first)
    }),
    ("late-priunat", |regions| {
        regions.in_force().any(has_late_priunat)
    }),
];

/// Each register whose caller's value may be in another register, with that one.
pub fn homes(regions: &Regions<'_>) -> impl Iterator<Item = (Reg, Reg)> {
    let saves = regions.in_force().flat_map(Span::saves);
    let saves = saves.filter_map(|save| match save {
        (register, Some(Place::Register(home))) => Some((register, home.into())),
        _ => None,
    });
    let links = regions.in_force().flat_map(return_links);
    saves.chain(links.map(|link| (Reg::RP, link)))
}

/// Whether an X record starts with this byte, well-formed or not.
fn has_record(regions: &Regions<'_>, first: u8) -> bool {
    use lockstep_uwx::record::Format::*;
    let format = [X1, X2, X3, X4][usize::from(first - 0xf9)];
    regions.error.is_some_and(|(_, byte)| byte == first)
        || regions
            .spans
            .iter()
            .flat_map(|span| &span.items)
            .any(|item| item.format == format)
}

fn places(span: &Span<'_>, register: Reg) -> bool {
    span.saves().any(|(saved, _)| saved == register)
}

fn mentions_bsp(span: &Span<'_>) -> bool {
    span.prologue().any(|record| match record {
        PrologueRecord::Saved(register, _) | PrologueRecord::Time(register, _) => {
            matches!(register.into(), Reg::BSP | Reg::BSPSTORE)
        }
        _ => false,
    })
}

pub fn has_wide_operand(span: &Span<'_>) -> bool {
    span.items.iter().any(|item| {
        let operands = match item.record {
            Record::Region(header) => header.length | span.slot,
            Record::Prologue(PrologueRecord::Time(_, time))
            | Record::Prologue(PrologueRecord::PriunatMemoryTime(time))
            | Record::Prologue(PrologueRecord::FixedFrame { time, .. }) => time,
            Record::Prologue(PrologueRecord::Saved(
                Register::PRIUNAT,
                Place::SpRelative(offset) | Place::PspRelative(offset),
            )) => offset,
            // The registers of the spill area lie up to 400 bytes further down.
            Record::Prologue(PrologueRecord::SpillBase(offset)) => offset.saturating_add(400) / 2,
            Record::Body(BodyRecord::Label(label) | BodyRecord::Copy(label)) => label,
            Record::Body(BodyRecord::Epilogue { time, count }) => time | count,
            _ => 0,
        };
        i32::try_from(operands).is_err()
    })
}

fn follows_restore_of_sp(span: &Span<'_>) -> bool {
    span.epilogue()
        .is_some_and(|(time, _)| span.header.length - span.slot == time)
}

/// Whether the register was saved in a frame that the epilogue has given up.
fn is_in_popped_frame(regions: &Regions<'_>, register: Reg) -> bool {
    let in_memory = |(saved, place): (Reg, Option<Place>)| {
        saved == register && place.is_some_and(Place::is_memory)
    };
    regions.current().is_some_and(Span::has_restored_sp)
        && regions.in_force().flat_map(Span::saves).any(in_memory)
}

/// How many FRs, GRs and BRs the masks of a prologue name.
fn masked(span: &Span<'_>) -> [u32; 3] {
    let (mut spilled, mut moved) = ([0u32; 3], [0u32; 3]);
    for record in span.prologue() {
        match record {
            PrologueRecord::Spilled { grs, frs, brs } => {
                let masks = [frs, grs.map(u32::from), brs.map(u32::from)];
                spilled = std::array::from_fn(|file| masks[file].unwrap_or(spilled[file]));
            }
            PrologueRecord::GrsInGrs(saves) => moved[1] = saves.mask.into(),
            PrologueRecord::BrsInGrs(saves) => moved[2] = saves.mask.into(),
            _ => {}
        }
    }
    std::array::from_fn(|file| (spilled[file] | moved[file]).count_ones())
}

/// How many FRs, GRs and BRs the spill mask of a prologue marks, if it has one.
pub fn marks(span: &Span<'_>) -> Option<[u32; 3]> {
    let masks = span.prologue().filter_map(|record| match record {
        PrologueRecord::SpillMask(mask) => Some(mask),
        _ => None,
    });
    let mask = masks.last()?;
    Some([1, 2, 3].map(|file| mask.marks().filter(|&mark| mark == file).count() as u32))
}

fn has_unmarked_save(span: &Span<'_>) -> bool {
    marks(span).is_some_and(|marks| {
        masked(span)
            .into_iter()
            .zip(marks)
            .any(|(saves, marks)| saves > marks)
    })
}

/// Whether a register has a time and no place. A time of the primary UNaT asks for a register.
fn has_lone_time(span: &Span<'_>) -> bool {
    let placed: BTreeSet<_> = (span.saves())
        .filter(|&(register, place)| {
            register != Reg::PRIUNAT || !place.is_some_and(Place::is_memory)
        })
        .map(|(register, _)| register)
        .collect();
    span.prologue().any(|record| match record {
        PrologueRecord::Time(register, _) => !placed.contains(&register.into()),
        _ => false,
    })
}

fn saves_in_preserved_register(span: &Span<'_>) -> bool {
    span.saves().any(|(_, place)| {
        matches!(place, Some(Place::Register(home)) if matches!(Reg::from(home).split(), Some(('r', 4..8))))
    })
}

pub fn return_links(span: &Span<'_>) -> impl Iterator<Item = Reg> {
    span.prologue().filter_map(|record| match record {
        PrologueRecord::ReturnLink(link) => Some(link.into()),
        _ => None,
    })
}

fn has_late_priunat(span: &Span<'_>) -> bool {
    span.prologue().any(|record| matches!(record, PrologueRecord::PriunatMemoryTime(time) if time >= span.header.length))
}
