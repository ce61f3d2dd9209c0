//! Which records say that a register is saved, where and when.

use super::{Base, P3Kind, P7Kind, P8Kind, Record, Reg};

/// A kind of record with one operand.
#[derive(Clone, Copy, Debug)]
pub enum Subtype {
    /// One of the format P7.
    P7(P7Kind),
    /// One of the format P8.
    P8(P8Kind),
}

impl Subtype {
    /// The record with this time or offset.
    pub fn with(self, operand: u64) -> Record {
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

/// The kinds of prologue record that are about one special register.
#[derive(Clone, Copy, Debug)]
pub struct SaveKinds {
    /// Its time. The primary UNaT has another for memory.
    pub time: Subtype,
    /// Its place in a general register.
    pub in_register: P3Kind,
    /// Its offset from sp.
    pub from_sp: Subtype,
    /// Its offset from psp, unless it is psp.
    pub from_psp: Option<Subtype>,
}

impl SaveKinds {
    /// Those of a register, if it has any.
    #[rustfmt::skip] // A table, with a row for each register.
    pub fn of(register: Reg) -> Option<Self> {
        use {Subtype::{P7, P8}, P3Kind as K3, P7Kind as K7, P8Kind as K8};
        let (in_register, time, from_sp, from_psp) = match register {
            Reg::PSP => (K3::PSP_GR, P7(K7::MEM_STACK_V), P7(K7::PSP_SPREL), None),
            Reg::RP => (K3::RP_GR, P7(K7::RP_WHEN), P8(K8::RP_SPREL), Some(P7(K7::RP_PSPREL))),
            Reg::PFS => (K3::PFS_GR, P7(K7::PFS_WHEN), P8(K8::PFS_SPREL), Some(P7(K7::PFS_PSPREL))),
            Reg::PREDS => (K3::PREDS_GR, P7(K7::PREDS_WHEN), P8(K8::PREDS_SPREL), Some(P7(K7::PREDS_PSPREL))),
            Reg::UNAT => (K3::UNAT_GR, P7(K7::UNAT_WHEN), P8(K8::UNAT_SPREL), Some(P7(K7::UNAT_PSPREL))),
            Reg::LC => (K3::LC_GR, P7(K7::LC_WHEN), P8(K8::LC_SPREL), Some(P7(K7::LC_PSPREL))),
            Reg::FPSR => (K3::FPSR_GR, P7(K7::FPSR_WHEN), P8(K8::FPSR_SPREL), Some(P7(K7::FPSR_PSPREL))),
            Reg::PRIUNAT => (K3::PRIUNAT_GR, P8(K8::PRIUNAT_WHEN_GR), P8(K8::PRIUNAT_SPREL), Some(P8(K8::PRIUNAT_PSPREL))),
            Reg::RNAT => (K3::RNAT_GR, P8(K8::RNAT_WHEN), P8(K8::RNAT_SPREL), Some(P8(K8::RNAT_PSPREL))),
            Reg::BSP => (K3::BSP_GR, P8(K8::BSP_WHEN), P8(K8::BSP_SPREL), Some(P8(K8::BSP_PSPREL))),
            Reg::BSPSTORE => (K3::BSPSTORE_GR, P8(K8::BSPSTORE_WHEN), P8(K8::BSPSTORE_SPREL), Some(P8(K8::BSPSTORE_PSPREL))),
            _ => return None,
        };
        Some(Self { time, in_register, from_sp, from_psp })
    }
}

impl Record {
    /// The X record for a save in memory.
    pub fn spill(predicate: Option<u8>, register: Reg, base: Base, offset: u64, time: u64) -> Self {
        match predicate {
            None => Self::X1 {
                register,
                base,
                offset,
                time,
            },
            Some(predicate) => Self::X3 {
                predicate,
                register,
                base,
                offset,
                time,
            },
        }
    }

    /// The X record for a save in another register.
    pub fn copy(predicate: Option<u8>, register: Reg, target: Reg, time: u64) -> Self {
        match predicate {
            None => Self::X2 {
                register,
                target,
                time,
            },
            Some(predicate) => Self::X4 {
                predicate,
                register,
                target,
                time,
            },
        }
    }
}
