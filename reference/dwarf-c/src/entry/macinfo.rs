//! Macros.

use std::ffi::{CStr, c_int};

use lockstep_dwarf::{FileId, Macro};

use super::status;
use crate::argument::Text;
use crate::error::Result;
use crate::instance::Dbg;
use crate::report::{ErrorOut, call};

#[track_caller]
fn add(function: &'static CStr, dbg: Dbg, entry: Result<Macro<'_>>, error: ErrorOut) -> c_int {
    status(call(function, dbg, error, |it| {
        Ok(it.producer.add_macro(entry?)?)
    }))
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_def_macro(
    dbg: Dbg,
    line: u64,
    name: Text,
    value: Text,
    error: ErrorOut,
) -> c_int {
    let value = value.get().ok();
    let entry = name.get().map(|name| Macro::Define { line, name, value });
    add(c"dwarf_def_macro", dbg, entry, error)
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_undef_macro(dbg: Dbg, line: u64, name: Text, error: ErrorOut) -> c_int {
    let entry = name.get().map(|name| Macro::Undefine { line, name });
    add(c"dwarf_undef_macro", dbg, entry, error)
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_start_macro_file(dbg: Dbg, line: u64, file: u64, error: ErrorOut) -> c_int {
    let file = FileId(file);
    let entry = Ok(Macro::StartFile { line, file });
    add(c"dwarf_start_macro_file", dbg, entry, error)
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_end_macro_file(dbg: Dbg, error: ErrorOut) -> c_int {
    add(c"dwarf_end_macro_file", dbg, Ok(Macro::EndFile), error)
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_vendor_ext(dbg: Dbg, constant: u64, text: Text, error: ErrorOut) -> c_int {
    let entry = text.get().map(|text| Macro::Vendor { constant, text });
    add(c"dwarf_vendor_ext", dbg, entry, error)
}
