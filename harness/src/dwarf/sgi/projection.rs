//! What two producers must agree on when their encodings differ.

use std::ffi::CString;
use std::fmt::Display;

use super::in_our_terms;
use crate::dwarf::meaning::{Operation, Output, Reading, Replay, Request, Slice, Success};
use crate::dwarf::{Call, Dwarf, Event};
use crate::listing::{Listing, Part, Row};
use crate::{Scenario, Transcript};

/// Leaves the errors, the breaches, the numbers of files and directories, and every fact that a
/// consumer would learn from the sections and blocks.
pub(in crate::dwarf) fn project(scenario: &Scenario<Dwarf>, transcript: &mut Transcript<Dwarf>) {
    let (replay, foreign) = (Replay::new(scenario), in_our_terms(transcript));
    let whole = foreign.as_ref().unwrap_or(transcript);
    let mut events = vec![(0, Event::Projected {})];
    for &(statement, ref event) in &whole.events {
        let outcome = replay
            .expectations
            .get(statement)
            .map(|expected| &expected.outcome);
        match (event, scenario.statements().get(statement), outcome) {
            (Event::Error { .. } | Event::Breach { .. }, ..)
            | (_, Some(Call::AddDirectoryDecl { .. } | Call::AddFileDecl { .. }), _) => {
                events.push((statement, event.clone()));
            }
            (Event::Block { bytes }, _, Some(Ok(Success::Block(_, target)))) => {
                let mut code = Slice::new(&bytes.0, target.endian);
                let mut note =
                    |fact: &dyn Display| events.push((statement, says("blocks", fact, statement)));
                while !code.is_empty() {
                    let Ok(operation) = Operation::read(&mut code, target.address_size) else {
                        note(&"an operation cannot be read");
                        break;
                    };
                    note(&operation);
                }
            }
            _ => {}
        }
    }
    let end = transcript
        .death
        .as_ref()
        .map_or(usize::MAX, |death| death.statement);
    for (request, output) in replay.requests.iter().zip(&Output::gather(&replay, whole)) {
        if let Some(transform) = request.transform.filter(|&transform| transform < end) {
            let facts = facts(request, output, transform);
            events.extend(facts.into_iter().map(|event| (transform, event)));
        }
    }
    events.sort_by_key(|&(statement, _)| statement);
    transcript.events = events;
}

/// The transform answers for whatever no call asked for.
fn facts(request: &Request<'_>, output: &Output<'_>, transform: usize) -> Vec<Event> {
    let mut sections = Reading::new(request, output, false).sections;
    sections.sort_by_key(|reading| reading.section.kind as usize);
    let mut facts = Vec::new();
    for reading in &sections {
        let (name, asked) = (
            reading.section.kind.name(),
            request.facts(reading.section.kind),
        );
        for index in 0..reading.section.relocations.len() {
            let fault = reading.relocation_fault(index);
            facts.extend(
                fault.map(|fault| says(name, format_args!("relocation: {fault}"), transform)),
            );
        }
        for item in reading.in_order() {
            let asked_by = item
                .answers
                .map_or(transform, |index| asked[index].statement);
            facts.extend(item.meaning().map(|fact| says(name, fact, asked_by)));
            facts.extend(item.fault.as_ref().map(|fault| says(name, fault, asked_by)));
        }
    }
    facts
}

fn says(place: &str, fact: impl Display, asked_by: usize) -> Event {
    let text = |text: String| CString::new(text).expect("a fact is shown with escapes");
    Event::Says {
        place: text(place.into()),
        fact: text(fact.to_string()),
        asked_by: asked_by as u64,
    }
}

/// If the transcript is a projection, its listing.
pub(in crate::dwarf) fn listing(transcript: &Transcript<Dwarf>) -> Option<Listing> {
    let [(_, Event::Projected {}), events @ ..] = &transcript.events[..] else {
        return None;
    };
    let mut parts = vec![Part {
        title: "calls".into(),
        rows: Vec::new(),
    }];
    for (statement, event) in events {
        let (title, meaning, statement) = match event {
            Event::Says {
                place,
                fact,
                asked_by,
            } => (
                place.to_string_lossy(),
                fact.to_string_lossy().into(),
                *asked_by as usize,
            ),
            _ => ("calls".into(), event.to_string(), *statement),
        };
        let index = parts.iter().position(|part| part.title == title);
        let part = match index {
            Some(index) => &mut parts[index],
            None => parts.push_mut(Part {
                title: title.into(),
                rows: Vec::new(),
            }),
        };
        part.rows.push(Row {
            meaning,
            statement: Some(statement),
            ..Row::default()
        });
    }
    Some(Listing { parts })
}
