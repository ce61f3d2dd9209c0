//! Location expressions.

use std::ffi::CStr;

use lockstep_dwarf::constants::DwOp;
use lockstep_dwarf::{Address, Symbol};

use super::NO_COUNT;
use crate::argument::Out;
use crate::error::Code;
use crate::handle::Expr;
use crate::instance::Dbg;
use crate::report::{ErrorOut, call};

#[unsafe(no_mangle)]
extern "C" fn dwarf_new_expr(dbg: Dbg, error: ErrorOut) -> Expr {
    call(c"dwarf_new_expr", dbg, error, |it| {
        it.expressions
            .issue(&mut it.groups, || it.producer.new_expression())
    })
    .unwrap_or(Expr::NULL)
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_expr_gen(
    expr: Expr,
    opcode: u8,
    first: u64,
    second: u64,
    error: ErrorOut,
) -> u64 {
    call(c"dwarf_add_expr_gen", expr.owner(), error, |it| {
        Ok(it
            .producer
            .add_operation(expr.id()?, DwOp(opcode), (first, second))? as u64)
    })
    .unwrap_or(NO_COUNT)
}

#[track_caller]
fn add_address(function: &'static CStr, expr: Expr, address: Address, error: ErrorOut) -> u64 {
    call(function, expr.owner(), error, |it| {
        Ok(it.producer.add_address_operation(expr.id()?, address)? as u64)
    })
    .unwrap_or(NO_COUNT)
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_expr_addr(expr: Expr, offset: u64, symbol: i64, error: ErrorOut) -> u64 {
    add_address(
        c"dwarf_add_expr_addr",
        expr,
        Symbol(symbol as u64).plus(offset),
        error,
    )
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_expr_addr_b(expr: Expr, offset: u64, symbol: u64, error: ErrorOut) -> u64 {
    add_address(
        c"dwarf_add_expr_addr_b",
        expr,
        Symbol(symbol).plus(offset),
        error,
    )
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_expr_current_offset(expr: Expr, error: ErrorOut) -> u64 {
    call(c"dwarf_expr_current_offset", expr.owner(), error, |it| {
        Ok(it.producer.expression_bytes(expr.id()?)?.len() as u64)
    })
    .unwrap_or(NO_COUNT)
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_expr_into_block(expr: Expr, length: Out<u64>, error: ErrorOut) -> u64 {
    call(c"dwarf_expr_into_block", expr.owner(), error, |it| {
        let (id, set_length) = (expr.id()?, length.setter()?);
        let bytes = it.producer.expression_bytes(id)?;
        if bytes.is_empty() {
            return Err(Code::EXPR_LENGTH_BAD);
        }
        let index = id.index() as usize;
        while it.blocks.len() <= index {
            it.blocks.try_reserve(1)?;
            it.blocks.push(Vec::new());
        }
        let block = &mut it.blocks[index];
        // An expression only grows, so an earlier copy lacks only its end.
        let added = &bytes[block.len()..];
        block.try_reserve(added.len())?;
        block.extend_from_slice(added);
        set_length(block.len() as u64);
        Ok(block.as_mut_ptr().expose_provenance() as u64)
    })
    .unwrap_or(0)
}
