//! The worker's end: load a library, and run what the parent sends.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;

use anyhow::{Context, anyhow, bail};
use clap::ValueEnum;
use indicatif::BinaryBytes;
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use rustix::process::{self, Resource, Signal};

use super::protocol::{self, Greeting, Identity, Job, Piece, Request};
use super::{Counters, Pace};
use crate::rig::Sweep;
use crate::transcript::Recorder;
use crate::{Api, ApiName, Scenario, with_api};

/// The usual size of a Linux stack, whatever the user's shell has set.
const STACK_BYTES: u64 = 8 << 20;
/// The most bytes of any transcript, and how many more for each byte of its scenario.
const TRANSCRIPT: (usize, usize) = (512 << 20, 32);

/// If this process was started as a worker, does that job and exits.
///
/// A program that uses a [`Worker`](super::Worker) calls this before anything else.
pub fn serve_if_asked() {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    if let [mark, kind, subject] = &arguments[..]
        && mark == protocol::WORKER
    {
        let served = Parent::adopt().and_then(|parent| parent.load_and_serve(kind, subject));
        if let Err(error) = &served {
            eprintln!("{error:#}");
        }
        std::process::exit(if served.is_ok() { 0 } else { 2 });
    }
}

struct Parent {
    socket: File,
    output: File,
    buffer: Vec<u8>,
}

impl Parent {
    /// Takes the parent's channels away from the standard streams, which the library may use.
    fn adopt() -> anyhow::Result<Self> {
        process::set_parent_process_death_signal(Some(Signal::KILL))?;
        cap(Resource::Core, 0)?;
        cap(Resource::Stack, STACK_BYTES)?;
        let socket = io::stdin().as_fd().try_clone_to_owned()?.into();
        let output = io::stdout().as_fd().try_clone_to_owned()?.into();
        rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
        rustix::stdio::dup2_stdout(io::stderr())?;
        let buffer = Vec::new();
        Ok(Self {
            socket,
            output,
            buffer,
        })
    }

    fn load_and_serve(mut self, kind: &OsStr, subject: &OsStr) -> anyhow::Result<()> {
        if kind == protocol::REFERENCE {
            let api = ApiName::from_str(&subject.to_string_lossy(), false);
            return with_api!(api.map_err(|cause| anyhow!(cause))?, A => self.serve::<A>(Ok(A::reference()), Counters::NONE));
        }
        match recognise(subject) {
            Ok((api, library, counters)) => {
                with_api!(api, A => self.serve::<A>(A::open(library), counters))
            }
            Err(error) => self.refuse(error),
        }
    }

    fn serve<A: Api>(
        &mut self,
        library: anyhow::Result<A::Library>,
        counters: Counters,
    ) -> anyhow::Result<()> {
        let library = match library {
            Ok(library) => library,
            Err(error) => return self.refuse(error),
        };
        let (api, dialect) = (ApiName::of::<A>(), A::dialect(&library).map(String::from));
        self.greet(&Ok(Identity { api, dialect }))?;
        let (mut message, mut output, mut counts) = (Vec::new(), Vec::new(), Vec::new());
        let order = loop {
            let request = Request::receive(&self.socket, &mut message)?;
            if let Some(memory) = request.memory {
                cap(Resource::As, memory)?;
                cap(Resource::Fsize, memory)?;
            }
            let Job::Run(pace) = request.job else {
                break request.input;
            };
            let scenario: Scenario<A> = postcard::from_bytes(request.input)?;
            let (limit, mut emitted) = (TRANSCRIPT.0 + TRANSCRIPT.1 * request.input.len(), 0);
            let mut flush = |bytes: &mut Vec<u8>| {
                if emitted + bytes.len() > limit {
                    eprintln!("{} {}", protocol::TOO_LARGE, BinaryBytes(limit as u64));
                    std::process::exit(2);
                }
                if pace == Pace::Statement {
                    emitted += bytes.len();
                    self.emit(bytes, None).expect("the output takes bytes");
                }
            };
            let mut recorder = Recorder::new(&mut output, Some(&mut flush));
            A::run(&library, &scenario, &mut recorder);
            // Freeing is where a damaged heap often shows, and that belongs to this scenario.
            drop(scenario);
            counters.take(&mut counts);
            self.emit(&mut output, Some(&counts))?;
            self.socket.write_all(&[0])?;
        };
        for screening in Sweep::carry_out::<A>(order, library, counters)? {
            postcard::to_io(&screening?, &mut output)?;
            self.emit(&mut output, Some(&[]))?;
        }
        self.socket.write_all(&[0])?;
        Ok(())
    }

    fn refuse(&mut self, error: anyhow::Error) -> anyhow::Result<()> {
        self.greet(&Err(format!("{error:#}")))?;
        Err(error)
    }

    fn greet(&mut self, greeting: &Greeting) -> anyhow::Result<()> {
        self.emit(&mut postcard::to_stdvec(greeting)?, Some(&[]))?;
        Ok(self.socket.write_all(&[0])?)
    }

    /// Moves bytes to the output, in one write.
    fn emit(&mut self, bytes: &mut Vec<u8>, counts: Option<&[u8]>) -> anyhow::Result<()> {
        self.buffer.clear();
        let piece = Piece {
            counts: counts.map(serde_bytes::Bytes::new),
            bytes: serde_bytes::Bytes::new(bytes),
        };
        postcard::to_io(&piece, &mut self.buffer)?;
        bytes.clear();
        Ok(self.output.write_all(&self.buffer)?)
    }
}

/// Loads a library, and finds out which API it implements.
fn recognise(path: &OsStr) -> anyhow::Result<(ApiName, libloading::Library, Counters)> {
    // The program exports none of the reference's symbols, so the library's own calls stay its own.
    // SAFETY: loading runs the library's code, which is what this process is for.
    let library = unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) };
    let library = library.context("it cannot be loaded")?.into();
    let counters = Counters::find(path.as_ref(), &library)?;
    match ApiName::all().find(|&api| with_api!(api, A => A::recognises(&library))) {
        Some(api) => Ok((api, library, counters)),
        None => {
            let names: Vec<_> = ApiName::all().map(ApiName::as_str).collect();
            bail!("it implements none of the APIs ({})", names.join(", "))
        }
    }
}

/// Sets a soft limit, as far as the hard one allows.
fn cap(resource: Resource, value: u64) -> io::Result<()> {
    let mut limit = process::getrlimit(resource);
    limit.current = Some(limit.maximum.map_or(value, |maximum| maximum.min(value)));
    Ok(process::setrlimit(resource, limit)?)
}
