//! Address ranges, name tables and macros.

use super::draw::highest;
use super::{Generator, emit};

impl Generator<'_, '_> {
    /// The start, length and symbol of a range.
    pub(super) fn range(&mut self) -> (u64, u64, u64) {
        let (mut start, mut length) = (self.address(), self.address());
        if !self.swarm.malformed && !self.swarm.misfits {
            // It is not empty, and ends inside the address space.
            let top = highest(self.unit.flags.address_size());
            start = (start & top).min(top - 2);
            length = (length & top).clamp(1, top - start);
        }
        (
            start,
            length,
            if self.draw.one_in(8) {
                0
            } else {
                self.symbol()
            },
        )
    }

    /// The length, end symbol and end offset of a range, if the `_b` function is to be called.
    pub(super) fn range_end(&mut self, start: u64, length: u64) -> Option<(u64, u64, u64)> {
        let pair = self.unit.flags.symbolic() || self.misuse();
        let (symbol, offset) = match self.draw.below(4) {
            0 if pair && (self.swarm.malformed || self.swarm.misfits) => {
                (self.symbol(), self.address())
            }
            0 if pair => (self.symbol(), start + self.draw.pick(&[1, 2])),
            0 | 1 => return Some((length, 0, self.draw.rarely_nonzero())),
            _ => return None,
        };
        Some((self.draw.rarely_nonzero(), symbol, offset))
    }

    pub(super) fn arange(&mut self) {
        if !self.misuse() {
            self.root();
        }
        let (dbg, (start, length, symbol)) = (self.dbg(), self.range());
        match self.range_end(start, length) {
            Some((length, end_symbol, end_offset)) => {
                emit!(
                    self,
                    AddArangeB {
                        dbg,
                        start,
                        length,
                        symbol,
                        end_symbol,
                        end_offset
                    }
                );
            }
            None => emit!(
                self,
                AddArange {
                    dbg,
                    start,
                    length,
                    symbol
                }
            ),
        }
    }

    pub(super) fn name(&mut self) {
        let (die, dbg, name) = (self.die(), self.dbg(), self.text());
        match self.draw.below(5) {
            0 => emit!(self, AddPubname { dbg, die, name }),
            1 => emit!(self, AddWeakname { dbg, die, name }),
            2 => emit!(self, AddFuncname { dbg, die, name }),
            3 => emit!(self, AddTypename { dbg, die, name }),
            _ => emit!(self, AddVarname { dbg, die, name }),
        }
    }

    pub(super) fn macro_step(&mut self) {
        let (dbg, line) = (self.dbg(), self.draw.number());
        match self.draw.below(6) {
            0 => emit!(
                self,
                UndefMacro {
                    dbg,
                    line,
                    name: self.text()
                }
            ),
            1 => emit!(
                self,
                VendorExt {
                    dbg,
                    constant: line,
                    string: self.text()
                }
            ),
            2 => {
                emit!(
                    self,
                    StartMacroFile {
                        dbg,
                        line,
                        file: self.file_number()
                    }
                );
                self.unit.open_macro_files += 1;
            }
            3 if self.unit.open_macro_files > 0 || self.swarm.malformed => {
                emit!(self, EndMacroFile { dbg });
                self.unit.open_macro_files = self.unit.open_macro_files.saturating_sub(1);
            }
            _ => {
                let value = self.text().filter(|_| !self.draw.one_in(3));
                emit!(
                    self,
                    DefMacro {
                        dbg,
                        line,
                        name: self.text(),
                        value
                    }
                );
            }
        }
    }

    pub(super) fn close_macros(&mut self) {
        while self.unit.open_macro_files > 0 && !self.malformed() {
            emit!(self, EndMacroFile { dbg: self.unit.dbg });
            self.unit.open_macro_files -= 1;
        }
    }
}
