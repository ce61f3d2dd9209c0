//! Steers scenarios round the defects of libuwx.
//!
//! Most defects depend on the frame that a call finds itself in, so the scenario is rehearsed on
//! the reference. A defect that spoils a frame ends its stop there. One that spoils a single value
//! drops only the queries for it.

mod arguments;
pub mod damage;
pub mod descriptors;
mod environment;
pub mod leaks;
mod rehearsal;
pub mod trim;

use super::Uwx;
use crate::Scenario;
use crate::filter::Filters;

/// The name of a known divergence.
pub type Defect = &'static str;

/// Drops or corrects what provokes the defects that apply.
pub fn apply(scenario: &mut Scenario<Uwx>, filters: &mut Filters) {
    scenario.retain(|_, statement| arguments::correct(statement, filters));
    let edits = rehearsal::edits(scenario.statements(), filters);
    trim::edit(scenario, edits);
}
