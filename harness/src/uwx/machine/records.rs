//! The descriptor record for each thing that a function does.

use super::place::{Item, Place};
use super::program::{Refusal, SCRATCH_AREA};
use crate::uwx::language::{Base, P3Kind, P7Kind, P8Kind, Record, Reg, Region, StateAction};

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
    Ok(Kind::P7(P7Kind::SPILL_BASE).with(offset))
}

/// Where a prologue saves a special item.
pub fn place(item: Item, place: Place) -> Result<Record, Refusal> {
    let kinds = Kinds::of(item)?;
    if let Place::Gr(register) = place {
        let kind = kinds.register;
        return Ok(Record::P3 { kind, register });
    }
    match stack_offset(place)? {
        (Base::SPREL, offset) => Ok(kinds.above_sp.with(offset)),
        (_, offset) => Ok(kinds.below_psp.ok_or(NO_RECORD)?.with(offset)),
    }
}

/// When a prologue saves a special item in that place.
pub fn time(item: Item, place: Place, time: u64) -> Result<Record, Refusal> {
    Ok(match item {
        Item::Priunat if place.is_memory() => Kind::P8(P8Kind::PRIUNAT_WHEN_MEM).with(time),
        _ => Kinds::of(item)?.time.with(time),
    })
}

/// Any move of any item: one of the X records.
pub fn general(item: Item, place: Place, predicate: u8, time: u64) -> Result<Record, Refusal> {
    let register = item.register();
    let target = match place {
        Place::Home => Reg::gr(0),
        Place::Gr(n) => Reg::gr(n),
        Place::Br(n) => Reg::br(n),
        Place::Fr(n) => Reg::fr(n),
        _ => {
            let (base, offset) = stack_offset(place)?;
            return Ok(match predicate {
                0 => Record::X1 {
                    register,
                    base,
                    offset,
                    time,
                },
                _ => Record::X3 {
                    predicate,
                    register,
                    base,
                    offset,
                    time,
                },
            });
        }
    };
    Ok(match predicate {
        0 => Record::X2 {
            register,
            target,
            time,
        },
        _ => Record::X4 {
            predicate,
            register,
            target,
            time,
        },
    })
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

/// A kind of record with one operand.
#[derive(Clone, Copy)]
enum Kind {
    P7(P7Kind),
    P8(P8Kind),
}

impl Kind {
    fn with(self, operand: u64) -> Record {
        match self {
            Self::P7(kind) => Record::P7 {
                kind,
                operand,
                size: 0,
            },
            Self::P8(kind) => Record::P8 { kind, operand },
        }
    }
}

/// The kinds of record that are about one special item.
struct Kinds {
    register: P3Kind,
    time: Kind,
    above_sp: Kind,
    below_psp: Option<Kind>,
}

impl Kinds {
    #[rustfmt::skip]
    fn of(item: Item) -> Result<Self, Refusal> {
        use {Kind::{P7, P8}, P3Kind as K3, P7Kind as K7, P8Kind as K8};
        let (register, time, above_sp, below_psp) = match item {
            Item::Psp => (K3::PSP_GR, P7(K7::MEM_STACK_V), P7(K7::PSP_SPREL), None),
            Item::Rp => (K3::RP_GR, P7(K7::RP_WHEN), P8(K8::RP_SPREL), Some(P7(K7::RP_PSPREL))),
            Item::Pfs => (K3::PFS_GR, P7(K7::PFS_WHEN), P8(K8::PFS_SPREL), Some(P7(K7::PFS_PSPREL))),
            Item::Preds => (K3::PREDS_GR, P7(K7::PREDS_WHEN), P8(K8::PREDS_SPREL), Some(P7(K7::PREDS_PSPREL))),
            Item::Unat => (K3::UNAT_GR, P7(K7::UNAT_WHEN), P8(K8::UNAT_SPREL), Some(P7(K7::UNAT_PSPREL))),
            Item::Lc => (K3::LC_GR, P7(K7::LC_WHEN), P8(K8::LC_SPREL), Some(P7(K7::LC_PSPREL))),
            Item::Fpsr => (K3::FPSR_GR, P7(K7::FPSR_WHEN), P8(K8::FPSR_SPREL), Some(P7(K7::FPSR_PSPREL))),
            Item::Priunat => (K3::PRIUNAT_GR, P8(K8::PRIUNAT_WHEN_GR), P8(K8::PRIUNAT_SPREL), Some(P8(K8::PRIUNAT_PSPREL))),
            Item::Rnat => (K3::RNAT_GR, P8(K8::RNAT_WHEN), P8(K8::RNAT_SPREL), Some(P8(K8::RNAT_PSPREL))),
            Item::Bsp => (K3::BSP_GR, P8(K8::BSP_WHEN), P8(K8::BSP_SPREL), Some(P8(K8::BSP_PSPREL))),
            Item::Bspstore => (K3::BSPSTORE_GR, P8(K8::BSPSTORE_WHEN), P8(K8::BSPSTORE_SPREL), Some(P8(K8::BSPSTORE_PSPREL))),
            Item::Gr(_) | Item::Br(_) | Item::Fr(_) => {
                return Err("a prologue saves r4-r7, b1-b5 and floating-point registers as planned");
            }
        };
        Ok(Self { register, time, above_sp, below_psp })
    }
}
