//! Cuts the calls about a frame down to what a library gets right, whatever its defects are.

use super::damage::Damage;
use crate::Scenario;
use crate::uwx::Uwx;
use crate::uwx::language::{Call, Query, Show, Status};

/// The calls to replace, or with `None` to drop, each after its index.
pub type Edits = Vec<(usize, Option<Call>)>;

/// Makes edits that are in order of index.
pub fn edit(scenario: &mut Scenario<Uwx>, edits: Edits) {
    let mut edits = edits.into_iter().peekable();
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

/// A rehearsal on the reference, which notes what a library's defects would do.
pub trait Trim<'a> {
    /// What they have done since the stop.
    fn damage(&mut self) -> &mut Damage<'a>;

    /// The status of a step, if it is kept.
    fn step(&mut self) -> Option<Status>;

    /// Whether the frame can be read, once `skip` has grown.
    fn frame(&mut self, show: Show, skip: &mut Vec<Query>) -> bool;

    /// Whether a single query is kept.
    fn query(&mut self, call: &Call) -> bool;

    /// What is left of a call about the frame.
    fn trim(&mut self, call: &Call) -> Option<Call> {
        let kept = match *call {
            _ if self.damage().is_total() => None,
            Call::Step {} => self.step().map(|_| call.clone()),
            Call::Walk {
                steps,
                show,
                ref skip,
            } => self.walk(steps, show, skip.clone()),
            Call::Frame { show, ref skip } => {
                let mut skip = skip.clone();
                self.frame(show, &mut skip)
                    .then_some(Call::Frame { show, skip })
            }
            _ => self.query(call).then(|| call.clone()),
        };
        if kept.is_none() {
            self.damage().count_loss();
        }
        kept
    }

    /// What is left of a walk.
    fn walk(&mut self, steps: u16, show: Show, mut skip: Vec<Query>) -> Option<Call> {
        for taken in 0..steps {
            match self.step() {
                Some(Status::OK) if self.frame(show, &mut skip) => {}
                Some(Status::OK) | None => {
                    self.damage().count_loss();
                    let steps = taken;
                    return (steps > 0).then_some(Call::Walk { steps, show, skip });
                }
                Some(_) => break,
            }
        }
        Some(Call::Walk { steps, show, skip })
    }
}
