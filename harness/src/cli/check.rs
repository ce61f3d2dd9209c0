//! `lockstep check`.

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use lockstep::check::{Check, Report};
use lockstep::corpus::{Corpus, Kind};
use lockstep::files::{self, Existing};
use lockstep::known::Expectations;
use lockstep::pairing::Settings;
use lockstep::text::printable;
use lockstep::{ApiName, Implementation, report, with_api};

use super::Status;
use super::options::{Comparing, Jobs};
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
    #[arg(long, value_name = "FILE", value_parser = report_path)]
    junit: Option<PathBuf>,
    /// Write a summary for the page of a CI job
    #[arg(long, value_name = "FILE", value_parser = report_path)]
    markdown: Option<PathBuf>,
    /// Write a self-contained page: each function against each oracle, and the findings
    #[arg(long, value_name = "FILE", value_parser = report_path)]
    html: Option<PathBuf>,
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
        let renderers: [fn(&Report) -> String; 3] = [report::junit, report::markdown, report::html];
        for (path, render) in [&self.junit, &self.markdown, &self.html]
            .into_iter()
            .zip(renderers)
        {
            path.iter()
                .try_for_each(|path| files::write(path, render(&report), Existing::Replace))?;
        }
        if report.findings.is_empty() {
            report.ensure_complete()?;
        }
        if let Some(path) = &self.save_expect {
            files::write(path, Expectations::list(&report.reasons), Existing::Replace)?;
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

/// A report replaces its file, so a forgotten value must not make a scenario that file.
fn report_path(path: &str) -> Result<PathBuf, String> {
    match Kind::of(path.as_ref()) {
        Some(kind) => Err(format!(
            "a report does not go in a .{} file",
            kind.extension()
        )),
        None => Ok(path.into()),
    }
}
