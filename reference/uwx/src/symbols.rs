//! The symbols in the text segment of an ELF file.

use crate::Error;
use allocator_api2::alloc::{Allocator, Global};
use allocator_api2::vec::Vec;
use core::ffi::CStr;
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};
use object::{Endianness, elf};

/// The symbols of a module's text segment: the loadable segment that holds its unwind table.
pub struct SymbolTable<A: Allocator = Global> {
    /// In order of offset, with one for each offset.
    entries: Vec<Entry, A>,
    strings: Vec<u8, A>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    offset: u64,
    /// The position in the file's table, which settles ties.
    position: u32,
    name: u32,
}

/// The symbol at or before some address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol<'a> {
    /// Its name.
    pub name: &'a CStr,
    /// How far past it the address is.
    pub distance: u64,
}

impl SymbolTable {
    /// Reads an ELF file of either class and byte order: its full symbol table, or else its
    /// dynamic one. Functions, objects and HP's stubs count.
    pub fn parse(file: &[u8]) -> Result<Self, Error> {
        Self::parse_in(file, Global)
    }
}

impl<A: Allocator + Clone> SymbolTable<A> {
    /// Like [`parse`](SymbolTable::parse), with an allocator of its own.
    pub fn parse_in(file: &[u8], allocator: A) -> Result<Self, Error> {
        let mut table = Self {
            entries: Vec::new_in(allocator.clone()),
            strings: Vec::new_in(allocator),
        };
        if let Some(text) = Text::<elf::FileHeader32<Endianness>>::find(file) {
            table.fill(&text)?;
        } else {
            table.fill(
                &Text::<elf::FileHeader64<Endianness>>::find(file).ok_or(Error::NoSymbols)?,
            )?;
        }
        Ok(table)
    }

    /// Finds the last symbol at or before `offset` in the text segment. Sizes are ignored.
    pub fn find(&self, offset: u64) -> Option<Symbol<'_>> {
        let entry =
            self.entries[..self.entries.partition_point(|entry| entry.offset <= offset)].last()?;
        let name = CStr::from_bytes_until_nul(&self.strings[entry.name as usize..]).ok()?;
        Some(Symbol {
            name,
            distance: offset - entry.offset,
        })
    }

    fn fill<E: FileHeader>(&mut self, text: &Text<'_, E>) -> Result<(), Error> {
        self.entries.try_reserve_exact(text.entries().count())?;
        self.entries.extend(text.entries());
        self.entries.sort_unstable();
        self.entries.dedup_by_key(|entry| entry.offset);
        self.strings.try_reserve_exact(text.strings.len() + 1)?;
        self.strings.extend_from_slice(text.strings);
        self.strings.push(0);
        Ok(())
    }
}

/// The text segment of a file, and the table to take its symbols from.
struct Text<'a, E: FileHeader> {
    endian: E::Endian,
    segment: &'a E::ProgramHeader,
    symbols: &'a [E::Sym],
    strings: &'a [u8],
}

impl<'a, E: FileHeader> Text<'a, E> {
    fn find(file: &'a [u8]) -> Option<Self> {
        let header = E::parse(file).ok()?;
        let endian = header.endian().ok()?;
        let segments = header.program_headers(endian, file).ok()?;
        let of_type = |kind| {
            segments
                .iter()
                .filter(move |segment| segment.p_type(endian) == kind)
        };
        let unwind = of_type(elf::PT_IA_64_UNWIND).next()?.p_vaddr(endian).into();
        let segment =
            of_type(elf::PT_LOAD).find(|&segment| offset_in(segment, endian, unwind).is_some())?;

        let sections = header.section_headers(endian, file).ok()?;
        let read = |section: &E::SectionHeader| {
            let strings = sections
                .get(section.sh_link(endian) as usize)?
                .data(endian, file)
                .ok()?;
            Some((section.data_as_array(endian, file).ok()?, strings))
        };
        let first = |kind| {
            sections
                .iter()
                .filter(|section| section.sh_type(endian) == kind)
                .find_map(read)
        };
        let (symbols, strings) = first(elf::SHT_SYMTAB).or_else(|| first(elf::SHT_DYNSYM))?;
        Some(Self {
            endian,
            segment,
            symbols,
            strings,
        })
    }

    fn entries(&self) -> impl Iterator<Item = Entry> {
        self.symbols
            .iter()
            .zip(0..=u32::MAX)
            .filter_map(|(symbol, position)| {
                let name = symbol.st_name(self.endian);
                let offset = offset_in(
                    self.segment,
                    self.endian,
                    symbol.st_value(self.endian).into(),
                )?;
                let counts = matches!(
                    symbol.st_type(),
                    elf::STT_FUNC | elf::STT_OBJECT | elf::STT_HP_STUB
                ) && !symbol.is_undefined(self.endian)
                    && (name as usize) < self.strings.len();
                counts.then_some(Entry {
                    offset,
                    position,
                    name,
                })
            })
    }
}

/// The offset of `address` in `segment`, if it lies there.
fn offset_in<P: ProgramHeader>(segment: &P, endian: P::Endian, address: u64) -> Option<u64> {
    let offset = address.checked_sub(segment.p_vaddr(endian).into())?;
    (offset < segment.p_memsz(endian).into()).then_some(offset)
}
