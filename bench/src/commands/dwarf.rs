//! The inputs of the producer's commands.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use indicatif::DecimalBytes;
use lockstep::ApiName;
use object::{Object, ObjectSection};

use super::{Sizes, Subject, lockstep, run};

pub const SUBJECT: Subject = Subject {
    api: ApiName::Dwarf,
    oracle: "LOCKSTEP_ELFTOOLCHAIN",
    lines: &[
        ("export unit.scenario --as object", 0),
        (
            "promote many/0.scenario --as known --oracle oracle.so --no-known --drop add_line_entry --force",
            0,
        ),
    ],
    finding: "corpus/dwarf/known/line-row-doubled.known",
    make,
};

/// The functions in `unit.scenario`.
const FUNCTIONS: Sizes = [2, 2200, 22_000];
/// The bytes of DWARF in the large program.
const LARGE_PROGRAM: u64 = 50_000_000;

fn make(folder: &Path, size: usize) -> Result<String> {
    let (unit, program) = (unit(FUNCTIONS[size])?, folder.join("program"));
    fs::write(folder.join("unit.scenario"), &unit)?;
    match size {
        0 => run(
            lockstep()?,
            ("export unit.scenario --as object --out program", 0),
            folder,
        )?,
        _ => _ = fs::copy(crate::producer::libasan()?, &program)?,
    }
    if size == 2 {
        repeat_units(folder)?;
    }
    Ok(format!(
        "{} of DWARF in `program`; {} calls in `unit.scenario`",
        DecimalBytes(dwarf_bytes(&object::File::parse(&*fs::read(program)?)?)),
        unit.lines().count() - 1
    ))
}

fn dwarf_bytes(file: &object::File<'_>) -> u64 {
    let is_dwarf = |name: &str| name.starts_with(".debug_");
    let sections = file
        .sections()
        .filter(|section| section.name().is_ok_and(is_dwarf));
    sections.map(|section| section.size()).sum()
}

/// Makes `program` large with copies of its units, which share its other sections.
fn repeat_units(folder: &Path) -> Result<()> {
    let bytes = fs::read(folder.join("program"))?;
    let file = object::File::parse(&*bytes)?;
    let units = file.section_by_name(".debug_info");
    let units = units.context("libasan has no DWARF")?.data()?;
    let copies = LARGE_PROGRAM
        .saturating_sub(dwarf_bytes(&file))
        .div_ceil(units.len() as u64);
    fs::write(folder.join("units"), units.repeat(1 + copies as usize))?;
    let update = ("--update-section .debug_info=units program", 0);
    run(Command::new("objcopy"), update, folder)
}

/// A unit whose functions have variables, lines and a frame. elftoolchain doubles the last row of
/// every hundredth.
fn unit(functions: usize) -> Result<String> {
    let mut text = String::from(
        r#"lockstep dwarf 1
        dbg = producer_init flags=[WRITE SIZE_64]
        producer_set_isa dbg X86_64
        unit = new_die dbg compile_unit
        add_die_to_debug dbg unit
        int = new_die dbg base_type parent=unit
        function = new_die dbg subprogram left=int
        add_file_decl dbg "bench.c"
        add_frame_cie dbg 1 -8 16 instructions=[0c 07 08 90 01]
        lne_set_address dbg 0
"#,
    );
    for number in 0..functions {
        let (start, line) = (64 * number, 10 * number + 1);
        writeln!(
            text,
            r#"function = new_die dbg subprogram left=function
            add_AT_name function "function_{number}"
            add_AT_targ_address dbg function low_pc {start} symbol=1
            fde = new_fde dbg
            add_fde_inst fde def_cfa_offset val1=16
            add_frame_fde dbg fde {start} 64"#
        )?;
        for slot in 0..5 {
            let skew = if (number % 100, slot) == (1, 4) { 8 } else { 0 };
            let (address, line, offset) = (start + 12 * slot + skew, line + slot, 8 * slot + 8);
            writeln!(
                text,
                r#"variable = new_die dbg variable parent=function
                add_AT_name variable "variable_{slot}"
                add_AT_unsigned_const dbg variable decl_line {line}
                add_AT_reference dbg variable type int
                place = new_expr dbg
                add_expr_gen place fbreg val1=-{offset}
                add_AT_location_expr dbg variable location place
                add_line_entry dbg {address} {line}"#
            )?;
        }
    }
    writeln!(
        text,
        "lne_end_sequence dbg {}\ntransform_to_disk_form dbg",
        64 * functions
    )?;
    Ok(text
        .parse::<lockstep::Scenario<lockstep::dwarf::Dwarf>>()?
        .to_string())
}
