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

pub(crate) use sanitizer::Sanitizer;
pub use serve::serve_if_asked;

use self::process::Process;
use self::protocol::{Identity, Request};
use crate::transcript::{Cause, Death, Recorder};
use crate::{Api, ApiName, Implementation, Scenario, Transcript, with_api};

/// The time limit where a suspected hang will be looked at again.
pub const SHORT_LIMIT: Duration = Duration::from_millis(50);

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

/// A scenario in the form that workers read. Equal scenarios have equal bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program(Vec<u8>);

impl Program {
    /// Encodes a scenario.
    pub fn new<A: Api>(scenario: &Scenario<A>) -> Self {
        Self(postcard::to_stdvec(scenario.statements()).expect("statements can be encoded"))
    }

    /// Runs it on the reference, in this process.
    fn run_here<A: Api>(&self) -> anyhow::Result<Run> {
        let (scenario, mut run) = (
            Scenario::<A>::new(postcard::from_bytes(&self.0)?),
            Run::default(),
        );
        A::run(
            &A::reference(),
            &scenario,
            &mut Recorder::new(&mut run.bytes, None),
        );
        Ok(run)
    }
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
    isolated: bool,
}

impl Worker {
    /// A worker whose process starts when it is first needed.
    pub fn new(implementation: &Implementation) -> Self {
        Self {
            subject: implementation.subject.clone(),
            process: None,
            isolated: true,
        }
    }

    /// If this is the reference, runs it in the caller's process from now on, where a fuzzing
    /// engine sees its coverage and its crashes.
    pub fn stop_isolating_reference(&mut self) {
        self.isolated = false;
    }

    /// Ends the process, so that the next scenario gets a fresh one.
    pub fn retire(&mut self) {
        self.process = None;
    }

    /// Runs one scenario. If the worker dies, the transcript holds all that came before.
    /// `limit` is the time that one statement may take, before the allowance for size.
    pub fn run(&mut self, program: &Program, limit: Duration) -> anyhow::Result<Run> {
        Ok(self.request(&[program], limit, true)?.remove(0))
    }

    /// Runs one scenario only to learn whether it ends the worker. `limit` is for all of it.
    pub fn death(&mut self, program: &Program, limit: Duration) -> anyhow::Result<Option<Cause>> {
        Ok(self.request(&[program], limit, false)?[0].cause_of_death())
    }

    /// Runs many scenarios. One that ends the worker has an empty transcript. `limit` is the time
    /// that one may take, before the allowance for size. Gives nothing if `stop` says so first.
    pub fn run_all(
        &mut self,
        programs: &[&Program],
        limit: Duration,
        stop: &dyn Fn() -> bool,
    ) -> anyhow::Result<Option<Vec<Run>>> {
        let mut runs = Vec::with_capacity(programs.len());
        while runs.len() < programs.len() {
            if stop() {
                return Ok(None);
            }
            runs.extend(self.request(&programs[runs.len()..], limit, false)?);
        }
        Ok(Some(runs))
    }

    /// Runs scenarios up to and including the first that ends the worker.
    fn request(
        &mut self,
        programs: &[&Program],
        limit: Duration,
        traced: bool,
    ) -> anyhow::Result<Vec<Run>> {
        /// Address space for any scenario, and for each byte of one.
        const MEMORY: (u64, u64) = (2 << 30, 128);
        /// Each this many bytes of a scenario earn the time limit once more.
        const BYTES_PER_LIMIT: f64 = 100_000.0;
        /// How much slower a sanitized library is, its report included.
        const SANITIZER_SLOWDOWN: f64 = 8.0;

        let sanitized = match &self.subject {
            Subject::Reference(api) if !self.isolated => {
                let run = |program: &&Program| with_api!(*api, A => program.run_here::<A>());
                return programs.iter().map(run).collect();
            }
            subject => subject.sanitizer() != Sanitizer::None,
        };
        let largest = programs.iter().map(|program| program.0.len()).max();
        let largest = largest.unwrap_or_default();
        let slowdown = if sanitized { SANITIZER_SLOWDOWN } else { 1.0 };
        let with_names = sanitized && limit > SHORT_LIMIT;
        let limit = limit.mul_f64(slowdown * (1.0 + largest as f64 / BYTES_PER_LIMIT));
        let request = Request {
            traced,
            memory: (!sanitized).then_some(MEMORY.0 + MEMORY.1 * largest as u64),
            programs: programs
                .iter()
                .map(|program| serde_bytes::Bytes::new(&program.0))
                .collect(),
        };

        let mut process = match self.process.take() {
            Some(process) if process.with_names == with_names => process,
            _ => Process::start(&self.subject, with_names)?.0,
        };
        let (output, death) = process.exchange(&request, limit)?;
        let (mut runs, unfinished) = protocol::read_runs(&output);
        if death.is_none() {
            self.process = Some(process);
        }
        if runs.len() < programs.len() {
            let death = death.or_else(|| Some((Cause::Crash, "it damaged the worker".into())));
            runs.push(Run {
                death,
                ..unfinished
            });
            self.retire();
        }
        Ok(runs)
    }
}
