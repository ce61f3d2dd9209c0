//! The saves of one prologue region, within what its P records can say.

use std::mem::replace;

use super::place::{Item, PerItem, Place};
use super::program::{FIRST_STACKED, Refusal, SCRATCH_AREA, require};
use super::records;
use crate::uwx::language::{Mark, P6Kind, Record, Region};

/// What an R2 header can place, from the top bit of its mask.
pub const HEADER_ITEMS: [Item; 4] = [Item::Rp, Item::Pfs, Item::Psp, Item::Preds];
const REGISTERS: usize = 128;

#[derive(Clone)]
pub struct Prologue {
    records: Vec<Record>,
    /// The mask and the first register of an R2 header.
    header: Option<(u8, u8)>,
    /// The saves that have a place, and have not been made yet.
    planned: Vec<(Item, Place)>,
    /// The slots that save a general, branch or floating-point register.
    marks: Vec<(u64, Mark)>,
    /// The items that the region has placed. Its P records can do so once.
    placed: PerItem<bool>,
    /// Whether priunat has gone to a register, from which it may go on to memory.
    priunat_in_register: bool,
    has_spill_area: bool,
    /// Whether the special items that are left to the last slot get a time, past the region.
    late: bool,
    /// The last item that went to the `next` register, and the register that is next now.
    next: (Option<Item>, u8),
}

impl Prologue {
    pub fn new(late: bool) -> Self {
        Self {
            records: Vec::new(),
            header: None,
            planned: Vec::new(),
            marks: Vec::new(),
            placed: PerItem::new(|_| false),
            priunat_in_register: false,
            has_spill_area: false,
            late,
            next: (None, FIRST_STACKED),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty() && self.header.is_none()
    }

    pub fn planned(&self) -> &[(Item, Place)] {
        &self.planned
    }

    /// Notes that an X record has moved an item. It would override any P record that followed.
    pub fn exclude(&mut self, item: Item) {
        self.placed[item] = true;
        self.priunat_in_register &= item != Item::Priunat;
    }

    pub fn fix_frame(&mut self, bytes: u64, time: u64) -> Result<(), Refusal> {
        self.claim(Item::Psp)?;
        self.records.push(records::fixed_frame(bytes, time));
        Ok(())
    }

    /// Chooses the places of saves to come. After a refusal, the prologue is of no use.
    pub fn plan(&mut self, items: &[Item], place: Place) -> Result<(), Refusal> {
        let mut items = items.to_vec();
        items.sort_unstable();
        items.iter().try_for_each(|&item| self.claim(item))?;
        let first = *items.first().ok_or("the plan is empty")?;
        let fits_header = self.header.is_none()
            && self.next.0.is_none()
            && items.iter().all(|item| HEADER_ITEMS.contains(item));
        require(
            first.is_special() || self.marks.is_empty(),
            "registers are planned before the first of them is saved",
        )?;
        match (first, place) {
            (_, Place::Gr(gr)) if fits_header => {
                let after = self.plan_run(&items, gr)?;
                let mask = mask(HEADER_ITEMS.into_iter().rev(), &items) as u8;
                (self.header, self.next.1) = (Some((mask, gr)), after);
            }
            _ if first.is_special() && items.len() == 1 => {
                self.records.push(records::place(first, place)?);
                self.planned.push((first, place));
            }
            (Item::Gr(_) | Item::Br(_), Place::Gr(gr)) => self.plan_copies(first, &items, gr)?,
            (_, Place::Psp(end)) if !first.is_special() => self.plan_area(&items, end)?,
            _ => return Err("no descriptor says that plan"),
        }
        Ok(())
    }

    /// Makes a save, and gives its place. After a refusal, the prologue is of no use.
    pub fn save(&mut self, item: Item, place: Place, time: u64) -> Result<Place, Refusal> {
        let place = match place {
            Place::Planned => self.take_planned(item)?,
            Place::Next => self.take_next(item)?,
            _ => {
                if !(item == Item::Priunat && place.is_memory() && self.priunat_in_register) {
                    self.claim(item)?;
                }
                self.records.push(records::place(item, place)?);
                place
            }
        };
        match item {
            Item::Gr(_) => self.marks.push((time, Mark::GR)),
            Item::Br(_) => self.marks.push((time, Mark::BR)),
            Item::Fr(_) => self.marks.push((time, Mark::FR)),
            _ => self.records.push(records::time(item, place, time)?),
        }
        if item == Item::Priunat {
            self.priunat_in_register = !place.is_memory();
        }
        Ok(place)
    }

    /// Appends the region's header and P records.
    pub fn write(self, length: u64, long: bool, out: &mut Vec<Record>) {
        out.push(match self.header {
            Some((mask, gr)) => Record::R2 { mask, gr, length },
            None => records::header(Region::PROLOGUE, length, long),
        });
        out.extend(self.records);
        if self.late {
            let times = self
                .planned
                .iter()
                .map(|&(item, place)| records::time(item, place, length));
            out.extend(times.flatten());
        }
        if !self.marks.is_empty() {
            let mut marks = vec![Mark::NONE; length as usize];
            for (time, mark) in self.marks {
                marks[time as usize] = mark;
            }
            out.push(Record::P4 { marks });
        }
    }

    fn claim(&mut self, item: Item) -> Result<(), Refusal> {
        let again = replace(&mut self.placed[item], true);
        require(!again, "a prologue places each register once")
    }

    /// Plans consecutive registers, and gives the one after them.
    fn plan_run(&mut self, items: &[Item], first: u8) -> Result<u8, Refusal> {
        require(
            usize::from(first) + items.len() <= REGISTERS,
            "r127 is the last register",
        )?;
        let places = (first..).map(Place::Gr);
        self.planned.extend(items.iter().copied().zip(places));
        Ok(first + items.len() as u8)
    }

    fn plan_copies(&mut self, first: Item, items: &[Item], gr: u8) -> Result<(), Refusal> {
        let copied =
            |&(other, place): &(Item, Place)| other.shares_class_with(first) && !place.is_memory();
        require(
            items.iter().all(|item| item.shares_class_with(first))
                && !self.planned.iter().any(copied),
            "a prologue copies one run of general registers, and one of branch registers",
        )?;
        self.plan_run(items, gr)?;
        let mask = class_mask(first, items) as u8;
        self.records.push(match first {
            Item::Gr(_) => Record::P9 { grs: mask, gr },
            _ => Record::P2 { brs: mask, gr },
        });
        Ok(())
    }

    /// The spill area is laid out upward in the order of the items, and ends at `end`.
    fn plan_area(&mut self, items: &[Item], end: i64) -> Result<(), Refusal> {
        require(
            !replace(&mut self.has_spill_area, true),
            "a prologue has one spill area",
        )?;
        if end != SCRATCH_AREA {
            self.records.push(records::spill_base(end)?);
        }
        let mut offset = end.saturating_sub(items.iter().map(|item| item.bytes()).sum());
        for &item in items {
            self.planned.push((item, Place::Psp(offset)));
            offset += item.bytes();
        }
        let [grs, brs, frs] =
            [Item::Gr(4), Item::Br(1), Item::Fr(2)].map(|class| class_mask(class, items));
        if brs != 0 {
            self.records.push(Record::P1 { brs: brs as u8 });
        }
        let only = |kind, mask| Record::P6 {
            kind,
            mask: mask as u8,
        };
        self.records.extend(match (grs, frs) {
            (0, 0) => None,
            (_, 0) => Some(only(P6Kind::GR_MEM, grs)),
            (0, ..16) => Some(only(P6Kind::FR_MEM, frs)),
            _ => Some(Record::P5 {
                grs: grs as u8,
                frs,
            }),
        });
        Ok(())
    }

    fn take_planned(&mut self, item: Item) -> Result<Place, Refusal> {
        let earlier = |&(other, _): &(Item, _)| other.shares_class_with(item) && other < item;
        require(
            !self.planned.iter().any(earlier),
            "a prologue saves the registers of a class from the lowest up",
        )?;
        let index = self.planned.iter().position(|planned| planned.0 == item);
        Ok(self
            .planned
            .remove(index.ok_or("the save was not planned")?)
            .1)
    }

    fn take_next(&mut self, item: Item) -> Result<Place, Refusal> {
        let (last, register) = self.next;
        require(
            last < Some(item) && item <= Item::Priunat && usize::from(register) < REGISTERS,
            "`next` serves rp, pfs, psp, preds, ar.unat, ar.lc, ar.fpsr and priunat, in that order",
        )?;
        self.claim(item)?;
        self.next = (Some(item), register + 1);
        Ok(Place::Gr(register))
    }
}

/// One bit for each of `all`, from bit 0, which is set if it is one of `items`.
fn mask(all: impl Iterator<Item = Item>, items: &[Item]) -> u32 {
    let bits = all.enumerate().filter(|(_, item)| items.contains(item));
    bits.map(|(bit, _)| 1 << bit).sum()
}

fn class_mask(class: Item, items: &[Item]) -> u32 {
    mask(
        Item::ALL
            .into_iter()
            .filter(|item| item.shares_class_with(class)),
        items,
    )
}
