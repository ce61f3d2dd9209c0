//! Simpler spellings of one word of a printed statement. Not all of them need parse.

use std::collections::{BTreeSet, HashSet};

use crate::text;

/// How many of the earliest handles of a kind are tried in place of a later one.
const HANDLES_TRIED: usize = 3;

/// A number of this size may be a base, and one that is a little above it an address that goes with it.
const BASE: u64 = 0x800;
/// The farthest that is a little.
const NEAR: u64 = 1 << 28;

/// How many numbers to try in place of one. Most cannot change at all, which a few tries show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    Glance,
    Search,
}

type Candidates<'a> = Box<dyn Iterator<Item = String> + 'a>;

/// The line with its `nth` word made simpler, the boldest change first. Nothing if there is no such
/// word. `before` holds the lines above it.
pub fn simpler_lines<'a>(
    line: &'a str,
    nth: usize,
    before: &'a [&str],
    effort: Effort,
) -> Option<Candidates<'a>> {
    let words = text::split(line).ok()?;
    let (name, value) = text::split_name(words.get(nth)?);
    let values = simpler_values(value, effort).chain(earlier_handles(value, before));
    let named =
        values.map(move |value| name.map_or(value.clone(), |name| format!("{name}={value}")));
    let left_out = name.map(|_| String::new());
    Some(Box::new(
        left_out
            .into_iter()
            .chain(named)
            .map(move |word| replace(&words, nth, &word)),
    ))
}

fn replace(words: &[&str], nth: usize, word: &str) -> String {
    [&words[..nth], &[word], &words[nth + 1..]]
        .concat()
        .join(" ")
}

fn simpler_values(word: &str, effort: Effort) -> Candidates<'_> {
    if let Some(items) = text::items(word) {
        return simpler_lists(items, effort);
    }
    if let Some(string) = word
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
    {
        // A printed string is ASCII.
        let cuts = runs(string.len())
            .map(|run| format!("\"{}{}\"", &string[..run.start], &string[run.end..]));
        return Box::new(
            [
                "\"a\"".to_owned(),
                format!("\"{}\"", "a".repeat(string.len())),
            ]
            .into_iter()
            .chain(cuts),
        );
    }
    match text::number::<i128>(word) {
        Ok(number) => Box::new(smaller_numbers(number, effort).map(|number| number.to_string())),
        Err(_) => Box::new(std::iter::empty()),
    }
}

fn simpler_lists(items: Vec<&str>, effort: Effort) -> Candidates<'_> {
    let all = items.clone();
    let cuts =
        runs(items.len()).map(move |run| [&all[..run.start], &all[run.end..]].concat().join(" "));
    let changes = (0..items.len()).flat_map(move |nth| {
        let items = items.clone();
        let simpler = std::iter::once("00".to_owned()).chain(simpler_values(items[nth], effort));
        simpler.map(move |item| replace(&items, nth, &item))
    });
    Box::new(cuts.chain(changes).map(|items| format!("[{items}]")))
}

/// Runs to cut out of a sequence: all of it, each half, each quarter and so on. A long sequence
/// offers only the first few runs of each length.
fn runs(total: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    const RUNS_OF_A_LENGTH: usize = 16;
    let lengths = std::iter::successors(Some(total), |length| Some(length / 2))
        .take_while(|&length| length > 0);
    lengths.flat_map(move |length| {
        let starts = (0..total).step_by(length).take(RUNS_OF_A_LENGTH);
        starts.map(move |start| start..total.min(start + length))
    })
}

/// Zero and the powers of two, where encodings have their edges; then the number with one bit
/// less; then a binary search for a threshold.
fn smaller_numbers(number: i128, effort: Effort) -> impl Iterator<Item = i128> {
    let (sign, magnitude) = (number.signum(), number.abs());
    let powers = (0..64)
        .map(|bit| 1 << bit)
        .take_while(|&power| power <= magnitude);
    let bits: Vec<i128> = powers
        .clone()
        .filter(|power| magnitude & power != 0)
        .collect();
    let magnitudes: Vec<_> = match effort {
        Effort::Glance => {
            let ends = bits.last().into_iter().chain(bits.first());
            let parts = ends.flat_map(|&bit| [bit, magnitude - bit]);
            parts
                .chain([magnitude & 0xff, magnitude / 2, magnitude - 1])
                .collect()
        }
        Effort::Search => {
            let steps = (1..64)
                .map(|shift| magnitude >> shift)
                .take_while(|&step| step > 0);
            let less = bits.into_iter().chain(steps).map(|less| magnitude - less);
            powers.chain(less).collect()
        }
    };
    let mut tried = HashSet::from([number]);
    let smaller = magnitudes
        .into_iter()
        .map(move |magnitude| sign * magnitude);
    let as_unsigned = (number < 0).then_some(i64::MAX.into());
    [0, 1, magnitude]
        .into_iter()
        .chain(as_unsigned)
        .chain(smaller)
        .filter(move |&other| tried.insert(other))
}

/// A printed scenario with one large number taken off each that is at or just above it.
pub fn with_addresses_moved(scenario: &str) -> impl Iterator<Item = String> {
    const BASES_TRIED: usize = 16;
    let pieces = || {
        scenario
            .split_inclusive([' ', '\n', '=', '[', ']'])
            .map(|piece| piece.split_at(piece.len() - 1))
    };
    let numbers = pieces().filter_map(|(word, _)| text::number::<u64>(word).ok());
    let bases: BTreeSet<_> = numbers.filter(|&number| number >= BASE).collect();
    bases.into_iter().take(BASES_TRIED).map(move |base| {
        let moved = pieces().map(|(word, end)| {
            match text::number::<u64>(word).map(|number| number.wrapping_sub(base)) {
                Ok(offset) if offset < NEAR.min(base) => format!("{offset}{end}"),
                _ => format!("{word}{end}"),
            }
        });
        moved.collect()
    })
}

/// The first handles of the same kind, so that what made this one can go.
fn earlier_handles<'a>(word: &'a str, before: &'a [&str]) -> impl Iterator<Item = String> + 'a {
    let kind = text::kind_of_handle;
    let defined = before
        .iter()
        .filter_map(|line| Some(line.split_once(" = ")?.0));
    let alike = defined.filter(move |name| kind(name) == kind(word));
    alike
        .take_while(move |name| *name != word)
        .take(HANDLES_TRIED)
        .map(String::from)
}
