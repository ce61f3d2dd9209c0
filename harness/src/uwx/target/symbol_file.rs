//! Small ELF files that hold only what `uwx_find_symbol` reads.

use object::write::elf::{
    Encoder, FileHeader, FileHeaderLayout, ProgramHeader, SectionHeader, Sym,
};
use object::{Endianness, elf};

use crate::uwx::language::{Flaw, Name, SymbolKind};

/// An IA-64 executable with a text segment and symbols.
#[derive(Clone, Debug)]
pub struct SymbolFile {
    base: u64,
    size: u32,
    narrow: bool,
    big_endian: bool,
    flaw: Flaw,
    /// The static table, then the dynamic one. An empty table has no section.
    tables: [Vec<Sym>; 2],
    strings: Vec<u8>,
}

impl SymbolFile {
    /// A file with no symbols.
    pub fn new(base: u64, size: u32, narrow: bool, big_endian: bool, flaw: Flaw) -> Self {
        let (tables, strings) = (Default::default(), vec![0]);
        // The text segment stays clear of both ends of the address space.
        let top = if narrow { u32::MAX.into() } else { u64::MAX };
        let size = size.clamp(1, 1 << 28);
        let base = (base & top).min(top - (1 << 29));
        Self {
            base,
            size,
            narrow,
            big_endian,
            flaw,
            tables,
            strings,
        }
    }

    /// Whether it has a symbol table and no flaw.
    pub fn is_usable(&self) -> bool {
        self.flaw == Flaw::NONE && self.tables.iter().any(|table| !table.is_empty())
    }

    /// What is wrong with it.
    pub fn flaw(&self) -> Flaw {
        self.flaw
    }

    /// Adds a symbol at an offset from the text segment.
    pub fn add(
        &mut self,
        name: &Name,
        offset: i64,
        kind: SymbolKind,
        undefined: bool,
        dynamic: bool,
    ) {
        self.tables[usize::from(dynamic)].push(Sym {
            section: (!undefined).then_some(STRINGS),
            st_name: self.strings.len() as u32,
            st_info: elf::SymbolInfo::new(elf::STB_GLOBAL, elf::SymbolType(kind.0)),
            st_other: Default::default(),
            st_shndx: elf::SHN_UNDEF,
            st_value: self.base.wrapping_add_signed(offset),
            st_size: 0,
        });
        self.strings.extend(name.0.as_bytes_with_nul());
    }

    /// The file's contents: its header, segments, symbols, strings and sections.
    pub fn bytes(&self) -> Vec<u8> {
        let endian = if self.big_endian {
            Endianness::Big
        } else {
            Endianness::Little
        };
        let encoder = Encoder::new(endian, !self.narrow, elf::EM_IA_64);
        let segments = self.segments();
        let mut body = vec![0; encoder.file_header_size() as usize];
        segments
            .iter()
            .for_each(|segment| encoder.program_header(&mut body, segment));

        let here = |body: &Vec<u8>| body.len() as u64;
        let mut sections = vec![encoder.strtab_section_header()];
        // The dynamic table comes first, so that order cannot explain why the static one wins.
        for (table, sh_type) in self
            .tables
            .iter()
            .zip([elf::SHT_SYMTAB, elf::SHT_DYNSYM])
            .rev()
        {
            if table.is_empty() {
                continue;
            }
            body.resize(body.len().next_multiple_of(8), 0);
            let sh_offset = here(&body);
            encoder.null_symbol(&mut body);
            table
                .iter()
                .for_each(|symbol| _ = encoder.symbol(&mut body, symbol));
            let sh_size = here(&body) - sh_offset;
            let header = encoder.symtab_section_header(STRINGS, 1);
            sections.push(SectionHeader {
                sh_type,
                sh_offset,
                sh_size,
                ..header
            });
        }
        (sections[0].sh_offset, sections[0].sh_size) = (here(&body), self.strings.len() as u64);
        body.extend(&self.strings);
        body.resize(body.len().next_multiple_of(8), 0);

        let layout = FileHeaderLayout {
            e_phoff: encoder.file_header_size(),
            segment_num: segments.len() as u32,
            e_shoff: here(&body),
            section_num: sections.len() as u32 + 1,
            shstrtab_index: STRINGS,
        };
        let header = FileHeader {
            e_type: elf::ET_EXEC,
            e_machine: elf::EM_IA_64,
            ..Default::default()
        };
        let mut file = Vec::new();
        encoder
            .file_header(&mut file, &header, &layout)
            .expect("the offsets fit 32 bits");
        file.extend(&body[file.len()..]);
        if self.flaw != Flaw::CUT_SHORT {
            encoder.null_section_header(&mut file, &layout);
            sections
                .iter()
                .for_each(|section| encoder.section_header(&mut file, section));
        }
        if self.flaw == Flaw::NOT_ELF {
            file[0] = 0;
        }
        file
    }

    /// A data segment, the text segment, and the unwind segment inside it.
    fn segments(&self) -> [ProgramHeader; 3] {
        let segment = |p_type, missing_with, offset: u32, size: u32| ProgramHeader {
            p_type: if Some(self.flaw) == missing_with {
                elf::PT_NULL
            } else {
                p_type
            },
            p_flags: elf::PF_R,
            p_offset: 0,
            p_vaddr: self.base + u64::from(offset),
            p_paddr: 0,
            p_filesz: 0,
            p_memsz: size.into(),
            p_align: 1,
        };
        [
            segment(elf::PT_LOAD, None, self.size, 0x1000),
            segment(elf::PT_LOAD, Some(Flaw::NO_TEXT_SEGMENT), 0, self.size),
            segment(
                elf::PT_IA_64_UNWIND,
                Some(Flaw::NO_UNWIND_SEGMENT),
                self.size / 2,
                0,
            ),
        ]
    }
}

/// The index of the string table's section.
const STRINGS: u32 = 1;
