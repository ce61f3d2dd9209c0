//! One implementation of an API: the reference, or a shared library.

use std::path::Path;

use anyhow::{Context, ensure};

use crate::worker::{self, Sanitizer, Subject};
use crate::{ApiName, text};

/// Something that a worker can run scenarios on.
#[derive(Clone, Debug)]
pub struct Implementation {
    /// What it implements.
    pub api: ApiName,
    /// What reports call it.
    pub name: String,
    /// The name of its ABI, if that is not ours.
    pub dialect: Option<String>,
    pub(crate) subject: Subject,
}

impl Implementation {
    /// What reports call our reference.
    pub const REFERENCE: &str = "the reference";

    /// Our reference.
    pub fn reference(api: ApiName) -> Self {
        Self {
            api,
            name: Self::REFERENCE.into(),
            dialect: None,
            subject: Subject::Reference(api),
        }
    }

    /// The shared library in this file, which is tried in a worker. It is never searched for.
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let load = || {
            let path = path.canonicalize()?;
            ensure!(path.is_file(), "it is not a file");
            let sanitizer = Sanitizer::of_library(&path)?;
            let subject = Subject::Library { path, sanitizer };
            Ok((worker::identify(&subject)?, subject))
        };
        let name = text::printable_line(&path.to_string_lossy());
        let (identity, subject) = load().with_context(|| format!("cannot use {name}"))?;
        Ok(Self {
            api: identity.api,
            name,
            dialect: identity.dialect,
            subject,
        })
    }

    /// Fails unless it implements this API.
    pub fn require(self, api: ApiName) -> anyhow::Result<Self> {
        let (name, found) = (&self.name, self.api);
        ensure!(found == api, "{name} implements the {found} API, not {api}");
        Ok(self)
    }
}
