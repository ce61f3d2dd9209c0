//! The descriptor record for each thing that a function does.

use super::place::{Item, Place};
use super::program::{Refusal, SCRATCH_AREA};
use crate::uwx::language::{
    Base, P3Kind, P7Kind, P8Kind, Record, Reg, Region, SaveKinds, StateAction, Subtype,
};

/// Lengths, labels and counts below this fit the short form of their record.
const SHORT: u64 = 32;

pub fn header(region: Region, length: u64, long: bool) -> Record {
    match u8::try_from(length) {
        Ok(short) if length < SHORT && !long => Record::R1 {
            region,
            length: short,
        },
        _ => Record::R3 { region, length },
    }
}

pub fn label(action: StateAction, label: u64, long: bool) -> Record {
    match u8::try_from(label) {
        Ok(short) if label < SHORT && !long => Record::B1 {
            action,
            label: short,
        },
        _ => Record::B4 { action, label },
    }
}

/// An epilogue that ends `prologues` and restores sp `time` slots before the last of its region.
pub fn epilogue(time: u64, prologues: usize, long: bool) -> Record {
    let count = prologues as u64 - 1;
    match u8::try_from(count) {
        Ok(short) if count < SHORT && !long => Record::B2 { time, count: short },
        _ => Record::B3 { time, count },
    }
}

pub fn return_link(register: u8) -> Record {
    let kind = P3Kind::RP_BR;
    Record::P3 { kind, register }
}

pub fn abi(code: u16) -> Record {
    let [abi, context] = code.to_be_bytes();
    Record::P10 { abi, context }
}

pub fn fixed_frame(bytes: u64, time: u64) -> Record {
    Record::P7 {
        kind: P7Kind::MEM_STACK_F,
        operand: time,
        size: bytes / 16,
    }
}

/// A spill area that ends so many bytes above psp.
pub fn spill_base(end: i64) -> Result<Record, Refusal> {
    let (_, offset) = stack_offset(Place::Psp(end))?;
    Ok(Subtype::P7(P7Kind::SPILL_BASE).with(offset))
}

/// Where a prologue saves a special item.
pub fn place(item: Item, place: Place) -> Result<Record, Refusal> {
    let kinds = kinds_of(item)?;
    if let Place::Gr(register) = place {
        let kind = kinds.in_register;
        return Ok(Record::P3 { kind, register });
    }
    match stack_offset(place)? {
        (Base::SPREL, offset) => Ok(kinds.from_sp.with(offset)),
        (_, offset) => Ok(kinds.from_psp.ok_or(NO_RECORD)?.with(offset)),
    }
}

/// When a prologue saves a special item in that place.
pub fn time(item: Item, place: Place, time: u64) -> Result<Record, Refusal> {
    Ok(match item {
        Item::Priunat if place.is_memory() => Subtype::P8(P8Kind::PRIUNAT_WHEN_MEM).with(time),
        _ => kinds_of(item)?.time.with(time),
    })
}

/// Any move of any item: one of the X records.
pub fn general(item: Item, place: Place, predicate: u8, time: u64) -> Result<Record, Refusal> {
    let (register, predicate) = (item.register(), (predicate != 0).then_some(predicate));
    let target = match place {
        Place::Home => Reg::gr(0),
        Place::Gr(n) => Reg::gr(n),
        Place::Br(n) => Reg::br(n),
        Place::Fr(n) => Reg::fr(n),
        _ => {
            let (base, offset) = stack_offset(place)?;
            return Ok(Record::spill(predicate, register, base, offset, time));
        }
    };
    Ok(Record::copy(predicate, register, target, time))
}

const NO_RECORD: Refusal = "no descriptor names that place for that register";

/// Offsets count 4 bytes: up from sp, or down from the end of the caller's scratch area.
fn stack_offset(place: Place) -> Result<(Base, u64), Refusal> {
    match place {
        Place::Sp(above @ 0..) => Ok((Base::SPREL, above.unsigned_abs() / 4)),
        Place::Psp(above @ ..=SCRATCH_AREA) => Ok((Base::PSPREL, SCRATCH_AREA.abs_diff(above) / 4)),
        _ => Err(NO_RECORD),
    }
}

fn kinds_of(item: Item) -> Result<SaveKinds, Refusal> {
    SaveKinds::of(item.register())
        .ok_or("a prologue saves r4-r7, b1-b5 and floating-point registers as planned")
}
