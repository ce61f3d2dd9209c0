//! `lockstep record`.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, ensure};
use lockstep::corpus::{Corpus, Kind, Source};
use lockstep::files;
use lockstep::pairing::Pairing;
use lockstep::recording::{Entry, Recording};
use lockstep::report::count;
use lockstep::scenario::MAX_BYTES;
use lockstep::text::printable;
use lockstep::worker::{Pace, Worker};
use lockstep::{Api, Implementation, with_api};
use rayon::prelude::*;

use super::Status;
use super::options::{Comparing, Force, Jobs};
use super::terminal;

/// Record what an oracle gives, so that `check` can run where the library is absent
#[derive(clap::Args)]
#[command(after_help = "Example:
  lockstep record my-corpus --oracle build/libuwx.so && lockstep check my-corpus")]
pub struct Arguments {
    /// Scenarios and known divergences, or folders of them [default: the built-in corpus]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The shared library to record
    #[arg(long, value_name = "LIB")]
    oracle: PathBuf,
    /// The file to write, or its folder [default: LIBRARY.recording, in the first PATH if that is a folder]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    comparing: Comparing,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    force: Force,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<Status> {
        self.jobs.start()?;
        let library = Implementation::load(&self.oracle)?;
        with_api!(library.api, A => self.record::<A>(&library))
    }

    fn record<A: Api>(&self, library: &Implementation) -> anyhow::Result<Status> {
        let (given, built_in, settings) = (
            Corpus::read(&self.paths)?,
            Corpus::built_in()?,
            self.comparing.settings(),
        );
        let sources: Vec<_> = given
            .or_built_in(&self.paths, &built_in)?
            .scenarios(library.api)
            .collect();
        ensure!(
            !sources.is_empty(),
            "there is no scenario of the {} API to record",
            A::NAME
        );
        let pairing = Pairing::new(
            None,
            Some(library.clone().into()),
            &settings.catalogue::<A>(&given)?,
            &settings,
        )?;

        let name = self
            .oracle
            .file_name()
            .context("the library has no name")?
            .to_string_lossy();
        let sha256 = files::sha256(files::read_elf(&self.oracle)?);
        let known = if settings.filtering {
            pairing.shown.clone()
        } else {
            Vec::new()
        };
        let mut text = Recording::new(&name, sha256, library.dialect.clone(), known).print::<A>();
        let (size, progress) = (
            AtomicUsize::new(text.len()),
            terminal::progress("{wide_bar} {pos}/{len} scenarios"),
        );
        progress.set_length(sources.len() as u64);
        let record = |source: &&Source| {
            let scenario = pairing.filters.clone().apply(&source.scenario::<A>()?);
            let run = Worker::new(library).run(&scenario, settings.timeout, Pace::Statement)?;
            let entry = Entry::new(&source.stem(), &scenario, run).print::<A>();
            ensure!(
                size.fetch_add(entry.len(), Ordering::Relaxed) + entry.len() <= MAX_BYTES,
                "too large: a recording has at most {} MiB; record and check a part at a time",
                MAX_BYTES >> 20
            );
            progress.inc(1);
            Ok(entry)
        };
        let entries = sources.par_iter().with_max_len(1).map(record);
        text.extend(entries.collect::<anyhow::Result<Vec<_>>>()?);
        drop(progress);

        let path = self.path(name.split('.').next().unwrap_or_default());
        self.force.write(&path, text)?;
        let message = format!(
            "recorded {} from {} in {}\n",
            count(sources.len(), "scenario"),
            library.name,
            path.display()
        );
        terminal::print(printable(&message))?;
        Ok(Status::Success)
    }

    /// `check` knows a recording by its extension, so any other `--out` is a folder.
    fn path(&self, stem: &str) -> PathBuf {
        let folder = match (&self.out, self.paths.first()) {
            (Some(out), _) if Kind::of(out) == Some(Kind::Recording) => return out.clone(),
            (Some(out), _) => out,
            (None, Some(first)) if first.is_dir() => first,
            (None, _) => Path::new(""),
        };
        folder.join(format!("{stem}.{}", Kind::Recording.extension()))
    }
}
