//! One finding's folder.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use super::store::{VERSION, read_json};
use crate::corpus::Kind;
use crate::failure::Failure;
use crate::files::{self, Existing};
use crate::finding::Finding;
use crate::pairing::Pairing;
use crate::rig::Oracle;
use crate::{Api, Scenario, c_source};

const VARIANT: &str = "also-";
const REPORT: &str = "report.txt";
const ENTRY: &str = "finding.json";
/// The scenario's file in a finding's folder.
pub const FINDING_SCENARIO: &str = "shrunk.scenario";

/// What `finding.json` holds for a later campaign.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    version: u32,
    /// The names for its cause.
    pub causes: Vec<String>,
    /// What all its failures need or show: see [`Api::clues`].
    #[serde(default)]
    pub clues: BTreeSet<String>,
    /// The known divergence that it is an instance of.
    pub known: Option<String>,
    #[serde(skip)]
    pub folder: PathBuf,
}

impl Entry {
    /// The finding that an earlier campaign left in a folder, if it is one.
    pub fn read(folder: PathBuf) -> anyhow::Result<Option<Self>> {
        let path = folder.join(ENTRY);
        let entry = path.exists().then(|| read_json(&path)).transpose()?;
        Ok(entry.map(|entry| Self { folder, ..entry }))
    }

    /// Writes a new finding's folder. It counts once its last file, `finding.json`, is there.
    pub fn create<A: Api>(
        parent: &Path,
        failure: &Failure<A>,
        (causes, clues): (Vec<String>, BTreeSet<String>),
        known: Option<String>,
        pairing: &Pairing,
    ) -> anyhow::Result<(Self, Finding)> {
        let folder = unused_path(parent, &slug(&causes[0]));
        let entry = Self {
            version: VERSION,
            causes,
            clues,
            known,
            folder,
        };
        let finding = entry.finding(failure, pairing);
        let report = anstream::adapter::strip_str(&finding.to_string()).to_string();
        let dialect = pairing.oracle.as_ref().and_then(Oracle::dialect);
        let reproducer = dialect.map(c_source::dialect_notice).unwrap_or_default()
            + &A::reproducer(&failure.scenario, &failure.expected);
        for (name, contents) in [
            (FINDING_SCENARIO, failure.scenario.to_string()),
            (REPORT, report),
            ("reproducer.c", reproducer),
        ] {
            files::write(&entry.folder.join(name), contents, Existing::Keep)?;
        }
        entry.save()?;
        Ok((entry, finding))
    }

    pub fn scenario(&self) -> PathBuf {
        self.folder.join(FINDING_SCENARIO)
    }

    pub fn finding<A: Api>(&self, failure: &Failure<A>, pairing: &Pairing) -> Finding {
        let finding = Finding::new(failure, &self.scenario().to_string_lossy(), pairing);
        Finding {
            known: self.known.clone(),
            ..finding
        }
    }

    /// Keeps another way to bring out the same fault, if it is put down to something else first.
    pub fn add_variant<A: Api>(&self, scenario: &Scenario<A>, cause: &str) -> anyhow::Result<()> {
        let name = format!("{VARIANT}{}.{}", slug(cause), Kind::Scenario.extension());
        let path = self.folder.join(name);
        if self.causes[0] == cause || path.exists() {
            return Ok(());
        }
        files::write(&path, scenario.to_string(), Existing::Keep)
    }

    /// Keeps the clues that one more of its failures has too, and those that have become causes.
    pub fn narrow_clues(&mut self, clues: &BTreeSet<String>) -> anyhow::Result<()> {
        (self.clues).retain(|clue| clues.contains(clue) || self.causes.contains(clue));
        self.save()
    }

    /// Takes in the folder of another finding, with which it has `cause` in common.
    pub fn absorb(&mut self, other: Self, cause: &String) -> anyhow::Result<()> {
        for cause in other.causes.iter().chain([cause]) {
            if !self.causes.contains(cause) {
                self.causes.push(cause.clone());
            }
        }
        self.save()?;
        let inside = unused_path(
            &self.folder,
            &format!("{VARIANT}{}", slug(&other.causes[0])),
        );
        fs::rename(&other.folder, &inside)?;
        let [old, new] = [&other.folder, &inside].map(|folder| folder.join(FINDING_SCENARIO));
        let report = files::read_text(&inside.join(REPORT))?;
        let report = report.replace(&*old.to_string_lossy(), &new.to_string_lossy());
        files::write(&inside.join(REPORT), report, Existing::Replace)
    }

    /// The other scenarios in its folder, and in those that it has taken in.
    pub fn variants(&self) -> anyhow::Result<Vec<PathBuf>> {
        let is_ours = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            name.starts_with(VARIANT) || entry.depth() > 1 && name == FINDING_SCENARIO
        };
        let walk = WalkDir::new(&self.folder).min_depth(1).sort_by_file_name();
        let entries = walk.into_iter().filter_entry(is_ours);
        let mut paths: Vec<_> =
            (entries.map(|entry| entry.map(DirEntry::into_path))).collect::<Result<_, _>>()?;
        paths.retain(|path| path.is_file());
        Ok(paths)
    }

    fn save(&self) -> anyhow::Result<()> {
        files::write(
            &self.folder.join(ENTRY),
            serde_json::to_vec_pretty(self)?,
            Existing::Replace,
        )
    }
}

/// `STEM`, `STEM-2`, `STEM-3`... in a folder: the first that is not there.
fn unused_path(folder: &Path, stem: &str) -> PathBuf {
    let numbered = (2..).map(|count| format!("{stem}-{count}"));
    let mut paths =
        (std::iter::once(stem.to_owned()).chain(numbered)).map(|name| folder.join(name));
    (paths.find(|path| !path.exists())).expect("there is no end of names")
}

/// A cause as a file's name.
fn slug(cause: &str) -> String {
    let words = cause.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-")
}
