//! Gathers the records of a prologue, which may come in any order, and applies them.

use super::stream::MarkCounts;
use crate::record::{GrSaves, Region};
use crate::register::{Set, Tracked};
use crate::{FrameLayout, Place, Register};

/// The order in which registers that have a time but no place take the next free GR.
const IMPLICIT_ORDER: [Tracked; 8] = [
    Tracked::RP,
    Tracked::PFS,
    Tracked::PSP,
    Tracked::PREDS,
    Tracked::AR_UNAT,
    Tracked::AR_LC,
    Tracked::AR_FPSR,
    Tracked::PRIUNAT,
];

/// What the records of one prologue say so far.
pub(super) struct Prologue<'a> {
    /// Where each register will be once it is saved.
    places: &'a mut FrameLayout,
    /// The wanted slot, from the start of the region.
    slot: u64,
    /// Whether that slot lies beyond the region, so that every save has happened.
    is_over: bool,
    timed: Set,
    /// The timed registers whose time is before the wanted slot.
    passed: Set,
    next_free_gr: u8,
    spilled: Set,
    pub spill_base: u64,
    /// The registers of the last P2 and the last P9, which the spill mask also gives times for.
    in_grs: Set,
    pub marks: MarkCounts,
    /// `PRIUNAT` can be saved twice. The fields above are about its save in a GR.
    priunat_in_memory: Option<Place>,
    priunat_memory_passed: bool,
}

impl<'a> Prologue<'a> {
    #[inline(always)]
    pub fn new(places: &'a mut FrameLayout, region: Region, slot: u64) -> Self {
        places.clear();
        let mut prologue = Self {
            places,
            slot,
            is_over: slot >= region.length,
            timed: Set::EMPTY,
            passed: Set::EMPTY,
            next_free_gr: region.saves.map_or(32, |saves| saves.first),
            spilled: Set::EMPTY,
            spill_base: 0,
            in_grs: Set::EMPTY,
            marks: MarkCounts::default(),
            priunat_in_memory: None,
            priunat_memory_passed: false,
        };
        if region.saves.is_some() {
            region.saved_registers().for_each(|(register, home)| {
                prologue.place(register, Place::Register(home));
                prologue.next_free_gr += 1;
            });
        }
        prologue
    }

    #[inline(always)]
    pub fn place(&mut self, register: Register, place: Place) {
        if register == Register::PRIUNAT && place.is_memory() {
            self.priunat_in_memory = Some(place);
        } else if let Some(register) = Tracked::of(register) {
            self.places.put(register, Some(place));
        }
    }

    #[inline(always)]
    pub fn time(&mut self, register: Register, time: u64) {
        let Some(register) = Tracked::of(register) else {
            return;
        };
        self.timed.insert(register);
        self.passed.remove(register);
        if time < self.slot {
            self.passed.insert(register);
        }
    }

    #[inline]
    pub fn priunat_memory_time(&mut self, time: u64) {
        self.priunat_memory_passed = time < self.slot;
    }

    /// Replaces the registers of `class` that are in the spill area.
    #[inline]
    pub fn spill(&mut self, class: Set, mask: Option<impl Into<u32>>) {
        if let Some(mask) = mask {
            self.spilled = self.spilled.without(class).with(class.select(mask.into()));
        }
    }

    #[inline]
    pub fn save_in_grs(&mut self, class: Set, saves: GrSaves) {
        let registers = class.select(saves.mask.into());
        self.in_grs = self.in_grs.without(class).with(registers);
        for (register, number) in registers.zip(saves.first..) {
            self.places
                .put(register, Some(Place::Register(Register::gr(number))));
        }
    }

    /// Moves the registers whose saves have happened.
    #[inline(always)]
    pub fn apply(mut self, layout: &mut FrameLayout) {
        self.assign_implicit_grs(layout);
        self.lay_out_spill_area();
        let happened = if self.is_over {
            Set::ALL
        } else {
            self.passed.with(self.marked())
        };
        layout.adopt(self.places, self.places.saved().within(happened));
        if self.priunat_in_memory.is_some() && (self.is_over || self.priunat_memory_passed) {
            layout.put(Tracked::PRIUNAT, self.priunat_in_memory);
        }
    }

    #[inline(always)]
    fn assign_implicit_grs(&mut self, layout: &FrameLayout) {
        let homeless = self.timed.without(self.places.saved());
        if homeless.is_empty() {
            return;
        }
        let needs_gr = |&register: &Tracked| {
            homeless.contains(register)
                && matches!(layout.get(register), None | Some(Place::SpPlus(_)))
        };
        for (register, number) in IMPLICIT_ORDER
            .into_iter()
            .filter(needs_gr)
            .zip(self.next_free_gr..)
        {
            self.places
                .put(register, Some(Place::Register(Register::gr(number))));
        }
    }

    /// The area fills downward: FRs, then BRs, then GRs, the highest of each first.
    #[inline(always)]
    fn lay_out_spill_area(&mut self) {
        let mut offset = self.spill_base;
        for register in self.spilled.rev() {
            offset = offset.wrapping_add(if register.is_float() { 16 } else { 8 });
            self.places.put(register, Some(Place::PspRelative(offset)));
        }
    }

    /// The registers that the spill mask shows as saved. Each class is saved lowest first.
    #[inline(always)]
    fn marked(&self) -> Set {
        let [_, frs, grs, brs] = self.marks;
        let named = self.spilled.with(self.in_grs);
        let lowest = |class, count| named.within(class).take(count as usize).collect::<Set>();
        lowest(Set::FRS, frs)
            .with(lowest(Set::GRS, grs))
            .with(lowest(Set::BRS, brs))
    }
}
