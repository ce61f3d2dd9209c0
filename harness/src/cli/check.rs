//! `lockstep check`.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::anyhow;
use lockstep::check::{Check, Comparison, Opponent, Report, Status as Fared};
use lockstep::corpus::Corpus;
use lockstep::known::Expectations;
use lockstep::pairing::Settings;
use lockstep::{ApiName, Implementation, files, with_api};

use super::Status;
use super::options::Comparing;
use super::terminal::{self, DIFF_LINES, count};

/// Compare scenarios with live oracles, or else with recordings
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lockstep check
  lockstep check --oracle build/libdwarf.so --expect allowed.txt
  lockstep check my-corpus --oracle new/libuwx.so --baseline old/libuwx.so")]
pub struct Arguments {
    /// Scenarios, known divergences and recordings, or folders of them [default: the built-in corpus]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A shared library to compare with; a path, never searched for
    #[arg(long, value_name = "LIB")]
    oracle: Vec<PathBuf>,
    /// A shared library to put in the reference's place
    #[arg(long, value_name = "LIB", requires = "oracle")]
    baseline: Vec<PathBuf>,
    /// A list of the known divergences that are allowed; any other is a finding
    #[arg(long, value_name = "FILE", requires = "oracle")]
    expect: Option<PathBuf>,
    #[command(flatten)]
    comparing: Comparing,
    /// List what each known divergence dropped
    #[arg(long, short)]
    verbose: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<Status> {
        let load = |paths: &[PathBuf]| {
            paths
                .iter()
                .map(|path| Implementation::load(path))
                .collect::<Result<_, _>>()
        };
        let settings = self.comparing.settings();
        let check = Check {
            oracles: load(&self.oracle)?,
            baselines: load(&self.baseline)?,
            expected: self
                .expect
                .as_deref()
                .map(|path| self.expectations(path, &settings))
                .transpose()?,
            paths: self.paths.clone(),
            settings,
        };
        let report = check.run(&terminal::progress("{wide_bar} {pos}/{len} scenarios"))?;
        match self.json {
            true => terminal::print_json(&report)?,
            false => terminal::print(describe(&report, self.verbose))?,
        }
        if !report.findings.is_empty() {
            return Ok(Status::Finding);
        }
        report.ensure_complete()?;
        Ok(Status::Success)
    }

    fn expectations(&self, path: &Path, settings: &Settings) -> anyhow::Result<Expectations> {
        let (corpus, mut names) = (Corpus::read(&self.paths)?, Vec::new());
        for api in ApiName::all() {
            with_api!(api, A => names.extend(settings.catalogue::<A>(&corpus)?.iter().map(|known| known.name.clone())));
        }
        Expectations::parse(&files::read_text(path)?, &names)
            .map_err(|error| anyhow!("{}:{error}", path.display()))
    }
}

fn describe(report: &Report, verbose: bool) -> String {
    let mut text = String::new();
    for finding in &report.findings {
        _ = writeln!(text, "{finding:.DIFF_LINES$}");
    }
    for comparison in &report.comparisons {
        text += &describe_comparison(comparison, verbose);
    }
    if report.skipped > 0 {
        _ = writeln!(
            text,
            "skipped {} of an API with no oracle",
            count(report.skipped, "scenario")
        );
    }
    if report
        .comparisons
        .iter()
        .any(|comparison| comparison.opponent == Opponent::Recording)
    {
        text +=
            "These are recordings: no original library was run. Give --oracle LIB to run one.\n";
    }
    _ = writeln!(
        text,
        "{} compared, {}",
        count(report.cases, "scenario"),
        count(report.findings.len(), "finding")
    );
    text
}

fn describe_comparison(comparison: &Comparison, verbose: bool) -> String {
    /// How many scenarios with no recording are named.
    const NAMED: usize = 10;
    let Comparison {
        api,
        name,
        expected,
        ..
    } = comparison;
    let total = |status| comparison.with_status(status).count();
    let (agree, fail) = (
        total(Fared::Agrees) + total(Fared::Known),
        total(Fared::Fails),
    );
    let mut text = match comparison.opponent {
        Opponent::Judge => {
            let unjudged = total(Fared::NotJudged);
            format!(
                "{api}: {expected} judged by {name}: {agree} right, {fail} wrong, {unjudged} not judged\n"
            )
        }
        Opponent::Live => {
            format!("{api}: {expected} against {name}: {agree} agree, {fail} differ\n")
        }
        Opponent::Recording => format!(
            "{api}: {expected} against the recording {name}: {agree} agree, {fail} differ\n"
        ),
    };
    text += &terminal::describe_filtering(&comparison.tally, comparison.unit, verbose);
    for name in &comparison.fixed {
        _ = writeln!(text, "  fixed, so no longer to be expected: {name}");
    }
    for (status, words) in [
        (Fared::Stale, "stale, changed since it was recorded"),
        (Fared::Unrecorded, "not recorded"),
    ] {
        let named = if verbose { usize::MAX } else { NAMED };
        for scenario in comparison.with_status(status).take(named) {
            _ = writeln!(text, "  {words}: {scenario}");
        }
        if total(status) > named {
            _ = writeln!(text, "  {words}: {} more", total(status) - named);
        }
    }
    text
}
