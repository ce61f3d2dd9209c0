//! Reading a transcript of SGI's library.

use crate::Transcript;
use crate::api::Verdict;
use crate::dwarf::meaning::{Expectation, Replay};
use crate::dwarf::{Dwarf, Event};

/// If the transcript is of SGI's library: the same with each section in one piece, and with its
/// size in its callback. That library hands out buffers, and calls back before it knows a size.
pub(in crate::dwarf) fn in_our_terms(transcript: &Transcript<Dwarf>) -> Option<Transcript<Dwarf>> {
    transcript
        .events
        .first()
        .filter(|(_, event)| matches!(event, Event::Sgi {}))?;
    let mut events: Vec<(usize, Event)> = Vec::with_capacity(transcript.events.len());
    for (statement, event) in &transcript.events {
        if let Event::Section { index, bytes: more } = event {
            let mut begun = false;
            for (_, earlier) in events
                .iter_mut()
                .rev()
                .take_while(|(at, _)| at == statement)
            {
                match earlier {
                    Event::Section { index: same, bytes } if same == index => {
                        bytes.0.extend(&more.0);
                        begun = true;
                    }
                    Event::Callback {
                        index: same, size, ..
                    } if i64::from(*same) == *index => {
                        *size = if begun { *size } else { 0 } + more.0.len() as i32;
                    }
                    _ => {}
                }
            }
            if begun {
                continue;
            }
        }
        events.push((*statement, event.clone()));
    }
    let death = transcript.death.clone();
    Some(Transcript { events, death })
}

/// Its numbers and errors are its own, so all that counts is whether a valid call succeeds.
pub(in crate::dwarf) fn judge_calls(
    transcript: &Transcript<Dwarf>,
    replay: &Replay<'_>,
) -> Verdict {
    let valid = |statement| {
        replay
            .expectations
            .get(statement)
            .is_none_or(|expected: &Expectation| expected.outcome.is_ok())
    };
    let mut events = transcript.events.iter();
    match events.find(|(at, event)| {
        matches!(event, Event::Error { .. } | Event::Breach { .. }) && valid(*at)
    }) {
        Some(&(statement, ref event)) => {
            let reason = format!("the call must succeed, but gives `{event}`");
            Verdict::Wrong { statement, reason }
        }
        None => Verdict::Right,
    }
}
