//! CIEs, FDEs and their instructions.

use super::{Generator, emit};
use crate::dwarf::{Cfa, Fde};
use crate::text::{Bytes, Handle};

/// Initial instructions of several lengths, each of which defines the CFA.
const PROLOGUES: [&[u8]; 5] = [
    &[0x0c, 7, 8],
    &[0x0c, 7, 8, 0x90, 1],
    &[0x0c, 31, 0, 0x00],
    &[0x0c, 4, 0x80, 1, 0x08, 3, 0x07, 0],
    &[0x0c, 1, 0, 0x09, 65, 0],
];

/// The frame table so far.
#[derive(Default)]
pub(super) struct Table {
    cies: u64,
    fdes: Vec<Handle<Fde>>,
    /// The newest FDE, if it has not been added.
    pending: Option<Handle<Fde>>,
    /// How many states the newest FDE has remembered.
    remembered: usize,
}

impl Generator<'_, '_> {
    pub(super) fn frame_step(&mut self) {
        match (self.draw.below(12), self.unit.frames.fdes.last()) {
            (0, _) => self.cie(),
            (1, _) => self.close_frames(),
            (2 | 3, _) | (_, None) => {
                self.close_frames();
                let (dbg, fde) = (self.dbg(), self.define());
                emit!(self, NewFde { dbg, fde });
                let frames = &mut self.unit.frames;
                frames.fdes.push(fde);
                (frames.pending, frames.remembered) = (Some(fde), 0);
            }
            (_, Some(&newest)) => {
                let any = self.draw.one_in(8);
                let fde = if any {
                    self.draw.pick(&self.unit.frames.fdes)
                } else {
                    newest
                };
                self.instruction(fde, fde == newest);
            }
        }
    }

    /// Adds the newest FDE, as a rule.
    pub(super) fn close_frames(&mut self) {
        let again = self
            .unit
            .frames
            .fdes
            .last()
            .copied()
            .filter(|_| self.misuse());
        let Some(fde) = self.unit.frames.pending.take().or(again) else {
            return;
        };
        if self.draw.one_in(16) {
            return;
        }
        if self.unit.frames.cies == 0 && !self.misuse() {
            self.cie();
        }
        let cies = self.unit.frames.cies;
        let cie = match self.misuse() {
            true => self.draw.pick(&[cies, cies + 1, 1 << 32, u64::MAX]),
            false => self.draw.small(cies as usize),
        };
        let die = self
            .unit
            .dies
            .last()
            .copied()
            .filter(|_| self.draw.one_in(4));
        let (dbg, fde) = (self.dbg(), self.or_null(Some(fde)));
        let (start, length, symbol) = self.range();
        match self.range_end(start, length) {
            Some((length, end_symbol, end_offset)) => {
                emit!(
                    self,
                    AddFrameFdeB {
                        dbg,
                        fde,
                        start,
                        length,
                        cie,
                        symbol,
                        die,
                        end_symbol,
                        end_offset
                    }
                );
            }
            None => emit!(
                self,
                AddFrameFde {
                    dbg,
                    fde,
                    start,
                    length,
                    cie,
                    symbol,
                    die
                }
            ),
        }
    }

    fn cie(&mut self) {
        let augmentation = match self.draw.one_in(2) {
            _ if self.malformed() => self.text(),
            empty => empty.then(|| c"".into()),
        };
        let instructions = match self.draw.below(8) {
            _ if self.malformed() => Some(self.draw.string().into_bytes()),
            0 => None,
            1 => Some(Vec::new()),
            _ => Some(self.draw.pick(&PROLOGUES).to_vec()),
        };
        let stray_length = if instructions.is_none() {
            self.draw.rarely_nonzero()
        } else {
            0
        };
        let any = self.draw.byte();
        emit!(
            self,
            AddFrameCie {
                dbg: self.dbg(),
                code_align: self.draw.pick(&[1, 1, 4, 127, 128, 255, any]),
                data_align: self.draw.pick(&[
                    -4,
                    -8,
                    1,
                    63,
                    64,
                    -64,
                    -65,
                    127,
                    -128,
                    any.cast_signed()
                ]),
                return_register: self.draw.pick(&[0, 16, 127, 128, 255, any]),
                augmentation,
                instructions: instructions.map(Bytes),
                stray_length,
            }
        );
        self.unit.frames.cies += 1;
    }

    fn instruction(&mut self, fde: Handle<Fde>, newest: bool) {
        let fde = self.or_null(Some(fde));
        if self.draw.one_in(4) {
            let register = match self.draw.below(4) {
                _ if self.misuse() => self.draw.pick(&[64, 65, 0x100, 1 << 32, u64::MAX]),
                0 => self.draw.pick(&[0, 31, 32, 63]),
                _ => self.draw.small(64),
            };
            let offset = self.draw.number().cast_signed();
            let offset = if self.draw.one_in(2) {
                offset
            } else {
                offset & i64::MAX
            };
            return emit!(
                self,
                FdeCfaOffset {
                    fde,
                    register,
                    offset
                }
            );
        }
        let op = self.frame_opcode(newest);
        let [mut val1, mut val2] = self.operands(op.operands().unwrap_or_default());
        if !self.swarm.malformed {
            // Readers keep register numbers in 16 bits.
            match op.0 {
                0x09 => (val1, val2) = (val1 & 0xffff, val2 & 0xffff),
                0x05..=0x0d => val1 &= 0xffff,
                _ => {}
            }
        }
        if !self.swarm.misuse {
            // These opcodes refuse a spare operand, which could be meant for their low bits.
            match op.0 {
                0x40 | 0xc0 => val1 = 0,
                0x80 => val2 = 0,
                _ => {}
            }
        }
        emit!(
            self,
            AddFdeInst {
                fde,
                op,
                val1,
                val2
            }
        );
    }

    fn frame_opcode(&mut self, newest: bool) -> Cfa {
        let op = match self.draw.below(6) {
            _ if self.misuse() => self.draw.pick(&[0x0f, 0x10, 0x11, 0x2e, 0x3f]),
            0 => self.draw.pick(&[0x40, 0x80, 0xc0]) | self.draw.pick(&[0, 1, 63]),
            1 => self.draw.byte().max(0x40),
            _ => self.draw.small(0x0f) as u8,
        };
        let remembered = &mut self.unit.frames.remembered;
        match gimli::DwCfa(op) {
            _ if self.swarm.malformed => {}
            gimli::DW_CFA_remember_state if newest => *remembered += 1,
            gimli::DW_CFA_restore_state if newest && *remembered > 0 => *remembered -= 1,
            gimli::DW_CFA_restore_state => return Cfa(gimli::DW_CFA_nop.0),
            _ => {}
        }
        Cfa(op)
    }
}
