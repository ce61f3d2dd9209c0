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

/// A run is stopped after this many seconds on a processor.
const TIME_LIMIT: u64 = 20;

pub type Work<'a> = &'a dyn Fn();

#[derive(Clone, Copy)]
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
    let mut best = contenders
        .iter()
        .map(|work| in_child(work))
        .collect::<Result<Vec<_>>>()?;
    for _ in 1..rounds {
        for (best, work) in best.iter_mut().zip(contenders) {
            if let Some(earlier) = *best {
                *best = in_child(work)?.map(|cost| cost.least(earlier));
            }
        }
    }
    Ok(best)
}

fn in_child(work: Work<'_>) -> Result<Option<Cost>> {
    let (mut reader, mut writer) = io::pipe()?;
    // SAFETY: the benchmark has one thread. Free memory goes back first, lest the work hide in it.
    let child = unsafe {
        libc::malloc_trim(0);
        libc::fork()
    };
    ensure!(child >= 0, "cannot fork: {}", io::Error::last_os_error());
    let Some(child) = Pid::from_raw(child) else {
        let cost = cost_of(work).inspect_err(|error| eprintln!("{error:#}"));
        let sent = cost.map(|cost| write!(writer, "{} {}", cost.seconds, cost.bytes));
        process::exit(sent.is_err().into());
    };
    drop(writer);
    let mut report = String::new();
    reader.read_to_string(&mut report)?;
    waitpid(Some(child), WaitOptions::empty())?;
    let Some((seconds, bytes)) = report.split_once(' ') else {
        return Ok(None);
    };
    Ok(Some(Cost {
        seconds: seconds.parse()?,
        bytes: bytes.parse()?,
    }))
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
    ensure!(
        catch_unwind(AssertUnwindSafe(work)).is_ok(),
        "the work failed"
    );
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
