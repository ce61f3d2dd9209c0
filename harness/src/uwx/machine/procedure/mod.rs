//! Assembles one function: its instructions, and the descriptors that say what they do.
//!
//! A statement that is refused changes nothing, so what has been assembled is always valid.

mod regions;

use std::collections::HashMap;

use super::place::{Item, Place};
use super::program::{BUNDLE_SLOTS, FIRST_STACKED, Function, Op, Refusal, Shape, require};
use super::prologue::Prologue;
use super::records;
use super::state::State;
use regions::{Nest, Region};

/// The most bytes in one memory frame.
const MAX_FRAME: u64 = 1 << 40;
const FIRST_ROTATING_PREDICATE: u8 = 16;
const FIRST_ROTATING_FR: u8 = 32;

pub struct Procedure {
    function: Function,
    nest: Nest,
    labels: HashMap<u64, Nest>,
    region: Region,
    /// Whether no statement has begun a region, so that the first prologue is only assumed.
    assumed: bool,
    shape: Shape,
    /// The general registers that have held an item, one bit each.
    used_grs: u128,
    /// Whether a rotating predicate or floating-point register has been named.
    names_rotating: bool,
    rotated: bool,
    recurses: bool,
}

impl Default for Procedure {
    fn default() -> Self {
        Self {
            function: Function::default(),
            nest: Nest::default().pushed(),
            labels: HashMap::new(),
            region: Region {
                prologue: Some(Prologue::new(false)),
                ..Region::default()
            },
            assumed: true,
            shape: Shape::default(),
            used_grs: 0,
            names_rotating: false,
            rotated: false,
            recurses: false,
        }
    }
}

impl Procedure {
    /// The slot of the next instruction.
    pub fn slot(&self) -> u64 {
        self.function.slots
    }

    pub fn state(&self) -> &State {
        &self.nest.state
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    pub fn open_prologues(&self) -> usize {
        self.nest.open
    }

    /// The saves that this prologue has still to make.
    pub fn planned(&self) -> &[(Item, Place)] {
        self.region.prologue.as_ref().map_or(&[], Prologue::planned)
    }

    pub fn nop(&mut self, count: u64) {
        self.function.slots += count;
    }

    pub fn alloc(&mut self, shape: Shape) -> Result<(), Refusal> {
        require(
            shape.size() <= Shape::LARGEST
                && shape.rotating <= shape.locals
                && shape.rotating.is_multiple_of(8),
            "a frame has at most 96 registers, and its locals rotate in eights",
        )?;
        require(!self.rotated, "`alloc` follows `rotate`")?;
        require(
            self.used_grs >> FIRST_STACKED >> shape.size() == 0,
            "`alloc` would drop a register that is in use",
        )?;
        self.shape = shape;
        self.emit(Op::Alloc(shape));
        Ok(())
    }

    pub fn rotate(&mut self, count: u8) -> Result<(), Refusal> {
        let rotating = (1 << self.shape.rotating) - 1;
        require(
            self.used_grs >> FIRST_STACKED & rotating == 0 && !self.names_rotating,
            "`rotate` would rename a register that is in use",
        )?;
        self.rotated = true;
        self.emit(Op::Rotate(count));
        Ok(())
    }

    pub fn lower_sp(&mut self, bytes: u64) -> Result<(), Refusal> {
        let mut state = self.state().clone();
        let depth = bytes.saturating_add_signed(state.depth);
        require(
            bytes.is_multiple_of(16) && depth <= MAX_FRAME,
            "a memory frame is a multiple of 16 bytes, and at most 2^40",
        )?;
        state.depth = depth as i64;
        state.check(self.shape, self.planned())?;
        if state.is_home(Item::Psp) {
            let time = self.time();
            self.prologue()?.fix_frame(depth, time)?;
        }
        self.settle(state);
        Ok(())
    }

    pub fn plan(&mut self, items: &[Item], place: Place) -> Result<(), Refusal> {
        let mut prologue = self.prologue()?.clone();
        prologue.plan(items, place)?;
        self.state().check(self.shape, prologue.planned())?;
        self.reserve(prologue.planned(), 0)?;
        self.region.prologue = Some(prologue);
        Ok(())
    }

    pub fn save(&mut self, item: Item, place: Place) -> Result<(), Refusal> {
        let (mut state, mut prologue) = (self.state().clone(), self.prologue()?.clone());
        require(
            place != Place::Next
                || (state.is_home(item) && (item != Item::Psp || state.depth == 0)),
            "only an item that is at home goes to the next register",
        )?;
        let place = prologue.save(item, place, self.time())?;
        state.put(item, 0, place);
        state.check(self.shape, prologue.planned())?;
        self.reserve(&[(item, place)], 0)?;
        self.region.prologue = Some(prologue);
        self.settle(state);
        Ok(())
    }

    pub fn relocate(&mut self, item: Item, place: Place, predicate: u8) -> Result<(), Refusal> {
        require(
            predicate == 0 || (predicate < 64 && !matches!(item, Item::Psp | Item::Preds)),
            "the predicates are p0-p63, and none governs psp or preds",
        )?;
        require(
            self.region.epilogue.is_none() || !(place.is_memory() || item == Item::Psp),
            "the stack pointer has been restored",
        )?;
        require(
            self.planned().iter().all(|planned| planned.0 != item),
            "the item has a planned save to come",
        )?;
        let record = records::general(item, place, predicate, self.time())?;
        let mut state = self.state().clone();
        state.put(item, predicate, place);
        if (item, place) == (Item::Psp, Place::Home) {
            state.depth = 0;
        }
        state.check(self.shape, self.planned())?;
        self.reserve(&[(item, place)], predicate)?;
        if let Some(prologue) = &mut self.region.prologue {
            prologue.exclude(item);
        }
        self.region.records.push(record);
        self.settle(state);
        Ok(())
    }

    /// Adds an [`Op::Call`] or an [`Op::Recurse`].
    pub fn call(&mut self, op: Op) -> Result<(), Refusal> {
        self.state().check_call(self.shape, self.planned())?;
        if matches!(op, Op::Recurse(_)) {
            require(!self.recurses, "a function has one `recurse`")?;
            self.recurses = true;
        }
        self.branch(op);
        Ok(())
    }

    /// The next slot, counted from the start of the region.
    fn time(&self) -> u64 {
        self.slot() - self.region.start
    }

    fn prologue(&mut self) -> Result<&mut Prologue, Refusal> {
        let prologue = self.region.prologue.as_mut();
        prologue.ok_or("`plan`, `save` and a `lower_sp` with psp at home belong in a prologue")
    }

    /// Notes the registers that a statement names, which `rotate` and `alloc` must leave alone.
    fn reserve(&mut self, places: &[(Item, Place)], predicate: u8) -> Result<(), Refusal> {
        let rotating_fr = |claim: &(_, _)| matches!(claim.1, Place::Fr(FIRST_ROTATING_FR..));
        if predicate >= FIRST_ROTATING_PREDICATE || places.iter().any(rotating_fr) {
            require(!self.rotated, "`rotate` has renamed the register")?;
            self.names_rotating = true;
        }
        for (_, place) in places {
            if let Place::Gr(n) = place {
                self.used_grs |= 1 << n;
            }
        }
        Ok(())
    }

    fn emit(&mut self, op: Op) {
        self.function.code.push((self.slot(), op));
        self.nop(1);
    }

    /// A branch takes the last slot of a bundle, so a call returns to the very next slot.
    fn branch(&mut self, op: Op) {
        self.nop(BUNDLE_SLOTS - 1 - self.slot() % BUNDLE_SLOTS);
        self.emit(op);
    }

    /// Adds the instruction that leads to a state.
    fn settle(&mut self, state: State) {
        let (depth, moves) = (state.depth, state.moves_from(self.state()));
        self.emit(Op::Settle { depth, moves });
        self.nest.state = state;
    }
}
