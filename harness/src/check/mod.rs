//! The gate: a corpus against oracles, live or recorded, and before the judges.

mod coverage;
mod lane;
mod results;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::ensure;
use indicatif::ProgressBar;

pub use coverage::{Coverage, Standing, Usage};
pub use results::{Comparison, Opponent, Outcome, Report, Status};

use self::lane::Lane;
use crate::corpus::{Corpus, Kind, Source};
use crate::known::{Catalogue, Expectations};
use crate::pairing::{Pairing, Settings};
use crate::recording::Recording;
use crate::rig::Oracle;
use crate::{Api, ApiName, Implementation, with_api};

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
        let all = ApiName::all().flat_map(|api| corpus.scenarios(api));
        progress.set_length(all.count() as u64);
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
                    progress.inc(sources.len() as u64);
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
            lane.finish(catalogue, report);
        }
        Ok(())
    }
}

/// How many of the sources make the next batch: at least one.
fn batch_length(sources: &[&Source]) -> usize {
    let mut bytes = 0;
    let full = sources.iter().position(|source| {
        bytes += source.size;
        bytes > BATCH_BYTES
    });
    full.unwrap_or(sources.len()).max(1)
}
