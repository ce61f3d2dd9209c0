//! Telling a worker that hangs from one that waits for a busy machine.

use std::time::Duration;

use anyhow::Context;

/// How often a silent worker is looked at.
pub const TICK: Duration = Duration::from_millis(10);

/// Measures the time that a process spends running or asleep without writing output.
pub struct Watchdog {
    pid: u32,
    /// The length of its output, and its processor time when that was first seen.
    progress: Option<(u64, Duration)>,
    asleep: Duration,
}

impl Watchdog {
    pub fn new(pid: u32) -> Self {
        let (progress, asleep) = (None, Duration::ZERO);
        Self {
            pid,
            progress,
            asleep,
        }
    }

    /// To be called once a tick, with the length of the output.
    pub fn stalled_for(&mut self, length: u64) -> anyhow::Result<Duration> {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.pid))?;
        let (asleep, used) = parse_stat(&stat).context("cannot read a worker's state")?;
        match self.progress {
            Some((known, since)) if known == length => {
                self.asleep += if asleep { TICK } else { Duration::ZERO };
                Ok(used.saturating_sub(since) + self.asleep)
            }
            _ => {
                (self.progress, self.asleep) = (Some((length, used)), Duration::ZERO);
                Ok(Duration::ZERO)
            }
        }
    }
}

/// Whether the process is asleep, and its processor time: fields 3, 14 and 15 of proc_pid_stat(5).
fn parse_stat(stat: &str) -> Option<(bool, Duration)> {
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
    let asleep = !matches!(fields.next()?, "R" | "D");
    let user: u64 = fields.nth(10)?.parse().ok()?;
    let system: u64 = fields.next()?.parse().ok()?;
    let milliseconds = (user + system) * 1000 / rustix::param::clock_ticks_per_second();
    Some((asleep, Duration::from_millis(milliseconds)))
}
