//! The text segment of an executable, a library or the gate page: unwind table and symbols.

use std::ops::Range;

use anyhow::{Context, ensure};
use lockstep_uwx::SymbolTable;
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, LittleEndian as LE, elf};

use super::core_file::{self, Core};
use crate::uwx::table::{Entry, UnwindTable};

/// A text segment. Offsets count from its start.
pub struct Image {
    pub text: Vec<u8>,
    /// The offsets of the unwind table.
    pub table: Range<usize>,
    entries: Vec<Entry>,
    symbols: Option<SymbolTable>,
    /// The segment's offset in its file.
    pub file_offset: u64,
    /// The address that it was linked for.
    pub linked_at: u64,
    /// The offsets of what tells it from another build, and what `strip` and debuggers leave alone.
    marks: Vec<Range<u64>>,
}

impl Image {
    /// The text segment of an ELF file.
    pub fn of_file(file: &[u8]) -> anyhow::Result<Self> {
        let header = core_file::header(file)?;
        ensure!(
            matches!(header.e_type(LE), elf::ET_EXEC | elf::ET_DYN),
            "it is not linked"
        );
        let table = UnwindTable::find(file)?.context("it has no unwind table")?;
        let mut image = Self::new(table.text.into(), table.range, file);
        image.linked_at = table.text_base;
        let segments = header.program_headers(LE, file)?;
        for segment in segments {
            let start = segment.p_vaddr(LE).wrapping_sub(image.linked_at);
            match segment.p_type(LE) {
                elf::PT_LOAD if start == 0 => image.file_offset = segment.p_offset(LE),
                elf::PT_NOTE | elf::PT_IA_64_UNWIND => {
                    (image.marks).push(start..start.saturating_add(segment.p_filesz(LE)));
                }
                _ => {}
            }
        }
        if let Some(start) = header.e_phoff(LE).checked_sub(image.file_offset) {
            (image.marks).push(start..start + size_of_val(segments) as u64);
        }
        Ok(image)
    }

    /// The gate page, whose unwind table the core describes.
    pub fn of_gate(core: &Core) -> Option<Self> {
        let table = core.gate_table.as_ref()?;
        let Range { start, end } = core.segment(table.start)?.addresses;
        let text = core.bytes(start, (end - start).min(Self::GATE_SIZE))?;
        let table = (table.start - start) as usize..(table.end - start) as usize;
        text.get(table.clone())?;
        let mut image = Self::new(text.clone(), table, &text);
        image.linked_at = start;
        Some(image)
    }

    /// The gate page is mapped twice, to be read and to be run. A page has up to 64 KiB.
    pub const GATE_SIZE: u64 = 2 << 16;

    fn new(text: Vec<u8>, table: Range<usize>, file: &[u8]) -> Self {
        let mut image = Self {
            text,
            table,
            entries: Vec::new(),
            symbols: SymbolTable::parse(file).ok(),
            file_offset: 0,
            linked_at: 0,
            marks: Vec::new(),
        };
        image.entries = image.unwind_table().entries().collect();
        image
    }

    pub fn unwind_table(&self) -> UnwindTable<'_> {
        UnwindTable {
            text_base: self.linked_at,
            text: &self.text,
            range: self.table.clone(),
            narrow: false,
            endian: Endianness::Little,
        }
    }

    /// Whether what the core holds of the text at `base` could be this.
    pub fn agrees_with(&self, core: &Core, base: u64) -> bool {
        self.marks.iter().all(|mark| {
            let ours = self.text.get(mark.start as usize..mark.end as usize);
            let dumped =
                ours.and_then(|_| core.bytes(base.wrapping_add(mark.start), mark.end - mark.start));
            dumped.is_none_or(|dumped| Some(&dumped[..]) == ours)
        })
    }

    fn last_entry_up_to(&self, offset: u64) -> Option<Entry> {
        let after = self.entries.partition_point(|entry| entry.start <= offset);
        self.entries[..after].last().copied()
    }

    /// The table's entry for an offset.
    pub fn entry(&self, offset: u64) -> Option<Entry> {
        self.last_entry_up_to(offset)
            .filter(|entry| offset < entry.end)
    }

    /// The name of the function at an offset, and how far into it that is. A function without a
    /// symbol does not get that of one before it.
    pub fn symbol(&self, offset: u64) -> Option<(String, u64)> {
        let earliest = match self.last_entry_up_to(offset) {
            Some(entry) if offset < entry.end => entry.start,
            before => before.map_or(0, |entry| entry.end),
        };
        let symbol = self.symbols.as_ref()?.find(offset)?;
        (symbol.distance <= offset - earliest)
            .then(|| (symbol.name.to_string_lossy().into(), symbol.distance))
    }
}
