//! The gate: a corpus against oracles, live or recorded, and before the judges.

mod coverage;
mod lane;
mod results;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::ensure;
use indicatif::ProgressBar;
use rayon::prelude::*;

pub use coverage::{Coverage, Standing, Usage};
pub use results::{Comparison, Opponent, Outcome, Report, Status};

use self::lane::Lane;
use crate::corpus::{Corpus, Kind, Source};
use crate::known::{Catalogue, Expectations};
use crate::pairing::{Pairing, Settings};
use crate::recording::Recording;
use crate::rig::Oracle;
use crate::{Api, ApiName, Implementation, with_api};

/// A job takes this much text at a time, and starts workers for it. So no result depends on the
/// number of jobs.
const BATCH_BYTES: usize = 512 << 10;
/// It stops reading ahead at this many statements, which a short text can reach with `repeat`.
const HELD_STATEMENTS: usize = 200_000;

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
    /// Runs the check, with a job on each of rayon's threads.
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
        let pair = |oracle| Pairing::new(baseline.cloned(), oracle, catalogue, &self.settings);
        let pairings: Vec<_> = opponents.map(pair).collect::<Result<_, _>>()?;
        let new_lanes = || Vec::from_iter(pairings.iter().cloned().map(Lane::<A>::new));

        let check = |batch: &[&Source]| {
            let mut lanes = new_lanes();
            check_batch(batch, &mut lanes)?;
            progress.inc(batch.len() as u64);
            anyhow::Ok(Vec::from_iter(lanes.into_iter().map(Lane::into_results)))
        };
        // Batches differ widely in cost, so a job takes one at a time.
        let batches = batches(sources).into_par_iter().with_max_len(1);
        let mut lanes = new_lanes();
        for results in batches.map(check).collect::<Result<Vec<_>, _>>()? {
            (lanes.iter_mut().zip(results)).for_each(|(lane, results)| lane.absorb(results));
        }
        for mut lane in lanes {
            lane.check_known(catalogue, self.expected.as_ref())?;
            lane.finish(catalogue, report);
        }
        Ok(())
    }
}

/// Cuts the sources into runs of at most [`BATCH_BYTES`], or of one source.
fn batches<'a>(mut sources: &'a [&'a Source]) -> Vec<&'a [&'a Source]> {
    let mut batches = Vec::new();
    while !sources.is_empty() {
        let mut bytes = 0;
        let fitting = sources.iter().take_while(|source| {
            bytes += source.size;
            bytes <= BATCH_BYTES
        });
        batches.extend(sources.split_off(..fitting.count().max(1)));
    }
    batches
}

fn check_batch<A: Api>(batch: &[&Source], lanes: &mut [Lane<A>]) -> anyhow::Result<()> {
    let (mut held, mut statements) = (Vec::new(), 0);
    for (&source, number) in batch.iter().zip(1..) {
        let scenario = source.scenario::<A>()?;
        statements += scenario.statements().len();
        held.push((source, scenario));
        if statements >= HELD_STATEMENTS || number == batch.len() {
            lanes.iter_mut().try_for_each(|lane| lane.check(&held))?;
            (held, statements) = (Vec::new(), 0);
        }
    }
    Ok(())
}
