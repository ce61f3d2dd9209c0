//! What one library gave for each scenario of a corpus, kept for where the library is absent.
//!
//! `docs/scenarios.md` gives the format.

use std::collections::{HashMap, HashSet};
use std::ffi::CString;
use std::fmt::Write;

use crate::scenario::{MAX_BYTES, MAX_STATEMENTS};
use crate::text::{self, Document, Scope, SyntaxError};
use crate::transcript::{Cause, Recorder};
use crate::worker::Run;
use crate::{Api, Scenario, files};

/// The first word of a recording.
pub const FORMAT: &str = "lockstep-recording";

crate::statements! {
    /// A line of a recording that is not an event.
    enum Heading {
        Library = "library" (name: CString, sha256: CString) [dialect: Option<CString>],
        Known = "known" (name: CString),
        Scenario = "scenario" (name: CString, digest: CString),
        Died = "died" (statement: u64, report: CString) [hang: bool],
    }
}

/// The transcripts of one library.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    /// The name of the library's file.
    pub library: String,
    /// The digest of that file.
    pub sha256: String,
    /// The name of the library's ABI, if that is not ours.
    pub dialect: Option<String>,
    /// The known divergences that applied.
    pub known: Vec<String>,
    /// In the order recorded.
    entries: Vec<Entry>,
    /// The index of the last entry with each digest.
    by_digest: HashMap<String, usize>,
    names: HashSet<String>,
}

/// The transcript of one scenario.
#[derive(Clone, Debug)]
pub struct Entry {
    name: String,
    digest: String,
    run: Run,
}

/// Identifies a scenario by its statements, whatever its comments and spelling.
fn digest<A: Api>(scenario: &Scenario<A>) -> String {
    files::sha256(scenario.to_string())[..32].to_owned()
}

impl Entry {
    /// What a library gave for a filtered scenario.
    pub fn new<A: Api>(name: &str, scenario: &Scenario<A>, run: Run) -> Self {
        let (name, digest) = (name.to_owned(), digest(scenario));
        Self { name, digest, run }
    }

    /// The lines that add it to the text of a recording.
    pub fn print<A: Api>(&self) -> String {
        let (name, digest) = (c_string(&self.name), c_string(&self.digest));
        let mut out = format!("\n{}\n", Heading::Scenario { name, digest });
        let transcript = self.run.transcript::<A>();
        let statements: Vec<_> = transcript.events.chunk_by(|a, b| a.0 == b.0).collect();
        for alike in
            statements.chunk_by(|a, b| matches!((a, b), ([a], [b]) if a.0 + 1 == b.0 && a.1 == b.1))
        {
            for (first, event) in alike[0] {
                _ = match alike.len() {
                    1 => writeln!(out, "{first} {event}"),
                    count => writeln!(out, "{first}-{} {event}", first + count - 1),
                };
            }
        }
        if let Some(death) = transcript.death {
            let died = Heading::Died {
                statement: death.statement as u64,
                report: c_string(&death.report),
                hang: death.cause == Cause::Hang,
            };
            _ = writeln!(out, "{died}");
        }
        out
    }
}

impl Recording {
    /// An empty recording of a library, with the divergences that apply to it.
    pub fn new(library: &str, sha256: String, dialect: Option<String>, known: Vec<String>) -> Self {
        let library = library.to_owned();
        Self {
            library,
            sha256,
            dialect,
            known,
            ..Self::default()
        }
    }

    /// The transcript of exactly this filtered scenario.
    pub fn get<A: Api>(&self, scenario: &Scenario<A>) -> Option<&Run> {
        Some(&self.entries[*self.by_digest.get(&digest(scenario))?].run)
    }

    /// Whether some scenario of this name was recorded.
    pub fn has_name(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// The recording as text.
    pub fn print<A: Api>(&self) -> String {
        let library = Heading::Library {
            name: c_string(&self.library),
            sha256: c_string(&self.sha256),
            dialect: self.dialect.as_deref().map(c_string),
        };
        let mut out = format!("{}\n{library}\n", Document::header(FORMAT, A::NAME));
        for name in self.known.iter().map(|name| c_string(name)) {
            _ = writeln!(out, "{}", Heading::Known { name });
        }
        out.extend(self.entries.iter().map(Entry::print::<A>));
        out
    }

    /// Reads a recording.
    pub fn parse<A: Api>(text: &str) -> Result<Self, SyntaxError> {
        Self::parse_up_to::<A>(MAX_BYTES, text)
    }

    /// Reads a recording of at most `limit` bytes, with every range written out.
    pub fn parse_up_to<A: Api>(limit: usize, text: &str) -> Result<Self, SyntaxError> {
        let document = Document::open(FORMAT, text)?;
        let mut reader = Reader {
            limit,
            ..Reader::default()
        };
        for line in document.body(A::NAME)? {
            reader
                .read::<A>(line.text)
                .map_err(|cause| line.error(cause))?;
        }
        if reader.recording.sha256.is_empty() {
            return Err(document.header.error("the `library` line is missing"));
        }
        Ok(reader.recording)
    }
}

#[derive(Default)]
struct Reader {
    recording: Recording,
    /// The index of the statement that the current transcript has reached.
    statement: usize,
    /// The size so far with every range written out, and a byte for each statement.
    bytes: usize,
    limit: usize,
}

impl Reader {
    fn read<A: Api>(&mut self, line: &str) -> Result<(), String> {
        let words = text::split(line)?;
        if line.starts_with(|c: char| c.is_ascii_digit()) {
            let (first, last) = words[0].split_once('-').unwrap_or((words[0], words[0]));
            let event: A::Event = text::parse(&words[1..], &mut Scope::default())?;
            let (first, last) = (text::number(first)?, text::number(last)?);
            self.reserve(usize::saturating_sub(last, first).saturating_mul(line.len()))?;
            for statement in first..=usize::max(first, last) {
                Recorder::new(&mut self.advance(statement)?.bytes, None).record(&event);
            }
            return Ok(());
        }
        let recording = &mut self.recording;
        match text::parse(&words, &mut Scope::default())? {
            Heading::Library {
                name,
                sha256,
                dialect,
            } => {
                (recording.library, recording.sha256) = (string(name), string(sha256));
                recording.dialect = dialect.map(string);
            }
            Heading::Known { name } => recording.known.push(string(name)),
            Heading::Scenario { name, digest } => {
                let (name, digest) = (string(name), string(digest).to_ascii_lowercase());
                let (index, run) = (recording.entries.len(), Run::default());
                recording.by_digest.insert(digest.clone(), index);
                recording.names.insert(name.clone());
                recording.entries.push(Entry { name, digest, run });
                self.statement = 0;
            }
            Heading::Died {
                statement,
                report,
                hang,
            } => {
                let cause = if hang { Cause::Hang } else { Cause::Crash };
                self.advance(statement as usize)?.death = Some((cause, string(report)));
            }
        }
        Ok(())
    }

    /// Moves the current transcript on to a statement.
    fn advance(&mut self, statement: usize) -> Result<&mut Run, String> {
        if !(self.statement..=MAX_STATEMENTS).contains(&statement) {
            return Err(format!(
                "statement {statement} is out of order, or past the limit"
            ));
        }
        let passed = statement - std::mem::replace(&mut self.statement, statement);
        self.reserve(passed)?;
        let entry = self.recording.entries.last_mut();
        let run = &mut entry.ok_or("this comes before any `scenario` line")?.run;
        let mut recorder = Recorder::<()>::new(&mut run.bytes, None);
        (0..passed).for_each(|_| recorder.end_statement());
        Ok(run)
    }

    fn reserve(&mut self, bytes: usize) -> Result<(), String> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > self.limit {
            return Err(format!(
                "too large: the limit is {}, ranges included",
                indicatif::BinaryBytes(self.limit as u64)
            ));
        }
        Ok(())
    }
}

fn c_string(text: &str) -> CString {
    CString::new(text::printable(text)).expect("NUL is not printable")
}

fn string(text: CString) -> String {
    text::printable(&text.to_string_lossy())
}
