//! What is true of one frame of a stopped machine, in the terms of the API.

use std::fmt;

use super::place::Item;
use super::processor::BACKING_STORE_BOTTOM;
use super::program::{Cell, FIRST_STACKED, PRESERVED_PREDICATES};
use super::run::{Frame, Run};
use crate::uwx::language::{Location, Reg, Status, Value};

/// The true value of a register, of which only some bits may be defined.
#[derive(Clone, Copy)]
pub struct Expected {
    value: Value,
    /// The defined bits of the first word.
    mask: u64,
}

impl Expected {
    pub fn admits(self, found: Value) -> bool {
        let (Value([first, second]), Value(found)) = (self.value, found);
        (first ^ found[0]) & self.mask == 0 && second == found[1]
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.mask {
            u64::MAX => write!(out, "{}", self.value),
            mask => write!(out, "{:#x} in the bits {mask:#x}", self.value.0[0] & mask),
        }
    }
}

/// What the API can say about the NaT bit of one of r4-r7.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nat {
    /// No frame so far has saved the register, so the bit is the client's to know.
    Unheld,
    Known,
    /// The value has been in a register whose NaT bit no callback supplies.
    Lost,
}

/// The frame that a walk has reached.
pub struct Cursor {
    innermost: Frame,
    /// How many steps have succeeded.
    pub depth: usize,
    nats: [Nat; 4],
}

impl Cursor {
    pub fn new(innermost: Frame) -> Self {
        Self {
            innermost,
            depth: 0,
            nats: [Nat::Unheld; 4],
        }
    }

    fn frame_at<'a>(&'a self, run: &'a Run, depth: usize) -> Option<&'a Frame> {
        match depth {
            0 => Some(&self.innermost),
            _ => run.callers.get(run.callers.len().checked_sub(depth)?),
        }
    }

    pub fn frame<'a>(&'a self, run: &'a Run) -> &'a Frame {
        self.frame_at(run, self.depth)
            .expect("a cursor stays on the stack")
    }

    /// Moves to the caller if there is one to be found, and gives the status of that step.
    pub fn step(&mut self, run: &Run) -> Status {
        let frame = self.frame(run);
        if frame.abi.is_some() {
            return Status::ABI_FRAME;
        } else if self.depth == run.callers.len() {
            return Status::BOTTOM;
        }
        self.nats = Item::GRS.map(|item| match frame.cells[item] {
            Cell::Gr(n) if item == Item::Gr(n) => self.nat_of(n),
            Cell::Gr(n @ 4..=7) if self.nat_of(n) == Nat::Known => Nat::Known,
            Cell::Gr(FIRST_STACKED..) | Cell::Stack(_) => Nat::Known,
            _ => Nat::Lost,
        });
        self.depth += 1;
        Status::OK
    }

    fn nat_of(&self, gr: u8) -> Nat {
        self.nats[usize::from(gr - 4)]
    }

    /// The value of a register, if this frame defines it.
    pub fn value(&self, run: &Run, register: Reg) -> Option<Expected> {
        let frame = self.frame(run);
        let caller = self
            .frame_at(run, self.depth + 1)
            .map(|caller| caller.context);
        let mut mask = u64::MAX;
        let value = match (register, register.split()) {
            (Reg::RP, _) => caller.map_or(0, |caller| caller.ip).into(),
            (Reg::PSP, _) => caller.unwrap_or(frame.context).sp.into(),
            (Reg::PFS, _) => caller?.cfm.into(),
            (Reg::PRIUNAT, _) => {
                let kept = self
                    .nats
                    .iter()
                    .enumerate()
                    .filter(|nat| *nat.1 != Nat::Lost);
                mask = kept.map(|(bit, _)| 1 << bit).sum();
                frame.nat_bits().into()
            }
            (_, Some(('r', n @ FIRST_STACKED..))) => {
                Value(frame.stacked.get(usize::from(n - FIRST_STACKED))?.words)
            }
            (_, Some(('f', 0))) => Value::default(),
            // The API gives 1.0 in this order of words on any target, which is true of only one.
            (_, Some(('f', 1))) if run.program().settings.big_endian => Value([0xffff, 1 << 63]),
            _ if self.depth == 0 => run.register(frame, register)?,
            // The constant registers.
            (Reg::GP, _) | (_, Some(('r', 0 | 1 | 13))) => run.register(frame, register)?,
            (Reg::IP, _) => frame.context.ip.into(),
            (Reg::SP, _) | (_, Some(('r', 12))) => frame.context.sp.into(),
            (Reg::BSP, _) => frame.context.bsp.into(),
            (Reg::CFM | Reg::AR_PFS, _) => frame.context.cfm.into(),
            _ => Value(frame.preserved[Item::of(register)?].words),
        };
        if register == Reg::PREDS && self.depth > 0 {
            mask = PRESERVED_PREDICATES;
        }
        Some(Expected { value, mask })
    }

    /// The NaT bit of a register, if this frame defines it, and how much the API knows of it.
    pub fn nat(&self, run: &Run, register: Reg) -> Option<(bool, Nat)> {
        let frame = self.frame(run);
        match register.split()? {
            ('r', 0) => Some((false, Nat::Known)),
            ('r', n @ 4..=7) => Some((frame.preserved[Item::Gr(n)].nat, self.nat_of(n))),
            ('r', n @ FIRST_STACKED..) => {
                let content = frame.stacked.get(usize::from(n - FIRST_STACKED))?;
                Some((content.nat, Nat::Known))
            }
            _ => None,
        }
    }

    /// Whether the register's value may be computed, and so be kept nowhere.
    pub fn may_be_nowhere(&self, run: &Run, register: Reg) -> bool {
        let callee = self
            .depth
            .checked_sub(1)
            .and_then(|depth| self.frame_at(run, depth));
        match register {
            Reg::RP => self.depth == run.callers.len(),
            Reg::PSP => self.frame(run).has_fixed_frame,
            _ if register == Reg::SP || register == Reg::gr(12) => {
                callee.is_some_and(|callee| callee.has_fixed_frame)
            }
            _ => false,
        }
    }

    /// What the stopped machine has at a location, as a value of `register`. A value of one word
    /// in a floating-point register, spilled or not, is its significand.
    pub fn held_at(&self, run: &Run, location: Location, register: Reg) -> Option<Value> {
        let (address, holder) = (location.0 & !7, Reg(location.0 as i32 >> 4));
        let in_memory = match address {
            BACKING_STORE_BOTTOM.. => Location::backing_store(address),
            _ => Location::stack(address),
        };
        let memory = &run.processor.memory;
        let (words, is_float) = if location == in_memory {
            let is_float = memory.holds_float(address);
            let second = if is_float {
                memory.load(address + 8)
            } else {
                0
            };
            ([memory.load(address), second], is_float)
        } else if location != Location::register(holder) {
            return None;
        } else if let Some(('r', n @ FIRST_STACKED..)) = holder.split() {
            let stacked = &self.innermost.stacked;
            (stacked.get(usize::from(n - FIRST_STACKED))?.words, false)
        } else {
            (run.register(&self.innermost, holder)?.0, holder.is_float())
        };
        Some(match is_float && !register.is_float() {
            true => words[run.processor.significand].into(),
            false => Value(words),
        })
    }
}
