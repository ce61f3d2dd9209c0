//! A campaign's folder.
//!
//! ```text
//! campaign.json          how far each seed has come, and progress over time
//! progress.svg           a plot of that progress
//! pending/*.scenario     failing cases that wait to be shrunk
//! pool/*.scenario        cases that reached new code in an oracle with coverage counters
//! unrepeated/*.scenario  cases that failed once, and not again
//! CAUSE/                 one finding:
//!   shrunk.scenario  report.txt  reproducer.c  finding.json  also-*.scenario  also-CAUSE/
//! ```

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Summary;
use super::entry::Entry;
use crate::corpus::Kind;
use crate::files::{self, Existing};
use crate::{Api, ApiName, Scenario, report};

/// The version of the two JSON files.
pub const VERSION: u32 = 1;
const STATE: &str = "campaign.json";
const PLOT: &str = "progress.svg";
const PENDING: &str = "pending";
const POOL: &str = "pool";
const UNREPEATED: &str = "unrepeated";
/// Past this many samples, every other one is dropped.
const MAX_SAMPLES: usize = 1000;

/// The totals of all the campaigns in a folder, at one moment.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Sample {
    /// The time spent.
    pub seconds: f64,
    /// The cases run.
    pub cases: u64,
    /// The findings.
    pub findings: usize,
}

#[derive(Serialize, Deserialize)]
struct State {
    version: u32,
    api: ApiName,
    last_seed: Option<u64>,
    /// For each seed, the first case that has not been run.
    next_case: BTreeMap<u64, u64>,
    progress: Vec<Sample>,
}

impl State {
    /// Makes a folder a campaign's, unless that would put other files at risk.
    fn begin(folder: &Path, api: ApiName) -> anyhow::Result<Self> {
        for path in [PLOT, PENDING, POOL, UNREPEATED].map(|name| folder.join(name)) {
            let shown = path.display();
            ensure!(
                !path.exists(),
                "{shown} is not from a campaign; give a different --out"
            );
        }
        let state = Self {
            version: VERSION,
            api,
            last_seed: None,
            next_case: BTreeMap::new(),
            progress: Vec::new(),
        };
        state.save(folder)?;
        Ok(state)
    }

    fn save(&self, folder: &Path) -> anyhow::Result<()> {
        files::write(
            &folder.join(STATE),
            serde_json::to_vec(self)?,
            Existing::Replace,
        )
    }
}

/// A folder of scenarios that are named by their digests.
#[derive(Clone, Copy)]
pub enum Shelf {
    Pending,
    Pool,
    Unrepeated,
}

pub struct Store {
    folder: PathBuf,
    state: State,
    /// The totals when this campaign began.
    before: Sample,
    /// Keeps other campaigns out, until this process ends.
    _lock: File,
}

impl Store {
    pub fn open(folder: &Path, api: ApiName) -> anyhow::Result<Self> {
        let shown = folder.display();
        let lock = fs::create_dir_all(folder).and_then(|()| File::open(folder));
        let lock = lock.with_context(|| format!("cannot use the folder {shown}"))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("another campaign is running in {shown}; give a different --out")
            }
            other => other.with_context(|| format!("cannot lock {shown}"))?,
        }
        let state = match folder.join(STATE) {
            path if path.exists() => read_json(&path)?,
            _ => State::begin(folder, api)?,
        };
        ensure!(
            state.api == api,
            "{shown} holds a campaign of the {} API; give a different --out",
            state.api
        );
        let (folder, before) = (
            folder.to_owned(),
            state.progress.last().copied().unwrap_or_default(),
        );
        Ok(Self {
            folder,
            state,
            before,
            _lock: lock,
        })
    }

    pub fn last_seed(&self) -> Option<u64> {
        self.state.last_seed
    }

    pub fn next_case(&self, seed: u64) -> u64 {
        self.state.next_case.get(&seed).copied().unwrap_or_default()
    }

    /// Saves the progress, unless that was done less than a second ago and there is more to come.
    pub fn save(&mut self, summary: &Summary, next_case: u64, is_last: bool) -> anyhow::Result<()> {
        let sample = Sample {
            seconds: self.before.seconds + summary.seconds,
            cases: self.before.cases + summary.tally.cases,
            findings: summary.findings.len(),
        };
        let progress = &mut self.state.progress;
        let interval = f64::max(1.0, 2.0 * sample.seconds / MAX_SAMPLES as f64);
        if !is_last
            && progress.last().is_some_and(|last| {
                sample.seconds < last.seconds + interval && sample.findings == last.findings
            })
        {
            return Ok(());
        }
        if progress.len() >= MAX_SAMPLES {
            *progress = progress.iter().copied().step_by(2).collect();
        }
        progress.push(sample);
        let plot = report::progress(progress);
        files::write(&self.folder.join(PLOT), plot, Existing::Replace)?;
        self.state.last_seed = Some(summary.seed);
        self.state.next_case.insert(summary.seed, next_case);
        self.state.save(&self.folder)
    }

    fn shelf(&self, shelf: Shelf) -> PathBuf {
        self.folder.join(match shelf {
            Shelf::Pending => PENDING,
            Shelf::Pool => POOL,
            Shelf::Unrepeated => UNREPEATED,
        })
    }

    /// Keeps a scenario until it is released.
    pub fn shelve<A: Api>(&self, shelf: Shelf, scenario: &Scenario<A>) -> anyhow::Result<PathBuf> {
        let text = scenario.to_string();
        let path = self
            .shelf(shelf)
            .join(&files::sha256(&text)[..16])
            .with_extension(Kind::Scenario.extension());
        files::write(&path, text, Existing::Replace)?;
        Ok(path)
    }

    pub fn release(&self, held: &Path) -> anyhow::Result<()> {
        fs::remove_file(held).with_context(|| format!("cannot remove {}", held.display()))?;
        // This fails while others are held.
        _ = fs::remove_dir(self.shelf(Shelf::Pending));
        Ok(())
    }

    /// The scenarios that an earlier campaign shelved and did not release.
    pub fn shelved(&self, shelf: Shelf) -> anyhow::Result<Vec<PathBuf>> {
        let mut paths = list(&self.shelf(shelf))?;
        paths.retain(|path| {
            path.extension()
                .is_some_and(|found| found == Kind::Scenario.extension())
        });
        Ok(paths)
    }

    /// The findings of earlier campaigns.
    pub fn entries(&self) -> anyhow::Result<Vec<Entry>> {
        let entries = list(&self.folder)?.into_iter().map(Entry::read);
        entries.filter_map(Result::transpose).collect()
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }
}

/// What is in a folder, in order. A missing folder is empty.
fn list(folder: &Path) -> anyhow::Result<Vec<PathBuf>> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let paths =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<_> = paths.with_context(|| format!("cannot read {}", folder.display()))?;
    paths.sort();
    Ok(paths)
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> anyhow::Result<T> {
    let text = files::read_text(path)?;
    let parse = || {
        let value: serde_json::Value = serde_json::from_str(&text)?;
        ensure!(
            value["version"] == VERSION,
            "this release reads version {VERSION} of the format, not {}",
            value["version"]
        );
        Ok(serde_json::from_str(&text)?)
    };
    parse().with_context(|| format!("cannot read {}", path.display()))
}
