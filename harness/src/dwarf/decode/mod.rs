//! A producer's transcript for people: the calls, then each section beside what it means.

mod calls;
mod sections;

use super::Dwarf;
use super::meaning::{Output, Replay};
use crate::listing::Listing;
use crate::{Scenario, Transcript};

/// Explains a transcript.
pub fn decode(scenario: &Scenario<Dwarf>, transcript: &Transcript<Dwarf>) -> Listing {
    let replay = Replay::new(scenario);
    let outputs = Output::gather(&replay, transcript);
    let mut parts = vec![calls::part(scenario, transcript, &replay, &outputs)];
    for (request, output) in replay.requests.iter().zip(&outputs) {
        for mut part in sections::parts(request, output) {
            if replay.requests.len() > 1 {
                part.title += &format!(" of {}", request.dbg);
            }
            parts.push(part);
        }
    }
    Listing { parts }
}
