//! Results on standard output, and progress on standard error.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::time::Duration;

use anyhow::Context;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use lockstep::rig::Tally;
use serde::Serialize;

/// How many lines of a finding's diff are shown where there may be many findings.
pub const DIFF_LINES: usize = 24;

/// Writes a result, in colour only where that is wanted.
pub fn print(result: impl Display) -> anyhow::Result<()> {
    finish(
        anstream::stdout()
            .lock()
            .write_all(result.to_string().as_bytes()),
    )
}

pub fn print_bytes(bytes: &[u8]) -> anyhow::Result<()> {
    finish(io::stdout().write_all(bytes))
}

pub fn print_json(result: &impl Serialize) -> anyhow::Result<()> {
    print_bytes((serde_json::to_string_pretty(result)? + "\n").as_bytes())
}

/// A reader that has gone away has all that it wants, and the exit status stays what it was.
fn finish(written: io::Result<()>) -> anyhow::Result<()> {
    match written.and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to standard output"),
    }
}

/// Writes a line that is not a result.
pub fn note(message: impl Display) {
    _ = writeln!(anstream::stderr(), "{message}");
}

/// A progress bar, which shows only on a terminal and goes when it is dropped.
pub fn progress(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = ProgressBar::new(0)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(200));
    bar
}

/// A number with its noun: "1 finding", "2 findings".
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!("{} {noun}s", indicatif::HumanCount(number)),
    }
}

/// "3 of 40 calls (7.5%)".
pub fn share(part: u64, whole: u64, noun: &str) -> String {
    let percent = 100.0 * part as f64 / whole.max(1) as f64;
    let [part, whole] = [part, whole].map(indicatif::HumanCount);
    format!("{part} of {whole} {noun} ({percent:.1}%)")
}

/// What the filters took, and what failed without repeating, as indented lines.
pub fn describe_filtering(tally: &Tally, unit: &str, verbose: bool) -> String {
    let mut text = String::new();
    if !tally.known.is_empty() {
        let dropped = share(tally.units_filtered, tally.units, unit);
        text += &format!(
            "  {} dropped {dropped}\n",
            count(tally.known.len(), "known divergence")
        );
    }
    for (name, catches) in tally.known.iter().filter(|_| verbose) {
        text += &format!("    {catches:>8}  {name}\n");
    }
    if tally.unrepeated > 0 {
        text += &format!(
            "  {} failed among others, but not alone in a fresh worker\n",
            count(tally.unrepeated, "case")
        );
    }
    text
}
