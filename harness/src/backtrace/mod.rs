//! Walks the threads of a Linux/ia64 core file with the reference unwinder.

mod backing_store;
mod core_file;
mod image;
mod modules;
mod notes;
mod registers;
mod replay;
mod report;
mod stack;
mod walk;

use std::path::Path;

use anyhow::Context;

use self::core_file::Core;
use self::modules::Modules;
use self::replay::Evidence;
pub use self::report::{Frame, Hex, Thread};
use crate::Scenario;
use crate::uwx::Uwx;

/// How much is found out.
#[derive(Clone, Copy, Debug)]
pub struct Detail {
    /// Whether each frame's registers are read.
    pub registers: bool,
    /// The most frames of all threads together. Every thread gets its first.
    pub max_frames: usize,
}

/// The stacks of a process.
pub struct Backtrace {
    /// In the core's order, which starts with the thread that took the signal.
    pub threads: Vec<Thread>,
    /// What casts doubt on them.
    pub warnings: Vec<String>,
    evidence: Evidence,
}

impl Backtrace {
    /// Walks every thread. The shared libraries that the core names are read under `sysroot`.
    pub fn of(
        executable: &Path,
        core_path: &Path,
        sysroot: &Path,
        detail: Detail,
    ) -> anyhow::Result<Self> {
        let swapped = || Core::open(executable).is_ok();
        let core = Core::open(core_path).map_err(|error| match swapped() {
            true => anyhow::anyhow!(
                "{} is a core file: give the executable first, then the core",
                executable.display()
            ),
            false => error.context(format!("cannot use {} as a core", core_path.display())),
        })?;
        let mut modules = Modules::new(&core, executable, sysroot)
            .with_context(|| format!("cannot use {} as the executable", executable.display()))?;

        let (mut threads, mut evidence, mut left) = (Vec::new(), Evidence::default(), detail);
        for thread in &core.notes.threads {
            let thread = walk::thread(&core, &mut modules, thread, left, &mut evidence)?;
            left.max_frames = left.max_frames.saturating_sub(thread.frames.len());
            threads.push(thread);
        }
        let warnings = core.warnings.iter().cloned().chain(modules.warnings);
        Ok(Self {
            threads,
            warnings: warnings.collect(),
            evidence,
        })
    }

    /// A scenario that makes the same steps, if the frames' registers were read.
    pub fn scenario(&self) -> Scenario<Uwx> {
        replay::scenario(&self.threads, &self.evidence)
    }
}
