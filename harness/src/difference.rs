//! The first place where two transcripts part.

use std::fmt;

use crate::text::Statement;
use crate::transcript::Cause;
use crate::{Api, Transcript, files};

/// A longer event is named by its digest in a symptom.
const LONGEST_SYMPTOM: usize = 100;

/// What one side shows at some point.
pub enum Seen<A: Api> {
    /// An event.
    Event(A::Event),
    /// No event, where the other side has one.
    Nothing,
    /// The end of its worker.
    Death(Cause),
}

/// Where two transcripts first differ.
pub struct Difference<A: Api> {
    /// The index of the statement.
    pub statement: usize,
    /// How many events come before it.
    pub same: usize,
    /// What the reference, or the baseline, shows there.
    pub expected: Seen<A>,
    /// What the oracle shows there.
    pub actual: Seen<A>,
}

impl<A: Api> Difference<A> {
    /// Compares two transcripts.
    pub fn between(expected: &Transcript<A>, actual: &Transcript<A>) -> Option<Self> {
        let pairs = expected.events.iter().zip(&actual.events);
        let same = pairs.take_while(|(a, b)| a == b).count();
        let next = |transcript: &Transcript<A>| match transcript.events.get(same) {
            Some((at, event)) => Some((*at, Seen::Event(event.clone()))),
            None => {
                (transcript.death.as_ref()).map(|death| (death.statement, Seen::Death(death.cause)))
            }
        };
        let sides = [next(expected), next(actual)];
        let statement = sides.iter().flatten().map(|(at, _)| *at).min()?;
        let [expected, actual] = sides.map(|side| match side {
            Some((at, seen)) if at == statement => seen,
            _ => Seen::Nothing,
        });
        match (&expected, &actual) {
            (Seen::Death(a), Seen::Death(b)) if a == b => None,
            _ => Some(Self {
                statement,
                same,
                expected,
                actual,
            }),
        }
    }
}

impl<A: Api> Seen<A> {
    /// What sort of thing it is, without its values.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Event(event) => event.keyword(),
            Self::Nothing => "nothing",
            Self::Death(cause) => cause.as_str(),
        }
    }

    /// What a known divergence's `@symptom` says of a library that shows this.
    pub fn symptom(&self) -> String {
        match self.to_string() {
            long if long.len() > LONGEST_SYMPTOM => {
                format!("gives sha256:{}", &files::sha256(long)[..16])
            }
            short => short,
        }
    }
}

impl<A: Api> fmt::Display for Seen<A> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Event(event) => write!(out, "gives {event}"),
            Self::Nothing => out.write_str("gives nothing"),
            Self::Death(cause) => cause.fmt(out),
        }
    }
}
