//! ELF files that hold nothing but symbols.

use object::write::elf::{FileHeader, ProgramHeader, Sym, Writer};
use object::{Endianness, elf};

/// The text segment. A data segment of the same size lies before it.
pub const SEGMENT: std::ops::Range<u64> = 0x40_0000..0x40_1000;

/// A symbol's name, type and address. At address zero it is undefined, with the value of the text.
pub type Definition = (&'static str, elf::SymbolType, u64);

/// The functions `one` at offset 0x100 and `two` at 0x200.
pub fn two_functions() -> Vec<u8> {
    let function = |name, offset| (name, elf::STT_FUNC, SEGMENT.start + offset);
    file(
        true,
        Endianness::Little,
        &[function("two", 0x200), function("one", 0x100)],
        &[],
    )
}

pub fn file(
    is_64: bool,
    endian: Endianness,
    full: &[Definition],
    dynamic: &[Definition],
) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(endian, is_64, &mut bytes);
    writer.reserve_file_header();
    writer.reserve_program_headers(3);
    let mut dynamic_names = Vec::new();
    for (name, ..) in dynamic {
        dynamic_names.push(writer.add_dynamic_string(name.as_bytes()));
        writer.reserve_dynamic_symbol_index();
    }
    let mut names = Vec::new();
    for (name, ..) in full {
        names.push(writer.add_string(name.as_bytes()));
        writer.reserve_symbol_index(None);
    }
    if !dynamic.is_empty() {
        writer.reserve_dynsym_section_index();
        writer.reserve_dynstr_section_index();
    }
    if !full.is_empty() {
        writer.reserve_symtab_section_index();
        writer.reserve_strtab_section_index();
    }
    writer.reserve_shstrtab_section_index();
    writer.reserve_dynsym();
    writer.reserve_dynstr().unwrap();
    writer.reserve_symtab();
    writer.reserve_strtab().unwrap();
    writer.reserve_shstrtab().unwrap();
    writer.reserve_section_headers();

    let header = FileHeader {
        os_abi: elf::ELFOSABI_NONE,
        abi_version: 0,
        e_type: elf::ET_EXEC,
        e_machine: elf::EM_IA_64,
        e_entry: 0,
        e_flags: Default::default(),
    };
    writer.write_file_header(&header).unwrap();
    writer.write_align_program_headers();
    let size = SEGMENT.end - SEGMENT.start;
    for (p_type, p_vaddr) in [
        (elf::PT_LOAD, SEGMENT.start - size),
        (elf::PT_LOAD, SEGMENT.start),
        (elf::PT_IA_64_UNWIND, SEGMENT.start + 8),
    ] {
        writer.write_program_header(&ProgramHeader {
            p_type,
            p_flags: elf::PF_R,
            p_offset: 0,
            p_vaddr,
            p_paddr: 0,
            p_filesz: 0,
            p_memsz: size,
            p_align: 1,
        });
    }
    writer.write_null_dynamic_symbol();
    for (definition, name) in dynamic.iter().zip(dynamic_names) {
        writer.write_dynamic_symbol(&symbol(
            definition,
            writer.dynamic_string_offset(Some(name)),
        ));
    }
    writer.write_dynstr();
    writer.write_null_symbol();
    for (definition, name) in full.iter().zip(names) {
        writer.write_symbol(&symbol(definition, writer.string_offset(Some(name))));
    }
    writer.write_strtab();
    writer.write_shstrtab();
    writer.write_null_section_header();
    writer.write_dynsym_section_header(0, 1);
    writer.write_dynstr_section_header(0);
    writer.write_symtab_section_header(1);
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    bytes
}

fn symbol(&(_, kind, address): &Definition, st_name: u32) -> Sym {
    Sym {
        section: (address != 0).then_some(1),
        st_name,
        st_info: elf::STB_GLOBAL | kind,
        st_other: Default::default(),
        st_shndx: elf::SHN_UNDEF,
        st_value: if address == 0 { SEGMENT.start } else { address },
        st_size: 1,
    }
}
