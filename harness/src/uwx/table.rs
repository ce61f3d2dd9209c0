//! Finds the unwind table of an IA-64 ELF file, from Linux or HP-UX, of either class.

use anyhow::{Context, bail};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endian, Endianness, FileKind, elf};

/// An unwind table, and the loadable segment that holds it.
#[derive(Clone, Debug)]
pub struct UnwindTable<'a> {
    /// The address of the segment, which the table's offsets count from.
    pub text_base: u64,
    /// The segment's bytes in the file.
    pub text: &'a [u8],
    /// The table's offsets in the segment.
    pub range: std::ops::Range<usize>,
    /// Whether its words have 32 bits.
    pub narrow: bool,
    /// The byte order.
    pub endian: Endianness,
}

/// One function. All three are offsets from the text base.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// Its first bundle.
    pub start: u64,
    /// The bundle after its last.
    pub end: u64,
    /// Its info block.
    pub info: u64,
}

impl<'a> UnwindTable<'a> {
    /// The table of an executable or a shared library. Files for other machines have none.
    pub fn find(file: &'a [u8]) -> anyhow::Result<Option<Self>> {
        match FileKind::parse(file)? {
            FileKind::Elf32 => Self::find_in::<elf::FileHeader32<Endianness>>(file),
            FileKind::Elf64 => Self::find_in::<elf::FileHeader64<Endianness>>(file),
            _ => bail!("not an ELF file"),
        }
    }

    fn find_in<Elf: FileHeader<Endian = Endianness>>(
        file: &'a [u8],
    ) -> anyhow::Result<Option<Self>> {
        let header = Elf::parse(file)?;
        let endian = header.endian()?;
        if header.e_machine(endian) != elf::EM_IA_64 {
            return Ok(None);
        }
        let segments = header.program_headers(endian, file)?;
        let of_type = |kind| {
            segments
                .iter()
                .filter(move |segment| segment.p_type(endian) == kind)
        };
        let is_filled = |segment: &&Elf::ProgramHeader| segment.p_memsz(endian).into() > 0;
        let Some(unwind) = of_type(elf::PT_IA_64_UNWIND).find(is_filled) else {
            return Ok(None);
        };
        let (address, size): (u64, u64) =
            (unwind.p_vaddr(endian).into(), unwind.p_memsz(endian).into());
        let load = of_type(elf::PT_LOAD)
            .find(|load| {
                address.wrapping_sub(load.p_vaddr(endian).into()) < load.p_filesz(endian).into()
            })
            .context("no loadable segment holds the unwind table")?;
        let text = load
            .data(endian, file)
            .ok()
            .context("the file ends within its text segment")?;
        let (text_base, narrow) = (load.p_vaddr(endian).into(), !header.is_type_64());
        let mut table = Self {
            text_base,
            text,
            range: 0..0,
            narrow,
            endian,
        };

        // On HP-UX the segment starts with three 64-bit words: flags, and the table's two ends.
        let offset = address.wrapping_sub(text_base);
        let (start, end) = if header.e_ident().os_abi == elf::ELFOSABI_HPUX {
            let word = |index: u64| {
                table
                    .word(offset + 8 * index, 8)
                    .context("the unwind header is cut short")
            };
            (word(1)?, word(2)?)
        } else {
            (offset, offset.saturating_add(size))
        };
        table.range = usize::try_from(start)?..usize::try_from(end)?;
        text.get(table.range.clone())
            .context("the unwind table lies outside its segment")?;
        Ok(Some(table))
    }

    /// The size of the table's words, which is also the unit of an info block's length.
    pub fn word_size(&self) -> usize {
        if self.narrow { 4 } else { 8 }
    }

    fn word(&self, offset: u64, size: usize) -> Option<u64> {
        let bytes = self.text.get(usize::try_from(offset).ok()?..)?;
        Some(match size {
            4 => self.endian.read_u32(*bytes.first_chunk()?).into(),
            _ => self.endian.read_u64(*bytes.first_chunk()?),
        })
    }

    /// The entries, in the table's order.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = Entry> {
        let size = self.word_size();
        (0..self.range.len() / (3 * size)).map(move |index| {
            let [start, end, info] = [0, 1, 2].map(|field| {
                let offset = self.range.start + (3 * index + field) * size;
                self.word(offset as u64, size)
                    .expect("the table lies in its segment")
            });
            Entry { start, end, info }
        })
    }

    /// The upper half of an entry's info header and its descriptors, if they lie in the segment.
    pub fn info(&self, entry: Entry) -> Option<(u32, &'a [u8])> {
        let header = self.word(entry.info, 8)?;
        let length = header as u32 as usize * self.word_size();
        Some((
            (header >> 32) as u32,
            self.text[entry.info as usize + 8..].get(..length)?,
        ))
    }
}
