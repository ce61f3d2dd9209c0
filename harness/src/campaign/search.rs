//! One thread's search for failing cases.

use std::collections::BTreeSet;
use std::mem::replace;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use super::pool::{Candidate, Coverage};
use crate::cases::{Case, breed};
use crate::failure::{Failure, Symptom};
use crate::pairing::Pairing;
use crate::rig::{Care, Rig, Screening, Sweep, Tally, Test};
use crate::shrink::Goal;
use crate::transcript::Cause;
use crate::worker::{PATIENT_LIMIT, SHORT_LIMIT};
use crate::{Api, Scenario};

/// With an oracle, the judge sees one case in this many, besides those that fail. All that it can
/// add there is a fault that both sides share. The number is odd, as every other case may be bred.
const JUDGED_ONE_IN: usize = 15;

/// A scenario that has failed alone in a fresh worker.
pub struct Suspect<A: Api> {
    pub scenario: Scenario<A>,
    pub goal: Goal,
    pub likeness: Likeness,
    /// What ended a worker, if that is the first thing to go wrong.
    pub death: Option<Cause>,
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
    /// The first case that failed among the others, and in no other way that was tried.
    pub unrepeated: Option<Scenario<A>>,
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
        numbers: Range<u64>,
        pool: &[Arc<Scenario<A>>],
        found: &BTreeSet<String>,
        stop: &dyn Fn() -> bool,
    ) -> anyhow::Result<Batch<A>> {
        let (focus, pool): (_, Vec<_>) =
            (self.pairing.focus(), pool.iter().map(Arc::as_ref).collect());
        let case = |number: u64| match pool.is_empty() || number.is_multiple_of(2) {
            true => Ok(Case::Drawn(self.seed, number, focus)),
            false => breed(self.seed, number, focus, &pool).map(Case::Given),
        };
        let cases: Vec<_> = numbers.clone().map(case).collect::<Result<_, _>>()?;
        self.try_out(numbers, &cases, found, stop)
    }

    /// Runs cases under these numbers.
    pub fn try_out(
        &mut self,
        numbers: Range<u64>,
        cases: &[Case<A>],
        found: &BTreeSet<String>,
        stop: &dyn Fn() -> bool,
    ) -> anyhow::Result<Batch<A>> {
        let mut batch = Batch {
            cases: numbers.clone(),
            counts: None,
            suspects: Vec::new(),
            unrepeated: None,
            candidates: Vec::new(),
        };
        let (baseline, oracle) = (self.pairing.baseline.as_ref(), self.pairing.oracle.as_ref());
        let sweep = Sweep {
            filters: self.pairing.filters.clone(),
            judging: (baseline.is_none()).then_some(oracle.map_or(1, |_| JUDGED_ONE_IN)),
            limit: match self.trusts_hangs.load(Ordering::Relaxed) {
                true => SHORT_LIMIT,
                false => PATIENT_LIMIT,
            },
        };
        let Some(screenings) = sweep.run(baseline, oracle, cases, stop)? else {
            return Ok(batch);
        };
        let (mut tally, mut failures) = (Tally::under(&sweep.filters), 0);
        let (mut coverage, mut has_tried_history) = (Coverage::default(), false);
        for (index, (case, mut screening)) in numbers.zip(screenings).enumerate() {
            let scenario = || cases[index].clone().into_scenario();
            if !screening.passed() {
                if stop() {
                    return Ok(batch);
                }
                let (ask_judge, suspects) = (screening.convicted, &mut batch.suspects);
                let mut fails = self.investigate(&scenario()?, ask_judge, found, suspects)?;
                let mut is_long = false;
                if !fails && screening.was_slow {
                    // The counts must not depend on how fast the machine is.
                    (screening, is_long) = self.screen_again(scenario()?, &sweep, index)?;
                }
                if !fails && !is_long {
                    if failures == 0 && !replace(&mut has_tried_history, true) {
                        let history = history(&cases[..=index])?;
                        fails = self.investigate(&history, ask_judge, found, suspects)?;
                    }
                    if !fails {
                        tally.unrepeated += 1;
                        batch.unrepeated.get_or_insert(scenario()?);
                    }
                }
                failures += u64::from(fails);
            }
            if screening.passed() && coverage.add(&screening.counts) {
                batch.candidates.push(Candidate {
                    case,
                    scenario: scenario()?,
                    counts: screening.counts,
                });
            }
            tally += screening.tally;
        }
        batch.counts = Some((tally, failures));
        Ok(batch)
    }

    /// Screens a case that ran out of time, under the full limit. Also says whether it passes and
    /// is merely long: a quick one can only have hung because of those before it.
    fn screen_again(
        &mut self,
        scenario: Scenario<A>,
        sweep: &Sweep,
        index: usize,
    ) -> anyhow::Result<(Screening, bool)> {
        let (mut filters, limit) = (sweep.filters.clone(), self.pairing.settings.timeout);
        let start = Instant::now();
        let screening = (self.rig).screen(scenario, &mut filters, sweep.judges(index), limit)?;
        let is_long = screening.passed() && start.elapsed() > SHORT_LIMIT / 4;
        Ok((screening, is_long))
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
                None => failure.with_hunks(|hunks| {
                    let symptom = failure.symptom_given(hunks);
                    let cause = A::blame(&failure, failure.culprit(hunks)).remove(0).cause;
                    (Some(symptom), Likeness::Seen(symptom, cause))
                }),
            };
            let death = failure.death().map(|death| death.cause);
            Suspect {
                scenario: failure.scenario,
                goal: Goal { test, symptom },
                likeness,
                death,
            }
        }))
    }
}

/// The cases as one scenario, for a fault that needs what the library ran before.
fn history<A: Api>(cases: &[Case<A>]) -> anyhow::Result<Scenario<A>> {
    let scenarios = cases.iter().cloned().map(Case::into_scenario);
    Ok(Scenario::join(&scenarios.collect::<Result<Vec<_>, _>>()?)?)
}
