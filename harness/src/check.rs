//! The gate: a corpus against oracles, live or recorded, and before the judges.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, ensure};
use indicatif::ProgressBar;
use serde::Serialize;

use crate::api::Verdict;
use crate::corpus::{Corpus, Kind, Source};
use crate::finding::Finding;
use crate::known::{Catalogue, Expectations};
use crate::pairing::{Pairing, Settings};
use crate::recording::Recording;
use crate::rig::{Care, Oracle, Rig, Tally, Test};
use crate::{Api, ApiName, Implementation, Scenario, with_api};

/// Scenarios are read and run in batches of about this much text.
const BATCH_BYTES: usize = 4 << 20;

/// What to check.
#[derive(Clone, Debug, Default)]
pub struct Check {
    /// Scenarios, known divergences and recordings, or folders of them. If they hold no scenario,
    /// the built-in corpus is checked.
    pub paths: Vec<PathBuf>,
    /// The libraries under test. With none, recordings stand in.
    pub oracles: Vec<Implementation>,
    /// Libraries in the reference's place, at most one for each API.
    pub baselines: Vec<Implementation>,
    /// The known divergences that an oracle may show, if not all.
    pub expected: Option<Expectations>,
    /// How to compare.
    pub settings: Settings,
}

/// What a check found.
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

impl Comparison {
    /// The scenarios that fared so.
    pub fn with_status(&self, status: Status) -> impl Iterator<Item = &str> {
        let outcomes = self
            .scenarios
            .iter()
            .filter(move |outcome| outcome.status == status);
        outcomes.map(|outcome| outcome.scenario.as_str())
    }
}

impl Report {
    /// Fails if some scenario could not be compared, or none was.
    pub fn ensure_complete(&self) -> anyhow::Result<()> {
        let outcomes = self
            .comparisons
            .iter()
            .flat_map(|comparison| &comparison.scenarios);
        let missing =
            outcomes.filter(|outcome| matches!(outcome.status, Status::Stale | Status::Unrecorded));
        let missing = missing.count();
        ensure!(
            missing == 0,
            "scenarios with no current recording: {missing}; give a live --oracle, or run `lockstep record`"
        );
        let units = self
            .comparisons
            .iter()
            .filter(|c| c.opponent != Opponent::Judge);
        let units: u64 = units.map(|c| c.tally.units - c.tally.units_filtered).sum();
        ensure!(
            self.cases > 0,
            "nothing was compared: no scenario is of an oracle's API"
        );
        ensure!(
            units > 0,
            "nothing was compared: the scenarios are empty, or all in them is filtered out"
        );
        Ok(())
    }
}

impl Check {
    /// Runs the check.
    pub fn run(&self, progress: &ProgressBar) -> anyhow::Result<Report> {
        let (given, built_in) = (Corpus::read(&self.paths)?, Corpus::built_in()?);
        let corpus = given.or_built_in(&self.paths, &built_in)?;
        for baseline in &self.baselines {
            let (api, name) = (baseline.api, &baseline.name);
            ensure!(
                self.oracles.iter().any(|oracle| oracle.api == api),
                "the baseline {name} needs an --oracle of the {api} API"
            );
            ensure!(
                self.baselines
                    .iter()
                    .filter(|other| other.api == api)
                    .count()
                    == 1,
                "there are two baselines for the {api} API"
            );
        }
        ensure!(
            self.expected.is_none() || !self.oracles.is_empty(),
            "--expect needs a live --oracle"
        );
        let mut report = Report::default();
        for api in ApiName::all() {
            let sources: Vec<_> = corpus.scenarios(api).collect();
            if sources.is_empty() {
                continue;
            }
            with_api!(api, A => {
                let oracles = self.oracles::<A>(&given, &built_in)?;
                if oracles.is_empty() {
                    report.skipped += sources.len();
                    continue;
                }
                let catalogue = self.settings.catalogue::<A>(&given)?;
                self.check_api(&sources, oracles, &catalogue, progress, &mut report)?;
            });
        }
        Ok(report)
    }

    /// The live oracles of an API if any at all are named, else the given recordings, else ours.
    fn oracles<A: Api>(&self, given: &Corpus, built_in: &Corpus) -> anyhow::Result<Vec<Oracle>> {
        let api = ApiName::of::<A>();
        if !self.oracles.is_empty() {
            let libraries = self.oracles.iter().filter(|library| library.api == api);
            return Ok(libraries.cloned().map(Oracle::Live).collect());
        }
        let has_own = given.of_kind(Kind::Recording, api).next().is_some();
        let sources = if has_own { given } else { built_in }.of_kind(Kind::Recording, api);
        let read = |source: &Source| {
            Ok(Oracle::Recorded(
                source.name(),
                Arc::new(source.parse(Recording::parse::<A>)?),
            ))
        };
        sources.map(read).collect()
    }

    fn check_api<A: Api>(
        &self,
        sources: &[&Source],
        oracles: Vec<Oracle>,
        catalogue: &Catalogue<A>,
        progress: &ProgressBar,
        report: &mut Report,
    ) -> anyhow::Result<()> {
        let baseline = self
            .baselines
            .iter()
            .find(|library| library.api == ApiName::of::<A>());
        let opponents = oracles
            .into_iter()
            .map(Some)
            .chain(baseline.is_none().then_some(None));
        let pair = |oracle| {
            Pairing::new(baseline.cloned(), oracle, catalogue, &self.settings).map(Lane::new)
        };
        let mut lanes: Vec<Lane<A>> = opponents.map(pair).collect::<Result<_, _>>()?;

        progress.inc_length(sources.len() as u64);
        let mut rest = sources;
        while !rest.is_empty() {
            let count = batch_length(rest);
            let batch;
            (batch, rest) = rest.split_at(count);
            let scenarios: Vec<_> = batch
                .iter()
                .map(|source| source.scenario())
                .collect::<Result<_, _>>()?;
            lanes
                .iter_mut()
                .try_for_each(|lane| lane.check(batch, &scenarios))?;
            progress.inc(count as u64);
        }
        for mut lane in lanes {
            lane.check_known(catalogue, self.expected.as_ref())?;
            if lane.comparison.opponent != Opponent::Judge {
                report.cases += lane.comparison.tally.cases;
            }
            report.comparisons.push(lane.comparison);
            report.findings.extend(lane.findings);
        }
        Ok(())
    }
}

/// How many of the sources make the next batch: at least one.
fn batch_length(sources: &[&Source]) -> usize {
    let mut bytes = 0;
    let full = sources.iter().position(|source| {
        bytes += source.text.len();
        bytes > BATCH_BYTES
    });
    full.unwrap_or(sources.len()).max(1)
}

/// One oracle or judge, and its results so far.
struct Lane<A: Api> {
    pairing: Pairing,
    rig: Rig<A>,
    comparison: Comparison,
    findings: Vec<Finding>,
}

impl<A: Api> Lane<A> {
    fn new(pairing: Pairing) -> Self {
        let (name, opponent) = match &pairing.oracle {
            None => (A::JUDGE, Opponent::Judge),
            Some(oracle @ Oracle::Live(_)) => (oracle.name(), Opponent::Live),
            Some(oracle @ Oracle::Recorded(..)) => (oracle.name(), Opponent::Recording),
        };
        let comparison = Comparison {
            api: ApiName::of::<A>(),
            name: name.to_owned(),
            opponent,
            expected: pairing.expected_name().to_owned(),
            unit: A::UNITS,
            tally: Tally::default(),
            fixed: Vec::new(),
            scenarios: Vec::new(),
        };
        let (rig, findings) = (pairing.rig(), Vec::new());
        Self {
            pairing,
            rig,
            comparison,
            findings,
        }
    }

    fn check(&mut self, sources: &[&Source], scenarios: &[Scenario<A>]) -> anyhow::Result<()> {
        let Some(Oracle::Recorded(_, recording)) = self.pairing.oracle.clone() else {
            return self.run(sources, scenarios);
        };
        let (mut recorded_sources, mut recorded) = (Vec::new(), Vec::new());
        for (&source, scenario) in sources.iter().zip(scenarios) {
            if recording
                .get(&self.pairing.filters.clone().apply(scenario))
                .is_some()
            {
                recorded_sources.push(source);
                recorded.push(scenario.clone());
            } else if recording.has_name(&source.stem()) {
                self.note(source, Status::Stale);
            } else {
                self.note(source, Status::Unrecorded);
            }
        }
        self.run(&recorded_sources, &recorded)
    }

    fn run(&mut self, sources: &[&Source], scenarios: &[Scenario<A>]) -> anyhow::Result<()> {
        let (filters, judging) = (self.pairing.filters.clone(), self.pairing.oracle.is_none());
        let screened = self.rig.screen(
            scenarios,
            &filters,
            judging,
            self.pairing.settings.timeout,
            &|| false,
        )?;
        let (screenings, tally) = screened.context("the check was stopped")?;
        self.comparison.tally += tally;
        let test = if judging {
            Test::Judge
        } else {
            Test::Compare(filters)
        };
        for ((source, scenario), screening) in sources.iter().zip(scenarios).zip(screenings) {
            let mut status = match screening.verdict {
                Some(Verdict::NotJudged(_)) => Status::NotJudged,
                _ if screening.filtered => Status::Known,
                _ => Status::Agrees,
            };
            if screening.differs || matches!(screening.verdict, Some(Verdict::Wrong { .. })) {
                match self.rig.examine(scenario, &test, Care::Confirm)? {
                    Some(failure) => {
                        let mut finding = Finding::new(&failure, &source.name(), &self.pairing);
                        let name = source.stem().into_owned();
                        let is_shown = [&self.pairing.shown, &self.pairing.one_sided]
                            .iter()
                            .any(|names| names.contains(&name));
                        finding.known = (source.kind == Kind::Known && is_shown).then_some(name);
                        self.findings.push(finding);
                        status = Status::Fails;
                    }
                    None => self.comparison.tally.unrepeated += 1,
                }
            }
            self.note(source, status);
        }
        Ok(())
    }

    fn note(&mut self, source: &Source, status: Status) {
        let scenario = source.name();
        self.comparison.scenarios.push(Outcome { scenario, status });
    }

    /// Reports each known divergence that should not be there, with its example.
    fn check_known(
        &mut self,
        catalogue: &Catalogue<A>,
        expected: Option<&Expectations>,
    ) -> anyhow::Result<()> {
        let mut pairing = self.pairing.clone();
        let mut unwanted: BTreeSet<_> = pairing.one_sided.iter().cloned().collect();
        if let (Some(expected), Some(oracle)) = (expected, &pairing.oracle) {
            unwanted.extend(
                pairing
                    .shown
                    .iter()
                    .filter(|name| !expected.allows(name))
                    .cloned(),
            );
            let relevant = catalogue
                .iter()
                .filter(|known| known.notes.dialect.as_deref() == oracle.dialect());
            let fixed = relevant
                .map(|known| &known.name)
                .filter(|name| expected.allows(name) && !pairing.shown.contains(name));
            self.comparison.fixed = fixed.cloned().collect();
        }
        unwanted.retain(|name| {
            !self
                .findings
                .iter()
                .any(|finding| finding.known.as_ref() == Some(name))
        });
        pairing.settings.filtering = false;
        for known in unwanted.iter().filter_map(|name| catalogue.get(name)) {
            let test = Test::Compare(pairing.dialect_filters.clone());
            // Against the reference the example is sure to fail, even where a baseline fails alike.
            let mut failure = self.rig.examine(&known.example, &test, Care::Confirm)?;
            let mut pairing = pairing.clone();
            if failure.is_none() {
                pairing.baseline = None;
                failure = pairing
                    .rig()
                    .examine(&known.example, &test, Care::Confirm)?;
            }
            let failure = failure.with_context(|| {
                format!(
                    "the known divergence {} shows only now and then",
                    known.name
                )
            })?;
            let finding = Finding::new(&failure, &known.source.name(), &pairing);
            self.findings.push(Finding {
                known: Some(known.name.clone()),
                ..finding
            });
            self.comparison
                .scenarios
                .retain(|outcome| outcome.scenario != known.source.name());
            self.note(&known.source, Status::Fails);
        }
        Ok(())
    }
}
