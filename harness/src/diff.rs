//! The difference between two listings, for people.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffOp, DiffTag};

use crate::listing::{Listing, Row};

/// Unchanged rows shown round a change.
const CONTEXT: usize = 2;
/// Past this time, the rest of a part is shown as replaced.
const DEADLINE: Duration = Duration::from_secs(5);

/// Whether a change matters to a consumer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    /// A consumer learns something else.
    Meaning,
    /// A consumer learns the same from other bytes.
    Encoding,
}

impl Change {
    /// The words for it in a report.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Meaning => "change of meaning",
            Self::Encoding => "change of encoding only",
        }
    }
}

/// Which side a row is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// It did not change.
    Both,
    /// Only the reference or the baseline has it.
    Expected,
    /// Only the oracle has it.
    Actual,
}

impl Side {
    /// The mark before such a row.
    pub fn sign(self) -> char {
        match self {
            Self::Both => ' ',
            Self::Expected => '-',
            Self::Actual => '+',
        }
    }

    /// How such a row looks on a terminal.
    pub fn style(self) -> Style {
        match self {
            Self::Both => Style::new(),
            Self::Expected => AnsiColor::Red.on_default(),
            Self::Actual => AnsiColor::Green.on_default(),
        }
    }
}

/// Changed rows that are near each other, with some context.
#[derive(Clone, Debug)]
pub struct Hunk<'a> {
    /// The title of their part.
    pub part: &'a str,
    /// Whether they change the meaning.
    pub change: Change,
    /// The rows, in order.
    pub rows: Vec<(Side, &'a Row)>,
}

impl<'a> Hunk<'a> {
    /// The rows that changed.
    pub fn changed(&self) -> impl Iterator<Item = (Side, &'a Row)> {
        self.rows
            .iter()
            .copied()
            .filter(|(side, _)| *side != Side::Both)
    }

    /// The index of the statement that caused the first changed row that matters.
    pub fn statement(&self) -> Option<usize> {
        let rows = self.changed().filter(|(_, row)| row.statement.is_some());
        rows.min_by_key(|(_, row)| row.meaning.is_empty())?
            .1
            .statement
    }

    /// Whether only what serves the encoding changed, such as an abbreviation or padding.
    fn is_scaffolding(&self) -> bool {
        self.changed().all(|(_, row)| row.meaning.is_empty())
    }
}

/// What differs between two listings, the weightiest first. Lengths and offsets that only follow
/// from other changes are left out.
pub fn hunks<'a>(expected: &'a Listing, actual: &'a Listing) -> Vec<Hunk<'a>> {
    let parts = pair_parts(expected, actual);
    let compare = |with_layout| {
        let hunks = parts
            .iter()
            .flat_map(|&(title, old, new)| compare_rows(title, old, new, with_layout));
        hunks.collect::<Vec<_>>()
    };
    let mut hunks = compare(false);
    if hunks.is_empty() {
        hunks = compare(true);
    }
    hunks.sort_by_key(|hunk| (hunk.change, hunk.is_scaffolding()));
    hunks
}

/// Pairs the parts by title. Where a title repeats, they pair in order.
fn pair_parts<'a>(
    expected: &'a Listing,
    actual: &'a Listing,
) -> Vec<(&'a str, &'a [Row], &'a [Row])> {
    let mut pairs: Vec<_> = expected
        .parts
        .iter()
        .map(|part| (&*part.title, &part.rows[..], &[][..]))
        .collect();
    let mut unpaired = HashMap::<_, Vec<_>>::new();
    for (index, part) in expected.parts.iter().enumerate().rev() {
        unpaired.entry(&part.title).or_default().push(index);
    }
    for part in &actual.parts {
        match unpaired.get_mut(&part.title).and_then(Vec::pop) {
            Some(index) => pairs[index].2 = &part.rows,
            None => pairs.push((&part.title, &[], &part.rows)),
        }
    }
    pairs
}

fn compare_rows<'a>(
    part: &'a str,
    old: &'a [Row],
    new: &'a [Row],
    with_layout: bool,
) -> Vec<Hunk<'a>> {
    let keys = |rows: &'a [Row]| -> Vec<_> {
        let key = |row: &'a Row| {
            let bytes = (with_layout || !row.positional).then_some(&row.bytes);
            (&row.meaning, &row.detail, bytes)
        };
        rows.iter().map(key).collect()
    };
    let deadline = Some(Instant::now() + DEADLINE);
    let edits =
        similar::capture_diff_slices_deadline(Algorithm::Myers, &keys(old), &keys(new), deadline);
    let same_meaning = meanings(old.iter()).eq(meanings(new.iter()));
    let hunk = |edits: Vec<DiffOp>| {
        let mut rows = Vec::new();
        for (tag, removed, added) in edits.iter().map(DiffOp::as_tag_tuple) {
            if tag == DiffTag::Equal {
                rows.extend(old[removed].iter().map(|row| (Side::Both, row)));
            } else {
                rows.extend(old[removed].iter().map(|row| (Side::Expected, row)));
                rows.extend(new[added].iter().map(|row| (Side::Actual, row)));
            }
        }
        let all_but = |other| {
            meanings(
                rows.iter()
                    .filter(move |(side, _)| *side != other)
                    .map(|(_, row)| *row),
            )
        };
        let encoding = same_meaning || all_but(Side::Actual).eq(all_but(Side::Expected));
        let change = if encoding {
            Change::Encoding
        } else {
            Change::Meaning
        };
        Hunk { part, change, rows }
    };
    similar::group_diff_ops(edits, CONTEXT)
        .into_iter()
        .map(hunk)
        .collect()
}

fn meanings<'a>(rows: impl Iterator<Item = &'a Row>) -> impl Iterator<Item = &'a str> {
    rows.map(|row| row.meaning.as_str())
        .filter(|meaning| !meaning.is_empty())
}
