//! A scenario that failed a test, and all that was seen of it.

use crate::diff::{self, Change, Hunk};
use crate::difference::Difference;
use crate::listing::{Listing, Part, Row};
use crate::text::Statement;
use crate::transcript::{Cause, Death};
use crate::{Api, Scenario, Transcript};

/// A scenario that failed a [`Test`](crate::rig::Test).
pub struct Failure<A: Api> {
    /// The scenario as it ran, after any filters.
    pub scenario: Scenario<A>,
    /// What the reference, or the baseline, gave.
    pub expected: Transcript<A>,
    /// What went wrong.
    pub fault: Fault<A>,
}

/// How a scenario failed.
pub enum Fault<A: Api> {
    /// The judge finds the reference wrong.
    Convicted {
        /// The index of the statement that got a wrong result.
        statement: usize,
        /// What was asked for, and what was found.
        reason: String,
    },
    /// The sides differ.
    Differs {
        /// What the oracle gave.
        actual: Transcript<A>,
        /// What was compared in place of the two transcripts, if a side has another ABI.
        projected: Option<[Transcript<A>; 2]>,
        /// The first difference.
        difference: Difference<A>,
    },
}

/// How a failure shows, without its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symptom {
    /// The keyword of the statement where it shows.
    pub place: &'static str,
    /// The sort of thing that each side shows there.
    pub kinds: [&'static str; 2],
    /// Whether the meaning changed, if both sides gave output.
    pub change: Option<Change>,
}

impl Symptom {
    /// Whether a smaller scenario's failure shows the same fault, and no less plainly.
    pub fn is_kept_by<A: Api>(self, failure: &Failure<A>) -> bool {
        // Decoding is by far the slowest part, so it comes last.
        let outward = failure.symptom_given(&[]);
        (self.place, self.kinds) == (outward.place, outward.kinds)
            && (self.change != Some(Change::Meaning) || failure.symptom().change == self.change)
    }
}

/// Stands for a keyword where the driver's clean-up is meant.
const CLEAN_UP: &str = "clean-up";

impl<A: Api> Failure<A> {
    /// The first difference, if two sides were compared.
    pub fn difference(&self) -> Option<&Difference<A>> {
        match &self.fault {
            Fault::Convicted { .. } => None,
            Fault::Differs { difference, .. } => Some(difference),
        }
    }

    /// The index of the statement where it shows.
    pub fn statement(&self) -> usize {
        match &self.fault {
            Fault::Convicted { statement, .. } => *statement,
            Fault::Differs { difference, .. } => difference.statement,
        }
    }

    /// The keyword of the statement with this index.
    pub fn keyword(&self, statement: usize) -> &'static str {
        self.scenario
            .statements()
            .get(statement)
            .map_or(CLEAN_UP, Statement::keyword)
    }

    /// The end of a worker, if that is the first thing to go wrong.
    pub fn death(&self) -> Option<&Death> {
        (self.deaths()).find(|death| death.statement == self.statement())
    }

    /// Whether either side hung.
    pub fn hangs(&self) -> bool {
        self.deaths().any(|death| death.cause == Cause::Hang)
    }

    /// How it shows.
    pub fn symptom(&self) -> Symptom {
        self.with_hunks(|hunks| self.symptom_given(hunks))
    }

    /// How it shows, given the decoded differences.
    pub fn symptom_given(&self, hunks: &[Hunk<'_>]) -> Symptom {
        let kinds = match (self.difference(), self.death()) {
            (Some(difference), _) => [difference.expected.kind(), difference.actual.kind()],
            (None, Some(death)) => [death.cause.as_str(); 2],
            (None, None) => ["wrong"; 2],
        };
        let place = self.keyword(self.statement());
        let change = hunks.first().map(|hunk| hunk.change);
        Symptom {
            place,
            kinds,
            change,
        }
    }

    /// The events of each side, from the first that differs.
    pub fn events_from_difference(&self) -> [&[(usize, A::Event)]; 2] {
        let same = self.difference().map(|difference| difference.same);
        (self.compared()).map(|side| same.map_or(&[][..], |same| &side.events[same..]))
    }

    fn deaths(&self) -> impl Iterator<Item = &Death> {
        (self.compared().into_iter()).filter_map(|side| side.death.as_ref())
    }

    /// The transcripts that were compared. A conviction has the reference's on both sides.
    fn compared(&self) -> [&Transcript<A>; 2] {
        match &self.fault {
            Fault::Convicted { .. } => [&self.expected; 2],
            Fault::Differs {
                projected: Some(sides),
                ..
            } => sides.each_ref(),
            Fault::Differs { actual, .. } => [&self.expected, actual],
        }
    }

    /// Gives `explain` the decoded differences, the weightiest first.
    pub fn with_hunks<T>(&self, explain: impl FnOnce(&[Hunk<'_>]) -> T) -> T {
        if self.difference().is_none() || self.death().is_some() {
            return explain(&[]);
        }
        // All that a dead worker did not get to would show as missing.
        let end = self.deaths().map(|death| death.statement).min();
        let cut = end.map(|end| self.compared().map(|side| side.before(end)));
        let sides = cut.as_ref().map_or(self.compared(), <[_; 2]>::each_ref);
        let [old, new] = sides.map(|side| A::decode(&self.scenario, side));
        let hunks = diff::hunks(&old, &new);
        if !hunks.is_empty() {
            return explain(&hunks);
        }
        let [old, new] = sides.map(undecoded);
        explain(&diff::hunks(&old, &new))
    }

    /// The index of the statement to blame, given the decoded differences.
    pub fn culprit(&self, hunks: &[Hunk<'_>]) -> usize {
        hunks
            .first()
            .and_then(Hunk::statement)
            .unwrap_or(self.statement())
    }
}

/// The events as they are, for a difference that decoding does not bring out.
fn undecoded<A: Api>(transcript: &Transcript<A>) -> Listing {
    let row = |(statement, event): &(usize, A::Event)| Row {
        meaning: event.to_string(),
        statement: Some(*statement),
        ..Row::default()
    };
    let (title, rows) = ("events".into(), transcript.events.iter().map(row).collect());
    Listing {
        parts: vec![Part { title, rows }],
    }
}
