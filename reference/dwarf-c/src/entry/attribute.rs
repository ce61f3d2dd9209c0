//! Attributes.

use std::ffi::{CStr, c_void};
use std::ptr::{dangling, null};

use lockstep_dwarf::constants::{
    DW_AT_comp_dir, DW_AT_const_value, DW_AT_name, DW_AT_producer, DwAt,
};
use lockstep_dwarf::{Symbol, Value};

use crate::argument::Text;
use crate::error::Result;
use crate::handle::{Die, Expr};
use crate::instance::Dbg;
use crate::report::{ErrorOut, call};

/// `Dwarf_P_Attribute`. No function takes one, so all that matters is whether it is null.
type Attribute = *const c_void;

/// `value` is a closure so that each entry point gets code for its kind of value alone.
#[inline(always)]
#[track_caller]
fn add<'a>(
    function: &'static CStr,
    dbg: Dbg,
    die: Die,
    name: DwAt,
    value: impl FnOnce() -> Result<Value<'a>>,
    error: ErrorOut,
) -> Attribute {
    let added = call(
        function,
        dbg,
        error,
        #[inline(always)]
        |it| Ok(it.producer.add_attribute(die.id()?, name, value()?)?),
    );
    added.map_or(null(), |()| dangling())
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_AT_name(die: Die, text: Text, error: ErrorOut) -> Attribute {
    let value = || text.terminated().map(Value::CString);
    add(
        c"dwarf_add_AT_name",
        die.owner(),
        die,
        DW_AT_name,
        value,
        error,
    )
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_AT_comp_dir(die: Die, text: Text, error: ErrorOut) -> Attribute {
    let value = || text.terminated().map(Value::CString);
    add(
        c"dwarf_add_AT_comp_dir",
        die.owner(),
        die,
        DW_AT_comp_dir,
        value,
        error,
    )
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_AT_producer(die: Die, text: Text, error: ErrorOut) -> Attribute {
    let value = || text.terminated().map(Value::CString);
    add(
        c"dwarf_add_AT_producer",
        die.owner(),
        die,
        DW_AT_producer,
        value,
        error,
    )
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_AT_const_value_string(die: Die, text: Text, error: ErrorOut) -> Attribute {
    let value = || text.terminated().map(Value::CString);
    add(
        c"dwarf_add_AT_const_value_string",
        die.owner(),
        die,
        DW_AT_const_value,
        value,
        error,
    )
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_AT_const_value_signedint(
    die: Die,
    number: i64,
    error: ErrorOut,
) -> Attribute {
    let value = || Ok(Value::Sdata(number));
    add(
        c"dwarf_add_AT_const_value_signedint",
        die.owner(),
        die,
        DW_AT_const_value,
        value,
        error,
    )
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_AT_const_value_unsignedint(
    die: Die,
    number: u64,
    error: ErrorOut,
) -> Attribute {
    let value = || Ok(Value::Udata(number));
    add(
        c"dwarf_add_AT_const_value_unsignedint",
        die.owner(),
        die,
        DW_AT_const_value,
        value,
        error,
    )
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_AT_string(
    dbg: Dbg,
    die: Die,
    name: u16,
    text: Text,
    error: ErrorOut,
) -> Attribute {
    let value = || text.terminated().map(Value::CString);
    add(c"dwarf_add_AT_string", dbg, die, DwAt(name), value, error)
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_AT_flag(
    dbg: Dbg,
    die: Die,
    name: u16,
    flag: u8,
    error: ErrorOut,
) -> Attribute {
    let value = || Ok(Value::Flag(flag != 0));
    add(c"dwarf_add_AT_flag", dbg, die, DwAt(name), value, error)
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_AT_signed_const(
    dbg: Dbg,
    die: Die,
    name: u16,
    number: i64,
    error: ErrorOut,
) -> Attribute {
    let value = || Ok(Value::Signed(number));
    add(
        c"dwarf_add_AT_signed_const",
        dbg,
        die,
        DwAt(name),
        value,
        error,
    )
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_AT_unsigned_const(
    dbg: Dbg,
    die: Die,
    name: u16,
    number: u64,
    error: ErrorOut,
) -> Attribute {
    let value = || Ok(Value::Unsigned(number));
    add(
        c"dwarf_add_AT_unsigned_const",
        dbg,
        die,
        DwAt(name),
        value,
        error,
    )
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_AT_reference(
    dbg: Dbg,
    die: Die,
    name: u16,
    target: Die,
    error: ErrorOut,
) -> Attribute {
    let value = || target.id().map(Value::Reference);
    add(
        c"dwarf_add_AT_reference",
        dbg,
        die,
        DwAt(name),
        value,
        error,
    )
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_AT_targ_address(
    dbg: Dbg,
    die: Die,
    name: u16,
    offset: u64,
    symbol: i64,
    error: ErrorOut,
) -> Attribute {
    let value = || Ok(Value::Address(Symbol(symbol as u64).plus(offset)));
    add(
        c"dwarf_add_AT_targ_address",
        dbg,
        die,
        DwAt(name),
        value,
        error,
    )
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_AT_targ_address_b(
    dbg: Dbg,
    die: Die,
    name: u16,
    offset: u64,
    symbol: u64,
    error: ErrorOut,
) -> Attribute {
    let value = || Ok(Value::Address(Symbol(symbol).plus(offset)));
    add(
        c"dwarf_add_AT_targ_address_b",
        dbg,
        die,
        DwAt(name),
        value,
        error,
    )
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_AT_ref_address(
    dbg: Dbg,
    die: Die,
    name: u16,
    offset: u64,
    symbol: u64,
    error: ErrorOut,
) -> Attribute {
    let value = || Ok(Value::RefAddress(Symbol(symbol).plus(offset)));
    add(
        c"dwarf_add_AT_ref_address",
        dbg,
        die,
        DwAt(name),
        value,
        error,
    )
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_AT_dataref(
    dbg: Dbg,
    die: Die,
    name: u16,
    offset: u64,
    symbol: u64,
    error: ErrorOut,
) -> Attribute {
    let value = || Ok(Value::DataRef(Symbol(symbol).plus(offset)));
    add(c"dwarf_add_AT_dataref", dbg, die, DwAt(name), value, error)
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_AT_location_expr(
    dbg: Dbg,
    die: Die,
    name: u16,
    expr: Expr,
    error: ErrorOut,
) -> Attribute {
    let value = || expr.id().map(Value::Expression);
    add(
        c"dwarf_add_AT_location_expr",
        dbg,
        die,
        DwAt(name),
        value,
        error,
    )
}
