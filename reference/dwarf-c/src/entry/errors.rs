//! Error messages and handlers.

use std::ffi::c_char;
use std::mem::replace;
use std::ptr::null;

use crate::error::Report;
use crate::instance::Dbg;
use crate::report::{Handler, HandlerArgument, HandlerFunction};

#[unsafe(no_mangle)]
extern "C" fn dwarf_errmsg_(report: Option<&mut Report>) -> *const c_char {
    report.map_or(null(), Report::message)
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_seterrhand(dbg: Dbg, function: HandlerFunction) -> HandlerFunction {
    Handler::of(dbg, |handler| replace(&mut handler.function, function))
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_seterrarg(dbg: Dbg, argument: HandlerArgument) -> HandlerArgument {
    Handler::of(dbg, |handler| replace(&mut handler.argument, argument))
}
