//! The calls with their results.

use std::fmt::Write;

use crate::dwarf::meaning::{Output, Piece, Replay, Success};
use crate::dwarf::{Call, Dwarf, Event};
use crate::listing::{Part, Row};
use crate::text::Argument;
use crate::{Scenario, Transcript};

/// One row for each call that was made, and under it one for each callback and block of bytes.
pub fn part(
    scenario: &Scenario<Dwarf>,
    transcript: &Transcript<Dwarf>,
    replay: &Replay<'_>,
    outputs: &[Output<'_>],
) -> Part {
    let calls = scenario.statements();
    let last = transcript
        .death
        .as_ref()
        .map_or(calls.len(), |death| death.statement.min(calls.len()));
    let mut rows = Vec::new();
    for statement in 0..=last {
        let output = match replay
            .expectations
            .get(statement)
            .map(|expected| &expected.outcome)
        {
            Some(Ok(Success::Delivery(producer))) => Some(&outputs[*producer]),
            _ => None,
        };
        let call = calls.get(statement);
        let mut lines = Lines {
            call,
            pieces: output.map_or(&[], |output| &output.pieces),
            ..Lines::default()
        };
        transcript
            .events_of(statement)
            .for_each(|event| lines.add(event));
        if let Some(death) = transcript.death.as_ref().filter(|_| statement == last) {
            lines.results.push(death.cause.to_string());
        }
        let statement = call.map(|_| statement);
        rows.extend(lines.into_rows().map(|row| Row { statement, ..row }));
    }
    Part {
        title: "calls".into(),
        rows,
    }
}

/// What is shown of one call, or with none, of the driver's clean-up.
#[derive(Default)]
struct Lines<'a> {
    call: Option<&'a Call>,
    pieces: &'a [Piece<'a>],
    results: Vec<String>,
    details: Vec<String>,
    below: Vec<Row>,
    callbacks: usize,
}

impl Lines<'_> {
    fn add(&mut self, event: &Event) {
        match event {
            Event::Returned { value } => self.results.push(word(value)),
            Event::Pointer { pointer } => self.results.push(word(pointer)),
            Event::Error {
                code,
                message,
                handler,
                errarg,
            } => {
                let mut error = word(code);
                if handler.is_some() {
                    _ = write!(error, " to handler {} with {}", word(handler), word(errarg));
                }
                self.results.push(error);
                self.details.push(word(message));
            }
            Event::Callback {
                name,
                size,
                kind,
                index,
                symbol,
                flags,
                link,
                info,
            } => {
                let mut detail = format!("type {kind}");
                let fields = [("flags", flags), ("link", link), ("info", info)];
                for (field, value) in fields.into_iter().filter(|(_, value)| **value != 0) {
                    _ = write!(detail, ", {field} {}", word(value));
                }
                // A size that the section's own rows show would make one change look like two.
                let piece = self.pieces.get(self.callbacks);
                if piece.and_then(Piece::true_size) != usize::try_from(*size).ok() {
                    _ = write!(detail, ", size {size}");
                }
                self.callbacks += 1;
                let name = name.to_bytes().escape_ascii();
                let meaning = format!(
                    "  callback {name}  => index {index}, symbol {}",
                    word(symbol)
                );
                self.below.push(Row {
                    meaning,
                    detail,
                    ..Row::default()
                });
            }
            Event::Section { index, bytes } => {
                let shown = |piece: &Piece<'_>| piece.bytes == Some(&bytes.0);
                if !self.refer(*index, "", shown) {
                    let meaning = format!("section {index}");
                    self.below.push(Row {
                        meaning,
                        bytes: bytes.0.clone(),
                        ..Row::default()
                    });
                }
            }
            Event::Relocations {
                index,
                link,
                entries,
            } => {
                let shown = |piece: &Piece<'_>| piece.entries == Some(entries);
                if !self.refer(*index, &format!(" for {link}"), shown) {
                    self.below.push(Row {
                        meaning: format!("  {event}"),
                        ..Row::default()
                    });
                }
            }
            Event::Block { bytes } => {
                let meaning = "the expression".into();
                self.below.push(Row {
                    meaning,
                    bytes: bytes.0.clone(),
                    ..Row::default()
                });
            }
            _ => self.results.push(event.to_string()),
        }
    }

    /// Names a result that has a part of its own, if it has.
    fn refer(&mut self, index: i64, link: &str, shown: impl Fn(&Piece<'_>) -> bool) -> bool {
        let Some(piece) = self
            .pieces
            .iter()
            .find(|piece| piece.index == index && shown(piece))
        else {
            return false;
        };
        match (self.call, self.below.last_mut()) {
            (Some(Call::Transform { .. }), Some(row)) if row.meaning.starts_with(READ) => {
                _ = write!(row.meaning, ", {index}{link}");
            }
            (Some(Call::Transform { .. }), _) => {
                self.below.push(Row {
                    meaning: format!("{READ}{index}{link}"),
                    ..Row::default()
                });
            }
            _ => self.results.push(format!(
                "{} as {index}{link}",
                piece.name.to_bytes().escape_ascii()
            )),
        }
        true
    }

    fn into_rows(self) -> impl Iterator<Item = Row> {
        let mut meaning = self.call.map_or("clean-up".into(), Call::to_string);
        if !self.results.is_empty() {
            _ = write!(meaning, "  => {}", self.results.join(", "));
        }
        let row = Row {
            meaning,
            detail: self.details.join(", "),
            ..Row::default()
        };
        let shown = self.call.is_some() || !self.results.is_empty();
        shown.then_some(row).into_iter().chain(self.below)
    }
}

/// Starts the row that lists the sections that were read after a transform.
const READ: &str = "  read sections ";

fn word(argument: &dyn Argument) -> String {
    argument.to_string()
}
