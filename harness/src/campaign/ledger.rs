//! What the threads of a campaign share: the work to do, and the results in order.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::Summary;
use super::findings::Findings;
use super::pool::{Candidate, Pool};
use super::search::{Batch, Likeness, Searcher, Suspect};
use super::store::{Shelf, Store};
use crate::cases::Case;
use crate::corpus::Source;
use crate::failure::Failure;
use crate::known::Catalogue;
use crate::pairing::Pairing;
use crate::rig::{Care, Tally, Test};
use crate::transcript::Cause;
use crate::{Api, ApiName, Scenario};

/// The fewest and the most cases in a batch. Batches start small, so that a common fault is
/// reported at once.
const BATCH: (u64, u64) = (16, 2048);

pub enum Task<A: Api> {
    Search {
        cases: Range<u64>,
        pool: Vec<Arc<Scenario<A>>>,
        found: BTreeSet<String>,
    },
    /// The next batch breeds from cases that are still running.
    Wait,
    Shrink {
        ticket: u64,
        suspect: Suspect<A>,
    },
}

pub struct Ledger<A: Api> {
    pub summary: Summary,
    store: Store,
    /// The cases that no thread has taken.
    untaken: Range<u64>,
    /// The first case whose batch has not been entered, and the batches that wait for that one.
    next_batch: u64,
    batches: BTreeMap<u64, Batch<A>>,
    /// The first case that a later campaign has to run.
    next_case: u64,
    pool: Pool<A>,
    /// How many suspects of each sort there have been.
    seen: HashMap<Likeness, u64>,
    to_shrink: VecDeque<(u64, Suspect<A>)>,
    /// The tickets that have been given out and not entered, and the results that wait for one.
    tickets: Range<u64>,
    shrunk: BTreeMap<u64, (Suspect<A>, Option<Failure<A>>)>,
    findings: Findings,
}

impl<A: Api> Ledger<A> {
    pub fn new(store: Store, seed: Option<u64>, cases: Option<u64>) -> Self {
        // A seed that is short enough to type.
        let random = || u64::from(RandomState::new().hash_one(()) as u32);
        let seed = seed.or(store.last_seed()).unwrap_or_else(random);
        let first_case = store.next_case(seed);
        Self {
            summary: Summary {
                api: ApiName::of::<A>(),
                seed,
                first_case,
                seconds: 0.0,
                unit: A::UNITS,
                tally: Tally::default(),
                interrupted: false,
                edges: None,
                failures: 0,
                findings: Vec::new(),
                gone: Vec::new(),
                pending: Vec::new(),
                set_aside: Vec::new(),
            },
            store,
            untaken: first_case..first_case.saturating_add(cases.unwrap_or(u64::MAX)),
            next_batch: first_case,
            batches: BTreeMap::new(),
            next_case: first_case,
            pool: Pool::new(),
            seen: HashMap::new(),
            to_shrink: VecDeque::new(),
            tickets: 0..0,
            shrunk: BTreeMap::new(),
            findings: Findings::default(),
        }
    }

    /// Takes up what earlier campaigns left, and the divergences that only one library has.
    pub fn resume(
        &mut self,
        searcher: &mut Searcher<'_, A>,
        pairing: &Pairing,
        catalogue: &Catalogue<A>,
    ) -> anyhow::Result<()> {
        let judging = pairing.baseline.is_none();
        let mut variants = Vec::new();
        for entry in self.store.entries()? {
            let scenario = Source::read(&entry.scenario())?.scenario()?;
            let compare = pairing
                .oracle
                .is_some()
                .then(|| Test::Compare(pairing.filters.clone()));
            let mut tests = judging.then_some(Test::Judge).into_iter().chain(compare);
            let failure = tests.find_map(|test| {
                searcher
                    .rig
                    .examine(&scenario, &test, Care::Confirm)
                    .transpose()
            });
            match failure.transpose()? {
                Some(failure) => {
                    let finding = entry.finding(&failure, pairing);
                    self.findings.inherit(entry, finding);
                }
                None => {
                    // What was taken for the same fault may have outlived it.
                    variants.extend(entry.variants()?);
                    self.summary.gone.push(entry.folder);
                }
            }
        }
        self.summary.findings = self.findings.iter().cloned().collect();
        let mut suspects = Vec::new();
        for known in pairing
            .one_sided
            .iter()
            .filter_map(|name| catalogue.get(name))
        {
            let test = Test::Compare(pairing.filters.clone());
            let example = known.source.scenario()?;
            suspects.extend(searcher.suspect(&example, test, Some(&known.name))?);
        }
        let (pending, mut failing) = (self.store.shelved(Shelf::Pending)?, Vec::new());
        for path in pending.iter().chain(&variants) {
            let scenario = Source::read(path)?.scenario()?;
            match (
                searcher.investigate(&scenario, judging, &self.found(), &mut suspects)?,
                pending.contains(path),
            ) {
                (true, true) => failing.push(path),
                // It stays, since it may be waiting for another oracle.
                (false, true) => self.summary.gone.push(path.clone()),
                (_, false) => {}
            }
        }
        suspects
            .into_iter()
            .try_for_each(|suspect| self.queue(suspect))?;
        failing.retain(|path| !self.summary.pending.contains(path));
        failing
            .into_iter()
            .try_for_each(|path| self.store.release(path))?;

        // The pool's members take the place of cases from before this campaign's first.
        let paths = self.store.shelved(Shelf::Pool)?;
        let members = paths
            .iter()
            .map(|path| Source::read(path)?.scenario().map(Case::Given));
        let members = members.collect::<anyhow::Result<Vec<_>>>()?;
        let mut batch =
            searcher.try_out(0..members.len() as u64, &members, &self.found(), &|| false)?;
        batch
            .candidates
            .iter_mut()
            .for_each(|candidate| candidate.case = 0);
        self.keep(batch.suspects, batch.candidates)
    }

    /// The known divergences that have been reported.
    fn found(&self) -> BTreeSet<String> {
        (self.findings.iter())
            .filter_map(|finding| finding.known.clone())
            .collect()
    }

    /// Shrinking comes before searching.
    pub fn next_task(&mut self, time_is_up: bool) -> Option<Task<A>> {
        if let Some((ticket, suspect)) = self.to_shrink.pop_front() {
            return Some(Task::Shrink { ticket, suspect });
        }
        let start = self.untaken.start;
        let length = ((start - self.summary.first_case) / 4).clamp(BATCH.0, BATCH.1);
        let cases = start..self.untaken.end.min(start.saturating_add(length));
        if time_is_up || cases.is_empty() {
            return None;
        }
        let horizon = Pool::<A>::horizon(self.summary.first_case, start);
        let may_be_guided =
            self.summary.edges.is_some() || self.next_batch == self.summary.first_case;
        if may_be_guided && self.next_batch < horizon {
            return Some(Task::Wait);
        }
        self.untaken.start = cases.end;
        Some(Task::Search {
            cases,
            pool: self.pool.before(horizon),
            found: self.found(),
        })
    }

    pub fn searched(&mut self, batch: Batch<A>) -> anyhow::Result<()> {
        self.batches.insert(batch.cases.start, batch);
        while let Some(batch) = self.batches.remove(&self.next_batch) {
            self.next_batch = batch.cases.end;
            self.keep(batch.suspects, batch.candidates)?;
            (batch.unrepeated.iter()).try_for_each(|scenario| self.set_aside(scenario))?;
            if let Some((tally, failures)) = batch.counts {
                self.summary.tally += tally;
                self.summary.failures += failures;
                if self.next_case == batch.cases.start {
                    self.next_case = batch.cases.end;
                }
            }
        }
        Ok(())
    }

    fn keep(
        &mut self,
        suspects: Vec<Suspect<A>>,
        candidates: Vec<Candidate<A>>,
    ) -> anyhow::Result<()> {
        for suspect in suspects {
            if self.is_worth_shrinking(&suspect) {
                self.queue(suspect)?;
            }
        }
        for candidate in candidates {
            if let Some(member) = self.pool.offer(candidate) {
                self.store.shelve(Shelf::Pool, member)?;
            }
        }
        self.summary.edges = self.pool.coverage.edges();
        Ok(())
    }

    /// Keeps the first few scenarios whose failures did not repeat, as a lead.
    fn set_aside(&mut self, scenario: &Scenario<A>) -> anyhow::Result<()> {
        const KEPT: usize = 8;
        if self.summary.set_aside.len() < KEPT {
            let path = self.store.shelve(Shelf::Unrepeated, scenario)?;
            self.summary.set_aside.push(path);
        }
        Ok(())
    }

    /// Of suspects that look alike, ever fewer are shrunk: one fault cannot flood the campaign,
    /// and another that looks like it still gets its turn.
    fn is_worth_shrinking(&mut self, suspect: &Suspect<A>) -> bool {
        let seen = self.seen.entry(suspect.likeness.clone()).or_default();
        *seen += 1;
        let costly = suspect.death.is_some() || matches!(suspect.likeness, Likeness::Known(_));
        seen.is_power_of_two() && (!costly || seen.ilog2().is_multiple_of(4))
    }

    /// A suspect is on disk before it is shrunk, so that a kill cannot lose it.
    fn queue(&mut self, suspect: Suspect<A>) -> anyhow::Result<()> {
        self.summary
            .pending
            .push(self.store.shelve(Shelf::Pending, &suspect.scenario)?);
        self.to_shrink.push_back((self.tickets.end, suspect));
        self.tickets.end += 1;
        Ok(())
    }

    pub fn shrunk(
        &mut self,
        ticket: u64,
        suspect: Suspect<A>,
        failure: Option<Failure<A>>,
        pairing: &Pairing,
    ) -> anyhow::Result<()> {
        self.shrunk.insert(ticket, (suspect, failure));
        while let Some((suspect, failure)) = self.shrunk.remove(&self.tickets.start) {
            self.tickets.start += 1;
            let is_hang = suspect.death == Some(Cause::Hang);
            let known = match suspect.likeness {
                Likeness::Known(name) => Some(name),
                Likeness::Seen(..) => None,
            };
            match failure {
                Some(failure) => {
                    self.findings
                        .enter(self.store.folder(), &failure, known, pairing)?;
                    self.summary.findings = self.findings.iter().cloned().collect();
                }
                // It was only slow.
                None if is_hang => {}
                None => {
                    self.summary.tally.unrepeated += 1;
                    self.set_aside(&suspect.scenario)?;
                }
            }
            let held = self.summary.pending.remove(0);
            if !self.summary.pending.contains(&held) {
                self.store.release(&held)?;
            }
        }
        Ok(())
    }

    /// Notes the time, and now and then saves how far the campaign has come.
    pub fn tick(&mut self, elapsed: Duration, is_last: bool) -> anyhow::Result<()> {
        self.summary.seconds = elapsed.as_secs_f64();
        self.store.save(&self.summary, self.next_case, is_last)
    }
}
