//! A thread's register backing store, as it would be had every register been flushed to it.

use std::ops::Range;

use lockstep_uwx::add_to_bsp;

use super::core_file::Core;
use super::registers::Registers;
use crate::uwx::language::Reg;

/// The address bits that are all set in the place of a NaT collection.
const COLLECTION: u64 = 0x1f8;

/// Registers that were dirty when a signal came, and went to the handler's own backing store.
pub struct Switch {
    /// Where they belong.
    home: Range<u64>,
    /// Where the first of them is.
    base: u64,
    /// The NaT bits of the clean registers that share a collection with the first.
    rnat: u64,
}

impl Switch {
    /// From the fields of a `sigcontext`.
    pub fn new(frame_end: u64, rnat: u64, base: u64, loadrs: u64) -> Self {
        let dirty = registers_between(base, base.wrapping_add(loadrs >> 16 & 0x3fff));
        let home = add_to_bsp(frame_end, -dirty)..frame_end;
        Self { home, base, rnat }
    }
}

/// What has to be known, beside memory, to read a backing store.
pub struct BackingStore {
    /// The collection that was not yet stored when the kernel was entered, with its bits so far.
    unfinished: (u64, u64),
    /// The end of what the kernel has flushed.
    end: u64,
    /// The switches that the walk has gone through, in its order.
    pub switches: Vec<Switch>,
}

impl BackingStore {
    pub fn new(thread: &Registers) -> Self {
        let [bspstore, rnat] = [Reg::BSPSTORE, Reg::RNAT].map(|id| thread.values[&id].0[0]);
        Self {
            unfinished: (bspstore | COLLECTION, rnat & !(!0 << nat_index(bspstore))),
            end: thread.frame_end,
            switches: Vec::new(),
        }
    }

    /// Where in memory the register is that belongs at this address.
    pub fn resolve(&self, address: u64) -> u64 {
        let switches = self.switches.iter().rev();
        switches.fold(address, |address, switch| {
            match switch.home.contains(&address) {
                true => add_to_bsp(switch.base, registers_between(switch.home.start, address)),
                false => address,
            }
        })
    }

    /// A register or a NaT collection.
    pub fn word(&self, core: &Core, address: u64) -> Option<u64> {
        if address & COLLECTION != COLLECTION {
            return core.word(self.resolve(address));
        }
        let first = address & !COLLECTION;
        let is_split = |switch: &Switch| switch.home.start <= address && first <= switch.home.end;
        let Some(switch) = self.switches.iter().rfind(|switch| is_split(switch)) else {
            return self.collection(core, address);
        };
        (0..63).try_fold(0, |bits, index| {
            let home = first + 8 * index;
            let at = self.resolve(home);
            let collection = match home < switch.home.start {
                true => switch.rnat,
                false if at == home => 0,
                false => self.collection(core, at | COLLECTION)?,
            };
            Some(bits | (collection >> nat_index(at) & 1) << index)
        })
    }

    /// A collection that the kernel did not reach has only the bits of ar.rnat.
    fn collection(&self, core: &Core, address: u64) -> Option<u64> {
        match self.unfinished {
            _ if address != self.end | COLLECTION => core.word(address),
            (unfinished, bits) if unfinished == address => Some(bits),
            _ => Some(0),
        }
    }
}

fn nat_index(address: u64) -> u64 {
    (address & COLLECTION) >> 3
}

/// How many registers lie from one address up to another that is near.
fn registers_between(start: u64, end: u64) -> i32 {
    let words = end.wrapping_sub(start) / 8;
    (words - (nat_index(start) + words) / 64) as i32
}
