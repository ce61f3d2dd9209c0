//! One thread's search for failing cases.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::pool::{Candidate, Coverage};
use crate::api::Verdict;
use crate::blame::Blame;
use crate::cases::{breed, generate};
use crate::failure::{Failure, Symptom};
use crate::pairing::Pairing;
use crate::rig::{Care, Rig, Tally, Test};
use crate::shrink::Goal;
use crate::worker::SHORT_LIMIT;
use crate::{Api, Scenario};

/// A scenario that has failed alone in a fresh worker.
pub struct Suspect<A: Api> {
    pub scenario: Scenario<A>,
    pub goal: Goal,
    pub likeness: Likeness,
    pub ends_worker: bool,
}

/// What suspects with the same cause tend to share before they are shrunk.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Likeness {
    /// It fails without the filter of this known divergence, and passes with it.
    Known(String),
    /// How it shows, and what seems to be its cause.
    Seen(Symptom, String),
}

/// The results of a run of cases.
pub struct Batch<A: Api> {
    pub cases: Range<u64>,
    /// The counts and the number of failing cases, unless it was stopped before its end.
    pub counts: Option<(Tally, u64)>,
    pub suspects: Vec<Suspect<A>>,
    /// The passing cases that reached something which none before them in the batch did.
    pub candidates: Vec<Candidate<A>>,
}

pub struct Searcher<'a, A: Api> {
    pub rig: Rig<A>,
    pairing: &'a Pairing,
    seed: u64,
    /// Set once a hang has outlasted some patience. After that the short limit is believed.
    trusts_hangs: &'a AtomicBool,
}

impl<'a, A: Api> Searcher<'a, A> {
    pub fn new(pairing: &'a Pairing, seed: u64, trusts_hangs: &'a AtomicBool) -> Self {
        let rig = pairing.rig();
        Self {
            rig,
            pairing,
            seed,
            trusts_hangs,
        }
    }

    /// Runs cases, half of them bred from the pool if there is one. `found` names the known
    /// divergences that need no more suspects.
    pub fn search(
        &mut self,
        cases: Range<u64>,
        pool: &[Arc<Scenario<A>>],
        found: &BTreeSet<String>,
        stop: &dyn Fn() -> bool,
    ) -> anyhow::Result<Batch<A>> {
        let (focus, pool): (_, Vec<_>) =
            (self.pairing.focus(), pool.iter().map(Arc::as_ref).collect());
        let scenarios = cases
            .clone()
            .map(|case| match pool.is_empty() || case.is_multiple_of(2) {
                true => generate(self.seed, case, focus),
                false => breed(self.seed, case, focus, &pool),
            });
        let scenarios: Vec<_> = scenarios.collect::<Result<_, _>>()?;
        self.try_out(cases, scenarios, found, stop)
    }

    /// Runs scenarios as the cases with these numbers.
    pub fn try_out(
        &mut self,
        cases: Range<u64>,
        scenarios: Vec<Scenario<A>>,
        found: &BTreeSet<String>,
        stop: &dyn Fn() -> bool,
    ) -> anyhow::Result<Batch<A>> {
        let mut batch = Batch {
            cases,
            counts: None,
            suspects: Vec::new(),
            candidates: Vec::new(),
        };

        // What a library has run before may change what it does, so that must not depend on threads.
        self.rig.refresh();
        let (filters, judging) = (&self.pairing.filters, self.pairing.baseline.is_none());
        let Some((screenings, mut tally)) =
            self.rig
                .screen(&scenarios, filters, judging, SHORT_LIMIT, stop)?
        else {
            return Ok(batch);
        };
        let (mut failures, mut coverage) = (0, Coverage::default());
        let mut has_tried_history = false;
        for (index, (case, screening)) in batch.cases.clone().zip(screenings).enumerate() {
            let convicted = matches!(screening.verdict, Some(Verdict::Wrong { .. }));
            if !convicted && !screening.differs {
                let counts = screening.counts;
                if coverage.add(&counts) {
                    let scenario = scenarios[index].clone();
                    batch.candidates.push(Candidate {
                        case,
                        scenario,
                        counts,
                    });
                }
                continue;
            }
            if stop() {
                return Ok(batch);
            }
            let mut fails =
                self.investigate(&scenarios[index], convicted, found, &mut batch.suspects)?;
            if !fails
                && !screening.was_slow
                && failures == 0
                && !std::mem::replace(&mut has_tried_history, true)
            {
                // The fault needs what the library ran before, so all that becomes one scenario.
                let history = Scenario::join(&scenarios[..=index])?;
                fails = self.investigate(&history, convicted, found, &mut batch.suspects)?;
            }
            failures += u64::from(fails);
            tally.unrepeated += u64::from(!fails && !screening.was_slow);
        }
        batch.counts = Some((tally, failures));
        Ok(batch)
    }

    /// Looks again at a scenario that seems to fail, and says whether it does.
    pub fn investigate(
        &mut self,
        scenario: &Scenario<A>,
        ask_judge: bool,
        found: &BTreeSet<String>,
        suspects: &mut Vec<Suspect<A>>,
    ) -> anyhow::Result<bool> {
        let before = suspects.len();
        if ask_judge {
            suspects.extend(self.suspect(scenario, Test::Judge, None)?);
        }
        if self.pairing.oracle.is_none() || suspects.len() > before {
            return Ok(suspects.len() > before);
        }
        let all = &self.pairing.known_filters;
        if self.pairing.filters == *all {
            suspects.extend(self.suspect(scenario, Test::Compare(all.clone()), None)?);
            return Ok(suspects.len() > before);
        }

        // With filtering off, one defect would hide the next. So take them one at a time.
        let mut counted = all.clone();
        if self
            .rig
            .try_both_sides(scenario, &mut counted, Care::Quick)?
            .is_some()
            && let Some(unknown) = self.suspect(scenario, Test::Compare(all.clone()), None)?
        {
            suspects.push(unknown);
            return Ok(true);
        }
        let caught = counted
            .catches()
            .filter(|&(name, count)| count > 0 && !self.pairing.dialect_filters.applies(name));
        let caught: Vec<_> = caught.map(|(name, _)| name).collect();
        for name in caught.iter().filter(|&&name| !found.contains(name)) {
            suspects.extend(self.suspect(
                scenario,
                Test::Compare(all.without(name)),
                Some(name),
            )?);
        }
        Ok(!caught.is_empty())
    }

    /// Puts a scenario to a test alone in a fresh worker.
    pub fn suspect(
        &mut self,
        scenario: &Scenario<A>,
        test: Test,
        known: Option<&str>,
    ) -> anyhow::Result<Option<Suspect<A>>> {
        let mut failure = self.rig.examine(scenario, &test, Care::Alone)?;
        if failure.as_ref().is_some_and(Failure::hangs)
            && !self.trusts_hangs.load(Ordering::Relaxed)
        {
            failure = self.rig.examine(scenario, &test, Care::Patient)?;
            self.trusts_hangs.fetch_or(
                failure.as_ref().is_some_and(Failure::hangs),
                Ordering::Relaxed,
            );
        }
        Ok(failure.map(|failure| {
            let (symptom, likeness) = match known {
                Some(name) => (None, Likeness::Known(name.to_owned())),
                None => {
                    let symptom = failure.symptom();
                    (
                        Some(symptom),
                        Likeness::Seen(symptom, Blame::of(&failure).remove(0).cause),
                    )
                }
            };
            let (goal, ends_worker) = (Goal { test, symptom }, failure.death().is_some());
            Suspect {
                scenario: failure.scenario,
                goal,
                likeness,
                ends_worker,
            }
        }))
    }
}
