//! The rate of a campaign against an original, beside simpler ways to run the same cases.

use std::io::{self, Read, Write};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use lockstep::campaign::Campaign;
use lockstep::cases::generate;
use lockstep::corpus::Corpus;
use lockstep::dwarf::Dwarf;
use lockstep::known::Catalogue;
use lockstep::pairing::{Pairing, Settings};
use lockstep::transcript::Recorder;
use lockstep::uwx::Uwx;
use lockstep::{Api, Implementation, Scenario};
use rustix::process::{Pid, WaitOptions, waitpid};
use rustix::thread::{CpuSet, sched_getcpu, sched_setaffinity};

use crate::measure::in_child;
use crate::{Options, peer, table};

const SEED: u64 = 6;

pub fn compare(options: &Options) -> Result<()> {
    table::header(
        "Cases a second against an original",
        &[
            "API",
            "campaign, one core",
            "a fork for each",
            "the original alone",
            "and drawing its cases",
            "campaign, two jobs",
            "over a fork",
            "over the original",
            "over that with drawing",
            "two jobs over one",
        ],
    );
    if let Some(path) = peer("LOCKSTEP_ELFTOOLCHAIN") {
        Race::<Dwarf>::new(&path, 60_000)?.run(options.rounds)?;
    }
    if let Some(path) = peer("LOCKSTEP_LIBUWX") {
        Race::<Uwx>::new(&path, 12_000)?.run(options.rounds)?;
    }
    Ok(())
}

struct Race<'a, A: Api> {
    path: &'a Path,
    cases: u64,
    catalogue: Catalogue<A>,
    pairing: Pairing,
}

impl<'a, A: Api> Race<'a, A> {
    fn new(path: &'a Path, cases: u64) -> Result<Self> {
        let settings = Settings::default();
        let catalogue = settings.catalogue::<A>(&Corpus::default())?;
        let oracle = Implementation::load(path)?.into();
        let pairing = Pairing::new(None, Some(oracle), &catalogue, &settings)?;
        Ok(Self {
            path,
            cases,
            catalogue,
            pairing,
        })
    }

    fn run(&self, rounds: u32) -> Result<()> {
        // Forks are slow, so they get a part of the cases.
        let pinned = |rate: &dyn Fn() -> Result<f64>| pin().and_then(|()| rate());
        let contenders: [&dyn Fn() -> Result<f64>; 5] = [
            &|| pinned(&|| self.campaign(1)),
            &|| pinned(&|| Ok(self.original(self.cases / 10, in_fork)?.running)),
            &|| pinned(&|| Ok(self.original(self.cases, in_process)?.running)),
            &|| pinned(&|| Ok(self.original(self.cases, in_process)?.overall)),
            &|| self.campaign(2),
        ];
        let mut best = [0.0_f64; 5];
        for _ in 0..rounds {
            for (best, contender) in best.iter_mut().zip(contenders) {
                *best = best.max(in_child(contender)?.context("the original crashed")?);
            }
        }
        let [one, forked, alone, drawing, two] = best;
        let rates = best.map(|rate| format!("{rate:.0}"));
        let ratios = [one / forked, one / alone, one / drawing, two / one].map(table::ratio);
        table::row(A::NAME, rates.into_iter().chain(ratios));
        Ok(())
    }

    /// The rate of all that `lockstep fuzz` does once it knows which divergences apply.
    fn campaign(&self, jobs: usize) -> Result<f64> {
        let out = tempfile::tempdir()?;
        let campaign = Campaign {
            out: out.path().into(),
            seed: Some(SEED),
            cases: Some(self.cases),
            duration: None,
            shrink_budget: Duration::ZERO,
            jobs: NonZeroUsize::try_from(jobs)?,
        };
        let (start, never) = (Instant::now(), AtomicBool::new(false));
        let summary = campaign.run(&self.pairing, &self.catalogue, &never, &mut |_| ())?;
        ensure!(summary.failures == 0, "the campaign has a finding");
        Ok(summary.tally.cases as f64 / start.elapsed().as_secs_f64())
    }

    /// The rate at which the driver makes the original's transcripts, each by way of `isolate`.
    fn original(&self, cases: u64, isolate: Isolate) -> Result<Rates> {
        // SAFETY: this process is a copy that is there to run the library.
        let library = A::open(unsafe { libloading::Library::new(self.path) }?)?;
        let mut filters = self.pairing.filters.clone();
        let (mut spent, mut transcript) = (Duration::ZERO, Vec::new());
        let outset = Instant::now();
        for case in 0..cases {
            let mut scenario: Scenario<A> = generate(SEED, case, self.pairing.focus())?;
            filters.steer(&mut scenario);
            let run = |bytes: &mut _| A::run(&library, &scenario, &mut Recorder::new(bytes, None));
            transcript.clear();
            let start = Instant::now();
            isolate(&run, &mut transcript)?;
            spent += start.elapsed();
        }
        let [running, overall] =
            [spent, outset.elapsed()].map(|time| cases as f64 / time.as_secs_f64());
        Ok(Rates { running, overall })
    }
}

/// Cases a second.
struct Rates {
    /// Of the time that the driver runs.
    running: f64,
    /// With the time to draw and filter them.
    overall: f64,
}

/// Has a function fill a transcript.
type Isolate = fn(&dyn Fn(&mut Vec<u8>), &mut Vec<u8>) -> Result<()>;

fn in_process(run: &dyn Fn(&mut Vec<u8>), transcript: &mut Vec<u8>) -> Result<()> {
    run(transcript);
    Ok(())
}

/// The least that a fork server does. `in_child` does more, which would flatter the campaign.
fn in_fork(run: &dyn Fn(&mut Vec<u8>), transcript: &mut Vec<u8>) -> Result<()> {
    let (mut reader, mut writer) = io::pipe()?;
    // SAFETY: the process has one thread.
    let child = unsafe { libc::fork() };
    ensure!(child >= 0, "cannot fork: {}", io::Error::last_os_error());
    if child == 0 {
        run(transcript);
        // SAFETY: it ends the copy, which has nothing to flush.
        unsafe { libc::_exit(writer.write_all(transcript).is_err().into()) }
    }
    drop(writer);
    reader.read_to_end(transcript)?;
    waitpid(Pid::from_raw(child), WaitOptions::empty())?;
    Ok(())
}

/// Keeps this process, and all that it starts, on one core.
fn pin() -> Result<()> {
    let mut core = CpuSet::new();
    core.set(sched_getcpu());
    Ok(sched_setaffinity(None, &core)?)
}
