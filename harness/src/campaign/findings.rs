//! Deciding which shrunk failures are one fault.

use std::collections::BTreeSet;
use std::path::Path;

use super::entry::Entry;
use crate::failure::Failure;
use crate::finding::Finding;
use crate::pairing::Pairing;
use crate::{Api, blame};

/// A clue that this many findings have is taken for their common cause. Two may have it by chance.
const SHARED_BY: usize = 3;

/// The distinct faults in a campaign's folder, the oldest first.
#[derive(Default)]
pub struct Findings {
    all: Vec<(Entry, Finding)>,
    /// How many are from earlier campaigns. The user may have worked on those, so they stay.
    inherited: usize,
}

impl Findings {
    pub fn inherit(&mut self, entry: Entry, finding: Finding) {
        self.all.push((entry, finding));
        self.inherited = self.all.len();
    }

    pub fn iter(&self) -> impl Iterator<Item = &Finding> {
        self.all.iter().map(|(_, finding)| finding)
    }

    /// Makes a failure a new finding, or a variant of the one with the same cause. `known` is the
    /// known divergence that it is an instance of.
    pub fn enter<A: Api>(
        &mut self,
        folder: &Path,
        failure: &Failure<A>,
        known: Option<String>,
        pairing: &Pairing,
    ) -> anyhow::Result<()> {
        let (causes, clues) = match &known {
            Some(name) => (vec![name.clone()], BTreeSet::new()),
            // A crash must not vanish behind a wrong value.
            None if failure.death().is_some() => (blame::causes(failure), BTreeSet::new()),
            None => (blame::causes(failure), A::clues(failure)),
        };
        let is_alike = |entry: &Entry| causes.iter().any(|cause| entry.causes.contains(cause));
        match self.all.iter_mut().find(|(entry, _)| is_alike(entry)) {
            Some((entry, _)) => {
                entry.add_variant(&failure.scenario, &causes[0])?;
                entry.narrow_clues(&clues)?;
            }
            None => (self.all).push(Entry::create(
                folder,
                failure,
                (causes, clues.clone()),
                known,
                pairing,
            )?),
        }
        clues.iter().try_for_each(|clue| self.fold(clue))
    }

    /// Makes one finding of those that have a clue, if it is common enough to be their cause.
    fn fold(&mut self, clue: &String) -> anyhow::Result<()> {
        let entry = |index: usize| &self.all[index].0;
        let holders = (0..self.all.len()).filter(|&index| entry(index).clues.contains(clue));
        let holders: Vec<_> = holders.collect();
        let is_a_cause = holders.iter().any(|&at| entry(at).causes.contains(clue));
        if !is_a_cause && holders.len() < SHARED_BY {
            return Ok(());
        }
        for &index in holders[1..].iter().rev() {
            if index >= self.inherited {
                let (other, _) = self.all.remove(index);
                let (entry, finding) = &mut self.all[holders[0]];
                if !entry.causes.contains(clue) {
                    finding.summary += &format!("; its also-* folders share this: {clue}");
                }
                entry.absorb(other, clue)?;
            }
        }
        Ok(())
    }
}
