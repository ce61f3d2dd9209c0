//! A check's results as Markdown, for the page of a CI job.
//!
//! All text from outside is in code spans and fenced blocks, where a forge finds no markup, links,
//! mentions or emoji.

use std::fmt::Write;

use super::{by_weight, count, plain, words};
use crate::check::Report;
use crate::finding::Finding;

/// How many findings are shown with their diffs.
const IN_FULL: usize = 10;
/// How many more get a line each. GitHub shows no summary of more than 1 MiB.
const IN_BRIEF: usize = 90;

/// The summary.
pub fn markdown(report: &Report) -> String {
    let (outcome, summary) = (words::outcome(report), words::summary(report));
    let mut text = format!("## lockstep check {outcome}: {summary}\n\n");
    _ = writeln!(text, "| Comparison | {} |", words::COLUMNS.join(" | "));
    _ = writeln!(text, "|---|{}", "--:|".repeat(words::COLUMNS.len()));
    for comparison in &report.comparisons {
        // A table is cut into cells before code spans are looked for.
        let title = code(&comparison.title()).replace('|', "\\|");
        let totals = words::totals(comparison).map(|total| total.to_string());
        _ = writeln!(text, "| {title} | {} |", totals.join(" | "));
    }
    let remarks = words::remarks(report);
    if !remarks.is_empty() {
        text += &block("text", &remarks.join("\n"));
    }

    let mut findings = by_weight(&report.findings).into_iter();
    for finding in findings.by_ref().take(IN_FULL) {
        _ = writeln!(text, "\n### {}", code(&finding.place()));
        text += &block("diff", &as_diff(finding));
    }
    if findings.len() > 0 {
        _ = writeln!(text, "\n### {}\n", count(findings.len(), "more finding"));
    }
    for finding in findings.by_ref().take(IN_BRIEF) {
        _ = writeln!(
            text,
            "- {} {}",
            code(&finding.place()),
            code(&finding.summary)
        );
    }
    if findings.len() > 0 {
        _ = writeln!(text, "- and {} that `--html` shows", findings.len());
    }
    text
}

/// The finding with the signs of its rows in the first column, where a highlighter looks for them.
fn as_diff(finding: &Finding) -> String {
    let text = plain(finding);
    let rest = text.lines().skip(1);
    let rest = rest.map(|line| line.strip_prefix("  ").unwrap_or(line));
    let lines: Vec<_> = std::iter::once(&*finding.summary).chain(rest).collect();
    lines.join("\n")
}

fn code(text: &str) -> String {
    match fence(text, 1).as_str() {
        "`" => format!("`{text}`"),
        fence => format!("{fence} {text} {fence}"),
    }
}

fn block(language: &str, text: &str) -> String {
    let fence = fence(text, 3);
    format!("\n{fence}{language}\n{text}\n{fence}\n")
}

/// A run of backticks that is longer than any in the text.
fn fence(text: &str, shortest: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max();
    "`".repeat(shortest.max(longest.unwrap_or_default() + 1))
}
