//! Workers that run under AddressSanitizer.

use std::ffi::OsString;
use std::fs::File;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, ensure};
use object::{Object, ObjectSection, ObjectSymbol, ReadCache};

/// Every library built with the sanitizer calls this.
const MARK: &str = "__asan_init";
/// Leaks are not part of a transcript, and a refused allocation is no crash.
const OPTIONS: &str =
    "detect_leaks=0:allocator_may_return_null=1:hard_rss_limit_mb=4096:print_legend=0";
/// Stands between a frame of a report and the file that holds its code.
const BEFORE_MODULE: &str = " @module ";

/// Where a worker gets the sanitizer's runtime from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sanitizer {
    /// It runs without.
    None,
    /// This program has it, as a fuzz target does.
    BuiltIn,
    /// This library, which has to be loaded before all others.
    Preloaded(OsString),
}

impl Sanitizer {
    /// That of this program, and so of any worker that needs no other.
    pub fn of_program() -> Self {
        match crate::symbols::exports(&libloading::os::unix::Library::this().into(), MARK) {
            true => Self::BuiltIn,
            false => Self::None,
        }
    }

    /// That of a worker for the library in this file.
    pub fn of_library(path: &Path) -> anyhow::Result<Self> {
        const GCC_RUNTIME: &[u8] = b"libasan.so";
        let cache = ReadCache::new(File::open(path)?);
        let file = object::File::parse(&cache).context("it is not a shared library")?;
        let needs_one = (file.dynamic_symbols()).any(|symbol| symbol.name() == Ok(MARK));
        if !needs_one || Self::of_program() == Self::BuiltIn {
            return Ok(Self::of_program());
        }
        // gcc names its runtime among the library's dependencies; clang leaves it to the program.
        let strings = file.section_by_name(".dynstr");
        let strings = strings.context("it has no .dynstr section")?.data()?;
        let mut names = strings.split(|&byte| byte == 0);
        let runtime = match names.find(|name| name.starts_with(GCC_RUNTIME)) {
            Some(name) => str::from_utf8(name)?.into(),
            None => clang_runtime()?,
        };
        Ok(Self::Preloaded(runtime))
    }

    /// Sets a worker up. A report with names and lines takes far longer than a scenario.
    pub fn prepare(&self, worker: &mut Command, with_names: bool) {
        if let Self::Preloaded(runtime) = self {
            worker.env("LD_PRELOAD", runtime);
        }
        let frames = format!("stack_trace_format='    #%n %F %L{BEFORE_MODULE}%m'");
        worker.env(
            "ASAN_OPTIONS",
            format!("{OPTIONS}:{frames}:symbolize={with_names}"),
        );
    }
}

fn clang_runtime() -> anyhow::Result<OsString> {
    let file = format!("libclang_rt.asan-{}.so", std::env::consts::ARCH);
    let missing = || format!("it was built with clang's ASan, and clang cannot find {file}");
    let question = format!("-print-file-name={file}");
    let answer = Command::new("clang").arg(question).output();
    let answer = String::from_utf8(answer.with_context(missing)?.stdout)?;
    ensure!(Path::new(&answer).is_absolute(), missing());
    Ok(answer.trim().into())
}

/// What a worker printed, without the stack frames that are this program's own.
pub fn without_our_frames(printed: &str) -> String {
    let program = std::env::current_exe().unwrap_or_default();
    let lines = printed
        .lines()
        .filter_map(|line| match line.rsplit_once(BEFORE_MODULE) {
            Some((frame, module)) => (Path::new(module) != program).then_some(frame),
            None => Some(line),
        });
    lines.collect::<Vec<_>>().join("\n")
}
