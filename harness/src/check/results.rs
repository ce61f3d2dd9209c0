//! What a check found.

use std::collections::BTreeMap;

use anyhow::ensure;
use serde::Serialize;

use super::Coverage;
use crate::ApiName;
use crate::finding::Finding;
use crate::rig::Tally;

/// The results of a check.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// The number of times that a scenario was compared with an oracle.
    pub cases: u64,
    /// The number of scenarios of an API that no oracle implements.
    pub skipped: usize,
    /// Each oracle's results, and each judge's.
    pub comparisons: Vec<Comparison>,
    /// Each failure.
    pub findings: Vec<Finding>,
    /// The reason of each known divergence that a library shows, by name.
    pub reasons: BTreeMap<String, String>,
}

/// What stood on the other side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Opponent {
    /// A judge.
    Judge,
    /// A library.
    Live,
    /// A recording of a library.
    Recording,
}

/// The results of one oracle or judge.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// The API.
    pub api: ApiName,
    /// The name of the library, recording or judge.
    pub name: String,
    /// Which of these it is.
    pub opponent: Opponent,
    /// The name of the reference or the baseline.
    pub expected: String,
    /// What the tally's units are.
    pub unit: &'static str,
    /// The work done.
    #[serde(flatten)]
    pub tally: Tally,
    /// The expected divergences that the oracle does not show.
    pub fixed: Vec<String>,
    /// Each function's results.
    pub functions: Coverage,
    /// Each scenario's result.
    pub scenarios: Vec<Outcome>,
}

/// One scenario's result against one oracle or judge.
#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    /// Its path.
    pub scenario: String,
    /// The result.
    pub status: Status,
    /// If it fails, the index of its finding in the report.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finding: Option<usize>,
}

/// How a scenario fared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// The sides agree, or the judge finds the reference right.
    Agrees,
    /// They agree on what the known divergences leave.
    Known,
    /// There is a finding.
    Fails,
    /// The judge cannot tell.
    NotJudged,
    /// It has changed since it was recorded.
    Stale,
    /// The recording does not hold it.
    Unrecorded,
}

impl Status {
    /// The ways in which a scenario can lack a recording.
    pub const MISSING: [Self; 2] = [Self::Stale, Self::Unrecorded];

    /// The words for it in a report.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Agrees => "agrees",
            Self::Known => "known divergence",
            Self::Fails => "fails",
            Self::NotJudged => "not judged",
            Self::Stale => "stale, changed since it was recorded",
            Self::Unrecorded => "not recorded",
        }
    }
}

impl Comparison {
    /// The scenarios that fared so.
    pub fn with_status(&self, status: Status) -> impl Iterator<Item = &str> {
        let outcomes = self.scenarios.iter();
        let outcomes = outcomes.filter(move |outcome| outcome.status == status);
        outcomes.map(|outcome| outcome.scenario.as_str())
    }

    /// The number of scenarios that fared in one of these ways.
    pub fn total(&self, statuses: &[Status]) -> usize {
        let outcomes = self.scenarios.iter();
        outcomes
            .filter(|outcome| statuses.contains(&outcome.status))
            .count()
    }

    /// Appends the findings that its outcomes index to `all`, which they index from then on.
    pub(super) fn move_findings(&mut self, own: Vec<Finding>, all: &mut Vec<Finding>) {
        let outcomes = self.scenarios.iter_mut();
        for index in outcomes.filter_map(|outcome| outcome.finding.as_mut()) {
            *index += all.len();
        }
        all.extend(own);
    }

    /// What was held against what.
    pub fn title(&self) -> String {
        let relation = match self.opponent {
            Opponent::Judge => "judged by",
            Opponent::Live => "against",
            Opponent::Recording => "against the recording",
        };
        format!("{}: {} {relation} {}", self.api, self.expected, self.name)
    }
}

impl Report {
    /// Fails if some scenario could not be compared, or none was.
    pub fn ensure_complete(&self) -> anyhow::Result<()> {
        let comparisons = self.comparisons.iter();
        let missing: usize = comparisons.clone().map(|c| c.total(&Status::MISSING)).sum();
        ensure!(
            missing == 0,
            "scenarios with no current recording: {missing}; give a live --oracle, or run `lockstep record`"
        );
        ensure!(
            self.cases > 0,
            "nothing was compared: no scenario is of an oracle's API"
        );
        let mut total = Tally::default();
        for comparison in comparisons.filter(|c| c.opponent != Opponent::Judge) {
            total += comparison.tally.clone();
        }
        total.ensure_compared()
    }
}
