//! What a scenario's calls ask for, and how each of them must end.

mod calls;
mod entries;
mod frames;
mod handles;
mod model;
mod producer;

use std::ffi::CString;

use super::{Fact, Kind, Operand, Operation, Target, Text};
use crate::Scenario;
use crate::dwarf::{Dbg, Dwarf, ErrorCode, Handler, Output, Pointer, bindings as c};
use crate::text::Handle;

/// A fact that a call asked for.
#[derive(Clone, Debug)]
pub struct Asked<'s> {
    /// What a consumer should learn.
    pub fact: Fact<'s>,
    /// The index of the call.
    pub statement: usize,
}

/// What one producer was asked to write.
#[derive(Clone, Debug)]
pub struct Request<'s> {
    /// The producer.
    pub dbg: Handle<Dbg>,
    /// The machine that it writes for.
    pub target: Target,
    /// The index of its first transform. Without one, nothing was asked for.
    pub transform: Option<usize>,
    /// The indices of the calls that go back to its first section.
    pub rewinds: Vec<usize>,
    /// The refusals of which the transform must give one. It must succeed if there are none.
    pub obstacles: Vec<Refusal>,
    malformed: [Option<&'static str>; Kind::ALL.len()],
    facts: [Vec<Asked<'s>>; Kind::ALL.len()],
}

impl<'s> Request<'s> {
    /// What a section should say, in order. An entry's attributes are in the order of their codes.
    pub fn facts(&self, kind: Kind) -> &[Asked<'s>] {
        &self.facts[kind as usize]
    }

    /// How a section was asked to be malformed, if it was.
    pub fn malformed(&self, kind: Kind) -> Option<&'static str> {
        self.malformed[kind as usize]
    }
}

/// How one call must end.
#[derive(Clone, Debug)]
pub struct Expectation {
    /// Its result, or its error.
    pub outcome: Result<Success, Refusal>,
    /// Who learns of an error.
    pub report: Report,
}

/// The result of a call that succeeds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Success {
    /// There is none.
    Nothing,
    /// This number.
    Number(u64),
    /// A handle.
    Pointer(Pointer),
    /// This handler.
    Previous(Option<Handler>),
    /// The bytes of these operations.
    Block(Vec<Operation>, Target),
    /// The text of an error.
    Message,
    /// Whatever comes next of the output of this one of the [`Replay::requests`].
    Delivery(usize),
}

/// Why a call must fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The error.
    pub code: ErrorCode,
    /// What is wrong with the call.
    pub reason: &'static str,
}

impl Refusal {
    /// A link that closes a cycle. A library may instead accept it, and refuse the transform.
    pub const CYCLE: Self = Self::argument("the link closes a cycle");

    /// A call that would build something after the transform has begun.
    pub const TOO_LATE: Self = Self::argument("the transform has been made");

    /// A refusal with one of the header's codes.
    pub const fn new(code: u32, reason: &'static str) -> Self {
        Self {
            code: ErrorCode(code as i32),
            reason,
        }
    }

    const fn argument(reason: &'static str) -> Self {
        Self::new(c::DW_DLE_ARGUMENT, reason)
    }
}

/// Where a call's error goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Report {
    /// Whether the call has an `err` to store it in. If so, no handler runs.
    pub stored: bool,
    /// The handler that is in force, and its argument.
    pub handler: Option<(Handler, u64)>,
}

/// A scenario as the API's rules understand it.
#[derive(Clone, Debug)]
pub struct Replay<'s> {
    /// How each statement must end.
    pub expectations: Vec<Expectation>,
    /// What each producer was asked to write, in order of creation.
    pub requests: Vec<Request<'s>>,
}

impl<'s> Replay<'s> {
    /// Follows the calls of a scenario.
    pub fn new(scenario: &'s Scenario<Dwarf>) -> Self {
        let mut model = model::Model::default();
        let calls = scenario.statements().iter().enumerate();
        let expectations = calls
            .map(|(statement, call)| model.call(statement, call))
            .collect();
        Self {
            expectations,
            requests: model.into_requests(),
        }
    }
}

type Outcome<T = Success> = Result<T, Refusal>;

const NEW: Outcome = Ok(Success::Pointer(Pointer::New));
const SAME: Outcome = Ok(Success::Pointer(Pointer::Same));
const NULL: Refusal = Refusal::argument("an argument is null");
const TOO_WIDE: Refusal = Refusal::argument("a number does not fit its field");

fn require(condition: bool, otherwise: &'static str) -> Outcome<()> {
    condition.then_some(()).ok_or(Refusal::argument(otherwise))
}

fn given(outputs: &[Output]) -> Outcome<()> {
    (!outputs.contains(&Output::Null)).then_some(()).ok_or(NULL)
}

fn text(string: &Option<CString>) -> Outcome<Text<'_>> {
    Ok(string.as_ref().ok_or(NULL)?.to_bytes().into())
}

/// What a consumer should read of the values that a caller passed as operands.
fn hold(kinds: &[Operand], values: [u64; 2], address_size: u8) -> Outcome<[i128; 2]> {
    let mut operands = [0; 2];
    for ((operand, kind), value) in operands.iter_mut().zip(kinds).zip(values) {
        *operand = kind.hold(value, address_size).ok_or(TOO_WIDE)?;
    }
    Ok(operands)
}
