//! What the failures of a fault in a shared encoder or check have in common.

use super::{Dwarf, Event};
use crate::blame::numbers;
use crate::diff::{Hunk, Side};
use crate::failure::Failure;
use crate::text::hex;

/// A smaller number may be left in any shrunk scenario.
const LEAST_TELLING: i128 = 63;
/// Shrinking often stops short of the edge in a number of this many bits.
const WIDE: u32 = 24;

/// The numbers that shrinking could not remove, the wrong bytes, and the wrong error code.
pub fn clues(failure: &Failure<Dwarf>) -> Vec<String> {
    let numbers = failure.scenario.statements().iter().flat_map(numbers);
    let numbers = numbers.filter(|(_, number)| number.abs() >= LEAST_TELLING);
    let numbers = numbers.map(|(_, number)| match number.abs().ilog2() + 1 {
        bits @ WIDE.. => format!("a number of {bits} bits"),
        _ => format!("the number {number}"),
    });
    let codes = match failure.events_from_difference().map(<[_]>::first) {
        [
            Some((_, Event::Error { code: right, .. })),
            Some((_, Event::Error { code: wrong, .. })),
        ] if right != wrong => Some(format!("error {} for {}", wrong.0, right.0)),
        _ => None,
    };
    (numbers.chain(codes).chain(failure.with_hunks(wrong_bytes))).collect()
}

/// How the first item that differs does, whatever comes before and after the place.
fn wrong_bytes(hunks: &[Hunk<'_>]) -> Option<String> {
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
    (right.len() + wrong.len() > 2).then(|| format!("[{}] for [{}]", hex(wrong), hex(right)))
}
