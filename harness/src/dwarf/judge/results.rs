//! Whether a call returned what it must, and reported its error as it must.

use std::ffi::CStr;
use std::fmt::Display;

use super::delivery::Delivery;
use super::{Judged, brief};
use crate::dwarf::meaning::{Expectation, Operation, Refusal, Report, Slice, Success, Target};
use crate::dwarf::{Call, ErrorCode, Event, Pointer, bindings as c};

pub const NULL: Event = Event::Pointer {
    pointer: Pointer::Null,
};

/// The events of one statement that have not been judged yet.
pub struct Events<'t> {
    rest: &'t [(usize, Event)],
    pub report: Report,
}

impl<'t> Events<'t> {
    pub fn new(rest: &'t [(usize, Event)], report: Report) -> Self {
        Self { rest, report }
    }

    /// Whether the call is a link that closes a cycle, and succeeded.
    pub fn accepts_cycle(&self, expected: &Expectation) -> bool {
        expected.outcome == Err(Refusal::CYCLE)
            && matches!(self.rest, [(_, event)] if *event != NULL)
    }

    /// Judges all the events of a call.
    pub fn judge(
        &mut self,
        call: &Call,
        expected: &Expectation,
        deliveries: &mut [Delivery<'_>],
    ) -> Judged {
        match expected.outcome {
            Err(refusal) => self.refused(refusal, &failure(call))?,
            Ok(Success::Nothing) => {}
            Ok(Success::Number(value)) => self.expect(&Event::Returned { value })?,
            Ok(Success::Pointer(pointer)) => self.expect(&Event::Pointer { pointer })?,
            Ok(Success::Previous(handler)) => self.expect(&Event::Previous { handler })?,
            Ok(Success::Delivery(producer)) => deliveries[producer].judge(call, self)?,
            Ok(Success::Block(ref operations, target)) => self.take(
                "the expression's bytes",
                |event| matches!(event, Event::Block { bytes } if holds(&bytes.0, operations, target)),
            )?,
            Ok(Success::Message) => self.take("the error's text", |event| match (call, event) {
                (Call::Errmsg { code, function, line }, Event::Message { text, in_buffer }) => {
                    is_message(*code, function, *line, text.as_deref(), *in_buffer)
                }
                _ => false,
            })?,
        }
        self.peek().map_or(Ok(()), |event| {
            Err(format!("the call also gives `{}`", brief(event)))
        })
    }

    pub fn peek(&self) -> Option<&'t Event> {
        self.rest.first().map(|(_, event)| event)
    }

    /// Takes the next event, which must be right.
    pub fn take(&mut self, wanted: impl Display, is_right: impl FnOnce(&Event) -> bool) -> Judged {
        match self.peek() {
            Some(event) if is_right(event) => self.rest = &self.rest[1..],
            Some(event) => {
                return Err(format!(
                    "the call must give {wanted}, but gives `{}`",
                    brief(event)
                ));
            }
            None => return Err(format!("the call must give {wanted}, but does not")),
        }
        Ok(())
    }

    pub fn expect(&mut self, right: &Event) -> Judged {
        self.take(format_args!("`{right}`"), |event| event == right)
    }

    /// Takes one report of the error, if anyone gets it, and then the call's result.
    pub fn refused(&mut self, Refusal { code, reason }: Refusal, result: &Event) -> Judged {
        let Report { stored, handler } = self.report;
        let recipient = handler.filter(|_| !stored);
        if stored || handler.is_some() {
            let place = if stored {
                "in `*err`"
            } else {
                "to the handler in force"
            };
            let name = code.name().unwrap_or_default();
            self.take(format_args!("{name} {place}, since {reason}"), |event| {
                matches!(event, Event::Error { code: found, message: Some(_), handler, errarg }
                    if *found == code && handler.map(|handler| (handler, *errarg)) == recipient)
            })?;
        }
        self.take(format_args!("`{result}`, since {reason}"), |event| {
            event == result
        })
    }
}

/// What a function returns when it fails.
fn failure(call: &Call) -> Event {
    use Call::*;
    let value: i64 = match call {
        ProducerSetIsa { .. } | GetRelocationInfoCount { .. } | GetRelocationInfo { .. } => 1,
        DefMacro { .. }
        | UndefMacro { .. }
        | StartMacroFile { .. }
        | EndMacroFile { .. }
        | VendorExt { .. } => 1,
        AddArange { .. } | AddArangeB { .. } | AddPubname { .. } | AddWeakname { .. } => 0,
        AddFuncname { .. } | AddTypename { .. } | AddVarname { .. } => 0,
        ProducerFinish { .. } | Transform { .. } | AddDieToDebug { .. } => -1,
        AddExprGen { .. } | AddExprAddr { .. } | AddExprAddrB { .. } | ExprCurrentOffset { .. } => {
            -1
        }
        AddDirectoryDecl { .. } | AddFileDecl { .. } => -1,
        LneSetAddress { .. } | AddLineEntry { .. } | LneEndSequence { .. } => -1,
        AddFrameCie { .. } | AddFrameFde { .. } | AddFrameFdeB { .. } => -1,
        _ => return NULL,
    };
    Event::Returned {
        value: value as u64,
    }
}

/// Whether the bytes are these operations and no more.
fn holds(bytes: &[u8], operations: &[Operation], target: Target) -> bool {
    let mut input = Slice::new(bytes, target.endian);
    operations
        .iter()
        .all(|&operation| Operation::read(&mut input, target.address_size) == Ok(operation))
        && input.is_empty()
}

/// Whether a message has the right shape. Its wording is the library's own.
fn is_message(
    code: Option<ErrorCode>,
    function: &CStr,
    line: i32,
    text: Option<&CStr>,
    in_buffer: bool,
) -> bool {
    /// The most that an error's buffer holds.
    const ROOM: usize = 1023;
    let (Some(ErrorCode(code)), Some(text)) = (code, text.map(CStr::to_bytes)) else {
        return code.is_none() && text.is_none();
    };
    if !(1..c::DW_DLE_NUM as i32).contains(&code) {
        return !in_buffer && !text.is_empty();
    }
    let place = [b" [", function.to_bytes(), format!("({line})]").as_bytes()].concat();
    let found = text
        .windows(2)
        .position(|pair| pair == b" [")
        .map(|start| &text[start..]);
    in_buffer
        && found
            .is_some_and(|found| found == place || (text.len() == ROOM && place.starts_with(found)))
}
