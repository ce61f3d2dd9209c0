//! A check's results on a terminal.

use std::fmt::Write;

use super::{DIFF_LINES, by_weight, words};
use crate::check::{Comparison, Opponent, Report, Status};

/// How many findings are shown with their diffs. The others get a line each.
const IN_FULL: usize = 20;

/// The findings and then the totals, in ANSI styles.
pub fn text(report: &Report, verbose: bool) -> String {
    let (mut text, findings) = (String::new(), by_weight(&report.findings));
    let in_full = if verbose { usize::MAX } else { IN_FULL };
    for finding in findings.iter().take(in_full) {
        _ = writeln!(text, "{finding:.DIFF_LINES$}");
    }
    for finding in findings.iter().skip(in_full) {
        _ = writeln!(text, "{}: {}", finding.place(), finding.summary);
    }
    if findings.len() > in_full {
        text += "Give --verbose or --html FILE for the diffs of these.\n\n";
    }
    for comparison in &report.comparisons {
        _ = writeln!(text, "{}: {}", comparison.title(), score(comparison));
        text += &words::notes(comparison, verbose);
    }
    for line in words::caveats(report) {
        _ = writeln!(text, "{line}");
    }
    text + &words::summary(report) + "\n"
}

fn score(comparison: &Comparison) -> String {
    let pass = comparison.total(&[Status::Agrees, Status::Known]);
    let fail = comparison.total(&[Status::Fails]);
    match comparison.opponent {
        Opponent::Judge => {
            let unjudged = comparison.total(&[Status::NotJudged]);
            format!("{pass} right, {fail} wrong, {unjudged} not judged")
        }
        Opponent::Live | Opponent::Recording => format!("{pass} agree, {fail} differ"),
    }
}
