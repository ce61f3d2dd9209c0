//! Running scenarios in another process, where a crash or a hang is only an outcome.
//!
//! A worker is this same program, started again. Requests reach it over a socket. It appends
//! transcripts to a file in memory, which outlives it and wakes nobody, and answers on the socket
//! once the whole request is done.

mod counters;
mod process;
mod protocol;
mod sanitizer;
mod serve;
mod watchdog;

use std::path::PathBuf;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) use counters::Counters;
pub(crate) use sanitizer::Sanitizer;
pub use serve::serve_if_asked;

use self::process::Process;
use self::protocol::{Identity, Job, Request};
use crate::transcript::{Cause, Death};
use crate::{Api, ApiName, Implementation, Scenario, Transcript};

/// The time limit where a suspected hang will be looked at again.
pub const SHORT_LIMIT: Duration = Duration::from_millis(50);
/// The same where a long scenario should not be taken for one.
pub const PATIENT_LIMIT: Duration = Duration::from_millis(500);

/// What a worker loads.
#[derive(Clone, Debug)]
pub(crate) enum Subject {
    Reference(ApiName),
    Library { path: PathBuf, sanitizer: Sanitizer },
}

impl Subject {
    fn sanitizer(&self) -> Sanitizer {
        match self {
            Self::Reference(_) => Sanitizer::of_program(),
            Self::Library { sanitizer, .. } => sanitizer.clone(),
        }
    }
}

/// Loads the subject once, to learn what it implements.
pub(crate) fn identify(subject: &Subject) -> anyhow::Result<Identity> {
    Ok(Process::start(subject, false)?.1)
}

/// Has a fresh worker carry out the order of a [`Sweep`](crate::rig::Sweep). Gives its results,
/// and what ended it before the last. `stop` ends it too.
pub(crate) fn sweep<T: DeserializeOwned>(
    host: &Implementation,
    order: &impl Serialize,
    limit: Duration,
    stop: &dyn Fn() -> bool,
) -> anyhow::Result<(Vec<T>, Option<Cause>)> {
    let order = postcard::to_stdvec(order)?;
    let (runs, last) = Worker::new(host).request(Job::Sweep, &order, limit, stop)?;
    let results = runs.iter().map(|run| postcard::from_bytes(&run.bytes));
    Ok((
        results.map_while(Result::ok).collect(),
        last.cause_of_death(),
    ))
}

/// How often a worker reports, and so what a time limit is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pace {
    /// After each statement. If the worker dies, the transcript holds all that came before.
    Statement,
    /// After the whole scenario, which is quicker. If the worker dies, the transcript is empty.
    Whole,
}

/// A transcript in the form that workers write, which is compared without being decoded.
#[derive(Clone, Debug, Default)]
pub struct Run {
    pub(crate) bytes: Vec<u8>,
    /// What ended the worker, and what it said.
    pub(crate) death: Option<(Cause, String)>,
    /// How often each edge of the library was taken, if it counts that.
    pub(crate) counts: Vec<u8>,
}

impl Run {
    /// What ended the worker, if anything did.
    pub fn cause_of_death(&self) -> Option<Cause> {
        self.death.as_ref().map(|(cause, _)| *cause)
    }

    /// Whether both ran to the end and gave the same.
    pub fn equals(&self, other: &Self) -> bool {
        self.death.is_none() && other.death.is_none() && self.bytes == other.bytes
    }

    /// Decodes the transcript.
    pub fn transcript<A: Api>(&self) -> Transcript<A> {
        let (mut transcript, statement) = Transcript::decode(&self.bytes);
        transcript.death = self.death.clone().map(|(cause, report)| Death {
            statement,
            cause,
            report,
        });
        transcript
    }
}

/// A process that runs scenarios on one implementation, and is replaced when it dies.
///
/// The process ends with the thread that started it.
pub struct Worker {
    subject: Subject,
    process: Option<Process>,
}

impl Worker {
    /// A worker whose process starts when it is first needed.
    pub fn new(implementation: &Implementation) -> Self {
        Self {
            subject: implementation.subject.clone(),
            process: None,
        }
    }

    /// Ends the process, so that the next scenario gets a fresh one.
    pub fn retire(&mut self) {
        self.process = None;
    }

    /// Runs one scenario. `limit` is the time between reports, before the allowance for size.
    pub fn run<A: Api>(
        &mut self,
        scenario: &Scenario<A>,
        limit: Duration,
        pace: Pace,
    ) -> anyhow::Result<Run> {
        /// From this many statements on, a report after each costs more than a second run may.
        const LONG: usize = 10_000;

        let input = postcard::to_stdvec(scenario)?;
        if pace == Pace::Whole || scenario.statements().len() < LONG {
            return self.run_encoded(&input, limit, pace);
        }
        let quick = self.run_encoded(&input, limit, Pace::Whole)?;
        let Some(cause) = quick.cause_of_death() else {
            return Ok(quick);
        };
        // Only a long scenario's whole time may have run out, but a crash stays one.
        let traced = self.run_encoded(&input, limit, pace)?;
        let is_lost = traced.death.is_none() && cause == Cause::Crash;
        Ok(if is_lost { quick } else { traced })
    }

    fn run_encoded(&mut self, input: &[u8], limit: Duration, pace: Pace) -> anyhow::Result<Run> {
        let (mut runs, mut last) = self.request(Job::Run(pace), input, limit, &|| false)?;
        // In a library that is an outcome. In the reference it is what the scenario asks for.
        if let (Subject::Reference(_), Some((_, report))) = (&self.subject, &last.death)
            && let Some(start) = report.find(protocol::TOO_LARGE)
        {
            anyhow::bail!("{}", &report[start..]);
        }
        Ok(runs.pop().unwrap_or_else(|| {
            self.retire();
            last.death
                .get_or_insert((Cause::Crash, "it damaged the worker".into()));
            last
        }))
    }

    /// Gives the outputs that are complete, and the start of one that is not.
    fn request(
        &mut self,
        job: Job,
        input: &[u8],
        limit: Duration,
        stop: &dyn Fn() -> bool,
    ) -> anyhow::Result<(Vec<Run>, Run)> {
        /// Address space for any input, and for each byte of one.
        const MEMORY: (u64, u64) = (2 << 30, 128);
        /// Each this many bytes of a scenario earn the time limit once more.
        const BYTES_PER_LIMIT: f64 = 100_000.0;
        /// How much slower a sanitized library is, its report included.
        const SANITIZER_SLOWDOWN: f64 = 8.0;

        let sanitized = self.subject.sanitizer() != Sanitizer::None;
        let slowdown = if sanitized { SANITIZER_SLOWDOWN } else { 1.0 };
        let (allowance, is_reported) = match job {
            Job::Run(_) => (input.len() as f64 / BYTES_PER_LIMIT, limit > SHORT_LIMIT),
            Job::Sweep => (0.0, false),
        };
        let with_names = sanitized && is_reported;
        let limit = limit.mul_f64(slowdown * (1.0 + allowance));
        let request = Request {
            job,
            memory: (!sanitized).then_some(MEMORY.0 + MEMORY.1 * input.len() as u64),
            input,
        };
        let mut process = match self.process.take() {
            Some(process) if process.with_names == with_names => process,
            _ => Process::start(&self.subject, with_names)?.0,
        };
        let (output, death) = process.exchange(&request, limit, stop)?;
        self.process = death.is_none().then_some(process);
        let (runs, unfinished) = protocol::read_runs(&output);
        Ok((
            runs,
            Run {
                death,
                ..unfinished
            },
        ))
    }
}
