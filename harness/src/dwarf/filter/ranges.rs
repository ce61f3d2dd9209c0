//! Defects of frames and of address ranges.

use super::transform::Claim;
use super::{Flow, Pass, require};
use crate::dwarf::{Call, Cfa, Fde, Ref, fits};

/// The end symbol and end offset of the functions that take none.
const NO_PAIR: (u64, u64) = (0, 0);

impl Pass<'_> {
    pub(super) fn follow_ranges(&mut self, call: &Call) -> Flow {
        match *call {
            Call::AddFrameCie { .. } => self.producer().cies += 1,
            Call::NewFde { fde, .. } => self.define(fde)?,
            Call::AddFdeInst { op, val1, val2, .. } => self.instruction(op, val1, val2)?,
            Call::FdeCfaOffset {
                register, offset, ..
            } => self.defect("cfa-offset-negative", register < 64 && offset < 0)?,
            Call::AddFrameFde {
                fde,
                cie,
                start,
                length,
                symbol,
                ..
            } => self.add_fde(fde, cie, [start, length, symbol], NO_PAIR)?,
            Call::AddFrameFdeB {
                fde,
                cie,
                start,
                length,
                symbol,
                end_symbol,
                end_offset,
                ..
            } => {
                self.add_fde(fde, cie, [start, length, symbol], (end_symbol, end_offset))?;
            }
            Call::AddArange {
                start,
                length,
                symbol,
                ..
            } => self.add_arange([start, length, symbol], NO_PAIR)?,
            Call::AddArangeB {
                start,
                length,
                symbol,
                end_symbol,
                end_offset,
                ..
            } => {
                self.add_arange([start, length, symbol], (end_symbol, end_offset))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn instruction(&mut self, op: Cfa, val1: u64, val2: u64) -> Flow {
        let spare = matches!((op.0, val1, val2), (0x40 | 0xc0, 1.., _) | (0x80, _, 1..));
        self.refusal("fde-stray-opcode", op.operands().is_none())?;
        self.refusal("fde-operand-dropped", spare)?;
        self.operand(op.operands().unwrap_or_default(), val1)
    }

    fn add_fde(&mut self, fde: Ref<Fde>, cie: u64, range: [u64; 3], end: (u64, u64)) -> Flow {
        let (object, cies) = (*self.object(fde)?, self.producer().cies);
        require(object.owner == self.owner)?;
        self.refusal("fde-without-cie", cies == 0 && cie > 0)?;
        require(cie < cies)?;
        self.refusal("fde-added-twice", object.used)?;
        self.range(range, end)?;
        self.object(fde)?.used = true;
        Ok(())
    }

    fn add_arange(&mut self, range: [u64; 3], end: (u64, u64)) -> Flow {
        self.range(range, end)?;
        self.claim(Claim::Range);
        Ok(())
    }

    fn range(&mut self, [start, length, symbol]: [u64; 3], (end_symbol, end): (u64, u64)) -> Flow {
        let (flags, pair) = (self.producer().flags, end_symbol != 0);
        require(!pair || flags.symbolic())?;
        self.address(start)?;
        let fit = |value| fits(value, flags.address_size());
        let length_fits = if pair {
            fit(end.wrapping_sub(start)) || fit(end)
        } else {
            fit(length)
        };
        self.refusal("length-truncated", !length_fits)?;
        self.relocation(symbol)?;
        self.producer().unit.length_pair |= pair;
        Ok(())
    }
}
