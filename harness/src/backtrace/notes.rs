//! The notes of a core: its threads, its mapped files and its auxiliary vector.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use object::read::elf::NoteIterator;
use object::{LittleEndian as LE, elf};

use super::core_file::{Header, words};
use super::registers::Registers;

/// The most threads in a core.
const MAX_THREADS: usize = 50_000;

/// The entry of the auxiliary vector that holds the executable's entry point.
const AT_ENTRY: u64 = 9;

/// What the notes say.
#[derive(Default)]
pub struct Notes {
    pub threads: Vec<ThreadNote>,
    /// In order of address.
    pub mappings: Vec<Mapping>,
    /// The address at which the executable was entered.
    pub entry: Option<u64>,
}

/// A thread as it was when the core was written.
pub struct ThreadNote {
    pub id: u32,
    pub signal: u16,
    pub registers: Registers,
}

/// A part of a file that was mapped.
pub struct Mapping {
    pub addresses: Range<u64>,
    /// The offset in the file of its first byte.
    pub offset: u64,
    pub path: PathBuf,
}

impl Notes {
    /// Reads a segment of notes as far as it can, and says whether it is sound.
    pub fn read(&mut self, bytes: &[u8]) -> anyhow::Result<bool> {
        let (mut notes, mut is_sound) = (NoteIterator::<Header>::new(LE, 4, bytes)?, true);
        loop {
            let note = match notes.next() {
                Ok(Some(note)) if note.name() == elf::ELF_NOTE_CORE => note,
                Ok(Some(_)) => continue,
                end => return Ok(is_sound && end.is_ok()),
            };
            match (note.n_type(LE), self.threads.last_mut()) {
                (elf::NT_PRSTATUS, _) => self.add_thread(note.desc())?,
                (elf::NT_FPREGSET, Some(thread)) => {
                    thread.registers.set_floats(0, &words(note.desc()));
                }
                (elf::NT_AUXV, _) => {
                    let words = words(note.desc());
                    let pairs = words.as_chunks().0.iter().map(|&[key, value]| (key, value));
                    self.entry = pairs.collect::<HashMap<_, _>>().remove(&AT_ENTRY);
                }
                (elf::NT_FILE, _) => match mappings(note.desc()) {
                    Some(mappings) => self.mappings = mappings,
                    None => is_sound = false,
                },
                _ => {}
            }
        }
    }

    fn add_thread(&mut self, status: &[u8]) -> anyhow::Result<()> {
        const SIGNAL: usize = 12;
        const PID: usize = 32;
        const REGISTERS: usize = 112;
        ensure!(
            self.threads.len() < MAX_THREADS,
            "it has more threads than the limit of {MAX_THREADS}"
        );
        let read = || {
            let registers = words(status.get(REGISTERS..)?);
            Some(ThreadNote {
                id: u32::from_le_bytes(*status[PID..].first_chunk()?),
                signal: u16::from_le_bytes(*status[SIGNAL..].first_chunk()?),
                registers: Registers::of_thread(registers.first_chunk()?),
            })
        };
        let size = status.len();
        let thread = read()
            .with_context(|| format!("an NT_PRSTATUS note has {size} bytes, and not 1144"))?;
        self.threads.push(thread);
        Ok(())
    }

    /// The index of the mapping that holds an address.
    pub fn mapping_at(&self, address: u64) -> Option<usize> {
        let after = (self.mappings).partition_point(|mapping| mapping.addresses.start <= address);
        let index = after.checked_sub(1)?;
        let holds = self.mappings[index].addresses.contains(&address);
        holds.then_some(index)
    }
}

/// Reads NT_FILE: a count and a page size, a start, an end and a page for each, then their names.
fn mappings(note: &[u8]) -> Option<Vec<Mapping>> {
    let (head, rest) = note.split_at_checked(16)?;
    let [count, page_size] = *words(head).first_chunk()?;
    let (ranges, names) = rest.split_at_checked(usize::try_from(count).ok()?.checked_mul(24)?)?;
    let mut names = names.split(|&byte| byte == 0);
    let mut mappings = Vec::new();
    for &[start, end, page] in words(ranges).as_chunks().0 {
        let name = names.next()?;
        mappings.push(Mapping {
            addresses: start..end,
            offset: page.checked_mul(page_size)?,
            path: OsStr::from_bytes(name.strip_suffix(b" (deleted)").unwrap_or(name)).into(),
        });
    }
    mappings.sort_by_key(|mapping| mapping.addresses.start);
    Some(mappings)
}
