//! The line table.

use super::draw::highest;
use super::{Generator, emit};
use crate::dwarf::{Call, Text};

/// The line table so far.
#[derive(Default)]
pub(super) struct Table {
    directories: u64,
    files: u64,
    /// Whether an address has ever been set.
    started: bool,
    /// Whether a sequence is waiting for its end.
    open: bool,
    address: u64,
    /// The line, less 1.
    line: u64,
    column: i64,
    /// The file, less 1.
    file: u64,
    not_stmt: bool,
}

impl Generator<'_, '_> {
    pub(super) fn line_step(&mut self) {
        if !self.unit.flags.relocates_addresses(self.unit.isa) && !self.swarm.misfits {
            return self.file();
        }
        if !self.misuse() {
            self.root();
        }
        match self.draw.below(16) {
            0 => {
                emit!(
                    self,
                    AddDirectoryDecl {
                        dbg: self.dbg(),
                        name: self.path()
                    }
                );
                self.unit.lines.directories += 1;
            }
            1 => self.file(),
            2 => self.set_address(),
            3 if self.unit.lines.open || self.misuse() => self.end_sequence(),
            _ => self.row(),
        }
    }

    pub(super) fn close_lines(&mut self) {
        if self.unit.lines.open && !self.malformed() {
            self.end_sequence();
        }
    }

    fn path(&mut self) -> Text {
        let path = self.text()?;
        Some(if path.is_empty() && !self.swarm.misuse {
            c"b.h".into()
        } else {
            path
        })
    }

    /// The number of a declared file, or with `from` 0 of a directory.
    pub(super) fn declared(&mut self, from: u64, last: u64) -> u64 {
        match self.malformed() {
            true => self.draw.number(),
            false => from + self.draw.small((last + 1 - from) as usize),
        }
    }

    /// The number of a file, which is declared now if there is none.
    pub(super) fn file_number(&mut self) -> u64 {
        if self.unit.lines.files == 0 {
            self.file();
        }
        self.declared(1, self.unit.lines.files)
    }

    fn file(&mut self) {
        let directory = self.declared(0, self.unit.lines.directories);
        let (mtime, size) = (self.draw.rarely_nonzero(), self.draw.rarely_nonzero());
        emit!(
            self,
            AddFileDecl {
                dbg: self.dbg(),
                name: self.path(),
                directory,
                mtime,
                size
            }
        );
        self.unit.lines.files += 1;
    }

    fn set_address(&mut self) {
        let top = highest(self.unit.flags.address_size());
        let address = match self.draw.below(4) {
            _ if self.malformed() || self.swarm.misfits => self.address(),
            // Addresses never go down within a sequence.
            _ if self.unit.lines.open => self.next_address(0),
            0 => (self.address() & top).min(top - 0xff),
            _ => self.draw.pick(&[0, 0, 0x40, 0x1001]),
        };
        let symbol = if self.misuse() { 0 } else { self.symbol() };
        emit!(
            self,
            LneSetAddress {
                dbg: self.dbg(),
                address,
                symbol
            }
        );
        let lines = &mut self.unit.lines;
        (lines.started, lines.open, lines.address) = (true, true, address);
    }

    fn end_sequence(&mut self) {
        let extra = if self.draw.one_in(4) {
            self.draw.small(4)
        } else {
            0
        };
        let address = match self.unit.flags.address_size() {
            4 if self.draw.one_in(32) => 1 << 32,
            _ => self.next_address(1).wrapping_add(extra),
        };
        emit!(
            self,
            LneEndSequence {
                dbg: self.dbg(),
                address
            }
        );
        let Table {
            directories,
            files,
            started,
            ..
        } = self.unit.lines;
        self.unit.lines = Table {
            directories,
            files,
            started,
            address,
            ..Table::default()
        };
    }

    /// An address at least `least` instructions on, if there is room. The steps gather where
    /// special opcodes and `DW_LNS_const_add_pc` end.
    fn next_address(&mut self, least: u64) -> u64 {
        let from = self.unit.lines.address;
        if self.misuse() {
            return from.wrapping_sub(self.draw.small(3));
        }
        let instructions = match self.draw.below(16) {
            0 | 1 => 0,
            2..=8 => 1 + self.draw.small(16),
            9 | 10 => self.draw.pick(&[16, 17, 17, 18, 33, 34, 35]),
            11 => self.draw.byte().into(),
            12 if self.draw.one_in(8) => {
                self.draw.pick(&[u64::MAX, u32::MAX.into()]) / 14 + self.draw.small(4)
            }
            _ => self.draw.number() >> self.draw.pick(&[0, 0, 1, 32]),
        };
        let size = self.unit.isa.instruction_size();
        let between = if self.swarm.loose_rows {
            self.draw.small(size as usize)
        } else {
            0
        };
        let top = if self.swarm.misfits {
            u64::MAX
        } else {
            highest(self.unit.flags.address_size()) - 0x10
        };
        let step = instructions
            .max(least)
            .checked_mul(size)
            .and_then(|step| step.checked_add(between));
        let address = step.and_then(|step| from.checked_add(step));
        address
            .filter(|&address| address <= top)
            .unwrap_or(from.saturating_add(least * size))
    }

    fn row(&mut self) {
        if let Some(last @ Call::AddLineEntry { .. }) = self.calls.last()
            && self.draw.one_in(16)
        {
            return self.calls.push(last.clone());
        }
        if self.unit.lines.files == 0 || self.draw.one_in(6) {
            self.unit.lines.file = self.file_number().wrapping_sub(1);
        }
        let resumes = self.unit.lines.started && self.swarm.loose_rows;
        if !self.unit.lines.open && !resumes && !self.misuse() {
            self.set_address();
        }
        let (address, line) = (self.next_address(0), self.next_line());
        if self.draw.one_in(4) {
            let column = self.draw.number().cast_signed();
            self.unit.lines.column = if self.swarm.malformed {
                column
            } else {
                column & i64::MAX
            };
        }
        self.unit.lines.not_stmt ^= self.draw.one_in(6);
        let lines = &mut self.unit.lines;
        (lines.open, lines.address, lines.line) = (true, address, line.wrapping_sub(1));
        let (file, column, is_stmt) = (lines.file.wrapping_add(1), lines.column, !lines.not_stmt);
        let basic_block = self.draw.one_in(6);
        let (is_stmt, basic_block) = (self.draw.truth(is_stmt), self.draw.truth(basic_block));
        emit!(
            self,
            AddLineEntry {
                dbg: self.dbg(),
                address,
                line,
                file,
                column,
                is_stmt,
                basic_block
            }
        );
    }

    /// The steps gather round the range of special opcodes, -5 to 8.
    fn next_line(&mut self) -> u64 {
        let from = self.unit.lines.line.wrapping_add(1);
        let line = match self.draw.below(8) {
            0 => self.draw.number(),
            1 => from.wrapping_add(self.draw.number()),
            2 => from.wrapping_add_signed(self.draw.pick(&[-6, -5, 0, 0, 2, 3, 8, 9])),
            _ => from.wrapping_add(self.draw.small(16)).wrapping_sub(6),
        };
        if self.swarm.malformed {
            line
        } else {
            line.cast_signed().saturating_abs().cast_unsigned()
        }
    }
}
