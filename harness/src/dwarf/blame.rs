//! Which calls of a shrunk scenario are to blame, and which only set the stage for them.

use std::collections::BTreeSet;

use super::{Call, Dwarf, Event};
use crate::blame::{Blame, Trigger};
use crate::failure::Failure;
use crate::text::Statement;

/// The highest tag that takes one byte.
const LAST_SHORT_TAG: u64 = 0x7f;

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
        NewDie {
            child, left, right, ..
        } if child.or(*left).or(*right).is_some() => Rank::Content,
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
    // A call that ends the worker itself needs no other suspect.
    let lowest_suspect = match pointed_to {
        Some(call) if failure.death().is_some() && rank(call) > Rank::Reader => None,
        Some(call) if rank(call) >= Rank::Holder => Some(Rank::Content),
        _ => Some(Rank::Holder),
    };
    let is_suspect = |call: &Call| {
        // With nothing else in the scenario, a tag beyond the standard's is there for a reason.
        let has_odd_tag = matches!(call, Call::NewDie { tag, .. } if tag.0 > LAST_SHORT_TAG);
        let is_high = lowest_suspect.is_some_and(|lowest| rank(call) >= lowest);
        Some(rank(call)) == highest && (is_high || has_odd_tag)
    };
    let others = (0..calls.len())
        .rev()
        .filter(|&index| is_suspect(&calls[index]));
    let mut suspects: Vec<_> = pointed_to
        .map(|_| culprit)
        .into_iter()
        .chain(others)
        .collect();
    if suspects.is_empty() {
        suspects.push(culprit);
    }
    let blame = |index| Blame::statement(failure, index);
    let mut blamed: Vec<_> = suspects.into_iter().map(blame).collect();
    // A call and its twin with more arguments tend to be one piece of code.
    let twins = blamed.iter().filter_map(|Blame { cause, trigger }| {
        let (cause, trigger) = (cause.strip_suffix("_b")?.into(), trigger.clone());
        Some(Blame { cause, trigger })
    });
    blamed.extend(twins.collect::<Vec<_>>());
    let is_content = calls
        .get(culprit)
        .is_some_and(|call| rank(call) > Rank::Ground);
    let trigger = Trigger::Statement(culprit);
    blamed.extend(slip(failure, is_content).map(|cause| Blame { cause, trigger }));
    blamed
}

/// A fault in what frames the content, such as a header or a relocation, shows with many calls but
/// always as the same few wrong words. This names those words.
fn slip(failure: &Failure<Dwarf>, is_content: bool) -> Option<String> {
    const MAX_WORDS: usize = 4;
    let [old, new] = failure
        .events_from_difference()
        .map(|events| Some(&events.first()?.1));
    let (old, new) = old.zip(new)?;
    let is_of_relocations = |section: i64| {
        failure.expected.events.iter().any(|(_, event)| {
            matches!(event, Event::Callback { name, index, .. }
                if i64::from(*index) == section && name.to_bytes().starts_with(b".rel"))
        })
    };
    match old {
        // Any fault in the content may change a section's size.
        Event::Callback { size, .. } if !matches!(new, Event::Callback { size: same, .. } if same == size) =>
        {
            return None;
        }
        Event::Section { index, .. } if !is_content || is_of_relocations(*index) => {}
        Event::Callback { .. } | Event::Relocations { .. } | Event::RelocationCount { .. } => {}
        _ => return None,
    }
    let texts = [old, new].map(Event::to_string);
    let [right, wrong] = texts.each_ref().map(|text| text.split([' ', '[', ']']));
    let pairs = right.zip(wrong).filter(|(right, wrong)| right != wrong);
    let slips: BTreeSet<_> = pairs
        .map(|(right, wrong)| format!("{wrong} for {right}"))
        .collect();
    let slips = Vec::from_iter(slips);
    (1..=MAX_WORDS)
        .contains(&slips.len())
        .then(|| format!("{}: {}", old.keyword(), slips.join(", ")))
}
