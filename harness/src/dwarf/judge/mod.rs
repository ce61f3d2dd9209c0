//! Holds a transcript against what the calls asked for, without the reference.

mod delivery;
mod results;
mod sections;

use super::meaning::{Output, Replay};
use super::{Dwarf, Event, sgi};
use crate::api::Verdict;
use crate::{Scenario, Transcript};
use results::Events;

/// Judges each call's result, and then what each producer's sections say.
pub fn judge(scenario: &Scenario<Dwarf>, transcript: &Transcript<Dwarf>) -> Verdict {
    let replay = Replay::new(scenario);
    let foreign = sgi::in_our_terms(transcript);
    let transcript = foreign.as_ref().unwrap_or(transcript);
    let outputs = Output::gather(&replay, transcript);
    let mut verdict = match foreign {
        Some(_) => sgi::judge_calls(transcript, &replay),
        None => judge_calls(scenario, transcript, &replay, &outputs),
    };
    if verdict == Verdict::Right {
        for (request, output) in replay.requests.iter().zip(&outputs) {
            match sections::judge(request, output) {
                Verdict::Right => {}
                wrong @ Verdict::Wrong { .. } => return wrong,
                undecided => verdict = undecided,
            }
        }
    }
    match (&transcript.death, verdict) {
        (_, wrong @ Verdict::Wrong { .. }) => wrong,
        (Some(death), _) => Verdict::Wrong {
            statement: death.statement,
            reason: format!("every call must return, but this ends in a {}", death.cause),
        },
        (None, verdict) => verdict,
    }
}

/// Judges the calls that returned.
fn judge_calls(
    scenario: &Scenario<Dwarf>,
    transcript: &Transcript<Dwarf>,
    replay: &Replay<'_>,
    outputs: &[Output<'_>],
) -> Verdict {
    let producers = replay.requests.iter().zip(outputs);
    let mut deliveries: Vec<_> = producers
        .map(|(request, output)| delivery::Delivery::new(request, output))
        .collect();
    let returned = transcript
        .death
        .as_ref()
        .map_or(usize::MAX, |death| death.statement);
    let calls = scenario.statements().iter().zip(&replay.expectations);
    let mut rest = &transcript.events[..];
    for (statement, (call, expected)) in calls.enumerate().take(returned) {
        let own;
        (own, rest) = rest.split_at(rest.iter().take_while(|(at, _)| *at == statement).count());
        let mut events = Events::new(own, expected.report);
        if events.accepts_cycle(expected) {
            return Verdict::NotJudged("a link closes a cycle, which a library may accept".into());
        }
        if let Err(reason) = events.judge(call, expected, &mut deliveries) {
            return Verdict::Wrong { statement, reason };
        }
    }
    match rest
        .iter()
        .find(|(at, event)| *at < returned && *event != Event::Returned { value: 1 })
    {
        Some(&(statement, ref event)) => Verdict::Wrong {
            statement,
            reason: format!("finishing a producer must return 1, but gives `{event}`"),
        },
        None => Verdict::Right,
    }
}

/// Passes, or says what was asked for and what was found.
type Judged<T = ()> = Result<T, String>;

/// Shortens what may hold a long string or a whole section.
fn brief(found: impl ToString) -> String {
    const LONGEST: usize = 200;
    let mut text = found.to_string();
    if text.len() > LONGEST {
        text.replace_range(text.floor_char_boundary(LONGEST).., "...");
    }
    text
}
