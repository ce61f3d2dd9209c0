//! A fuzz campaign: generate, compare, shrink, and keep one folder for each distinct fault.
//!
//! Each case follows from the seed and its number, and results are taken in the order of those
//! numbers. So a campaign gives the same findings on any number of threads.

mod entry;
mod findings;
mod ledger;
mod pool;
mod search;
mod store;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::Serialize;

pub use entry::FINDING_SCENARIO;
pub use store::Sample;

use self::ledger::{Ledger, Task};
use self::search::Searcher;
use self::store::Store;
use crate::finding::Finding;
use crate::known::Catalogue;
use crate::pairing::Pairing;
use crate::rig::Tally;
use crate::{Api, ApiName, shrink};

/// How often progress is shown.
const TICK: Duration = Duration::from_millis(50);
/// How long a thread that is too far ahead of the others waits.
const PAUSE: Duration = Duration::from_millis(1);
/// How long a batch that is under way may run on after the search's time is up.
const GRACE: Duration = Duration::from_secs(1);

/// What to run.
#[derive(Clone, Debug)]
pub struct Campaign {
    /// The folder for findings. A campaign goes on from where the last one there stopped.
    pub out: PathBuf,
    /// The seed. With none, that of the last campaign in the folder, or a random one.
    pub seed: Option<u64>,
    /// How many more cases to run.
    pub cases: Option<u64>,
    /// How long to search.
    pub duration: Option<Duration>,
    /// How long to shrink each finding.
    pub shrink_budget: Duration,
    /// The number of threads.
    pub jobs: NonZeroUsize,
}

/// What a campaign has done.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// The API.
    pub api: ApiName,
    /// The seed.
    pub seed: u64,
    /// The number of its first case.
    pub first_case: u64,
    /// Its duration.
    pub seconds: f64,
    /// What the tally's units are.
    pub unit: &'static str,
    /// The work done.
    #[serde(flatten)]
    pub tally: Tally,
    /// Whether a signal ended it early.
    pub interrupted: bool,
    /// The oracle's edges that have been reached and all its edges, if it has coverage counters.
    pub edges: Option<(usize, usize)>,
    /// The cases that failed.
    pub failures: u64,
    /// One for each distinct fault, those of earlier campaigns in the folder included.
    pub findings: Vec<Finding>,
    /// What earlier campaigns left that does not fail in this one. It stays in the folder.
    pub gone: Vec<PathBuf>,
    /// Failing scenarios that an interruption left unshrunk. The next campaign takes them up.
    pub pending: Vec<PathBuf>,
    /// Some of the scenarios that failed once, and not again.
    pub set_aside: Vec<PathBuf>,
}

impl Campaign {
    /// Runs until the cases or the time are used up, or `interrupted` is set. `observe` is shown
    /// the state of things many times a second.
    pub fn run<A: Api>(
        &self,
        pairing: &Pairing,
        catalogue: &Catalogue<A>,
        interrupted: &AtomicBool,
        observe: &mut dyn FnMut(&Summary),
    ) -> anyhow::Result<Summary> {
        let start = Instant::now();
        let store = Store::open(&self.out, ApiName::of::<A>())?;
        let mut ledger = Ledger::<A>::new(store, self.seed, self.cases);
        let (seed, trusts_hangs) = (ledger.summary.seed, AtomicBool::new(false));
        ledger.resume(
            &mut Searcher::new(pairing, seed, &trusts_hangs),
            pairing,
            catalogue,
        )?;
        let ledger = Mutex::new(ledger);
        let lock = || ledger.lock().expect("no job has panicked");

        let (search_start, failed) = (Instant::now(), AtomicBool::new(false));
        let aborted = || interrupted.load(Ordering::Relaxed) || failed.load(Ordering::Relaxed);
        let is_past = |more| {
            self.duration
                .is_some_and(|duration| search_start.elapsed() >= duration + more)
        };
        let job = || -> anyhow::Result<()> {
            let mut searcher = Searcher::<A>::new(pairing, seed, &trusts_hangs);
            while !aborted() {
                let task = lock().next_task(is_past(Duration::ZERO));
                match task {
                    None => break,
                    Some(Task::Wait) => std::thread::sleep(PAUSE),
                    Some(Task::Search { cases, pool, found }) => {
                        let batch = searcher
                            .search(cases, &pool, &found, &|| aborted() || is_past(GRACE))?;
                        lock().searched(batch)?;
                    }
                    Some(Task::Shrink { ticket, suspect }) => {
                        let rig = &mut searcher.rig;
                        let shrunk = shrink::shrink_to_root(
                            rig,
                            &suspect.scenario,
                            &suspect.goal,
                            self.shrink_budget,
                            &aborted,
                        )?;
                        if !aborted() {
                            lock().shrunk(ticket, suspect, shrunk, pairing)?;
                        }
                    }
                }
            }
            Ok(())
        };
        let give_up = |_: &anyhow::Error| failed.store(true, Ordering::Relaxed);

        std::thread::scope(|scope| {
            let jobs: Vec<_> = (0..self.jobs.get())
                .map(|_| scope.spawn(|| job().inspect_err(give_up)))
                .collect();
            while !jobs.iter().all(|job| job.is_finished()) {
                std::thread::sleep(TICK);
                let mut ledger = lock();
                ledger.tick(start.elapsed(), false).inspect_err(give_up)?;
                observe(&ledger.summary);
            }
            jobs.into_iter()
                .try_for_each(|job| job.join().expect("no job has panicked"))
        })?;
        let mut ledger = lock();
        ledger.summary.interrupted = interrupted.load(Ordering::Relaxed);
        ledger.tick(start.elapsed(), true)?;
        Ok(ledger.summary.clone())
    }
}
