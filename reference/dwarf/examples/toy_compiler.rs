//! Compiles a toy language to an x86-64 ELF object that a debugger can step through.
//!
//! A program changes one variable, `total`, and exits with it.
//!
//! ```text
//! cargo run --example toy_compiler examples/sum.toy > sum.o
//! cc sum.o -o sum
//! gdb sum -ex 'break sum.toy:3' -ex run -ex next -ex 'print total'
//! ```

use std::collections::HashMap;
use std::error::Error;
use std::{env, fs, io};

use lockstep_dwarf::constants::*;
use lockstep_dwarf::{
    Cie, Config, File, Link, Producer, Range, RelocationTarget, Row, Sections, Symbol, Value,
};
use object::write::{self, Object, StandardSection, SymbolSection};
use object::{RelocationEncoding, RelocationFlags, RelocationKind, SectionKind};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The one symbol that the debugging information refers to.
const MAIN: Symbol = Symbol(1);

// DWARF's numbers for x86-64's registers.
const RBP: u64 = 6;
const RSP: u8 = 7;
const RETURN_ADDRESS: u8 = 16;

/// The machine code of one line. `total` is at -4(%rbp).
fn translate(line: &str) -> Result<Vec<u8>> {
    let (word, number) = line.split_once(' ').unwrap_or((line, "0"));
    let operand = number.parse::<i32>()?.to_le_bytes();
    Ok(match word {
        "begin" => vec![0x55, 0x48, 0x89, 0xe5],
        "set" => [&[0xc7, 0x45, 0xfc][..], &operand].concat(),
        "add" => [&[0x81, 0x45, 0xfc][..], &operand].concat(),
        "sub" => [&[0x81, 0x6d, 0xfc][..], &operand].concat(),
        "end" => vec![0x8b, 0x45, 0xfc, 0x5d, 0xc3],
        _ => return Err(format!("unknown word {word:?}").into()),
    })
}

/// Describes the unit, its function and its variable.
fn describe_entries(dwarf: &mut Producer, path: &str, size: u64) -> Result<()> {
    let unit = dwarf.new_die(DW_TAG_compile_unit, None)?;
    dwarf.set_root(unit)?;
    dwarf.add_attribute(unit, DW_AT_name, path)?;

    let int = dwarf.new_die(DW_TAG_base_type, Link::Parent(unit))?;
    dwarf.add_attribute(int, DW_AT_name, "int")?;
    dwarf.add_attribute(int, DW_AT_encoding, Value::Unsigned(DW_ATE_signed.0.into()))?;
    dwarf.add_attribute(int, DW_AT_byte_size, Value::Unsigned(4))?;

    let main = dwarf.new_die(DW_TAG_subprogram, Link::Parent(unit))?;
    dwarf.add_attribute(main, DW_AT_name, "main")?;
    dwarf.add_attribute(main, DW_AT_external, true)?;
    for die in [unit, main] {
        dwarf.add_attribute(die, DW_AT_low_pc, MAIN.plus(0))?;
        dwarf.add_attribute(die, DW_AT_high_pc, MAIN.plus(size))?;
    }

    let total = dwarf.new_die(DW_TAG_variable, Link::Parent(main))?;
    let location = dwarf.new_expression()?;
    dwarf.add_operation(location, DW_OP_breg6, -4)?;
    dwarf.add_attribute(total, DW_AT_name, "total")?;
    dwarf.add_attribute(total, DW_AT_type, int)?;
    Ok(dwarf.add_attribute(total, DW_AT_location, location)?)
}

/// Describes how to find the caller at each instruction.
fn describe_frame(dwarf: &mut Producer, size: u64) -> Result<()> {
    let cie = dwarf.add_cie(&Cie {
        code_alignment: 1,
        data_alignment: -8,
        return_register: RETURN_ADDRESS,
        instructions: &[
            DW_CFA_def_cfa.0,
            RSP,
            8,
            DW_CFA_offset.0 + RETURN_ADDRESS,
            1,
        ],
        ..Cie::default()
    })?;
    let fde = dwarf.new_fde()?;
    dwarf.add_instruction(fde, DW_CFA_advance_loc1, 1)?; // push %rbp
    dwarf.add_instruction(fde, DW_CFA_def_cfa_offset, 16)?;
    dwarf.add_saved_register(fde, RBP, 2)?;
    dwarf.add_instruction(fde, DW_CFA_advance_loc1, 3)?; // mov %rsp, %rbp
    dwarf.add_instruction(fde, DW_CFA_def_cfa_register, RBP)?;
    dwarf.add_instruction(fde, DW_CFA_advance_loc4, size.saturating_sub(5))?; // pop %rbp
    dwarf.add_instruction(fde, DW_CFA_def_cfa, (RSP, 8))?;
    dwarf.add_fde(fde, cie, Range::new(MAIN.plus(0), size))?;
    Ok(())
}

fn write_object(code: &[u8], sections: &Sections) -> Result<()> {
    let mut file = Object::new(
        object::BinaryFormat::Elf,
        object::Architecture::X86_64,
        object::Endianness::Little,
    );
    file.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);
    let text = file.section_id(StandardSection::Text);
    let start = file.append_section_data(text, code, 16);
    let main = file.add_symbol(write::Symbol {
        name: b"main".into(),
        value: start,
        size: code.len() as u64,
        kind: object::SymbolKind::Text,
        scope: object::SymbolScope::Dynamic,
        weak: false,
        section: SymbolSection::Section(text),
        flags: object::SymbolFlags::None,
    });

    let mut places = HashMap::new();
    for section in sections.iter() {
        let place = file.add_section(Vec::new(), section.id().name().into(), SectionKind::Debug);
        file.append_section_data(place, section.data(), 1);
        places.insert(section.id(), place);
    }
    for section in sections.iter() {
        for relocation in section.relocations() {
            let symbol = match relocation.target {
                RelocationTarget::Symbol(_) => main,
                RelocationTarget::Section(id) => file.section_symbol(places[&id]),
            };
            let flags = RelocationFlags::Generic {
                kind: RelocationKind::Absolute,
                encoding: RelocationEncoding::Generic,
                size: 8 * relocation.size,
            };
            let (offset, addend) = (relocation.offset.into(), relocation.addend as i64);
            file.add_relocation(
                places[&section.id()],
                write::Relocation {
                    offset,
                    symbol,
                    addend,
                    flags,
                },
            )?;
        }
    }
    file.write_stream(io::stdout().lock())
}

fn main() -> Result<()> {
    let path = env::args()
        .nth(1)
        .ok_or("usage: toy_compiler SOURCE > OBJECT")?;
    let mut dwarf = Producer::new(Config::X86_64);
    let file = dwarf.add_file(File::new(&path))?;
    dwarf.set_line_address(MAIN.plus(0))?;
    let mut code = Vec::new();
    for (line, number) in fs::read_to_string(&path)?.lines().zip(1..) {
        dwarf.add_row(Row::new(code.len() as u64, file, number))?;
        code.extend(translate(line).map_err(|error| format!("{path}:{number}: {error}"))?);
    }
    let size = code.len() as u64;
    dwarf.end_sequence(size)?;
    describe_entries(&mut dwarf, &path, size)?;
    describe_frame(&mut dwarf, size)?;
    write_object(&code, &dwarf.finish()?)
}
