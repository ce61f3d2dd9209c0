//! Finding scenarios, known divergences and recordings: built in, or on disk.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use include_dir::{Dir, DirEntry, include_dir};
use walkdir::WalkDir;

use crate::text::{self, SyntaxError};
use crate::{Api, ApiName, Scenario, files, recording, scenario};

static BUILT_IN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/corpus");
/// The folder that the paths of built-in files start with.
const BUILT_IN_FOLDER: &str = "corpus";

/// What a file holds, by its extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `.scenario`
    Scenario,
    /// `.known`: a known divergence, which is a scenario as well.
    Known,
    /// `.recording`
    Recording,
}

impl Kind {
    /// The extension of such files.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Scenario => "scenario",
            Self::Known => "known",
            Self::Recording => "recording",
        }
    }

    /// What a path's extension says, in any letter case.
    pub fn of(path: &Path) -> Option<Self> {
        let (extension, kinds) = (
            path.extension()?,
            [Self::Scenario, Self::Known, Self::Recording],
        );
        kinds
            .into_iter()
            .find(|kind| extension.eq_ignore_ascii_case(kind.extension()))
    }
}

/// One file of a corpus.
#[derive(Clone, Debug)]
pub struct Source {
    /// Where it is. A built-in file has its path in the project's repository.
    pub path: PathBuf,
    /// What it holds.
    pub kind: Kind,
    /// The API that its first line names.
    pub api: ApiName,
    /// Its length in bytes.
    pub size: usize,
    contents: Contents,
}

/// Where a file's text is.
#[derive(Clone, Debug)]
enum Contents {
    BuiltIn(&'static str),
    /// It is read again when it is needed, since a corpus can be larger than memory.
    OnDisk,
    /// A pipe can be read only once.
    Piped(String),
}

impl Source {
    /// Reads a file, which is a scenario unless its extension says otherwise. A path that is only
    /// in the built-in corpus, as reports give them, is read from there.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let built_in = path
            .strip_prefix(BUILT_IN_FOLDER)
            .ok()
            .filter(|_| !path.exists());
        if let Some(text) = built_in.and_then(|inner| BUILT_IN.get_file(inner)?.contents_utf8()) {
            return Self::new(path, text, Contents::BuiltIn(text));
        }
        let text = files::read_text(path)?;
        let mut source = Self::new(path, &text, Contents::OnDisk)?;
        if !path.is_file() {
            source.contents = Contents::Piped(text);
        }
        Ok(source)
    }

    fn new(path: &Path, text: &str, contents: Contents) -> anyhow::Result<Self> {
        let kind = Kind::of(path).unwrap_or(Kind::Scenario);
        let format = match kind {
            Kind::Scenario | Kind::Known => scenario::FORMAT,
            Kind::Recording => recording::FORMAT,
        };
        Ok(Self {
            path: path.to_owned(),
            kind,
            api: ApiName::of_text(format, text).map_err(|error| locate(path, &error))?,
            size: text.len(),
            contents,
        })
    }

    /// Its contents.
    pub fn text(&self) -> anyhow::Result<Cow<'_, str>> {
        Ok(match &self.contents {
            Contents::BuiltIn(text) => Cow::Borrowed(*text),
            Contents::OnDisk => files::read_text(&self.path)?.into(),
            Contents::Piped(text) => text.into(),
        })
    }

    /// Its path, for reports.
    pub fn name(&self) -> String {
        text::printable_line(&self.path.to_string_lossy())
    }

    /// Whether it is part of the program.
    pub fn is_built_in(&self) -> bool {
        matches!(self.contents, Contents::BuiltIn(_))
    }

    /// Its file name without the extension.
    pub fn stem(&self) -> Cow<'_, str> {
        self.path.file_stem().unwrap_or_default().to_string_lossy()
    }

    /// Reads it as a scenario.
    pub fn scenario<A: Api>(&self) -> anyhow::Result<Scenario<A>> {
        self.parse(str::parse)
    }

    /// Reads it with a parser, whose error gets the file's name.
    pub fn parse<T>(
        &self,
        parser: impl FnOnce(&str) -> Result<T, SyntaxError>,
    ) -> anyhow::Result<T> {
        parser(&self.text()?).map_err(|error| locate(&self.path, &error))
    }
}

fn locate(path: &Path, error: &SyntaxError) -> anyhow::Error {
    anyhow!("{}:{error}", path.display())
}

/// Files, in order of path.
#[derive(Clone, Debug, Default)]
pub struct Corpus {
    sources: Vec<Source>,
}

impl Corpus {
    /// The project's corpus, which is part of the program.
    pub fn built_in() -> anyhow::Result<Self> {
        let (mut sources, mut folders) = (Vec::new(), vec![&BUILT_IN]);
        while let Some(folder) = folders.pop() {
            for entry in folder.entries() {
                match entry {
                    DirEntry::Dir(inner) => folders.push(inner),
                    DirEntry::File(file) if Kind::of(file.path()).is_some() => {
                        let path = Path::new(BUILT_IN_FOLDER).join(file.path());
                        let text = str::from_utf8(file.contents())?;
                        sources.push(Source::new(&path, text, Contents::BuiltIn(text))?);
                    }
                    DirEntry::File(_) => {}
                }
            }
        }
        Ok(Self::new(sources))
    }

    /// The named files, and those below the named folders that have one of the three extensions.
    pub fn read(paths: &[PathBuf]) -> anyhow::Result<Self> {
        let mut sources = Vec::new();
        for path in paths {
            if !path.is_dir() {
                sources.push(Source::read(path)?);
                continue;
            }
            for entry in WalkDir::new(path).follow_links(true) {
                let entry = entry.with_context(|| format!("cannot read {}", path.display()))?;
                if entry.file_type().is_file() && Kind::of(entry.path()).is_some() {
                    sources.push(Source::read(entry.path())?);
                }
            }
        }
        Ok(Self::new(sources))
    }

    fn new(mut sources: Vec<Source>) -> Self {
        sources.sort_by(|a, b| a.path.cmp(&b.path));
        sources.dedup_by(|a, b| a.path == b.path);
        Self { sources }
    }

    /// This corpus, read from `paths`, or the built-in one if they name only recordings or nothing.
    pub fn or_built_in<'a>(
        &'a self,
        paths: &[PathBuf],
        built_in: &'a Self,
    ) -> anyhow::Result<&'a Self> {
        if self
            .sources
            .iter()
            .any(|source| source.kind != Kind::Recording)
        {
            return Ok(self);
        }
        match paths.iter().find(|path| path.is_dir()) {
            Some(folder) => bail!(
                "there is no .scenario or .known file in {}",
                folder.display()
            ),
            None => Ok(built_in),
        }
    }

    /// The files of one kind and API.
    pub fn of_kind(&self, kind: Kind, api: ApiName) -> impl Iterator<Item = &Source> {
        self.sources
            .iter()
            .filter(move |source| source.kind == kind && source.api == api)
    }

    /// The files of one API that can be run: scenarios, and the examples of known divergences.
    pub fn scenarios(&self, api: ApiName) -> impl Iterator<Item = &Source> {
        self.sources
            .iter()
            .filter(move |source| source.kind != Kind::Recording && source.api == api)
    }
}
