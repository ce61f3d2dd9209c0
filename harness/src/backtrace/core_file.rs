//! The segments of a core file, which are read as they are needed.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Context, anyhow, bail, ensure};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{LittleEndian as LE, ReadCache, ReadRef, elf};

use super::notes::Notes;

/// The most program headers in a core.
const MAX_SEGMENTS: u32 = 1 << 20;
/// The most bytes of notes in a core.
const MAX_NOTE_BYTES: u64 = 256 << 20;

/// The header of the ELF files of Linux/ia64.
pub type Header = elf::FileHeader64<LE>;

/// Reads the header of a core, an executable or a library.
pub fn header<'a>(file: impl ReadRef<'a>) -> anyhow::Result<&'a Header> {
    let is_elf = file.read_bytes_at(0, 4) == Ok(&elf::ELFMAG[..]);
    ensure!(is_elf, "it is not an ELF file");
    let header = Header::parse(file).ok();
    let header = header.filter(|header| header.is_little_endian() && header.endian().is_ok());
    let header = header.context("it has no 64-bit little-endian ELF header, as on Linux/ia64")?;
    ensure!(
        header.e_machine(LE) == elf::EM_IA_64,
        "it is for another machine than IA-64"
    );
    Ok(header)
}

/// A range of the process's memory.
pub struct Segment {
    pub addresses: Range<u64>,
    pub is_executable: bool,
    /// Where its first bytes were written in the file.
    offset: u64,
    /// How many were.
    dumped: u64,
}

/// An open core file.
pub struct Core {
    file: File,
    length: u64,
    /// In order of address.
    segments: Vec<Segment>,
    pub notes: Notes,
    /// The addresses of the unwind table of the kernel's gate page.
    pub gate_table: Option<Range<u64>>,
    pub warnings: Vec<String>,
}

impl Core {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        ensure!(path.metadata()?.is_file(), "it is not a regular file");
        let file = File::open(path)?;
        let cache = ReadCache::new(&file);
        let header = header(&cache)?;
        ensure!(
            header.e_type(LE) == elf::ET_CORE,
            "it is an ELF file, but not a core"
        );
        if header.phnum(LE, &cache).is_ok_and(|n| n > MAX_SEGMENTS) {
            bail!("it has more segments than the limit of {MAX_SEGMENTS}");
        }
        let headers = header.program_headers(LE, &cache).ok();
        let headers = headers.context("its program headers are damaged or cut short")?;

        let mut core = Self {
            length: file.metadata()?.len(),
            file: file.try_clone()?,
            segments: Vec::new(),
            notes: Notes::default(),
            gate_table: None,
            warnings: Vec::new(),
        };
        let (mut whole, mut note_bytes) = (0, 0u64);
        for header in headers {
            let (start, (offset, dumped)) = (header.p_vaddr(LE), header.file_range(LE));
            let addresses = start..start.saturating_add(header.p_memsz(LE));
            match header.p_type(LE) {
                elf::PT_LOAD => core.segments.push(Segment {
                    addresses,
                    is_executable: header.p_flags(LE).contains(elf::PF_X),
                    offset,
                    dumped,
                }),
                elf::PT_NOTE => {
                    let size = dumped.min(core.length.saturating_sub(offset));
                    note_bytes = note_bytes.saturating_add(size);
                    core.read_notes(offset, size, note_bytes)?;
                }
                elf::PT_IA_64_UNWIND => {
                    core.gate_table = Some(addresses);
                    continue;
                }
                _ => continue,
            }
            if dumped > 0 {
                whole = offset.saturating_add(dumped).max(whole);
            }
        }
        core.segments.sort_by_key(|segment| segment.addresses.start);

        let cut = (core.length < whole)
            .then(|| format!("the core is cut short, at {} of {whole} bytes", core.length));
        if core.notes.threads.is_empty() {
            let cause = cut.map_or(anyhow!("it has no NT_PRSTATUS note"), anyhow::Error::msg);
            return Err(cause.context("it holds no thread's registers"));
        }
        core.warnings.extend(cut);
        Ok(core)
    }

    fn read_notes(&mut self, offset: u64, size: u64, total: u64) -> anyhow::Result<()> {
        ensure!(
            total <= MAX_NOTE_BYTES,
            "its notes are larger than the limit of {} MiB",
            MAX_NOTE_BYTES >> 20
        );
        let mut bytes = vec![0; size as usize];
        self.file.read_exact_at(&mut bytes, offset)?;
        if !self.notes.read(&bytes)? && self.warnings.is_empty() {
            let warning = "a note of the core is damaged, so threads or libraries may be missing";
            self.warnings.push(warning.into());
        }
        Ok(())
    }

    /// The segment that holds an address.
    pub fn segment(&self, address: u64) -> Option<&Segment> {
        let after = (self.segments).partition_point(|segment| segment.addresses.start <= address);
        let segment = self.segments[..after].last()?;
        segment.addresses.contains(&address).then_some(segment)
    }

    /// Where some bytes of memory are in the file, or why they are not.
    pub fn find(&self, address: u64, size: u64) -> Result<u64, &'static str> {
        let segment = self.segment(address).ok_or("nothing is mapped there")?;
        let end = (address - segment.addresses.start).saturating_add(size);
        if end > segment.dumped {
            Err("that memory was not dumped")
        } else if segment.offset.saturating_add(end) > self.length {
            Err("the core is cut short")
        } else {
            Ok(segment.offset + end - size)
        }
    }

    /// Bytes of one segment.
    pub fn bytes(&self, address: u64, size: u64) -> Option<Vec<u8>> {
        let (offset, mut bytes) = (self.find(address, size).ok()?, Vec::new());
        bytes.try_reserve_exact(size as usize).ok()?;
        bytes.resize(size as usize, 0);
        self.file.read_exact_at(&mut bytes, offset).ok()?;
        Some(bytes)
    }

    pub fn word(&self, address: u64) -> Option<u64> {
        Some(u64::from_le_bytes(*self.bytes(address, 8)?.first_chunk()?))
    }
}

/// The little-endian words of some bytes.
pub fn words(bytes: &[u8]) -> Vec<u64> {
    let words = bytes.as_chunks().0.iter();
    words.copied().map(u64::from_le_bytes).collect()
}
