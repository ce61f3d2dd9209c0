//! Name tables.

use std::ffi::CStr;

use lockstep_dwarf::NameTable;

use crate::argument::Text;
use crate::handle::Die;
use crate::instance::Dbg;
use crate::report::{ErrorOut, call};

#[track_caller]
fn add(
    function: &'static CStr,
    table: NameTable,
    dbg: Dbg,
    die: Die,
    name: Text,
    error: ErrorOut,
) -> u64 {
    call(function, dbg, error, |it| {
        Ok(it.producer.add_name(table, die.id()?, name.get()?)?)
    })
    .is_ok()
    .into()
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_pubname(dbg: Dbg, die: Die, name: Text, error: ErrorOut) -> u64 {
    add(
        c"dwarf_add_pubname",
        NameTable::Public,
        dbg,
        die,
        name,
        error,
    )
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_weakname(dbg: Dbg, die: Die, name: Text, error: ErrorOut) -> u64 {
    add(
        c"dwarf_add_weakname",
        NameTable::Weak,
        dbg,
        die,
        name,
        error,
    )
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_funcname(dbg: Dbg, die: Die, name: Text, error: ErrorOut) -> u64 {
    add(
        c"dwarf_add_funcname",
        NameTable::Function,
        dbg,
        die,
        name,
        error,
    )
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_typename(dbg: Dbg, die: Die, name: Text, error: ErrorOut) -> u64 {
    add(
        c"dwarf_add_typename",
        NameTable::Type,
        dbg,
        die,
        name,
        error,
    )
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_varname(dbg: Dbg, die: Die, name: Text, error: ErrorOut) -> u64 {
    add(
        c"dwarf_add_varname",
        NameTable::Variable,
        dbg,
        die,
        name,
        error,
    )
}
