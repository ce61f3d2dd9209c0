//! An IA-64 machine that knows the answer.
//!
//! An unwinder works backward from descriptors. The machine works forward: it runs a program that
//! calls, saves and restores, writes the descriptors for what the program does, and remembers what
//! every caller had in its registers. It reads no descriptor, and shares nothing with the reference.
//!
//! ```text
//! instructions -> assembler -+-> code -> run -+-> registers and memory -+-> target -> library
//!                            |                +-> true frames -> judge  |
//!                            +-> descriptors ---------------------------+
//! ```

mod assembler;
mod generate;
mod hardware;
mod instruction;
mod judge;
mod place;
mod procedure;
mod processor;
mod program;
mod prologue;
mod records;
mod run;
mod state;
mod truth;

use std::collections::{BTreeMap, VecDeque};

pub(super) use generate::generate;
pub use instruction::Instruction;
pub use judge::judge;
pub use place::{Item, Place};
pub use program::Entry;

use super::language::{Show, Statement};
use super::target::{Context, Target};
use assembler::Assembly;
use program::{Program, Refusal};
use run::{Frame, Run};

/// The programs of one scenario, run as far as its statements have been applied.
#[derive(Clone, Debug, Default)]
pub struct Machine {
    waiting: VecDeque<Program>,
    run: Option<Run>,
    /// The target's revision when the running program's module was loaded into it.
    loaded: Option<u64>,
    /// Why statements are left out of their programs, by their index.
    refusals: BTreeMap<usize, Refusal>,
}

impl Machine {
    /// Assembles the instructions among the statements.
    pub fn new(statements: &[Statement]) -> Self {
        let Assembly { programs, refusals } = Assembly::of(statements);
        Self {
            waiting: programs.into(),
            refusals,
            ..Self::default()
        }
    }

    /// Why the statement with this index is left out of its program, if it is.
    pub fn refusal(&self, statement: usize) -> Option<Refusal> {
        self.refusals.get(&statement).copied()
    }

    /// The unwind table of the program that is running, or else of the first.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        let program = self.run.as_ref().map(Run::program).or(self.waiting.front());
        program.into_iter().flat_map(Program::entries)
    }

    /// If the statement with this index is a stop, runs up to it and makes the machine the target.
    pub fn stop(&mut self, statement: usize, target: &mut Target) -> Option<Context> {
        let innermost = self.advance(statement)?;
        let run = self.run.as_mut()?;
        if self.loaded != Some(target.revision()) {
            target.load(run.module());
            self.loaded = Some(target.revision());
        }
        target.big_endian = run.program().settings.big_endian;
        target.memory.extend(run.processor.memory.publish());
        for register in Show::ALL.registers(0) {
            if let Some(value) = run.register(&innermost, register) {
                target.registers.insert(register, value);
            }
        }
        Some(innermost.context)
    }

    /// Runs up to the stop with this index, if there is one ahead, and gives the innermost frame.
    fn advance(&mut self, statement: usize) -> Option<Frame> {
        let begun = |program: &mut Program| program.stops[0].statement <= statement;
        while let Some(program) = self.waiting.pop_front_if(begun) {
            (self.run, self.loaded) = (Some(Run::new(program)), None);
        }
        let run = self.run.as_mut()?;
        let stops = &run.program().stops;
        let found = stops.binary_search_by_key(&statement, |stop| stop.statement);
        Some(run.advance(stops[found.ok()?]))
    }
}
