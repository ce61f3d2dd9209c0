//! The time of one step, beside libunwind and libuwx.

mod c_abi;
mod libunwind;
mod program;
mod rust_api;

use std::fs;
use std::hint::black_box;

use anyhow::{Context as _, Result};
use lockstep::uwx::bindings::Functions;
use lockstep::uwx::table::UnwindTable;
use lockstep_uwx::{CachePolicy, Context};

use crate::{Options, measure, peer, table};
use c_abi::Env;
use libunwind::Cursor;
use program::{DEPTH, Program, context};

/// About how many steps one run takes: enough to outweigh the page faults of a new process.
const STEPS: usize = 500_000;

trait Walker {
    fn start(&mut self, context: Context);

    /// Moves to the caller and gives its IP, or `None` at the bottom. Panics on an error.
    fn step(&mut self) -> Option<u64>;
}

#[derive(Clone, Copy, PartialEq)]
enum Workload {
    /// One step from the middle of each function, with an unwinder that has seen none of them.
    FirstVisits,
    /// The same stack again and again.
    Walks(CachePolicy),
}

const WORKLOADS: [(&str, Workload); 3] = [
    ("first visits", Workload::FirstVisits),
    ("repeated walk", Workload::Walks(CachePolicy::CheckEachWalk)),
    (
        "repeated walk, cache trusted",
        Workload::Walks(CachePolicy::TrustUntilFlush),
    ),
];

impl Workload {
    fn steps_per_pass(self, program: &Program) -> usize {
        match self {
            Self::FirstVisits => program.functions.len(),
            Self::Walks(_) => DEPTH,
        }
    }

    fn policy(self) -> CachePolicy {
        match self {
            Self::FirstVisits => CachePolicy::default(),
            Self::Walks(policy) => policy,
        }
    }

    fn run<W: Walker>(self, program: &Program, passes: usize, new: impl Fn() -> W) {
        if self == Self::FirstVisits {
            for _ in 0..passes {
                let mut walker = new();
                for function in &program.functions {
                    walker.start(context(function.middle()));
                    black_box(walker.step());
                }
            }
        } else {
            let mut walker = new();
            for _ in 0..passes {
                walker.start(context(program.first_ip));
                let last = (0..DEPTH).fold(None, |_, _| walker.step());
                assert_eq!(last, Some(program.first_ip));
            }
        }
    }
}

struct Libraries {
    ours: Functions,
    libuwx: Option<Functions>,
    libunwind: Option<libunwind::Library>,
}

impl Libraries {
    fn open() -> Result<Self> {
        // SAFETY: each variable names a library with its ABI.
        unsafe {
            Ok(Self {
                ours: Functions::linked(),
                libuwx: peer("LOCKSTEP_LIBUWX")
                    .map(|path| Functions::new(path))
                    .transpose()?,
                libunwind: peer("LOCKSTEP_LIBUNWIND")
                    .map(|path| libunwind::Library::open(&path))
                    .transpose()?,
            })
        }
    }

    /// The nanoseconds of a step through our C ABI, our Rust API, libunwind and libuwx.
    fn time(&self, workload: Workload, program: &Program, rounds: u32) -> Result<[Option<f64>; 4]> {
        let steps = workload.steps_per_pass(program);
        let passes = STEPS.div_ceil(steps);
        let policy = workload.policy();
        let c_abi = || {
            workload.run(program, passes, || match policy {
                CachePolicy::CheckEachWalk => Env::new(&self.ours, program),
                CachePolicy::TrustUntilFlush => Env::new(&self.ours, program).trusting(),
            });
        };
        let rust_api = || workload.run(program, passes, || rust_api::walker(program, policy));
        // libunwind's cache only slows a first visit down.
        let cached = workload != Workload::FirstVisits;
        let libunwind = (self.libunwind.as_ref()).map(|library| {
            move || workload.run(program, passes, || Cursor::new(library, program, cached))
        });
        let libuwx = (self.libuwx.as_ref())
            .map(|library| move || workload.run(program, passes, || Env::new(library, program)));

        let contenders: [Option<measure::Work<'_>>; 4] = [
            Some(&c_abi),
            Some(&rust_api),
            libunwind.as_ref().map(|work| work as _),
            libuwx.as_ref().map(|work| work as _),
        ];
        let present: Vec<_> = contenders.into_iter().flatten().collect();
        let mut costs = measure::interleaved(rounds, &present)?.into_iter();
        Ok(contenders.map(|work| {
            let cost = work.and_then(|_| costs.next()?)?;
            Some(cost.seconds * 1e9 / (passes * steps) as f64)
        }))
    }
}

pub fn compare(options: &Options) -> Result<()> {
    let libraries = Libraries::open()?;
    let mut programs = Vec::new();
    for path in &options.table {
        let load = || {
            let found = UnwindTable::find(fs::read(path)?.leak())?;
            Program::new(&found.context("it has no IA-64 unwind table")?)
        };
        let name = path.file_stem().unwrap_or_default().display().to_string();
        programs.push((name, load().with_context(|| path.display().to_string())?));
    }
    if programs.is_empty() {
        programs.push(("made up".into(), Program::new(&program::made_up_table())?));
    }

    table::header(
        "Processor time in ns for a step, and the faster peer's over ours",
        &[
            "table, workload",
            "C ABI",
            "Rust API",
            "libunwind",
            "libuwx",
            "C speed-up",
            "Rust speed-up",
        ],
    );
    for (program_name, program) in &programs {
        for (name, workload) in WORKLOADS {
            // The runs are short, so it takes more of them to find a quiet moment.
            let times = libraries.time(workload, program, 2 * options.rounds)?;
            let best_peer = times[2..].iter().flatten().copied().reduce(f64::min);
            let ratios = [times[0], times[1]].map(|ours| Some(table::ratio(best_peer? / ours?)));
            let cells = times
                .map(|time| time.map(|time| format!("{time:.1}")))
                .into_iter()
                .chain(ratios);
            table::row(
                &format!("{program_name}, {name}"),
                cells.map(|cell| cell.unwrap_or("-".into())),
            );
        }
    }
    Ok(())
}

#[test]
fn every_workload_runs_to_its_end_on_every_unwinder() {
    let (libraries, program) = (
        Libraries::open().unwrap(),
        &Program::new(&program::made_up_table()).unwrap(),
    );
    for (_, workload) in WORKLOADS {
        workload.run(program, 2, || rust_api::walker(program, workload.policy()));
        workload.run(program, 2, || Env::new(&libraries.ours, program).trusting());
        if let Some(library) = &libraries.libuwx {
            workload.run(program, 2, || Env::new(library, program));
        }
        if let Some(library) = &libraries.libunwind {
            workload.run(program, 2, || Cursor::new(library, program, true));
        }
    }
}
