//! `lockstep backtrace`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::ensure;
use lockstep::backtrace::{Backtrace, Detail, Frame, Thread};
use lockstep::finding::Finding;
use lockstep::report::{DIFF_LINES, share};
use lockstep::rig::Care;
use lockstep::text::printable_line;
use lockstep::uwx::Uwx;
use lockstep::{Api, Scenario};
use serde::Serialize;

use super::options::{Force, Sides};
use super::{Status, terminal};

/// The most frames, unless a limit is given: without their registers, and with them.
const MAX_FRAMES: [usize; 2] = [1_000_000, 20_000];

/// Walk the threads of a Linux/ia64 core file
///
/// Exit status: 0 if every walk reaches its outermost frame; 1 if one stops early, or an oracle
/// disagrees; 2 if a file cannot be used.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lockstep backtrace ./server core
  lockstep backtrace ./server core --sysroot /srv/ia64 --registers
  lockstep backtrace ./server core --oracle ./libunwind-ia64.so")]
pub struct Arguments {
    /// The program that was running
    executable: PathBuf,
    /// Its core file
    core: PathBuf,
    /// The folder that stands for `/` in the paths of shared libraries
    #[arg(long, value_name = "DIR", default_value = "/")]
    sysroot: PathBuf,
    /// Show each frame's registers
    #[arg(long, short)]
    registers: bool,
    /// The most frames of all threads [default: 1000000, or 20000 if registers are read]
    #[arg(long, value_name = "N")]
    max_frames: Option<usize>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Write the walks as a scenario, for `show`, `shrink` and `export`
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    sides: Sides,
}

#[derive(Serialize)]
struct Report<'a> {
    threads: &'a [Thread],
    /// Those of the first thread.
    frames: &'a [Frame],
    warnings: &'a [String],
    #[serde(flatten)]
    comparison: Option<&'a Comparison>,
}

/// What an oracle made of the same frames.
#[derive(Serialize)]
struct Comparison {
    oracle: String,
    /// The frames that the reference unwound.
    unwound: usize,
    /// Those of them that the filters left.
    compared: usize,
    /// How often each known divergence dropped something.
    known: BTreeMap<String, u64>,
    findings: Vec<Finding>,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<Status> {
        let sysroot = self.sysroot.display();
        ensure!(self.sysroot.is_dir(), "--sysroot {sysroot} is not a folder");
        let registers = self.registers || self.save.is_some() || self.sides.oracle.is_some();
        let detail = Detail {
            registers,
            max_frames: (self.max_frames).unwrap_or(MAX_FRAMES[usize::from(registers)]),
        };
        let mut backtrace = Backtrace::of(&self.executable, &self.core, &self.sysroot, detail)?;
        for warning in &backtrace.warnings {
            terminal::note(format_args!("warning: {}", printable_line(warning)));
        }
        if let Some(path) = &self.save {
            self.force.write(path, backtrace.scenario().to_string())?;
        }
        let comparison = match self.sides.oracle {
            Some(_) => Some(self.compare(&backtrace.scenario())?),
            None => None,
        };
        if !self.registers {
            let frames = backtrace.threads.iter_mut().flat_map(|it| &mut it.frames);
            frames.for_each(Frame::hide_registers);
        }
        self.print(&backtrace, comparison.as_ref())?;

        let differs = (comparison.as_ref()).is_some_and(|it| !it.findings.is_empty());
        if differs || backtrace.threads.iter().any(|it| it.stopped.is_some()) {
            return Ok(Status::Finding);
        }
        ensure!(
            comparison.is_none_or(|comparison| comparison.compared > 0),
            "nothing was compared; give --no-known to compare the frames that were dropped"
        );
        Ok(Status::Success)
    }

    fn compare(&self, scenario: &Scenario<Uwx>) -> anyhow::Result<Comparison> {
        let (pairing, _) = self.sides.pair::<Uwx>()?;
        let mut filters = pairing.filters.clone();
        let failure = (pairing.rig()).try_both_sides(scenario, &mut filters, Care::Confirm)?;
        let finding = failure.map(|failure| {
            let path = self.save.as_ref().unwrap_or(&self.core);
            let mut finding = Finding::new(&failure, &path.to_string_lossy(), &pairing);
            if self.save.is_none() {
                finding.line = None;
                finding.replay = "add --save FILE to this command, for a scenario".into();
            }
            finding
        });
        let caught = filters.catches().filter(|&(_, catches)| catches > 0);
        Ok(Comparison {
            oracle: (pairing.oracle.iter().map(|oracle| oracle.name())).collect(),
            unwound: Uwx::units(scenario),
            compared: Uwx::units(&pairing.filters.clone().apply(scenario)),
            known: caught.map(|(name, count)| (name.into(), count)).collect(),
            findings: finding.into_iter().collect(),
        })
    }

    fn print(&self, backtrace: &Backtrace, comparison: Option<&Comparison>) -> anyhow::Result<()> {
        let threads = &backtrace.threads;
        if self.json {
            return terminal::print_json(&Report {
                threads,
                frames: &threads[0].frames,
                warnings: &backtrace.warnings,
                comparison,
            });
        }
        for (index, thread) in threads.iter().enumerate() {
            let gap = if index > 0 { "\n" } else { "" };
            terminal::print(format_args!("{gap}{thread}"))?;
        }
        let Some(comparison) = comparison else {
            return Ok(());
        };
        let frames = share(
            comparison.compared as u64,
            comparison.unwound as u64,
            "frames",
        );
        let oracle = &comparison.oracle;
        terminal::print(match comparison.findings.first() {
            Some(finding) => format!("\n{finding:.DIFF_LINES$}{oracle} disagrees\n"),
            None => format!("\n{oracle} agrees on {frames}\n"),
        })?;
        for (name, catches) in &comparison.known {
            terminal::print(format_args!("  filtered: {name} ({catches})\n"))?;
        }
        Ok(())
    }
}
