//! Where a function has put each item at one point of its code, and the conventions on that.

use super::place::{Item, PerItem, Place};
use super::program::{
    Cell, FIRST_STACKED, Move, PRESERVED_PREDICATES, Refusal, SCRATCH_AREA, Shape, require,
};
use crate::uwx::language::Reg;

/// The most places that hold only under a predicate.
const MAX_GUARDED: usize = 32;
const TWO_VALUES: Refusal = "a register or a stack slot would hold two values";
/// Spills this far apart share a bit of ar.unat.
const UNAT_SPAN: i64 = 512;
const GLOBAL_POINTER: u8 = 1;
const STACK_POINTER: u8 = 12;
const THREAD_POINTER: u8 = 13;

#[derive(Clone, Debug)]
pub struct State {
    places: PerItem<Place>,
    /// Places that hold if a predicate is set. The last that does counts.
    guarded: Vec<(Item, u8, Place)>,
    /// The home of the return address.
    pub link: u8,
    /// How far the stack pointer is below the caller's. At home, psp is their sum.
    pub depth: i64,
}

impl Default for State {
    fn default() -> Self {
        Self {
            places: PerItem::new(|_| Place::Home),
            guarded: Vec::new(),
            link: 0,
            depth: 0,
        }
    }
}

impl State {
    /// Moves an item if the predicate is set, which p0 always is.
    pub fn put(&mut self, item: Item, predicate: u8, place: Place) {
        self.guarded
            .retain(|&(other, guard, _)| other != item || (predicate != 0 && guard != predicate));
        match predicate {
            0 => self.places[item] = place,
            _ => self.guarded.push((item, predicate, place)),
        }
    }

    /// The state once the planned saves are made.
    pub fn with(&self, planned: &[(Item, Place)]) -> Self {
        let mut state = self.clone();
        for &(item, place) in planned {
            state.put(item, 0, place);
        }
        state
    }

    /// Reloads all that is in memory, and gives up the memory frame.
    pub fn restore_stack_pointer(&mut self) {
        for item in Item::ALL {
            if item == Item::Psp || self.places[item].is_memory() {
                self.places[item] = Place::Home;
            }
        }
        for (_, _, place) in &mut self.guarded {
            if place.is_memory() {
                *place = Place::Home;
            }
        }
        self.depth = 0;
    }

    /// Each place where an item may be, depending on the predicates.
    pub fn claims(&self) -> impl Iterator<Item = (Item, Place)> + '_ {
        let plain = Item::ALL.iter().map(|&item| (item, self.places[item]));
        plain.chain(self.guarded.iter().map(|&(item, _, place)| (item, place)))
    }

    fn places_of(&self, item: Item) -> impl Iterator<Item = Place> + '_ {
        let guarded = self.guarded.iter().filter(move |entry| entry.0 == item);
        guarded.map(|entry| entry.2).chain([self.places[item]])
    }

    /// Whether the item is at home, whatever the predicates.
    pub fn is_home(&self, item: Item) -> bool {
        self.places_of(item).all(|place| place == Place::Home)
    }

    /// Whether the item is away from home, whatever the predicates.
    pub fn is_saved(&self, item: Item) -> bool {
        self.places_of(item).all(|place| place != Place::Home)
    }

    /// Whether the item may be in memory.
    pub fn is_spilled(&self, item: Item) -> bool {
        self.places_of(item).any(Place::is_memory)
    }

    pub fn cell(&self, item: Item, place: Place) -> Cell {
        match place {
            Place::Gr(n) => Cell::Gr(n),
            Place::Br(n) => Cell::Br(n),
            Place::Fr(n) => Cell::Fr(n),
            Place::Sp(offset) => Cell::Stack(offset.saturating_sub(self.depth)),
            Place::Psp(offset) => Cell::Stack(offset),
            Place::Home | Place::Planned | Place::Next => Cell::home(item, self.link),
        }
    }

    /// The moves that lead here from another state.
    pub fn moves_from(&self, old: &Self) -> Vec<Move> {
        let mut conditional = PerItem::new(|_| false);
        for &(item, ..) in self.guarded.iter().chain(&old.guarded) {
            conditional[item] = true;
        }
        let moved = |&item: &Item| {
            conditional[item]
                || self.cell(item, self.places[item]) != old.cell(item, old.places[item])
        };
        let plain = Item::ALL.into_iter().filter(moved);
        plain
            .map(|item| (item, 0, self.places[item]))
            .chain(self.guarded.iter().copied())
            .map(|(item, predicate, place)| Move {
                item,
                predicate,
                to: self.cell(item, place),
            })
            .collect()
    }

    /// Checks that every item has a place of its own, now and when the planned saves are made.
    pub fn check(&self, shape: Shape, planned: &[(Item, Place)]) -> Result<(), Refusal> {
        require(
            self.guarded.len() <= MAX_GUARDED,
            "over 32 saves depend on predicates",
        )?;
        let away = self.claims().filter(|claim| claim.1 != Place::Home);
        let mut taken = Vec::with_capacity(Item::COUNT);
        for (item, place) in away.chain(planned.iter().copied()) {
            self.check_fit(item, place, shape)?;
            let cell = self.cell(item, place);
            let is_in_the_way = |other| other != item && !self.is_saved(other);
            require(!self.resident(cell).is_some_and(is_in_the_way), TWO_VALUES)?;
            check_apart((item, cell), &taken)?;
            taken.push((item, cell));
        }
        let keeps_nat_bits = |state: &Self| {
            !Item::GRS.iter().any(|&item| state.is_spilled(item))
                || state.is_saved(Item::Unat)
                || state.is_saved(Item::Priunat)
        };
        require(
            keeps_nat_bits(self) && (planned.is_empty() || keeps_nat_bits(&self.with(planned))),
            "the NaT bit of a spilled register would overwrite the caller's ar.unat",
        )
    }

    /// The item whose home is this general, branch or floating-point register.
    fn resident(&self, cell: Cell) -> Option<Item> {
        match cell {
            Cell::Br(n) if n == self.link => Some(Item::Rp),
            Cell::Br(n) => Item::of(Reg::br(n)),
            Cell::Gr(n) => Item::of(Reg::gr(n)),
            Cell::Fr(n) => Item::of(Reg::fr(n)),
            Cell::Stack(_) | Cell::Special(_) => None,
        }
    }

    fn check_fit(&self, item: Item, place: Place, shape: Shape) -> Result<(), Refusal> {
        require(
            !matches!((item, place), (Item::Psp, Place::Psp(_))),
            "psp cannot be found relative to itself",
        )?;
        match self.cell(item, place) {
            Cell::Gr(n) if item == Item::Gr(n) => Err("a register goes back to itself as `home`"),
            Cell::Stack(offset) => require(
                offset % item.bytes() == 0 && (-self.depth..SCRATCH_AREA).contains(&offset),
                "the stack slot is misaligned or outside the frame",
            ),
            Cell::Fr(n) => require((2..128).contains(&n), "f0 and f1 are constant"),
            _ if item.bytes() > 8 => Err("a floating-point value does not fit the register"),
            Cell::Gr(0 | GLOBAL_POINTER | STACK_POINTER | THREAD_POINTER) => {
                Err("r0, r1, r12 and r13 have other uses")
            }
            Cell::Gr(n) => require(
                n < FIRST_STACKED + shape.size(),
                "the register is outside the frame",
            ),
            Cell::Br(_) | Cell::Special(_) => Ok(()),
        }
    }

    /// Checks that no item is in a place that a callee may overwrite.
    pub fn check_call(&self, shape: Shape, planned: &[(Item, Place)]) -> Result<(), Refusal> {
        let survives = |(item, place)| match self.cell(item, place) {
            Cell::Gr(n @ FIRST_STACKED..) => n - FIRST_STACKED < shape.locals,
            Cell::Gr(n) => matches!(n, 4..=7),
            Cell::Br(n) => matches!(n, 1..=5),
            Cell::Fr(n) => matches!(n, 2..=5 | 16..=31),
            Cell::Stack(offset) => offset >= SCRATCH_AREA - self.depth,
            Cell::Special(item) => item != Item::Pfs,
        };
        let stays = |&(_, predicate, _): &(_, u8, _)| PRESERVED_PREDICATES >> predicate & 1 == 1;
        require(
            self.claims().chain(planned.iter().copied()).all(survives)
                && self.guarded.iter().all(stays),
            "a call would overwrite rp, pfs or another value that the caller needs",
        )
    }
}

fn check_apart((item, cell): (Item, Cell), taken: &[(Item, Cell)]) -> Result<(), Refusal> {
    for &(other, its_cell) in taken.iter().filter(|claim| claim.0 != item) {
        require(cell != its_cell, TWO_VALUES)?;
        if let (Cell::Stack(offset), Cell::Stack(at)) = (cell, its_cell) {
            require(
                offset + item.bytes() <= at || at + other.bytes() <= offset,
                TWO_VALUES,
            )?;
            require(
                !matches!((item, other), (Item::Gr(_), Item::Gr(_)))
                    || (offset - at) % UNAT_SPAN != 0,
                "two spilled registers would share a NaT bit",
            )?;
        }
    }
    Ok(())
}
