//! A check's results as one page, which needs no script and no other file.

use std::collections::BTreeMap;

use indicatif::HumanCount;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{by_weight, count, words};
use crate::ApiName;
use crate::check::{Comparison, Opponent, Report, Standing, Usage};
use crate::diff::Side;
use crate::finding::{Finding, Mark};

const STYLE: &str = include_str!("page.css");
/// Were markup ever to get through, a browser would still run nothing and fetch nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
/// How many lines of a finding's diff are shown.
const DIFF_LINES: usize = 80;
/// How many findings of a group are listed before the rest are folded away.
const UNFOLDED: usize = 5;

/// The page.
pub fn html(report: &Report) -> String {
    let outcome = words::outcome(report);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { "lockstep check " (outcome) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                h1 { "lockstep check " span.(outcome) { (outcome) } }
                p { (words::summary(report)) }
                nav {
                    @if !report.findings.is_empty() { a href="#findings" { "Findings" } }
                    a href="#functions" { "Functions" }
                    @if !report.reasons.is_empty() { a href="#known" { "Known divergences" } }
                }
                (overview(report))
                @if !report.findings.is_empty() { (findings(report)) }
                h2 #functions { "Functions" }
                p.note {
                    "Numbers count scenarios. A known divergence dropped or changed some of the "
                    "function's calls, and the rest agree. A function is undecided if each "
                    "scenario that calls it fails elsewhere, or was not compared or judged."
                }
                @for api in ApiName::all() { (matrix(report, api)) }
                @if !report.reasons.is_empty() { (known_divergences(report)) }
                footer { "lockstep " (env!("CARGO_PKG_VERSION")) }
            }
        }
    };
    page.into_string()
}

fn overview(report: &Report) -> Markup {
    html! {
        table.overview {
            thead { tr { th { "Scenarios" } @for head in words::COLUMNS { th { (head) } } } }
            @for comparison in &report.comparisons {
                tr {
                    th scope="row" { (comparison.title()) }
                    @for total in words::totals(comparison) { td { (HumanCount(total as u64)) } }
                }
            }
        }
        ul.note { @for remark in words::remarks(report) { li { (remark) } } }
    }
}

/// The name of the findings of one comparison that are put down to one function.
fn anchor(comparison: usize, function: Option<&str>) -> String {
    format!("findings-{comparison}-{}", function.unwrap_or_default())
}

fn findings(report: &Report) -> Markup {
    let is_few = report.findings.len() <= UNFOLDED;
    html! {
        h2 #findings { "Findings" }
        @for (index, comparison) in report.comparisons.iter().enumerate() {
            @let groups = by_function(report, comparison);
            @if !groups.is_empty() { h3 { (comparison.title()) } }
            @for (function, group) in groups {
                @let (first, rest) = group.split_at(group.len().min(UNFOLDED));
                section id=(anchor(index, function)) {
                    h4 {
                        code { (function.unwrap_or("clean-up")) }
                        " " span.note { (count(group.len(), "finding")) }
                    }
                    @for (nth, one) in first.iter().enumerate() {
                        (finding(report, one, nth == 0 || is_few))
                    }
                    @if !rest.is_empty() {
                        details.more {
                            summary { (rest.len()) " more" }
                            @for one in rest { (finding(report, one, false)) }
                        }
                    }
                }
            }
        }
    }
}

fn by_function<'a>(
    report: &'a Report,
    comparison: &Comparison,
) -> BTreeMap<Option<&'a str>, Vec<&'a Finding>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    let outcomes = comparison.scenarios.iter();
    let findings = outcomes.filter_map(|outcome| Some(&report.findings[outcome.finding?]));
    for finding in by_weight(findings) {
        let function = finding.function.as_deref();
        groups.entry(function).or_default().push(finding);
    }
    groups
}

fn finding(report: &Report, finding: &Finding, is_open: bool) -> Markup {
    let details = finding.details(DIFF_LINES);
    let class = |mark| match mark {
        Mark::Row(Side::Expected) => Some("removed"),
        Mark::Row(Side::Actual) => Some("added"),
        Mark::Note => Some("note"),
        Mark::Row(Side::Both) | Mark::Output => None,
    };
    html! {
        details.finding open[is_open] {
            summary { b { (finding.summary) } " " code.note { (finding.place()) } }
            dl {
                @if !finding.statement.is_empty() {
                    dt { "Statement" } dd { code { (finding.statement) } }
                }
                @if let Some(name) = &finding.known {
                    dt { "Known as" }
                    dd { code { (name) } @if let Some(why) = report.reasons.get(name) { ": " (why) } }
                }
                dt { "Verdict" } dd { (finding.verdict) }
                dt { "Replay" } dd { code { (finding.replay) } }
            }
            @if !details.is_empty() {
                pre { @for (mark, line) in details { span class=[class(mark)] { (line) "\n" } } }
            }
        }
    }
}

/// Each function of an API against each of its oracles.
fn matrix(report: &Report, api: ApiName) -> Markup {
    let comparisons = report.comparisons.iter().enumerate();
    let columns: Vec<_> = comparisons
        .filter(|(_, column)| column.api == api)
        .collect();
    html! {
        @if let Some((_, first)) = columns.first() {
            div.wide { table.matrix {
                thead { tr {
                    th { (api) }
                    @for (_, column) in &columns {
                        th { (column.name) @if column.opponent == Opponent::Judge { " (judge)" } }
                    }
                } }
                @for &function in first.functions.0.keys() {
                    tr {
                        th scope="row" {
                            code { @for word in function.split_inclusive('_') { (word) wbr; } }
                        }
                        @for &(index, column) in &columns {
                            (cell(column.functions.0[function], &anchor(index, Some(function))))
                        }
                    }
                }
            } }
        }
    }
}

fn cell(usage: Usage, anchor: &str) -> Markup {
    let all = usage.agrees + usage.known + usage.fails + usage.undecided;
    let share = |part| html! { " " small { (part) "/" (all) } };
    html! {
        @match usage.standing() {
            Standing::Fails => td.failed { a href={ "#" (anchor) } { "fails" } (share(usage.fails)) },
            Standing::Known => td.known { "known divergence" (share(usage.known)) },
            Standing::Agrees => td.passed { "agrees" (share(usage.agrees)) },
            Standing::Undecided => td.note { "undecided" (share(usage.undecided)) },
            Standing::NotExercised => td.note { "not exercised" },
        }
    }
}

fn known_divergences(report: &Report) -> Markup {
    html! {
        h2 #known { "Known divergences" }
        dl.reasons {
            @for (name, reason) in &report.reasons {
                dt { code { (name) } }
                dd {
                    (reason)
                    @for comparison in &report.comparisons {
                        @if let Some(&catches) = comparison.tally.known.get(name) {
                            " " span.note {
                                "Filtered " (count(catches, "time")) " for " (comparison.name) "."
                            }
                        }
                    }
                }
            }
        }
    }
}
