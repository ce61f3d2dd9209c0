//! A failure as it is reported: plain data that is the same for every API.

use std::fmt;

use anstyle::Style;
use serde::{Deserialize, Serialize};

use crate::api::Verdict;
use crate::diff::{Change, Hunk, Side};
use crate::failure::{Failure, Fault};
use crate::pairing::Pairing;
use crate::rig::judge;
use crate::text::printable_line;
use crate::{Api, ApiName, Scenario};

/// The most lines of diff in a finding.
const MAX_DIFF_LINES: usize = 400;
/// The most characters in one of its lines.
const MAX_LINE: usize = 240;

/// One reported failure. No text in it holds a control character but for line ends and tabs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// The API.
    pub api: ApiName,
    /// The path of the scenario.
    pub scenario: String,
    /// The line of the statement to blame, unless the fault shows in the clean-up after the last.
    pub line: Option<usize>,
    /// That statement.
    pub statement: String,
    /// The C function that it is put down to.
    pub function: Option<String>,
    /// What happened, in one line.
    pub summary: String,
    /// The name of the reference or the baseline.
    pub expected: String,
    /// The name of the oracle, unless the judge convicts the reference.
    pub oracle: Option<String>,
    /// Whether the meaning changed, if both sides gave output.
    pub change: Option<Change>,
    /// Who is wrong.
    pub wrong: Wrong,
    /// Who is wrong and by which judge, or why no judge can tell.
    pub verdict: String,
    /// The decoded differences, the weightiest first.
    pub diff: Vec<Excerpt>,
    /// The number of changed rows that `diff` leaves out.
    pub rows_omitted: usize,
    /// How a worker ended and what it printed, a sanitizer's report included.
    pub report: Option<String>,
    /// What a known divergence would give as its `@symptom`.
    pub symptom: Option<String>,
    /// The known divergence that this is an instance of.
    pub known: Option<String>,
    /// The command that shows it again.
    pub replay: String,
}

/// Who a judge finds wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Wrong {
    /// The reference, or the baseline.
    Expected,
    /// The oracle.
    Oracle,
    /// Both sides.
    Both,
    /// No judge can tell.
    Unknown,
}

/// What a line of a finding's details is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// A row of the diff, or the name of a side.
    Row(Side),
    /// A remark on the rows.
    Note,
    /// What a worker printed.
    Output,
}

/// Changed rows of one part of the output, with some context.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Excerpt {
    /// The section or frame.
    pub part: String,
    /// Whether they change the meaning.
    pub change: Change,
    /// The scenario line that caused the change.
    pub line: Option<usize>,
    /// The rows as text.
    pub rows: Vec<(Side, String)>,
}

impl Finding {
    /// Describes a failure of the scenario in the file `path`.
    pub fn new<A: Api>(failure: &Failure<A>, path: &str, pairing: &Pairing) -> Self {
        let (scenario, expected) = (&failure.scenario, pairing.expected_name());
        let oracle = failure
            .difference()
            .and(pairing.oracle.as_ref())
            .map(|oracle| oracle.name());
        let (wrong, verdict) = rule(failure, expected, oracle.unwrap_or_default());
        failure.with_hunks(|hunks| {
            let culprit = failure.culprit(hunks);
            let statement = scenario.statements().get(culprit);
            let summary = match (failure.death(), hunks.first()) {
                (Some(death), _) => format!("{} in {}", death.cause, failure.keyword(culprit)),
                (None, Some(hunk)) => format!(
                    "{}: {} in {}",
                    failure.keyword(culprit),
                    hunk.change.describe(),
                    hunk.part
                ),
                (None, None) => format!("{}: wrong result", failure.keyword(culprit)),
            };
            let (diff, rows_omitted) = excerpts(scenario, hunks);
            Self {
                api: ApiName::of::<A>(),
                scenario: printable_line(path),
                line: line_of(scenario, culprit),
                statement: statement
                    .map(|statement| cut(&statement.to_string()))
                    .unwrap_or_default(),
                function: [culprit, failure.statement()]
                    .into_iter()
                    .find_map(|at| A::functions(failure.keyword(at)).first().copied())
                    .map(String::from),
                summary: cut(&summary),
                expected: expected.to_owned(),
                oracle: oracle.map(String::from),
                change: hunks.first().map(|hunk| hunk.change),
                wrong,
                verdict,
                diff,
                rows_omitted,
                report: failure.death().map(|death| death.report.clone()),
                symptom: failure
                    .difference()
                    .map(|difference| difference.actual.symptom()),
                known: None,
                replay: printable_line(&pairing.replay(path, oracle.is_some())),
            }
        })
    }

    /// The file and line to look at.
    pub fn place(&self) -> String {
        match self.line {
            Some(line) => format!("{}:{line}", self.scenario),
            None => self.scenario.clone(),
        }
    }

    /// The lines of the diff and of the worker's report, with at most `room` rows of them.
    pub fn details(&self, mut room: usize) -> Vec<(Mark, String)> {
        let (mut lines, mut omitted) = (Vec::new(), self.rows_omitted);
        if let (Some(oracle), false) = (&self.oracle, self.diff.is_empty()) {
            for (side, name) in [(Side::Expected, &self.expected), (Side::Actual, oracle)] {
                lines.push((Mark::Row(side), format!("{0}{0}{0} {name}", side.sign())));
            }
        }
        for excerpt in &self.diff {
            let (shown, rest) = excerpt.rows.split_at(room.min(excerpt.rows.len()));
            if !shown.is_empty() {
                let (part, change) = (&excerpt.part, excerpt.change.describe());
                let from = excerpt.line.map(|line| format!(", from line {line}"));
                let from = from.unwrap_or_default();
                lines.push((Mark::Note, format!("@@ {part}: {change}{from}")));
            }
            for (side, text) in shown {
                lines.push((Mark::Row(*side), format!("{} {text}", side.sign())));
            }
            room -= shown.len();
            omitted += rest.iter().filter(|(side, _)| *side != Side::Both).count();
        }
        if omitted > 0 {
            lines.push((Mark::Note, format!("... and {omitted} more changed rows")));
        }
        let output = self.report.iter().flat_map(|report| report.lines());
        let output = output.take(room.max(1));
        lines.extend(output.map(|line| (Mark::Output, format!("| {line}"))));
        lines
    }
}

fn line_of<A: Api>(scenario: &Scenario<A>, statement: usize) -> Option<usize> {
    (statement < scenario.statements().len()).then(|| scenario.line(statement))
}

/// One printable line of a readable length.
fn cut(text: &str) -> String {
    let mut line: String = text.chars().take(MAX_LINE).collect();
    if line.len() < text.len() {
        line.push_str("...");
    }
    printable_line(&line)
}

/// Asks the judge about each side.
fn rule<A: Api>(failure: &Failure<A>, expected: &str, oracle: &str) -> (Wrong, String) {
    let scenario = &failure.scenario;
    let accuse = |name: &str, died: bool, statement: usize, reason: &str| {
        let place = line_of(scenario, statement).map(|line| format!(" at line {line}"));
        let by = if died {
            String::new()
        } else {
            format!(", says {}", A::JUDGE)
        };
        format!(
            "{name} is wrong{}{by}: {}",
            place.unwrap_or_default(),
            cut(reason)
        )
    };
    let sides = match &failure.fault {
        Fault::Convicted { statement, reason } => {
            return (
                Wrong::Expected,
                accuse(expected, failure.death().is_some(), *statement, reason),
            );
        }
        Fault::Differs { actual, .. } => [(expected, &failure.expected), (oracle, actual)],
    };
    let mut doubt = format!("{} finds that both mean what was asked for", A::JUDGE);
    let accusations = sides.map(|(name, transcript)| match judge(scenario, transcript) {
        Verdict::Wrong { statement, reason } => {
            Some(accuse(name, transcript.death.is_some(), statement, &reason))
        }
        Verdict::NotJudged(reason) => {
            doubt = cut(&reason);
            None
        }
        Verdict::Right => None,
    });
    match accusations {
        [Some(first), Some(second)] => (Wrong::Both, format!("{first}; and {second}")),
        [Some(only), None] => (Wrong::Expected, only),
        [None, Some(only)] => (Wrong::Oracle, only),
        [None, None] => (
            Wrong::Unknown,
            format!("no judge can tell who is wrong: {doubt}"),
        ),
    }
}

/// The hunks as text, as far as there is room, and the number of changed rows left out.
fn excerpts<A: Api>(scenario: &Scenario<A>, hunks: &[Hunk<'_>]) -> (Vec<Excerpt>, usize) {
    let (mut excerpts, mut room, mut omitted) = (Vec::new(), MAX_DIFF_LINES, 0);
    for hunk in hunks {
        let mut rows = Vec::new();
        for &(side, row) in &hunk.rows {
            if room == 0 {
                omitted += usize::from(side != Side::Both);
                continue;
            }
            // A long block that did not change needs only its first line.
            let lines = row
                .lines()
                .into_iter()
                .take(if side == Side::Both { 1 } else { room });
            for line in lines {
                rows.push((side, cut(&line)));
                room -= 1;
            }
        }
        if !rows.is_empty() {
            let line = hunk
                .statement()
                .and_then(|statement| line_of(scenario, statement));
            excerpts.push(Excerpt {
                part: cut(hunk.part),
                change: hunk.change,
                line,
                rows,
            });
        }
    }
    (excerpts, omitted)
}

/// The finding in ANSI styles, which the stream strips where they are not wanted. A precision, as
/// in `{:.20}`, limits the lines of the diff.
impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (bold, dim) = (Style::new().bold(), Style::new().dimmed());
        writeln!(out, "{bold}{}: {}{bold:#}", self.place(), self.summary)?;
        if !self.statement.is_empty() {
            writeln!(out, "    {}", self.statement)?;
        }
        if let Some(known) = &self.known {
            writeln!(out, "  known divergence: {known}")?;
        }
        writeln!(out, "  verdict: {}", self.verdict)?;
        for (mark, line) in self.details(out.precision().unwrap_or(usize::MAX)) {
            let style = match mark {
                Mark::Row(side) => side.style(),
                Mark::Note => dim,
                Mark::Output => Style::new(),
            };
            writeln!(out, "  {style}{line}{style:#}")?;
        }
        writeln!(out, "  replay: {}", self.replay)
    }
}
