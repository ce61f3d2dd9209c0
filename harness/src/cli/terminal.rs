//! Results on standard output, and progress on standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::time::Duration;

use anyhow::Context;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

/// Writes a result, in colour only where that is wanted.
pub fn print(result: impl Display) -> anyhow::Result<()> {
    print_to(anstream::stdout().lock(), result)
}

/// Writes a result that may be long, and has no styles to strip.
pub fn print_plain(result: impl Display) -> anyhow::Result<()> {
    print_to(io::stdout().lock(), result)
}

fn print_to(out: impl Write, result: impl Display) -> anyhow::Result<()> {
    let mut out = BufWriter::new(out);
    finish(write!(out, "{result}").and_then(|()| out.flush()))
}

pub fn print_bytes(bytes: &[u8]) -> anyhow::Result<()> {
    finish(io::stdout().write_all(bytes))
}

pub fn print_json(result: &impl Serialize) -> anyhow::Result<()> {
    print_plain(serde_json::to_string_pretty(result)? + "\n")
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
