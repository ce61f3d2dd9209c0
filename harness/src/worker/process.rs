//! The parent's end of one worker process.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use rustix::fs::{MemfdFlags, memfd_create};

use super::protocol::{self, Greeting, Identity, Request};
use super::watchdog::{self, Watchdog};
use super::{Subject, sanitizer};
use crate::text;
use crate::transcript::Cause;

/// The time that a library may take to load.
const START_LIMIT: Duration = Duration::from_secs(10);
/// How much of what a dying worker printed is kept.
const REPORT_BYTES: u64 = 32 << 10;

/// How much free memory a worker keeps.
const KEPT_BYTES: usize = 32 << 20;

/// What ended a process, and what it said.
type End = Option<(Cause, String)>;

pub struct Process {
    child: Child,
    socket: UnixStream,
    output: File,
    /// What the library prints.
    log: File,
    /// Whether a sanitizer's report would have names and lines.
    pub with_names: bool,
}

impl Process {
    /// Starts a worker, and waits until it has loaded its subject.
    pub fn start(subject: &Subject, with_names: bool) -> anyhow::Result<(Self, Identity)> {
        let mut process = Self::spawn(subject, with_names).context("cannot start a worker")?;
        let (output, end) = process.wait(START_LIMIT, &|| false)?;
        match (protocol::read_runs(&output).0.first(), end) {
            (Some(greeting), _) => {
                let greeting: Greeting = postcard::from_bytes(&greeting.bytes)?;
                Ok((process, greeting.map_err(|cause| anyhow!(cause))?))
            }
            (None, end) => bail!(
                "loading it ended the worker: {}",
                end.unwrap_or((Cause::Crash, String::new())).1
            ),
        }
    }

    fn spawn(subject: &Subject, with_names: bool) -> anyhow::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(watchdog::TICK))?;
        let output = File::from(memfd_create("output", MemfdFlags::CLOEXEC)?);
        let log = File::from(memfd_create("log", MemfdFlags::CLOEXEC)?);

        // This path stays good when the program's file is replaced, as by a build during a campaign.
        let mut command = Command::new("/proc/self/exe");
        command.arg0("lockstep").arg(protocol::WORKER);
        match subject {
            Subject::Reference(api) => _ = command.args([protocol::REFERENCE, api.as_str()]),
            Subject::Library { path, .. } => _ = command.arg(protocol::LIBRARY).arg(path),
        }
        subject.sanitizer().prepare(&mut command, with_names);
        if let Some(folders) = library_path_without_ours()? {
            command.env("LD_LIBRARY_PATH", folders);
        }
        // Fresh and freed memory get fixed contents, so that a library's use of either repeats.
        command.env("MALLOC_PERTURB_", "165");
        // What one scenario frees, the next would have to get from the kernel again.
        command.env("MALLOC_TRIM_THRESHOLD_", KEPT_BYTES.to_string());
        command.env("MALLOC_MMAP_THRESHOLD_", (KEPT_BYTES / 8).to_string());
        command
            .stdin(OwnedFd::from(theirs))
            .stdout(output.try_clone()?)
            .stderr(log.try_clone()?);
        // In a group of its own, Ctrl-C does not look like a crash.
        let child = command.process_group(0).spawn()?;
        Ok(Self {
            child,
            socket,
            output,
            log,
            with_names,
        })
    }

    /// Sends a request, and gives the output that it led to. `stop` ends the worker as a hang does.
    pub fn exchange(
        &mut self,
        request: &Request<'_>,
        limit: Duration,
        stop: &dyn Fn() -> bool,
    ) -> anyhow::Result<(Vec<u8>, End)> {
        match request.send(&self.socket) {
            Err(error) if !is_hang_up(&error) => Err(error).context("cannot reach a worker"),
            _ => self.wait(limit, stop),
        }
    }

    fn wait(&mut self, limit: Duration, stop: &dyn Fn() -> bool) -> anyhow::Result<(Vec<u8>, End)> {
        let mut watchdog = Watchdog::new(self.child.id());
        let cause = loop {
            match self.socket.read(&mut [0]) {
                Ok(0) => break Some(Cause::Crash),
                Ok(_) => break None,
                Err(error) if is_hang_up(&error) => break Some(Cause::Crash),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    if stop() || watchdog.stalled_for(self.output.metadata()?.len())? > limit {
                        break Some(Cause::Hang);
                    }
                }
                Err(error) => return Err(error).context("cannot hear from a worker"),
            }
        };
        let end = cause.map(|cause| self.end(cause, limit)).transpose()?;
        drain(&self.log, 0)?;
        Ok((drain(&self.output, u64::MAX)?, end))
    }

    fn end(&mut self, cause: Cause, limit: Duration) -> io::Result<(Cause, String)> {
        self.child.kill()?;
        let status = self.child.wait()?;
        let how = match cause {
            Cause::Crash => status.to_string(),
            Cause::Hang => format!("no progress in {:.1} s", limit.as_secs_f64()),
        };
        let said = drain(&self.log, REPORT_BYTES)?;
        let said = sanitizer::without_our_frames(&String::from_utf8_lossy(&said));
        let report = format!("{how}\n{said}");
        Ok((cause, text::printable(report.trim_end())))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn is_hang_up(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::BrokenPipe | ErrorKind::ConnectionReset
    )
}

/// Empties a file that the worker appends to, and gives its first `limit` bytes.
fn drain(mut file: &File, limit: u64) -> io::Result<Vec<u8>> {
    let length = file.stream_position()?;
    let mut bytes = vec![0; length.min(limit) as usize];
    if length > 0 {
        std::os::unix::fs::FileExt::read_exact_at(file, &mut bytes, 0)?;
        file.set_len(0)?;
        file.rewind()?;
    }
    Ok(bytes)
}

/// `LD_LIBRARY_PATH` without the folders that cargo adds, where an oracle that depends on another
/// `libdwarf.so` or `libuwx.so` would find ours.
fn library_path_without_ours() -> anyhow::Result<Option<OsString>> {
    let (Some(folders), Some(_)) = (env::var_os("LD_LIBRARY_PATH"), env::var_os("CARGO")) else {
        return Ok(None);
    };
    let program = env::current_exe()?;
    let ours = program.parent().unwrap_or(&program);
    let others = env::split_paths(&folders).filter(|folder| !folder.starts_with(ours));
    Ok(Some(env::join_paths(others)?))
}
