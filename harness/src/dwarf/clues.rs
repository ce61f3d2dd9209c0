//! What the failures of a fault in a shared encoder or check have in common.

use std::collections::BTreeSet;

use super::{Dwarf, Event};
use crate::blame::numbers;
use crate::diff::{Hunk, Side};
use crate::failure::Failure;
use crate::text::hex;

/// A smaller number may be left in any shrunk scenario.
const LEAST_TELLING: i128 = 63;
/// Shrinking often stops short of the edge in a number of this many bits.
const WIDE: u32 = 24;

/// The wrong effect with each number that shrinking could not remove, and alone if it says enough.
pub fn clues(failure: &Failure<Dwarf>) -> BTreeSet<String> {
    let firsts = (failure.events_from_difference()).map(|events| Some(&events.first()?.1));
    let (effect, is_telling) = match firsts {
        [
            Some(Event::Error { code: right, .. }),
            Some(Event::Error { code: wrong, .. }),
        ] => (format!("error {} for {}", wrong.0, right.0), right != wrong),
        [_, Some(Event::Error { code, .. })] => (format!("error {}", code.0), false),
        [Some(Event::Error { code, .. }), _] => (format!("no error {}", code.0), false),
        _ => match failure.with_hunks(wrong_bytes) {
            Some(bytes) => bytes,
            None => return BTreeSet::new(),
        },
    };
    let numbers = failure.scenario.statements().iter().flat_map(numbers);
    let numbers = numbers.filter(|(_, number)| number.abs() >= LEAST_TELLING);
    let with_numbers = numbers.map(|(_, number)| match number.abs().ilog2() + 1 {
        bits @ WIDE.. => format!("{effect} at a number of {bits} bits"),
        _ => format!("{effect} at {number}"),
    });
    (with_numbers.chain(is_telling.then(|| effect.clone()))).collect()
}

/// How the first item that differs does, whatever comes before and after the place, and whether that
/// is unlikely to be chance.
fn wrong_bytes(hunks: &[Hunk<'_>]) -> Option<(String, bool)> {
    let first = |wanted| {
        let mut rows = hunks.iter().flat_map(Hunk::changed);
        rows.find(|(side, row)| *side == wanted && !row.positional && !row.bytes.is_empty())
    };
    let (mut right, mut wrong) = (
        &first(Side::Expected)?.1.bytes[..],
        &first(Side::Actual)?.1.bytes[..],
    );
    while let ([a, rest_a @ ..], [b, rest_b @ ..]) = (right, wrong)
        && a == b
    {
        (right, wrong) = (rest_a, rest_b);
    }
    while let ([rest_a @ .., a], [rest_b @ .., b]) = (right, wrong)
        && a == b
    {
        (right, wrong) = (rest_a, rest_b);
    }
    // Many a fault turns a 1 into a 0.
    let is_telling = right.len() + wrong.len() > 2;
    Some((format!("[{}] for [{}]", hex(wrong), hex(right)), is_telling))
}
