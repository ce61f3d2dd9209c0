//! The DWARF producer beside gimli's `write` and elftoolchain, on the same content.

#![allow(non_upper_case_globals)]

mod c_abi;
mod content;
mod gimli_write;
mod import;
mod rust_api;
#[cfg(test)]
mod tests;
mod workload;

use std::fs;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use lockstep::dwarf::bindings::Functions;

use crate::measure::{self, Cost, Work};
use crate::{Options, peer, table};
use c_abi::CUnit;
use gimli_write::GimliUnit;
use import::Program;
use rust_api::RustUnit;
use workload::{Workload, names};

/// The number of items in a workload of the comparison.
const SIZE: u64 = 500_000;

/// A workload's name, and how to make it with so many items.
type Recipe = (&'static str, fn(u64) -> Workload);

type Maker<'a> = Box<dyn Fn() -> Result<Workload> + 'a>;

const ENTRIES: Recipe = ("entries, by parent", |count| Workload::Entries {
    names: names(count),
    by_sibling: false,
});
const ROWS: Recipe = ("line rows", Workload::Rows);
const FRAMES: Recipe = ("frames", Workload::Frames);

const COMPARED: [Recipe; 6] = [
    ("tiny units", Workload::TinyUnits),
    ("entries, by sibling", |count| Workload::Entries {
        names: names(count),
        by_sibling: true,
    }),
    ENTRIES,
    ROWS,
    FRAMES,
    ("mixed", |count| Workload::Mixed(names(count))),
];

const SHAPES: [Recipe; 6] = [
    ("one parent", Workload::Wide),
    ("one chain", Workload::Deep),
    ("distinct abbreviations", Workload::Abbreviations),
    ("entries with distinct strings", ENTRIES.1),
    ROWS,
    FRAMES,
];

fn discard(section: &[u8]) {
    black_box(section);
}

/// The costs of our C ABI, our Rust API, gimli, and elftoolchain if it is there.
fn costs(
    workload: &Workload,
    original: Option<&Functions>,
    rounds: u32,
) -> Result<Vec<Option<Cost>>> {
    let ours = Functions::linked();
    let through = |library| move || workload.write(|| CUnit::new(black_box(library)), discard);
    let (c_abi, original) = (through(&ours), original.map(through));
    let (rust_api, gimli) = (
        || workload.write(RustUnit::new, discard),
        || workload.write(GimliUnit::new, discard),
    );
    let mut contenders: Vec<Work<'_>> = vec![&c_abi, &rust_api, &gimli];
    contenders.extend(original.as_ref().map(|work| work as Work<'_>));
    measure::interleaved(rounds, &contenders)
}

/// A row of the comparison.
struct Outcome {
    name: String,
    ours: [Cost; 2],
    gimli: Cost,
    original: Option<Cost>,
}

impl Outcome {
    fn best_peer(&self) -> Cost {
        self.original
            .map_or(self.gimli, |original| original.least(self.gimli))
    }

    fn speedups(&self) -> [f64; 2] {
        self.ours
            .map(|ours| self.best_peer().seconds / ours.seconds)
    }

    fn print(&self, figure: fn(Cost) -> f64, ratios: [f64; 2]) {
        let costs = [
            Some(self.ours[0]),
            Some(self.ours[1]),
            Some(self.gimli),
            self.original,
        ];
        let figures =
            costs.map(|cost| cost.map_or("-".into(), |cost| format!("{:.1}", figure(cost))));
        table::row(
            &self.name,
            figures.into_iter().chain(ratios.map(table::ratio)),
        );
    }
}

pub fn compare(options: &Options) -> Result<()> {
    // SAFETY: the variable names a library with this ABI.
    let original = peer("LOCKSTEP_ELFTOOLCHAIN")
        .map(|path| unsafe { Functions::new(path) })
        .transpose()?;
    let imports = if options.import.is_empty() {
        &installed_programs()?
    } else {
        &options.import
    };
    let columns = |c_abi, rust_api| {
        [
            "workload",
            "C ABI",
            "Rust API",
            "gimli",
            "elftoolchain",
            c_abi,
            rust_api,
        ]
    };

    table::header(
        "Processor time in ms, and the faster peer's over ours",
        &columns("C speed-up", "Rust speed-up"),
    );
    let made =
        COMPARED.map(|(name, make)| (name.into(), Box::new(move || Ok(make(SIZE))) as Maker<'_>));
    let lifted = imports.iter().map(|path| {
        let name = path.file_name().unwrap_or_default().display().to_string();
        (name, Box::new(|| imported(path)) as Maker<'_>)
    });
    let mut outcomes = Vec::new();
    for (name, make) in made.into_iter().chain(lifted) {
        let costs = measure::in_child(|| costs(&make()?, original.as_ref(), options.rounds))?;
        let [Some(c_abi), Some(rust_api), Some(gimli), ref original @ ..] =
            costs.unwrap_or_default()[..]
        else {
            bail!("{name} could not be written");
        };
        let outcome = Outcome {
            name,
            ours: [c_abi, rust_api],
            gimli,
            original: original.first().copied().flatten(),
        };
        outcome.print(|cost| cost.seconds * 1e3, outcome.speedups());
        outcomes.push(outcome);
    }
    let means = [0, 1]
        .map(|api| table::geometric_mean(outcomes.iter().map(|outcome| outcome.speedups()[api])));
    table::row(
        "geometric mean",
        [const { String::new() }; 4]
            .into_iter()
            .chain(means.map(table::ratio)),
    );

    table::header(
        "Peak memory in MiB, and ours over the smaller peer's",
        &columns("C share", "Rust share"),
    );
    for outcome in outcomes {
        outcome.print(
            |cost| cost.bytes / f64::from(1 << 20),
            outcome
                .ours
                .map(|ours| ours.bytes / outcome.best_peer().bytes),
        );
    }
    Ok(())
}

pub fn growth(options: &Options) -> Result<()> {
    let title = "Processor time in ns and peak memory in bytes, for each item, through the C ABI";
    table::header(title, &["shape", "100,000", "1 million", "10 million"]);
    let ours = Functions::linked();
    for (name, make) in SHAPES {
        let mut cells = Vec::new();
        for count in [100_000, 1_000_000, 10_000_000] {
            let cost = measure::in_child(|| {
                let workload = make(count);
                let work = || workload.write(|| CUnit::new(&ours), discard);
                Ok(measure::interleaved(options.rounds, &[&work])?[0])
            })?;
            let cost = cost
                .flatten()
                .with_context(|| format!("{name} could not be written"))?;
            cells.push(format!(
                "{:.0} ns, {:.0} B",
                cost.seconds * 1e9 / count as f64,
                cost.bytes / count as f64
            ));
        }
        table::row(name, cells);
    }
    Ok(())
}

fn imported(path: &Path) -> Result<Workload> {
    let program = fs::read(path)
        .map_err(Into::into)
        .and_then(|file| Program::import(&file));
    let program = program.with_context(|| format!("cannot import {}", path.display()))?;
    Ok(Workload::Imported(program))
}

/// Libraries that come with their DWARF: one in C++ from gcc, and one in Rust.
fn installed_programs() -> Result<Vec<PathBuf>> {
    let mut programs = vec![libasan()?];
    for entry in fs::read_dir(ask("rustc", "--print=target-libdir")?)? {
        programs.extend(Some(entry?.path()).filter(|path| path.extension() == Some("so".as_ref())));
    }
    Ok(programs)
}

/// The C compiler's libasan, which has its DWARF.
pub fn libasan() -> Result<PathBuf> {
    ask("cc", "-print-file-name=libasan.so")
}

fn ask(program: &str, question: &str) -> Result<PathBuf> {
    let answer = Command::new(program).arg(question).output();
    let answer = answer.with_context(|| format!("cannot run {program}"))?;
    Ok(String::from_utf8(answer.stdout)?.trim().into())
}
