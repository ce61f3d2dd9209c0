//! The inputs of the unwinder's commands.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use lockstep::uwx::Uwx;
use lockstep::{Api, ApiName};
use lockstep_uwx::add_to_bsp;
use object::{Object, ObjectSymbol};

use super::{Sizes, Subject, run};

pub const SUBJECT: Subject = Subject {
    api: ApiName::Uwx,
    oracle: "LOCKSTEP_LIBUWX",
    lines: &[
        (
            "promote many/0.scenario --as known --oracle oracle.so --no-known --drop step --force",
            0,
        ),
        ("backtrace program core", 0),
        ("backtrace program core --registers --json", 0),
        ("backtrace program core --oracle oracle.so", 0),
    ],
    finding: "corpus/uwx/known/ar-pfs-stale.known",
    make,
};

/// The functions in `program`, and those in `unit.scenario`.
const FUNCTIONS: [Sizes; 2] = [[10, 2000, 20_000], [2, 100, 1000]];
/// The frames in `core`.
const FRAMES: Sizes = [5, 1000, 10_000];

/// Each function has five locals and two outputs.
const LOCALS: i32 = 5;
const CFM: u64 = 7 | (LOCALS as u64) << 7;

fn make(folder: &Path, size: usize) -> Result<String> {
    let ([functions, in_unit], frames) = (FUNCTIONS.map(|sizes| sizes[size]), FRAMES[size]);
    let unit = one_scenario(&link(folder, in_unit)?)?;
    fs::write(folder.join("unit.scenario"), unit)?;
    let program = link(folder, functions)?;
    fs::write(folder.join("core"), core(&program, frames)?)?;
    Ok(format!(
        "{functions} functions in `program`, and {in_unit} in `unit.scenario`; {frames} frames in `core`"
    ))
}

/// Makes `program`. Its functions save rp in r32 and ar.pfs in r33, and vary in their frames.
fn link(folder: &Path, functions: usize) -> Result<Vec<u8>> {
    let mut source = String::from(
        ".global _start; .proc _start; _start: .prologue; .save rp, r0; .body
        .rept 30; nop.m 0; .endr; .endp _start\n",
    );
    source.extend((0..functions).map(|number| {
        let (frame, nops) = (16 * (1 + number % 40), 30 + number % 50);
        format!(
            ".proc f{number}; f{number}: .prologue
            .save ar.pfs, r33; alloc r33 = ar.pfs, 0, {LOCALS}, 2, 0
            .save rp, r32; mov r32 = b0
            .save pr, r34; mov r34 = pr
            .fframe {frame}; adds sp = -{frame}, sp;;
            .body; .rept {nops}; nop.m 0; .endr
            .restore sp; adds sp = {frame}, sp;;
            br.ret.sptk b0;; .endp f{number}\n"
        )
    }));
    fs::write(folder.join("program.s"), source)?;
    run(
        Command::new("ia64-linux-gnu-as"),
        ("program.s -o program.o", 0),
        folder,
    )?;
    run(
        Command::new("ia64-linux-gnu-ld"),
        ("program.o -o program", 0),
        folder,
    )?;
    Ok(fs::read(folder.join("program"))?)
}

/// All that is imported from a program, with the header and the module that the parts share.
fn one_scenario(program: &[u8]) -> Result<String> {
    let mut text = String::new();
    Uwx::import(program, &mut |_, part| {
        let shared = if text.is_empty() { 0 } else { 2 };
        text.extend(part.to_string().split_inclusive('\n').skip(shared));
        Ok(())
    })?;
    Ok(text)
}

/// A core whose one thread has gone from `_start` through this many calls.
fn core(program: &[u8], frames: usize) -> Result<Vec<u8>> {
    const BACKING_STORE: u64 = 0x6000_0800_0000_0000;
    const STACK: u64 = 0x6000_0f00_0000_0000;
    /// How far into a function its body is.
    const BODY: u64 = 0x60;
    let bytes = |words: &[u64]| Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));

    let file = object::File::parse(program)?;
    let functions = file
        .symbols()
        .filter(|symbol| symbol.name().is_ok_and(|name| name.starts_with('f')));
    let mut bodies = functions
        .map(|symbol| symbol.address() + BODY)
        .collect::<Vec<_>>()
        .into_iter()
        .cycle();
    let mut backing_store = vec![0; 2 * LOCALS as usize * (frames + 1)];
    let (mut ip, mut bsp) = (file.entry() + BODY, BACKING_STORE);
    for _ in 1..frames {
        bsp = add_to_bsp(bsp, LOCALS);
        for (register, word) in [(0, ip), (1, CFM)] {
            backing_store[(add_to_bsp(bsp, register) - BACKING_STORE) as usize / 8] = word;
        }
        ip = bodies.next().context("the program has no function")?;
    }

    // An NT_PRSTATUS note, and the places in it of sp, ip, cfm and ar.bsp.
    let mut status = [0; 143];
    for (register, word) in [
        (12, STACK),
        (42, ip),
        (43, CFM),
        (46, add_to_bsp(bsp, LOCALS + 2)),
    ] {
        status[14 + register] = word;
    }
    let note_header = [5, size_of_val(&status) as u32, 1].map(u32::to_le_bytes);
    let note = [note_header.as_flattened(), b"CORE\0\0\0\0", &bytes(&status)].concat();

    // The header of an ET_CORE file for EM_IA_64, then a PT_NOTE and a writable PT_LOAD.
    let identity = u64::from_le_bytes(*b"\x7fELF\x02\x01\x01\0");
    let header = [
        identity,
        0,
        4 | 50 << 16 | 1 << 32,
        0,
        64,
        0,
        64 << 32 | 56 << 48,
        2,
    ];
    let (offset, noted, stored) = (
        64 + 2 * 56,
        note.len() as u64,
        8 * backing_store.len() as u64,
    );
    let notes = [4, offset, 0, 0, noted, 0, 0];
    let load = [
        1 | 6 << 32,
        offset + noted,
        BACKING_STORE,
        0,
        stored,
        stored,
        0,
    ];
    Ok([
        bytes(&header),
        bytes(&notes),
        bytes(&load),
        note,
        bytes(&backing_store),
    ]
    .concat())
}
