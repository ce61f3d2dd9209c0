//! Another implementation's header against ours.
//!
//! Only what our header declares is compared, so the other may declare more.

mod header;
mod interface;
mod macros;
mod types;

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use serde::Serialize;

use self::header::Workshop;
use self::interface::Interface;
use crate::diff::Side;
use crate::text::printable_line;
use crate::{Api, ApiName, with_api};

/// What a header declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A `typedef`, or the integer type of an `enum`.
    Type,
    /// The size of a `struct`, or the type and place of one of its fields.
    Layout,
    /// A function.
    Signature,
    /// An enumerator or a macro.
    Constant,
}

/// One thing that the headers declare differently.
#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    /// What it is.
    pub kind: Kind,
    /// Its name in our header.
    pub name: String,
    /// What our header says of it, if anything.
    pub ours: Option<String>,
    /// What the other says.
    pub theirs: Option<String>,
}

/// The result of comparing two headers.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The API that the other header declares.
    pub api: ApiName,
    /// Its path.
    pub header: String,
    /// The number of declarations in ours.
    pub compared: usize,
    /// The differences, causes before their effects.
    pub findings: Vec<Difference>,
}

/// What the preprocessor needs to read a header.
#[derive(Clone, Debug, Default)]
pub struct Preprocessor {
    /// Folders to search for included files, before the header's own.
    pub include: Vec<PathBuf>,
    /// Macros, as `NAME` or `NAME=VALUE`.
    pub define: Vec<String>,
}

/// Compares a header with ours for the API of which it declares the most functions.
pub fn compare(header: &Path, preprocessor: &Preprocessor) -> anyhow::Result<Report> {
    let name = printable_line(&header.to_string_lossy());
    let cannot_read = || format!("cannot read {name}");
    let header = header.canonicalize().with_context(cannot_read)?;
    ensure!(header.is_file(), "{}: it is not a file", cannot_read());
    let workshop = Workshop::new()?;

    let mut candidates = Vec::new();
    for api in ApiName::all() {
        let text = with_api!(api, A => A::HEADER);
        let ours = workshop.read_ours(text)?;
        let theirs = workshop.read(&header, preprocessor, text);
        let theirs = theirs.with_context(cannot_read)?;
        candidates.push((ours.functions_also_in(&theirs), api, ours, theirs));
    }
    let candidates = candidates.into_iter().filter(|(shared, ..)| *shared > 0);
    let (_, api, ours, theirs) = candidates
        .max_by_key(|(shared, ..)| *shared)
        .ok_or_else(|| anyhow!("{name} declares no function of an API that lockstep knows"))?;
    let (compared, findings) = differences(&ours, &theirs).with_context(cannot_read)?;
    Ok(Report {
        api,
        header: name,
        compared,
        findings,
    })
}

/// The number of our declarations, and those that differ.
fn differences(ours: &Interface, theirs: &Interface) -> anyhow::Result<(usize, Vec<Difference>)> {
    let (ours, mut theirs) = (ours.describe(ours)?, theirs.describe(ours)?);
    let compared = ours.len();
    let mut sides: Vec<_> = ours
        .into_iter()
        .map(|(key, ours)| (theirs.remove(&key), Some(ours), key))
        .collect();
    // What is left are fields that only their structures have.
    sides.extend(
        theirs
            .into_iter()
            .map(|(key, text)| (Some(text), None, key)),
    );
    sides.retain(|(theirs, ours, _)| theirs != ours);
    sides.sort_by(|a, b| a.2.cmp(&b.2));
    let difference = |(theirs, ours, (kind, name))| Difference {
        kind,
        name,
        ours,
        theirs,
    };
    Ok((compared, sides.into_iter().map(difference).collect()))
}

/// The difference in ANSI styles, which the stream strips where they are not wanted.
impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            Kind::Type => "type",
            Kind::Layout => "layout of",
            Kind::Signature => "signature of",
            Kind::Constant => "constant",
        };
        let bold = anstyle::Style::new().bold();
        writeln!(out, "{bold}{kind} {}{bold:#}", printable_line(&self.name))?;
        for (side, label, text) in [
            (Side::Expected, "ours:  ", &self.ours),
            (Side::Actual, "theirs:", &self.theirs),
        ] {
            let text = printable_line(text.as_deref().unwrap_or("not declared"));
            let style = side.style();
            writeln!(out, "  {style}{label} {text}{style:#}")?;
        }
        Ok(())
    }
}
