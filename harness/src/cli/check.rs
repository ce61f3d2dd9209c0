//! `lockstep check`.

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use lockstep::check::Check;
use lockstep::corpus::Corpus;
use lockstep::files::{self, Existing};
use lockstep::known::Expectations;
use lockstep::pairing::Settings;
use lockstep::text::printable;
use lockstep::{ApiName, Implementation, report, with_api};

use super::Status;
use super::options::{Comparing, Force, Jobs};
use super::terminal;

/// Compare scenarios with live oracles, or else with recordings
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lockstep check
  lockstep check --oracle build/libdwarf.so --expect allowed.txt
  lockstep check --oracle build/libuwx.so --junit junit.xml --html report.html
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
    /// Write the known divergences that apply to this file, as a list for --expect
    #[arg(long, value_name = "FILE", requires = "oracle", conflicts_with_all = ["expect", "baseline", "no_known"])]
    save_expect: Option<PathBuf>,
    #[command(flatten)]
    comparing: Comparing,
    #[command(flatten)]
    jobs: Jobs,
    /// Write a JUnit XML report, with a test case for each scenario and oracle
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write a summary for the page of a CI job
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Write a self-contained page: each function against each oracle, and the findings
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
    /// Show every finding's diff, and what each known divergence dropped
    #[arg(long, short)]
    verbose: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<Status> {
        self.jobs.start()?;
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
            false => terminal::print(report::text(&report, self.verbose))?,
        }
        for library in check
            .oracles
            .iter()
            .filter(|library| report.comparisons.iter().all(|c| c.api != library.api))
        {
            terminal::note(format_args!(
                "{} was not used: no scenario is of its API",
                library.name
            ));
        }
        for path in self.paths.iter().filter(|path| !path.exists()) {
            terminal::note(format_args!(
                "there is no file {}, so the built-in one was used",
                printable(&path.to_string_lossy())
            ));
        }
        for (path, format) in [
            (&self.junit, report::JUNIT),
            (&self.markdown, report::MARKDOWN),
            (&self.html, report::HTML),
        ] {
            if let Some(path) = path {
                let existing = self.force.or(Existing::ReplaceIfMarked(format.mark));
                files::write(path, (format.render)(&report), existing)?;
            }
        }
        if report.findings.is_empty() {
            report.ensure_complete()?;
        }
        if let Some(path) = &self.save_expect {
            self.force
                .write(path, Expectations::list(&report.reasons))?;
        }
        Ok(match report.findings.is_empty() {
            true => Status::Success,
            false => Status::Finding,
        })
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
