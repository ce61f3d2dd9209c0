//! Which calls of a shrunk scenario are to blame, and which only set the stage for them.

use super::{Call, Dwarf};
use crate::blame::Blame;
use crate::failure::Failure;

/// The calls that other calls need have a lower rank.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// It brings out what other calls did.
    Reader,
    /// Nearly every scenario has it.
    Ground,
    /// It gives the content of other calls a place in a section.
    Holder,
    Content,
}

fn rank(call: &Call) -> Rank {
    use Call::*;
    match call {
        Transform { .. }
        | GetSectionBytes { .. }
        | ExprIntoBlock { .. }
        | ExprCurrentOffset { .. }
        | GetRelocationInfo { .. }
        | GetRelocationInfoCount { .. }
        | ProducerFinish { .. }
        | PassErr { .. } => Rank::Reader,
        ProducerInit { .. }
        | ProducerInitB { .. }
        | NewDie { .. }
        | AddDieToDebug { .. }
        | NewExpr { .. }
        | NewFde { .. } => Rank::Ground,
        ProducerSetIsa { .. }
        | AtLocationExpr { .. }
        | AddFileDecl { .. }
        | LneSetAddress { .. }
        | LneEndSequence { .. }
        | AddFrameCie { .. }
        | AddFrameFde { .. }
        | AddFrameFdeB { .. } => Rank::Holder,
        _ => Rank::Content,
    }
}

/// The call that the diff points to, and those of the highest rank. Shrinking has left only calls
/// that the failure needs, so the faulty one is among them wherever its effect shows.
pub fn blame(failure: &Failure<Dwarf>, culprit: usize) -> Vec<Blame> {
    let calls = failure.scenario.statements();
    let highest = calls.iter().map(rank).max();
    let pointed_to = calls
        .get(culprit)
        .filter(|call| rank(call) > Rank::Reader || highest <= Some(Rank::Ground));
    let others = calls.iter().enumerate().rev();
    let others =
        others.filter(|(_, call)| Some(rank(call)) == highest && rank(call) > Rank::Ground);
    let blamed = pointed_to
        .map(|call| (culprit, call))
        .into_iter()
        .chain(others);
    blamed
        .map(|(index, call)| Blame::statement(index, call))
        .collect()
}
