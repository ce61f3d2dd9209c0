//! Call frames and address ranges.

use std::ffi::CStr;

use lockstep_dwarf::constants::DwCfa;
use lockstep_dwarf::{Cie, Extent, Range, Symbol};

use super::NO_COUNT;
use crate::argument::{Buffer, Text};
use crate::handle::{Die, Fde};
use crate::instance::Dbg;
use crate::report::{ErrorOut, call};

#[inline]
fn range(start: u64, length: u64, symbol: u64, end_symbol: u64, end_offset: u64) -> Range {
    let extent = match Symbol(end_symbol) {
        Symbol::NONE => Extent::Length(length),
        end => Extent::Until(end.plus(end_offset)),
    };
    Range {
        start: Symbol(symbol).plus(start),
        extent,
    }
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_frame_cie(
    dbg: Dbg,
    augmentation: Text,
    code_alignment: u8,
    data_alignment: u8,
    return_register: u8,
    instructions: Buffer,
    length: u64,
    error: ErrorOut,
) -> u64 {
    call(c"dwarf_add_frame_cie", dbg, error, |it| {
        let cie = it.producer.add_cie(&Cie {
            augmentation: augmentation.get().unwrap_or_default(),
            code_alignment,
            data_alignment: data_alignment as i8,
            return_register,
            // SAFETY: `length` is the length of `instructions`.
            instructions: unsafe { instructions.get(length) }?,
        })?;
        Ok(cie.index().into())
    })
    .unwrap_or(NO_COUNT)
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_new_fde(dbg: Dbg, error: ErrorOut) -> Fde {
    call(c"dwarf_new_fde", dbg, error, |it| {
        it.fdes.issue(&mut it.groups, || it.producer.new_fde())
    })
    .unwrap_or(Fde::NULL)
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_fde_inst(
    fde: Fde,
    opcode: u8,
    first: u64,
    second: u64,
    error: ErrorOut,
) -> Fde {
    call(c"dwarf_add_fde_inst", fde.owner(), error, |it| {
        it.producer
            .add_instruction(fde.id()?, DwCfa(opcode), (first, second))?;
        Ok(fde)
    })
    .unwrap_or(Fde::NULL)
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_fde_cfa_offset(fde: Fde, register: u64, offset: i64, error: ErrorOut) -> Fde {
    call(c"dwarf_fde_cfa_offset", fde.owner(), error, |it| {
        it.producer
            .add_saved_register(fde.id()?, register, offset)?;
        Ok(fde)
    })
    .unwrap_or(Fde::NULL)
}

#[inline(always)]
#[track_caller]
fn add_fde(
    function: &'static CStr,
    dbg: Dbg,
    fde: Fde,
    cie: u64,
    range: Range,
    error: ErrorOut,
) -> u64 {
    call(
        function,
        dbg,
        error,
        #[inline(always)]
        |it| {
            let cie = it.producer.cie(cie)?;
            Ok(it.producer.add_fde(fde.id()?, cie, range)? as u64)
        },
    )
    .unwrap_or(NO_COUNT)
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_frame_fde(
    dbg: Dbg,
    fde: Fde,
    _: Die,
    cie: u64,
    start: u64,
    length: u64,
    symbol: u64,
    error: ErrorOut,
) -> u64 {
    let range = range(start, length, symbol, 0, 0);
    add_fde(c"dwarf_add_frame_fde", dbg, fde, cie, range, error)
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_frame_fde_b(
    dbg: Dbg,
    fde: Fde,
    _: Die,
    cie: u64,
    start: u64,
    length: u64,
    symbol: u64,
    end_symbol: u64,
    end_offset: u64,
    error: ErrorOut,
) -> u64 {
    let range = range(start, length, symbol, end_symbol, end_offset);
    add_fde(c"dwarf_add_frame_fde_b", dbg, fde, cie, range, error)
}

#[track_caller]
fn add_range(function: &'static CStr, dbg: Dbg, range: Range, error: ErrorOut) -> u64 {
    call(function, dbg, error, |it| {
        Ok(it.producer.add_range(range)?)
    })
    .is_ok()
    .into()
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_arange(
    dbg: Dbg,
    start: u64,
    length: u64,
    symbol: i64,
    error: ErrorOut,
) -> u64 {
    let range = range(start, length, symbol as u64, 0, 0);
    add_range(c"dwarf_add_arange", dbg, range, error)
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_arange_b(
    dbg: Dbg,
    start: u64,
    length: u64,
    symbol: u64,
    end_symbol: u64,
    end_offset: u64,
    error: ErrorOut,
) -> u64 {
    let range = range(start, length, symbol, end_symbol, end_offset);
    add_range(c"dwarf_add_arange_b", dbg, range, error)
}
