//! Phrases that all the reports share.

use crate::check::{Comparison, Opponent, Report, Status};
use crate::rig::Tally;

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

/// The heads of a table with a row for each comparison, whose cells are its [`totals`].
pub const COLUMNS: [&str; 4] = ["Agree", "Known", "Fail", "Undecided"];

/// A comparison's scenarios, counted under [`COLUMNS`].
pub fn totals(comparison: &Comparison) -> [usize; 4] {
    [
        &[Status::Agrees][..],
        &[Status::Known],
        &[Status::Fails],
        &[Status::NotJudged, Status::Stale, Status::Unrecorded],
    ]
    .map(|statuses| comparison.total(statuses))
}

/// The word for how a check ends, in step with its exit status.
pub fn outcome(report: &Report) -> &'static str {
    match (report.findings.is_empty(), report.ensure_complete()) {
        (false, _) => "failed",
        (true, Err(_)) => "incomplete",
        (true, Ok(())) => "passed",
    }
}

/// "40 scenarios compared, 1 finding".
pub fn summary(report: &Report) -> String {
    let findings = count(report.findings.len(), "finding");
    format!("{} compared, {findings}", count(report.cases, "scenario"))
}

/// What limits the worth of a check's result.
pub fn caveats(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    if report.skipped > 0 {
        let skipped = count(report.skipped, "scenario");
        lines.push(format!("skipped {skipped} of an API with no oracle"));
    }
    let mut opponents = report
        .comparisons
        .iter()
        .map(|comparison| comparison.opponent);
    if opponents.any(|opponent| opponent == Opponent::Recording) {
        let line =
            "These are recordings: no original library was run. Give --oracle LIB to run one.";
        lines.push(line.to_owned());
    }
    lines
}

/// All that a page says below its table: the lines that a terminal has there, and any error.
pub fn remarks(report: &Report) -> Vec<String> {
    let error = report
        .ensure_complete()
        .err()
        .map(|error| error.to_string());
    let mut lines = Vec::from_iter(error);
    for comparison in &report.comparisons {
        let notes = notes(comparison, false);
        let notes = notes.lines().map(str::trim_start);
        lines.extend(notes.map(|note| format!("{}: {note}", comparison.name)));
    }
    lines.extend(caveats(report));
    lines
}

/// What there is to say about a comparison beside its totals, as indented lines.
pub fn notes(comparison: &Comparison, verbose: bool) -> String {
    /// How many scenarios with no recording are named.
    const NAMED: usize = 10;
    let mut text = describe_filtering(&comparison.tally, comparison.unit, verbose);
    for name in &comparison.fixed {
        text += &format!("  fixed, so no longer to be expected: {name}\n");
    }
    let named = if verbose { usize::MAX } else { NAMED };
    for status in Status::MISSING {
        let (words, total) = (status.describe(), comparison.total(&[status]));
        for scenario in comparison.with_status(status).take(named) {
            text += &format!("  {words}: {scenario}\n");
        }
        if total > named {
            text += &format!("  {words}: {} more\n", total - named);
        }
    }
    text
}
