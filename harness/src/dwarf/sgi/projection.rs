//! What two producers must agree on when their encodings differ.

use std::ffi::CString;
use std::fmt::Display;

use super::in_our_terms;
use crate::dwarf::meaning::{Operation, Output, Reading, Replay, Request, Slice, Success};
use crate::dwarf::{Call, Dwarf, Event};
use crate::{Scenario, Transcript};

/// Leaves the errors, the breaches, the numbers of files and directories, and every fact that a
/// consumer would learn, each as an event of the call that asked for it.
pub(in crate::dwarf) fn project(scenario: &Scenario<Dwarf>, transcript: &mut Transcript<Dwarf>) {
    let (replay, foreign) = (Replay::new(scenario), in_our_terms(transcript));
    let whole = foreign.as_ref().unwrap_or(transcript);
    let mut events = Vec::new();
    for (statement, event) in &whole.events {
        let outcome = replay
            .expectations
            .get(*statement)
            .map(|expected| &expected.outcome);
        match (event, scenario.statements().get(*statement), outcome) {
            (Event::Error { .. } | Event::Breach { .. }, ..)
            | (_, Some(Call::AddDirectoryDecl { .. } | Call::AddFileDecl { .. }), _) => {
                events.push((*statement, event.clone()));
            }
            (Event::Block { bytes }, _, Some(Ok(Success::Block(_, target)))) => {
                let mut code = Slice::new(&bytes.0, target.endian);
                while !code.is_empty() {
                    let Ok(operation) = Operation::read(&mut code, target.address_size) else {
                        events.push((*statement, says("an operation that cannot be read")));
                        break;
                    };
                    events.push((*statement, says(operation)));
                }
            }
            _ => {}
        }
    }
    // A library that died has handed out too little to be compared.
    if transcript.death.is_none() {
        for (request, output) in replay.requests.iter().zip(&Output::gather(&replay, whole)) {
            facts(request, output, &mut events);
        }
    }
    events.sort_by_key(|&(statement, _)| statement);
    transcript.events = events;
}

/// A fact that nobody asked for, or a flaw in the sections, is an event of the transform.
fn facts(request: &Request<'_>, output: &Output<'_>, events: &mut Vec<(usize, Event)>) {
    let Some(transform) = request.transform else {
        return;
    };
    let mut sections = Reading::new(request, output, false).sections;
    sections.sort_by_key(|reading| reading.section.kind as usize);
    for reading in &sections {
        let (name, asked) = (
            reading.section.kind.name(),
            request.facts(reading.section.kind),
        );
        let mut note = |statement, text: &dyn Display| {
            events.push((statement, says(format_args!("{name}: {text}"))));
        };
        for item in reading.in_order() {
            let statement = item
                .answers
                .map_or(transform, |index| asked[index].statement);
            item.meaning().inspect(|fact| note(statement, fact));
            item.fault.as_ref().inspect(|fault| note(statement, fault));
        }
        for index in 0..reading.section.relocations.len() {
            let fault = reading.relocation_fault(index);
            fault.inspect(|fault| note(transform, &format_args!("a relocation is wrong: {fault}")));
        }
    }
}

fn says(fact: impl Display) -> Event {
    let fact = CString::new(fact.to_string()).expect("a fact is shown with escapes");
    Event::Says { fact }
}
