//! The runtime that a library built with a sanitizer or with coverage needs in its worker.

use std::ffi::OsString;
use std::fs::File;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, ensure};
use object::{Object, ObjectSection, ObjectSymbol, ReadCache};

/// Every library built with AddressSanitizer calls this.
const ASAN_MARK: &str = "__asan_init";
/// The hooks of clang's coverage and of its UndefinedBehaviorSanitizer, whose runtime has both.
const UBSAN_PREFIXES: [&str; 2] = ["__sanitizer_cov_", "__ubsan_"];
/// Leaks are not part of a transcript, and a refused allocation is no crash.
const ASAN_OPTIONS: &str =
    "detect_leaks=0:allocator_may_return_null=1:hard_rss_limit_mb=4096:print_legend=0";

/// How a library has been instrumented, if at all.
#[derive(Clone, Debug)]
pub struct Sanitizer {
    /// Whether its worker runs under AddressSanitizer.
    pub has_asan: bool,
    /// The runtime, which has to be loaded before all else.
    runtime: Option<OsString>,
}

impl Sanitizer {
    /// Reads a library's file.
    pub fn of(path: &Path) -> anyhow::Result<Self> {
        let cache = ReadCache::new(File::open(path)?);
        let file = object::File::parse(&cache).context("it is not a shared library")?;
        let strings = file.section_by_name(".dynstr");
        let strings = strings.context("it is not a shared library")?.data()?;
        let needs = |prefix: &str| {
            let imports = file.dynamic_symbols().filter(ObjectSymbol::is_undefined);
            let mut names = imports.filter_map(|symbol| symbol.name().ok());
            names.any(|name| name.starts_with(prefix) && !program_exports(name))
        };
        // gcc names its runtime among the library's dependencies; clang leaves it to the program.
        let runtime = |name: &str| {
            let (of_gcc, mut names) = (format!("lib{name}.so"), strings.split(|&byte| byte == 0));
            match (names.find(|name| name.starts_with(of_gcc.as_bytes())), name) {
                (Some(name), _) => Ok(str::from_utf8(name)?.into()),
                (None, "ubsan") => clang_runtime("ubsan_standalone"),
                (None, _) => clang_runtime(name),
            }
        };
        let needs_asan = needs(ASAN_MARK);
        let name = match needs_asan {
            true => Some("asan"),
            false => UBSAN_PREFIXES.into_iter().any(needs).then_some("ubsan"),
        };
        Ok(Self {
            has_asan: needs_asan || program_has_asan(),
            runtime: name.map(runtime).transpose()?,
        })
    }

    /// The variables for its worker.
    pub fn environment(&self) -> impl Iterator<Item = (&str, OsString)> {
        let preload = self.runtime.clone().map(|runtime| ("LD_PRELOAD", runtime));
        preload.into_iter().chain([
            ("ASAN_OPTIONS", ASAN_OPTIONS.into()),
            ("UBSAN_OPTIONS", "halt_on_error=1".into()),
        ])
    }
}

/// Whether this program, and so each worker, was built with AddressSanitizer, as a fuzz target is.
pub fn program_has_asan() -> bool {
    program_exports(ASAN_MARK)
}

fn program_exports(name: &str) -> bool {
    crate::symbols::exports(&libloading::os::unix::Library::this().into(), name)
}

fn clang_runtime(name: &str) -> anyhow::Result<OsString> {
    let file = format!("libclang_rt.{name}-{}.so", std::env::consts::ARCH);
    let missing = || format!("it needs clang's runtime, and clang cannot find {file}");
    let question = format!("-print-file-name={file}");
    let answer = Command::new("clang").arg(question).output();
    let answer = String::from_utf8(answer.with_context(missing)?.stdout)?;
    ensure!(Path::new(&answer).is_absolute(), missing());
    Ok(answer.trim().into())
}
