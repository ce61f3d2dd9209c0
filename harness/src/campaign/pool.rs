//! The cases that reached something new in an oracle with coverage counters.

use std::sync::Arc;

use crate::{Api, Scenario};

/// A batch breeds from cases that came at most this long before it. The gap leaves the threads
/// room to run ahead, while what each batch sees stays the same on any number of them.
const MAX_LAG: u64 = 16_384;

/// For each edge of a library, one bit for each order of magnitude of the counts seen there.
#[derive(Default)]
pub struct Coverage(Vec<u8>);

impl Coverage {
    /// Adds one case's counts, and says whether any is new.
    pub fn add(&mut self, counts: &[u8]) -> bool {
        self.0.resize(counts.len(), 0);
        let mut is_new = false;
        for (seen, &count) in self.0.iter_mut().zip(counts) {
            let magnitude = count.checked_ilog2().map_or(0, |log| 1 << log);
            is_new |= magnitude & !*seen != 0;
            *seen |= magnitude;
        }
        is_new
    }

    /// The edges that have been reached, and all the edges, if the library counts them.
    pub fn edges(&self) -> Option<(usize, usize)> {
        let reached = self.0.iter().filter(|&&seen| seen != 0).count();
        (!self.0.is_empty()).then_some((reached, self.0.len()))
    }
}

/// A case that may belong in the pool.
pub struct Candidate<A: Api> {
    pub case: u64,
    pub scenario: Scenario<A>,
    pub counts: Vec<u8>,
}

pub struct Pool<A: Api> {
    pub coverage: Coverage,
    /// Each scenario after the number of its case, in order.
    members: Vec<(u64, Arc<Scenario<A>>)>,
}

impl<A: Api> Pool<A> {
    pub fn new() -> Self {
        let (coverage, members) = (Coverage::default(), Vec::new());
        Self { coverage, members }
    }

    /// Takes a candidate in if it reached something new. They must be offered in order.
    pub fn offer(&mut self, candidate: Candidate<A>) -> Option<&Scenario<A>> {
        if !self.coverage.add(&candidate.counts) {
            return None;
        }
        let member = (candidate.case, Arc::new(candidate.scenario));
        Some(&self.members.push_mut(member).1)
    }

    /// The last case that a batch which starts at `start` may breed from.
    pub fn horizon(first_case: u64, start: u64) -> u64 {
        start - (start - first_case).div_ceil(2).min(MAX_LAG)
    }

    /// The members from cases before `horizon`.
    pub fn before(&self, horizon: u64) -> Vec<Arc<Scenario<A>>> {
        let old = self.members.iter().take_while(|(case, _)| *case < horizon);
        old.map(|(_, scenario)| scenario.clone()).collect()
    }
}
