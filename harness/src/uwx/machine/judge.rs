//! Holds what a library said against what the machine knows.

use std::fmt::Display;

use super::hardware::count_registers;
use super::run::Run;
use super::truth::{Cursor, Expected, Nat};
use super::{Instruction, Machine};
use crate::api::Verdict;
use crate::text::Statement as _;
use crate::uwx::Uwx;
use crate::uwx::language::{
    Call, Event, Location, Outcome, Reg, Request, Statement, Status, Value,
};
use crate::{Scenario, Transcript};

/// The longest distance in the backing store that is counted out.
const COUNTABLE: u32 = 1 << 14;

/// Judges every answer that the library gave after a stop of the machine.
pub fn judge(scenario: &Scenario<Uwx>, transcript: &Transcript<Uwx>) -> Verdict {
    let statements = scenario.statements();
    let is_stop = |statement: &_| *statement == Statement::Machine(Instruction::Stop {});
    let Some(first_stop) = statements.iter().position(is_stop) else {
        return Verdict::NotJudged("it has no `stop` of the machine".into());
    };
    if let Some(foreign) = statements
        .iter()
        .find(|statement| !leaves_the_machine_alone(statement))
    {
        return Verdict::NotJudged(format!("the machine cannot follow `{}`", foreign.keyword()));
    }

    let mut machine = Machine::new(statements);
    let (mut cursor, mut answers, mut looked_up) = (None, 0usize, None);
    let mut events = transcript
        .events
        .iter()
        .skip_while(|event| event.0 < first_stop)
        .peekable();
    for index in first_stop..=statements.len() {
        let statement = statements.get(index);
        if statement.is_some_and(is_stop) {
            (cursor, looked_up) = (machine.advance(index).map(Cursor::new), None);
        }
        while let Some((_, event)) = events.next_if(|event| event.0 == index) {
            if let (Some(run), Some(cursor)) = (&machine.run, &mut cursor) {
                let depth = cursor.depth;
                let mut hearing = Hearing {
                    run,
                    cursor,
                    answers: &mut answers,
                    looked_up: &mut looked_up,
                };
                if let Err(reason) = hearing.hear(statement, event) {
                    let reason = format!("frame {depth}: {reason}");
                    return Verdict::Wrong {
                        statement: index,
                        reason,
                    };
                }
            }
        }
    }
    match machine.refusals.first_key_value() {
        Some((&index, why)) => {
            let keyword = statements[index].keyword();
            Verdict::NotJudged(format!("the machine refused `{keyword}`: {why}"))
        }
        None if answers == 0 => Verdict::NotJudged("it asks nothing that the machine knows".into()),
        None => Verdict::Right,
    }
}

/// Whether the target and the library's environment stay as the machine has set them up.
fn leaves_the_machine_alone(statement: &Statement) -> bool {
    match statement {
        Statement::Call(Call::AddToBsp { .. }) => true,
        Statement::Call(call) => call.is_about_frame(),
        other => matches!(other, Statement::Machine(_)),
    }
}

/// The examination of one event. An error is the reason for a conviction.
struct Hearing<'a> {
    run: &'a Run,
    cursor: &'a mut Cursor,
    /// How many answers have been held against the truth.
    answers: &'a mut usize,
    /// The ABI code of the frame that was last looked up, or 0 if that was an ordinary one.
    looked_up: &'a mut Option<u16>,
}

impl Hearing<'_> {
    fn hear(&mut self, statement: Option<&Statement>, event: &Event) -> Result<(), String> {
        match *event {
            Event::Stepped { status } => {
                let truth = self.cursor.step(self.run);
                self.compare("the status of the step", truth, status)
            }
            Event::Register {
                register,
                value,
                nat,
                at,
            } => {
                if Reg::MARKERS.contains(&register) && self.cursor.frame(self.run).abi.is_some() {
                    let statuses = [value.map(|value| value.status()), at.map(|at| at.status())];
                    let mut statuses = statuses.into_iter().flatten();
                    return statuses
                        .try_for_each(|found| self.compare(register, Status::ABI_FRAME, found));
                }
                nat.map_or(Ok(()), |found| self.nat(register, found))?;
                let Some(truth) = self.cursor.value(self.run, register) else {
                    return Ok(());
                };
                value.map_or(Ok(()), |found| self.value(register, truth, found))?;
                at.map_or(Ok(()), |found| self.location(register, truth, found))
            }
            Event::Symbol { status, number, .. } => match statement {
                Some(Statement::Call(Call::GetFuncstart { .. })) => self.start(status, number),
                Some(Statement::Call(Call::GetModuleInfo { .. })) => Ok(()),
                _ => self.offset(status, number),
            },
            Event::Number { value } => match statement {
                Some(&Statement::Call(Call::AddToBsp { bsp, slots })) => {
                    self.sum(bsp, slots, value)
                }
                _ => self.looked_up.map_or(Ok(()), |code| {
                    self.compare("the ABI code", code.into(), value)
                }),
            },
            Event::Asked {
                request: Request::LOOKUP,
                ip,
                ..
            } => {
                let frame = self.cursor.frame(self.run);
                *self.looked_up = Some(frame.abi.unwrap_or(0));
                self.compare(
                    "the address to look up",
                    Value::from(frame.context.ip),
                    ip.into(),
                )
            }
            Event::Returned { status } => self.compare("the status", Status::OK, status),
            Event::Broke { breach } => Err(format!("the library broke a promise: {breach}")),
            Event::Asked { .. } => Ok(()),
        }
    }

    fn compare<T: PartialEq + Display>(
        &mut self,
        what: impl Display,
        truth: T,
        found: T,
    ) -> Result<(), String> {
        *self.answers += 1;
        match truth == found {
            true => Ok(()),
            false => Err(format!("{what} is {truth}, but the library gave {found}")),
        }
    }

    fn value(
        &mut self,
        register: Reg,
        truth: Expected,
        found: Outcome<Value>,
    ) -> Result<(), String> {
        *self.answers += 1;
        let found = match found {
            Outcome::Ok(found) if truth.admits(found) => return Ok(()),
            Outcome::Ok(found) => found.to_string(),
            Outcome::Failed(status) => status.to_string(),
        };
        Err(format!(
            "{register} is {truth}, but the library gave {found}"
        ))
    }

    fn nat(&mut self, register: Reg, found: Outcome<i32>) -> Result<(), String> {
        let what = format_args!("the NaT bit of {register}");
        match (self.cursor.nat(self.run, register), found) {
            (None | Some((_, Nat::Lost)), _) => Ok(()),
            (Some((_, Nat::Unheld)), Outcome::Failed(Status::BADREGID)) => Ok(()),
            (Some((truth, _)), Outcome::Ok(found)) => self.compare(what, truth.into(), found),
            (Some((truth, _)), Outcome::Failed(status)) => Err(format!(
                "{what} is {}, but the library gave {status}",
                u8::from(truth)
            )),
        }
    }

    fn location(
        &mut self,
        register: Reg,
        truth: Expected,
        found: Outcome<Location>,
    ) -> Result<(), String> {
        // The API gives these no location of their own.
        if [Reg::BSP, Reg::PRIUNAT, Reg::gr(0), Reg::fr(0), Reg::fr(1)].contains(&register) {
            return Ok(());
        }
        *self.answers += 1;
        let found = match found {
            Outcome::Ok(Location::NONE) if self.cursor.may_be_nowhere(self.run, register) => {
                return Ok(());
            }
            Outcome::Ok(location) => match self.cursor.held_at(self.run, location, register) {
                Some(held) if truth.admits(held) => return Ok(()),
                Some(held) => format!("{location}, which holds {held}"),
                None => location.to_string(),
            },
            Outcome::Failed(status) => status.to_string(),
        };
        Err(format!(
            "{register} is {truth}, but as its location the library gave {found}"
        ))
    }

    fn sum(&mut self, bsp: u64, slots: i32, found: u64) -> Result<(), String> {
        let truth = (slots.unsigned_abs() <= COUNTABLE).then(|| count_registers(bsp, slots));
        let what = format_args!("the address {slots} registers from {bsp:#x}");
        truth.flatten().map_or(Ok(()), |truth| {
            self.compare(what, Value::from(truth), found.into())
        })
    }

    fn offset(&mut self, status: Status, found: Option<u64>) -> Result<(), String> {
        let frame = self.cursor.frame(self.run);
        let offset = frame
            .is_listed
            .then(|| Value::from(frame.context.ip - frame.start));
        let truth = frame.abi.map_or(Status::OK, |_| Status::ABI_FRAME);
        self.compare("the status of the symbol", truth, status)?;
        offset.zip(found).map_or(Ok(()), |(offset, found)| {
            self.compare("the offset in the function", offset, found.into())
        })
    }

    fn start(&mut self, status: Status, found: Option<u64>) -> Result<(), String> {
        let frame = self.cursor.frame(self.run);
        let start = frame.start;
        let truth = match frame.abi {
            Some(_) => Status::ABI_FRAME,
            None if !frame.is_listed && status == Status::NOUENTRY => return Ok(()),
            None => Status::OK,
        };
        self.compare("the status of the function's start", truth, status)?;
        found.map_or(Ok(()), |found| {
            self.compare("the function's start", Value::from(start), found.into())
        })
    }
}
