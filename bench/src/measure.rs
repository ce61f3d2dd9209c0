//! The time and memory of a piece of work, each run in a process of its own.
//!
//! So every run starts from the same heap, and a peer that crashes takes nothing with it.

use std::io::{self, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;
use std::{fs, process};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Resource, Rlimit, WaitOptions, setrlimit, waitpid};
use rustix::time::{ClockId, clock_gettime};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// A run is stopped after this many seconds on a processor.
const TIME_LIMIT: u64 = 10;
/// A run that takes this many seconds is not repeated.
const LONG_RUN: f64 = 2.0;

pub type Work<'a> = &'a dyn Fn();

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Cost {
    /// Processor time, the kernel's included.
    pub seconds: f64,
    /// How far the resident set grew.
    pub bytes: f64,
}

impl Cost {
    pub fn least(self, other: Self) -> Self {
        Self {
            seconds: self.seconds.min(other.seconds),
            bytes: self.bytes.min(other.bytes),
        }
    }
}

/// Runs the contenders in turn, and gives the least cost of each: `None` if it crashed or ran out of time.
pub fn interleaved(rounds: u32, contenders: &[Work<'_>]) -> Result<Vec<Option<Cost>>> {
    let run = |work: &Work<'_>| in_child(|| cost_of(*work));
    let mut best = contenders.iter().map(run).collect::<Result<Vec<_>>>()?;
    for _ in 1..rounds {
        for (best, work) in best.iter_mut().zip(contenders) {
            if let Some(earlier) = best.filter(|cost| cost.seconds < LONG_RUN) {
                *best = run(work)?.map(|cost| cost.least(earlier));
            }
        }
    }
    Ok(best)
}

/// Does a job in a copy of this process, whose heap it thus leaves alone. `None` if the copy dies.
pub fn in_child<T: Serialize + DeserializeOwned>(
    job: impl FnOnce() -> Result<T>,
) -> Result<Option<T>> {
    let (mut reader, mut writer) = io::pipe()?;
    // SAFETY: the benchmark has one thread. Free memory goes back first, lest the job hide in it.
    let child = unsafe {
        libc::malloc_trim(0);
        libc::fork()
    };
    ensure!(child >= 0, "cannot fork: {}", io::Error::last_os_error());
    let Some(child) = Pid::from_raw(child) else {
        let sent = catch_unwind(AssertUnwindSafe(|| {
            let outcome = job().map_err(|error| format!("{error:#}"));
            writer
                .write_all(&postcard::to_stdvec(&outcome).unwrap())
                .unwrap();
        }));
        process::exit(sent.is_err().into());
    };
    drop(writer);
    let mut report = Vec::new();
    reader.read_to_end(&mut report)?;
    waitpid(Some(child), WaitOptions::empty())?;
    let outcome = postcard::from_bytes::<Result<T, String>>(&report).ok();
    outcome.transpose().map_err(anyhow::Error::msg)
}

fn cost_of(work: Work<'_>) -> Result<Cost> {
    let limit = Some(TIME_LIMIT);
    setrlimit(
        Resource::Cpu,
        Rlimit {
            current: limit,
            maximum: limit,
        },
    )?;
    // Under that limit the process's clock moves only with the kernel's tick. The thread's is exact.
    let now = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime));
    let (memory, start) = (peak_memory()?, now()?);
    work();
    let seconds = (now()? - start).as_secs_f64();
    Ok(Cost {
        seconds,
        bytes: peak_memory()? - memory,
    })
}

/// The largest resident set since the fork.
fn peak_memory() -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let kib = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(kib
        .context("the kernel gives no VmHWM")?
        .trim()
        .parse::<f64>()?
        * 1024.0)
}
