//! All that a caller observed in one run of a scenario.

use std::fmt;
use std::marker::PhantomData;

use serde::Serialize;

use crate::{Api, Scenario};

/// What one implementation did with one scenario.
pub struct Transcript<A: Api> {
    /// Each event in order, after the index of the statement that caused it. Events of the
    /// driver's clean-up have the index past the last statement.
    pub events: Vec<(usize, A::Event)>,
    /// Why the run stopped early, if it did.
    pub death: Option<Death>,
}

/// The end of a worker in the middle of a scenario.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Death {
    /// The index of the statement that was running.
    pub statement: usize,
    /// What ended it.
    pub cause: Cause,
    /// How it ended and what it printed, such as an assertion or a sanitizer's report.
    pub report: String,
}

/// What ends a worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A signal, an abort or an exit.
    Crash,
    /// The limit on time.
    Hang,
}

impl Cause {
    /// Its name in reports and files.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Crash => "crash",
            Self::Hang => "hang",
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.as_str())
    }
}

impl<A: Api> Transcript<A> {
    /// Runs a scenario on the reference, in this process.
    pub fn of_reference(scenario: &Scenario<A>) -> Self {
        let mut bytes = Vec::new();
        let mut recorder = Recorder::new(&mut bytes, None);
        A::run(&A::reference(), scenario, &mut recorder);
        Self::decode(&bytes).0
    }

    /// Reads what a [`Recorder`] wrote, as far as it is whole. Also gives the number of statements
    /// that ended.
    pub(crate) fn decode(mut bytes: &[u8]) -> (Self, usize) {
        let (mut events, mut statement) = (Vec::new(), 0);
        while let Ok((event, rest)) = postcard::take_from_bytes::<Option<A::Event>>(bytes) {
            match event {
                Some(event) => events.push((statement, event)),
                None => statement += 1,
            }
            bytes = rest;
        }
        let death = None;
        (Self { events, death }, statement)
    }

    /// What happened before a statement.
    pub fn before(&self, statement: usize) -> Self {
        let end = self.events.partition_point(|(at, _)| *at < statement);
        let (events, death) = (self.events[..end].to_vec(), None);
        Self { events, death }
    }

    /// The events that one statement caused.
    pub fn events_of(&self, statement: usize) -> impl Iterator<Item = &A::Event> {
        let first = self.events.partition_point(|(at, _)| *at < statement);
        self.events[first..]
            .iter()
            .take_while(move |(at, _)| *at == statement)
            .map(|(_, event)| event)
    }
}

impl<A: Api> Clone for Transcript<A> {
    fn clone(&self) -> Self {
        let (events, death) = (self.events.clone(), self.death.clone());
        Self { events, death }
    }
}

/// Is given the buffer after each statement, and may empty it.
pub type Flush<'a> = &'a mut dyn FnMut(&mut Vec<u8>);

/// Where a driver writes a transcript. Equal transcripts have equal bytes.
pub struct Recorder<'a, E> {
    bytes: &'a mut Vec<u8>,
    flush: Option<Flush<'a>>,
    events: PhantomData<E>,
}

impl<'a, E: Serialize> Recorder<'a, E> {
    /// Appends to `bytes`.
    pub fn new(bytes: &'a mut Vec<u8>, flush: Option<Flush<'a>>) -> Self {
        let events = PhantomData;
        Self {
            bytes,
            flush,
            events,
        }
    }

    /// Notes an event of the current statement.
    pub fn record(&mut self, event: &E) {
        self.write(Some(event));
    }

    /// Moves on to the next statement. The driver calls this once after each.
    pub fn end_statement(&mut self) {
        self.write(None);
        if let Some(flush) = &mut self.flush {
            flush(self.bytes);
        }
    }

    fn write(&mut self, event: Option<&E>) {
        let written = postcard::to_extend(&event, std::mem::take(self.bytes));
        *self.bytes = written.expect("an event can be written to memory");
    }
}
