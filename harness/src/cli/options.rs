//! Options that several commands share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use lockstep::corpus::Corpus;
use lockstep::files::{self, Existing};
use lockstep::known::Catalogue;
use lockstep::pairing::{Pairing, Settings};
use lockstep::{Api, Implementation};

use super::terminal;

/// How to compare.
#[derive(Args)]
pub struct Comparing {
    /// Do not filter out the known divergences
    #[arg(long)]
    no_known: bool,
    /// A .known file or a folder of them, beside those that are built in
    #[arg(long, value_name = "PATH")]
    known: Vec<PathBuf>,
    /// The time after which a call counts as a hang; large scenarios get more
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "2")]
    timeout: Duration,
}

impl Comparing {
    pub fn settings(&self) -> Settings {
        Settings {
            filtering: !self.no_known,
            known: self.known.clone(),
            timeout: self.timeout,
        }
    }
}

/// One oracle, and perhaps a baseline.
#[derive(Args)]
pub struct Sides {
    /// The shared library to compare with; a path, never searched for
    #[arg(long, value_name = "LIB")]
    pub oracle: Option<PathBuf>,
    /// A shared library to put in the reference's place
    #[arg(long, value_name = "LIB", requires = "oracle")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    comparing: Comparing,
}

impl Sides {
    /// Loads the libraries, and finds out which known divergences they show.
    pub fn pair<A: Api>(&self) -> anyhow::Result<(Pairing, Catalogue<A>)> {
        let load = |path: &Option<PathBuf>| path.as_deref().map(Implementation::load).transpose();
        let (baseline, oracle) = (load(&self.baseline)?, load(&self.oracle)?);
        let settings = self.comparing.settings();
        let catalogue = settings.catalogue(&Corpus::default())?;
        let pairing = Pairing::new(baseline, oracle.map(Into::into), &catalogue, &settings)?;
        Ok((pairing, catalogue))
    }
}

/// How much to do at once.
#[derive(Args)]
pub struct Jobs {
    /// How many scenarios to run at once [default: the number of cores]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

impl Jobs {
    pub fn count(&self) -> anyhow::Result<NonZeroUsize> {
        match self.jobs.and_then(|jobs| NonZeroUsize::new(jobs.into())) {
            Some(jobs) => Ok(jobs),
            None => Ok(std::thread::available_parallelism()?),
        }
    }

    /// Gives each job a thread for parallel iterators.
    pub fn start(&self) -> anyhow::Result<()> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.count()?.get());
        Ok(pool.build_global()?)
    }
}

/// Whether files may be replaced.
#[derive(Args)]
pub struct Force {
    /// Replace files that exist
    #[arg(long)]
    force: bool,
}

impl Force {
    pub fn write(&self, path: &Path, contents: impl AsRef<[u8]>) -> anyhow::Result<()> {
        files::write(path, contents, self.or(Existing::Keep))
    }

    /// What to do about a file that is in the way, given what is done without `--force`.
    pub fn or(&self, usual: Existing) -> Existing {
        if self.force { Existing::Replace } else { usual }
    }
}

/// Where one result goes.
#[derive(Args)]
pub struct Output {
    /// Write to this file, and not to standard output
    #[arg(long, short, value_name = "FILE")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
}

impl Output {
    /// Fails now, before long work, if the file is in the way.
    pub fn ensure_free(&self) -> anyhow::Result<()> {
        match &self.out {
            Some(path) if !self.force.force && path.is_file() && path.metadata()?.len() > 0 => {
                anyhow::bail!(
                    "cannot write {}: it exists; give --force to replace it",
                    path.display()
                )
            }
            _ => Ok(()),
        }
    }

    pub fn write(&self, contents: impl AsRef<[u8]>) -> anyhow::Result<()> {
        match &self.out {
            Some(path) => self.force.write(path, contents),
            None => terminal::print_bytes(contents.as_ref()),
        }
    }
}

/// Reads a positive number of seconds, up to a year.
pub fn seconds(text: &str) -> Result<Duration, String> {
    const YEAR: f64 = 365.0 * 24.0 * 3600.0;
    match text.parse::<f64>() {
        Ok(seconds) if seconds > 0.0 && seconds <= YEAR => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("expected a number of seconds, above 0 and up to a year".into()),
    }
}
