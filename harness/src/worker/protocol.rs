//! What a worker and its parent tell each other.

use std::io::{self, Read, Write};

use serde::{Deserialize, Serialize};
use serde_bytes::Bytes;

use super::{Pace, Run};
use crate::ApiName;

/// The first argument of a worker. The second is one of the next two, and the third says which.
pub const WORKER: &str = "--worker";
pub const REFERENCE: &str = "reference";
pub const LIBRARY: &str = "library";
/// Starts the last words of a worker that gives up on a scenario.
pub const TOO_LARGE: &str = "too large: what its calls give is over the limit of";

/// What a worker has loaded.
#[derive(Debug, Serialize, Deserialize)]
pub struct Identity {
    pub api: ApiName,
    pub dialect: Option<String>,
}

/// A worker's first output: what it loaded, or why it could not.
pub type Greeting = Result<Identity, String>;

/// What a worker is to do with its input.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Job {
    /// Run a scenario, and give its transcript.
    Run(Pace),
    /// Carry out the order of a sweep, and give one output for each case. It is the worker's last.
    Sweep,
}

#[derive(Serialize, Deserialize)]
pub struct Request<'a> {
    pub job: Job,
    /// The cap on the worker's address space.
    pub memory: Option<u64>,
    #[serde(with = "serde_bytes")]
    pub input: &'a [u8],
}

impl Request<'_> {
    pub fn send(&self, mut socket: impl Write) -> io::Result<()> {
        let mut message =
            postcard::to_extend(self, vec![0; size_of::<usize>()]).map_err(io::Error::other)?;
        let (length, body) = message.split_at_mut(size_of::<usize>());
        length.copy_from_slice(&body.len().to_ne_bytes());
        socket.write_all(&message)
    }

    pub fn receive(mut socket: impl Read, buffer: &mut Vec<u8>) -> io::Result<Request<'_>> {
        let mut length = [0; size_of::<usize>()];
        socket.read_exact(&mut length)?;
        buffer.resize(usize::from_ne_bytes(length), 0);
        socket.read_exact(buffer)?;
        postcard::from_bytes(buffer).map_err(io::Error::other)
    }
}

/// A part of one output: a transcript, a screening or the greeting.
#[derive(Serialize, Deserialize)]
pub struct Piece<'a> {
    #[serde(borrow)]
    pub bytes: &'a Bytes,
    /// The coverage counts, which come with the last piece and no other.
    #[serde(borrow)]
    pub counts: Option<&'a Bytes>,
}

/// Joins pieces into the runs that are complete, and the start of the one that is not.
pub fn read_runs(mut pieces: &[u8]) -> (Vec<Run>, Run) {
    let (mut complete, mut current) = (Vec::new(), Run::default());
    while let Ok((piece, rest)) = postcard::take_from_bytes::<Piece<'_>>(pieces) {
        current.bytes.extend_from_slice(piece.bytes);
        if let Some(counts) = piece.counts {
            current.counts = counts.to_vec();
            complete.push(std::mem::take(&mut current));
        }
        pieces = rest;
    }
    (complete, current)
}
