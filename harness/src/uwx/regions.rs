//! The regions of a function's descriptors that lead up to one slot.

use std::collections::HashMap;

use lockstep_uwx::record::{
    BodyRecord, GrSaves, Item, Move, PrologueRecord, Record, RecordError, Records, Region,
};
use lockstep_uwx::{Place, Register};

use super::language::Reg;
use super::nesting::{Nesting, Top};

/// A region that an unwinder has to read.
pub struct Span<'a> {
    /// Its header.
    pub header: Region,
    /// The slot in question, counted from the region's first. It lies past all but the last region.
    pub slot: u64,
    /// The header again, then the records.
    pub items: Vec<Item<'a>>,
}

/// What an unwinder has to read of a descriptor area.
pub struct Regions<'a> {
    /// The regions, up to the one that holds the slot.
    pub spans: Vec<Span<'a>>,
    /// The malformed record that ends them, with its first byte.
    pub error: Option<(RecordError, u8)>,
}

impl<'a> Regions<'a> {
    /// Reads the area as far as the slot needs.
    pub fn read(area: &'a [u8], slot: u64) -> Self {
        let mut spans: Vec<Span<'a>> = Vec::new();
        for item in Records::new(area) {
            let start = item
                .as_ref()
                .map_or_else(|error| error.offset, |item| item.range.start);
            if area[start] < 0x80 && spans.last().is_some_and(Span::is_current) {
                break;
            }
            let item = match item {
                Ok(item) => item,
                Err(error) => {
                    return Self {
                        spans,
                        error: Some((error, area[start])),
                    };
                }
            };
            if let Record::Region(header) = item.record {
                let slot = spans
                    .last()
                    .map_or(slot, |last| last.slot - last.header.length);
                spans.push(Span {
                    header,
                    slot,
                    items: Vec::new(),
                });
            }
            let ends = matches!(
                item.record,
                Record::Prologue(PrologueRecord::AbiFrame { .. })
            );
            spans
                .last_mut()
                .expect("an area starts with a header")
                .items
                .push(item);
            if ends {
                break;
            }
        }
        Self { spans, error: None }
    }

    /// The region that holds the slot, unless the area ends before it.
    pub fn current(&self) -> Option<&Span<'a>> {
        self.spans.last().filter(|span| span.is_current())
    }

    /// The regions whose records hold at the slot, the innermost first: those that no epilogue has
    /// popped and no copied state has replaced.
    pub fn in_force(&self) -> impl Iterator<Item = &Span<'a>> {
        let (mut nesting, mut labels, mut top) = (Nesting::new(), HashMap::new(), Top::default());
        for span in &self.spans {
            for item in &span.items {
                match item.record {
                    Record::Body(BodyRecord::Label(label)) => _ = labels.insert(label, top),
                    Record::Body(BodyRecord::Copy(label)) => {
                        top = labels.get(&label).copied().unwrap_or_default()
                    }
                    _ => {}
                }
            }
            top = nesting.push(top, !span.header.is_body);
            if let Some((_, count)) = span.epilogue().filter(|_| !span.is_current()) {
                top = nesting.pop(top, count);
            }
        }
        let top = self.current().map_or(Top::default(), |_| top);
        nesting.into_open(top).map(|index| &self.spans[index])
    }
}

impl<'a> Span<'a> {
    /// Whether the region holds the slot.
    pub fn is_current(&self) -> bool {
        self.slot < self.header.length
    }

    /// The records, if this is a prologue.
    pub fn prologue(
        &self,
    ) -> impl Iterator<Item = PrologueRecord<lockstep_uwx::record::SpillMask<'a>>> {
        self.items.iter().filter_map(|item| match item.record {
            Record::Prologue(record) => Some(record),
            _ => None,
        })
    }

    /// The time and the count of its epilogue.
    pub fn epilogue(&self) -> Option<(u64, u64)> {
        self.items.iter().rev().find_map(|item| match item.record {
            Record::Body(BodyRecord::Epilogue { time, count }) => Some((time, count)),
            _ => None,
        })
    }

    /// Whether the slot is in this region, after the instruction that restores sp.
    pub fn has_restored_sp(&self) -> bool {
        self.is_current()
            && self
                .epilogue()
                .is_some_and(|(time, _)| self.header.length - self.slot <= time)
    }

    /// Each register that the region's records place, with its place if a record states one.
    pub fn saves(&self) -> impl Iterator<Item = (Reg, Option<Place>)> {
        self.items.iter().flat_map(|item| saves(&item.record))
    }
}

/// Each register that a record places, with its place if the record states one.
pub fn saves(record: &Record<'_>) -> Vec<(Reg, Option<Place>)> {
    let masked = |file: char, mask: u32| {
        let registers = Reg::preserved()
            .filter(move |register| register.split().is_some_and(|(of, _)| of == file));
        (0..)
            .zip(registers)
            .filter(move |(bit, _)| mask >> bit & 1 == 1)
            .map(|(_, register)| register)
    };
    let run = |file, GrSaves { mask, first }| {
        let homes = (first..).map(|number| Some(Place::Register(Register::gr(number))));
        masked(file, mask.into()).zip(homes).collect()
    };
    match *record {
        Record::Region(header) => {
            let saves = header.saved_registers();
            saves
                .map(|(register, home)| (register.into(), Some(Place::Register(home))))
                .collect()
        }
        Record::Prologue(PrologueRecord::Spilled { grs, frs, brs }) => {
            let masks = [
                ('r', grs.map(u32::from)),
                ('f', frs),
                ('b', brs.map(u32::from)),
            ];
            let registers = masks
                .into_iter()
                .flat_map(|(file, mask)| masked(file, mask.unwrap_or(0)));
            registers.map(|register| (register, None)).collect()
        }
        Record::Prologue(PrologueRecord::BrsInGrs(saves)) => run('b', saves),
        Record::Prologue(PrologueRecord::GrsInGrs(saves)) => run('r', saves),
        Record::Prologue(PrologueRecord::Saved(register, place)) => {
            vec![(register.into(), Some(place))]
        }
        Record::Prologue(PrologueRecord::FixedFrame { size, .. }) => {
            vec![(Reg::PSP, Some(Place::SpPlus(size)))]
        }
        Record::Prologue(PrologueRecord::Move(Move {
            register, place, ..
        }))
        | Record::Body(BodyRecord::Move(Move {
            register, place, ..
        })) => vec![(register.into(), place)],
        _ => Vec::new(),
    }
}

impl From<Register> for Reg {
    fn from(register: Register) -> Self {
        Self(register.id().into())
    }
}
