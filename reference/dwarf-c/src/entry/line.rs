//! Line numbers.

use std::ffi::c_int;

use lockstep_dwarf::{DirectoryId, File, FileId, Row, Symbol};

use super::{NO_COUNT, zero_or_no_count};
use crate::argument::Text;
use crate::instance::Dbg;
use crate::report::{ErrorOut, call};

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_directory_decl(dbg: Dbg, name: Text, error: ErrorOut) -> u64 {
    call(c"dwarf_add_directory_decl", dbg, error, |it| {
        Ok(it.producer.add_directory(name.get()?)?.0)
    })
    .unwrap_or(NO_COUNT)
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_file_decl(
    dbg: Dbg,
    name: Text,
    directory: u64,
    modified: u64,
    size: u64,
    error: ErrorOut,
) -> u64 {
    call(c"dwarf_add_file_decl", dbg, error, |it| {
        let file = File {
            name: name.get()?,
            directory: DirectoryId(directory),
            modified,
            size,
        };
        Ok(it.producer.add_file(file)?.0)
    })
    .unwrap_or(NO_COUNT)
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_lne_set_address(dbg: Dbg, offset: u64, symbol: u64, error: ErrorOut) -> u64 {
    zero_or_no_count(call(c"dwarf_lne_set_address", dbg, error, |it| {
        Ok(it.producer.set_line_address(Symbol(symbol).plus(offset))?)
    }))
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_line_entry(
    dbg: Dbg,
    file: u64,
    address: u64,
    line: u64,
    column: i64,
    is_statement: c_int,
    basic_block: c_int,
    error: ErrorOut,
) -> u64 {
    let row = Row {
        address,
        file: FileId(file),
        line,
        column: column as u64,
        is_statement: is_statement != 0,
        basic_block: basic_block != 0,
    };
    zero_or_no_count(call(c"dwarf_add_line_entry", dbg, error, |it| {
        Ok(it.producer.add_row(row)?)
    }))
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_lne_end_sequence(dbg: Dbg, address: u64, error: ErrorOut) -> u64 {
    zero_or_no_count(call(c"dwarf_lne_end_sequence", dbg, error, |it| {
        Ok(it.producer.end_sequence(address)?)
    }))
}
