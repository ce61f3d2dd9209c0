//! Steers scenarios round the defects of libuwx.
//!
//! Most defects depend on the frame that a call finds itself in, so the scenario is rehearsed on
//! the reference. A defect that spoils a frame ends its stop there. One that spoils a single value
//! drops only the queries for it.

mod arguments;
mod damage;
mod descriptors;
mod environment;
mod rehearsal;

use super::Uwx;
use crate::Scenario;
use crate::filter::Filters;

/// The name of a known divergence.
type Defect = &'static str;

/// Drops or corrects what provokes the defects that apply.
pub fn apply(scenario: &mut Scenario<Uwx>, filters: &mut Filters) {
    scenario.retain(|_, statement| arguments::correct(statement, filters));
    let mut edits = rehearsal::edits(scenario.statements(), filters)
        .into_iter()
        .peekable();
    scenario.retain(
        |index, statement| match edits.next_if(|(at, _)| *at == index) {
            Some((_, Some(call))) => {
                *statement = call.into();
                true
            }
            Some((_, None)) => false,
            None => true,
        },
    );
}
