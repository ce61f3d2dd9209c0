//! Where one side of a comparison gets its transcripts from.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;

use crate::recording::Recording;
use crate::transcript::Recorder;
use crate::worker::{Counters, Pace, Run, Worker};
use crate::{Api, Scenario};

pub enum Source<A: Api> {
    Worker(Worker),
    /// A library in this process, which a crash or a hang takes with it.
    Here(A::Library, Counters),
    Recording(Arc<Recording>),
}

pub struct Seat<A: Api> {
    source: Source<A>,
    /// What the last scenario gave. The next one uses its memory again.
    pub last: Run,
}

impl<A: Api> From<Source<A>> for Seat<A> {
    fn from(source: Source<A>) -> Self {
        let last = Run::default();
        Self { source, last }
    }
}

impl<A: Api> Seat<A> {
    pub fn run(
        &mut self,
        scenario: &Scenario<A>,
        limit: Duration,
        pace: Pace,
    ) -> anyhow::Result<&Run> {
        match &mut self.source {
            Source::Worker(worker) => self.last = worker.run(scenario, limit, pace)?,
            Source::Here(library, counters) => {
                self.last.bytes.clear();
                let mut recorder = Recorder::new(&mut self.last.bytes, None);
                A::run(library, scenario, &mut recorder);
                counters.take(&mut self.last.counts);
            }
            Source::Recording(recording) => {
                let run = recording.get(scenario);
                self.last = run.context("the scenario has not been recorded")?.clone();
            }
        }
        Ok(&self.last)
    }

    /// Gives the next scenario a fresh worker, if there is one.
    pub fn refresh(&mut self) {
        if let Source::Worker(worker) = &mut self.source {
            worker.retire();
        }
    }
}
