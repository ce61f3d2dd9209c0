//! Unwind descriptor records, named by their formats in the Itanium Software Conventions.
//!
//! The encoder shares nothing with the reference. It cuts each field to its width and checks
//! nothing, so malformed records can be written too.

use super::{Reg, named};
use crate::statements;
use crate::text::Bytes;

named! {
    /// The kind of a region.
    Region(u8) { PROLOGUE = 0, BODY = 1 }

    /// What a P3 record keeps in a register.
    P3Kind(u8) {
        PSP_GR = 0, RP_GR = 1, PFS_GR = 2, PREDS_GR = 3, UNAT_GR = 4, LC_GR = 5, RP_BR = 6,
        RNAT_GR = 7, BSP_GR = 8, BSPSTORE_GR = 9, FPSR_GR = 10, PRIUNAT_GR = 11,
    }

    /// What one slot of a prologue saves.
    Mark(u8) { NONE = 0, FR = 1, GR = 2, BR = 3 }

    /// The registers that a P6 mask names.
    P6Kind(u8) { FR_MEM = 0, GR_MEM = 1 }

    /// What a P7 record gives.
    P7Kind(u8) {
        MEM_STACK_F = 0, MEM_STACK_V = 1, SPILL_BASE = 2, PSP_SPREL = 3,
        RP_WHEN = 4, RP_PSPREL = 5, PFS_WHEN = 6, PFS_PSPREL = 7, PREDS_WHEN = 8, PREDS_PSPREL = 9,
        LC_WHEN = 10, LC_PSPREL = 11, UNAT_WHEN = 12, UNAT_PSPREL = 13,
        FPSR_WHEN = 14, FPSR_PSPREL = 15,
    }

    /// What a P8 record gives.
    P8Kind(u8) {
        RP_SPREL = 1, PFS_SPREL = 2, PREDS_SPREL = 3, LC_SPREL = 4, UNAT_SPREL = 5, FPSR_SPREL = 6,
        BSP_WHEN = 7, BSP_PSPREL = 8, BSP_SPREL = 9,
        BSPSTORE_WHEN = 10, BSPSTORE_PSPREL = 11, BSPSTORE_SPREL = 12,
        RNAT_WHEN = 13, RNAT_PSPREL = 14, RNAT_SPREL = 15,
        PRIUNAT_WHEN_GR = 16, PRIUNAT_PSPREL = 17, PRIUNAT_SPREL = 18, PRIUNAT_WHEN_MEM = 19,
    }

    /// What a B1 or B4 record does with a state.
    StateAction(u8) { LABEL = 0, COPY = 1 }

    /// What the offset of an X1 or X3 record counts from.
    Base(u8) { PSPREL = 0, SPREL = 1 }
}

statements! {
    /// A descriptor record. Times and lengths count slots, and offsets count 4 bytes. In a mask,
    /// bit 0 is the lowest register: r4, b1 or f2.
    pub enum Record {
        /// Starts a region of up to 31 slots.
        R1 = "R1" (region: Region, length: u8),
        /// Starts a prologue that saves rp (8), pfs (4), psp (2) and preds (1) from `gr` upward.
        R2 = "R2" (mask: u8, gr: u8, length: u64),
        /// Starts a region of any length.
        R3 = "R3" (region: Region, length: u64),
        /// Branch registers in the spill area.
        P1 = "P1" (brs: u8),
        /// Branch registers saved from `gr` upward.
        P2 = "P2" (brs: u8, gr: u8),
        /// A special register saved in a register.
        P3 = "P3" (kind: P3Kind, register: u8),
        /// What each slot of the prologue saves, padded with `none` to a multiple of four.
        P4 = "P4" (marks: Vec<Mark>),
        /// General and floating-point registers in the spill area.
        P5 = "P5" (grs: u8, frs: u32),
        /// r4 to r7, or f2 to f5, in the spill area.
        P6 = "P6" (kind: P6Kind, mask: u8),
        /// A time or an offset. `mem_stack_f` also has a frame size, which counts 16 bytes.
        P7 = "P7" (kind: P7Kind, operand: u64) [size: u64],
        /// A time or an offset.
        P8 = "P8" (kind: P8Kind, operand: u64),
        /// General registers saved from `gr` upward.
        P9 = "P9" (grs: u8, gr: u8),
        /// Marks a frame that only the ABI can unwind.
        P10 = "P10" (abi: u8, context: u8),
        /// Labels the state, or copies a labelled one. The label is below 32.
        B1 = "B1" (action: StateAction, label: u8),
        /// An epilogue that restores sp `time` slots before the region's last, and pops `count` + 1
        /// prologues. The count is below 32.
        B2 = "B2" (time: u64) [count: u8],
        /// B2 with any count.
        B3 = "B3" (time: u64) [count: u64],
        /// B1 with any label.
        B4 = "B4" (action: StateAction, label: u64),
        /// A register saved in memory.
        X1 = "X1" (register: Reg, base: Base, offset: u64, time: u64),
        /// A register saved in another, or restored if that is r0.
        X2 = "X2" (register: Reg, target: Reg, time: u64),
        /// X1 under a predicate.
        X3 = "X3" (predicate: u8, register: Reg, base: Base, offset: u64, time: u64),
        /// X2 under a predicate.
        X4 = "X4" (predicate: u8, register: Reg, target: Reg, time: u64),
        /// Descriptor bytes as they stand.
        Raw = "descriptors" (bytes: Bytes),
    }
}

/// The special registers that an X record can name, in the order of their codes.
pub const X_SPECIALS: [Reg; 11] = [
    Reg::PREDS,
    Reg::PSP,
    Reg::PRIUNAT,
    Reg::RP,
    Reg::BSP,
    Reg::BSPSTORE,
    Reg::RNAT,
    Reg::UNAT,
    Reg::FPSR,
    Reg::PFS,
    Reg::LC,
];

impl Record {
    /// Appends the record's bytes.
    pub fn encode(&self, out: &mut Vec<u8>) {
        let mut put = |bytes: &[u8], numbers: &[u64]| {
            out.extend_from_slice(bytes);
            for &number in numbers {
                out.extend_from_slice(gimli::leb128::write::Leb128::unsigned(number).bytes());
            }
        };
        match *self {
            Self::R1 { region, length } => put(&[(region.0 & 1) << 5 | length & 31], &[]),
            Self::R2 { mask, gr, length } => put(&straddle(0x40, mask & 15, gr), &[length]),
            Self::R3 { region, length } => put(&[0x60 | region.0 & 3], &[length]),
            Self::P1 { brs } => put(&[0x80 | brs & 31], &[]),
            Self::P2 { brs, gr } => put(&straddle(0xa0, brs & 31, gr), &[]),
            Self::P3 { kind, register } => put(&straddle(0xb0, kind.0 & 15, register), &[]),
            Self::P4 { ref marks } => {
                put(&[0xb8], &[]);
                for four in marks.chunks(4) {
                    let bits = four.iter().zip([6, 4, 2, 0]);
                    put(
                        &[bits.map(|(mark, shift)| (mark.0 & 3) << shift).sum()],
                        &[],
                    );
                }
            }
            Self::P5 { grs, frs } => {
                let [_, high, middle, low] = frs.to_be_bytes();
                put(&[0xb9, grs << 4 | high & 15, middle, low], &[]);
            }
            Self::P6 { kind, mask } => put(&[0xc0 | (kind.0 & 1) << 4 | mask & 15], &[]),
            Self::P7 {
                kind,
                operand,
                size,
            } => match kind.0 & 15 {
                0 => put(&[0xe0], &[operand, size]),
                kind => put(&[0xe0 | kind], &[operand]),
            },
            Self::P8 { kind, operand } => put(&[0xf0, kind.0], &[operand]),
            Self::P9 { grs, gr } => put(&[0xf1, grs & 15, gr & 127], &[]),
            Self::P10 { abi, context } => put(&[0xff, abi, context], &[]),
            Self::B1 { action, label } => put(&[0x80 | (action.0 & 1) << 5 | label & 31], &[]),
            Self::B2 { time, count } => put(&[0xc0 | count & 31], &[time]),
            Self::B3 { time, count } => put(&[0xe0], &[time, count]),
            Self::B4 { action, label } => put(&[0xf0 | (action.0 & 1) << 3], &[label]),
            Self::X1 {
                register,
                base,
                offset,
                time,
            } => {
                put(&[0xf9, base.0 << 7 | x_code(register)], &[time, offset]);
            }
            Self::X2 {
                register,
                target,
                time,
            } => {
                let [first, second] = x_move(register, target);
                put(&[0xfa, first, second], &[time]);
            }
            Self::X3 {
                predicate,
                register,
                base,
                offset,
                time,
            } => {
                put(
                    &[0xfb, base.0 << 7 | predicate & 63, x_code(register)],
                    &[time, offset],
                );
            }
            Self::X4 {
                predicate,
                register,
                target,
                time,
            } => {
                let [first, second] = x_move(register, target);
                put(&[0xfc, predicate & 63, first, second], &[time]);
            }
            Self::Raw { ref bytes } => put(&bytes.0, &[]),
        }
    }
}

/// Two bytes: an opcode, a field whose last bit is the top of the second byte, and a register.
fn straddle(opcode: u8, field: u8, register: u8) -> [u8; 2] {
    [opcode | field >> 1, field << 7 | register & 127]
}

/// The seven bits by which an X record names the register that it saves.
fn x_code(register: Reg) -> u8 {
    const INVALID: u8 = 0x7f;
    match register.split() {
        Some(('r', number)) => number & 31,
        Some(('f', number)) => 0x20 | number & 31,
        Some((_, number)) => 0x40 | number & 31,
        None => {
            let mut codes = (0x60..).zip(X_SPECIALS);
            codes
                .find(|&(_, special)| special == register)
                .map_or(INVALID, |(code, _)| code)
        }
    }
}

/// The two bytes of X2 and X4 that name both registers.
fn x_move(register: Reg, target: Reg) -> [u8; 2] {
    let (x, y, number) = match target.split() {
        Some(('r', number)) => (0, 0, number),
        Some(('f', number)) => (0, 1, number),
        Some((_, number)) => (1, 0, number),
        None => (1, 1, target.0 as u8),
    };
    [x << 7 | x_code(register), y << 7 | number & 127]
}
