//! Walks a stack and reads its frames, whatever the unwinder's ABI.

use super::Observer;
use crate::uwx::language::{Call, Event, Location, Outcome, Query, Reg, Show, Status, Value};

/// An unwinder that stands in a frame.
pub trait Frames {
    /// Moves to the caller, and reports the status. Unless that is `ok`, the frame stays.
    fn step(&mut self, observe: Observer<'_>) -> Status;

    /// The value of a register.
    fn value(&self, register: Reg, observe: Observer<'_>) -> Outcome<Value>;

    /// The NaT bit of a register.
    fn nat(&self, register: Reg, observe: Observer<'_>) -> Outcome<i32>;

    /// Where the value of a register lives.
    fn location(&self, register: Reg, observe: Observer<'_>) -> Outcome<Location>;

    /// Reports the frame's symbol, if the ABI has such a thing.
    fn name(&mut self, _observe: Observer<'_>) {}

    /// Makes a call that steps or reads registers. For any other it returns false.
    fn visit(&mut self, call: &Call, observe: Observer<'_>) -> bool {
        match *call {
            Call::Step {} => _ = self.step(observe),
            Call::Walk {
                steps,
                show,
                ref skip,
            } => {
                for _ in 0..steps {
                    if self.step(observe) != Status::OK {
                        break;
                    }
                    self.frame(show, skip, observe);
                }
            }
            Call::Frame { show, ref skip } => self.frame(show, skip, observe),
            Call::GetReg { register }
            | Call::GetNat { register }
            | Call::GetSpillLoc { register } => {
                self.register(register, |query| Some(query) == call.query(), observe)
            }
            _ => return false,
        }
        true
    }

    /// Reports the registers of the current frame.
    fn frame(&mut self, show: Show, skip: &[Query], observe: Observer<'_>) {
        if show == Show::NOTHING {
            return;
        }
        let cfm = self.value(Reg::CFM, observe).ok().unwrap_or_default();
        for register in show.registers(cfm.0[0]) {
            let has_nat = matches!(register.split(), Some(('r', _)));
            let wanted =
                |query| !skip.contains(&query) && (has_nat || query != Query::Nat(register));
            self.register(register, wanted, observe);
        }
        if show.is_all() && !skip.contains(&Query::Symbol) {
            self.name(observe);
        }
    }

    /// Reports what is wanted of one register.
    fn register(&self, register: Reg, wanted: impl Fn(Query) -> bool, observe: Observer<'_>) {
        let event = Event::Register {
            register,
            value: wanted(Query::Value(register)).then(|| self.value(register, observe)),
            nat: wanted(Query::Nat(register)).then(|| self.nat(register, observe)),
            at: wanted(Query::Location(register)).then(|| self.location(register, observe)),
        };
        observe(event);
    }
}
