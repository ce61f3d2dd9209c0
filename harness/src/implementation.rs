//! One implementation of an API: the reference, or a shared library.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};
use object::{Object, ObjectSymbol, ReadCache};

use crate::worker::{self, Subject};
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
            let sanitizer = sanitizer_runtime(&path)?;
            let subject = Subject::Library { path, sanitizer };
            Ok((worker::identify(&subject)?, subject))
        };
        let name = text::printable(&path.to_string_lossy());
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

    /// The library's file. The reference has none.
    pub fn path(&self) -> Option<&Path> {
        match &self.subject {
            Subject::Reference(_) => None,
            Subject::Library { path, .. } => Some(path),
        }
    }
}

/// The runtime that a library built with AddressSanitizer needs, which has to be loaded first.
fn sanitizer_runtime(path: &Path) -> anyhow::Result<Option<OsString>> {
    const GCC_RUNTIME: &str = "libasan.so";
    let clang_runtime = format!("libclang_rt.asan-{}.so", std::env::consts::ARCH);

    let cache = ReadCache::new(File::open(path)?);
    let file = object::File::parse(&cache).context("it is not a shared library")?;
    if !file
        .dynamic_symbols()
        .any(|symbol| symbol.name() == Ok("__asan_init"))
    {
        return Ok(None);
    }
    // gcc names its runtime among the library's dependencies, and clang leaves it to the program.
    let strings = file
        .section_by_name(".dynstr")
        .context("it has no .dynstr section")?;
    let mut names = object::ObjectSection::data(&strings)?.split(|&byte| byte == 0);
    if let Some(name) = names.find(|name| name.starts_with(GCC_RUNTIME.as_bytes())) {
        return Ok(Some(str::from_utf8(name)?.into()));
    }
    let missing =
        || format!("it was built with clang's ASan, and clang cannot find {clang_runtime}");
    let mut clang = Command::new("clang");
    let answer = clang
        .arg(format!("-print-file-name={clang_runtime}"))
        .output();
    let runtime = PathBuf::from(str::from_utf8(&answer.with_context(missing)?.stdout)?.trim());
    ensure!(runtime.is_absolute(), missing());
    Ok(Some(runtime.into()))
}
