//! Defects of the line program.

use super::transform::Claim;
use super::{Flow, Pass, require};
use crate::dwarf::Call;
use crate::dwarf::sgi::DIALECT;

/// The first special opcode that leaves the line alone.
const SAME_LINE: u64 = 15;
/// The number of special opcodes for each step of the address.
const LINE_RANGE: u64 = 14;
/// The instructions that `DW_LNS_const_add_pc` passes.
const CONST_ADD: u64 = 17;

#[derive(Clone, Copy, Default)]
pub(super) struct Table {
    last: Option<Last>,
    /// Whether an address has ever been set.
    started: bool,
    /// The line of the latest row, if that is in this sequence.
    line: Option<u64>,
}

/// The latest call that succeeded, after its address.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Last(u64, Step);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    SetAddress,
    Row {
        line: u64,
        file: u64,
        column: i64,
        is_stmt: bool,
    },
    End,
}

impl Table {
    pub(super) fn is_written(self) -> bool {
        self.last.is_some()
    }
}

impl Pass<'_> {
    pub(super) fn follow_lines(&mut self, call: &Call) -> Flow {
        let mut table = self.producer().lines;
        table.last = Some(match *call {
            Call::LneSetAddress {
                address, symbol, ..
            } => {
                require(symbol != 0)?;
                self.optional_relocation(address, symbol)?;
                table.started = true;
                Last(address, Step::SetAddress)
            }
            Call::LneEndSequence { address, .. } => {
                require(table.last.is_none_or(|Last(last, _)| address > last))?;
                if address != 1 << 32 {
                    self.address(address)?;
                }
                let open = table.last.filter(|last| last.1 != Step::End);
                self.instructions(address - open.map_or(0, |Last(from, _)| from))?;
                // Any line table brings a `DW_AT_stmt_list` as wide as an address.
                self.relocation(0)?;
                table.line = None;
                Last(address, Step::End)
            }
            Call::AddLineEntry {
                address,
                line,
                file,
                column,
                is_stmt,
                basic_block,
                ..
            } => {
                let is_stmt = is_stmt != 0;
                let row = Last(
                    address,
                    Step::Row {
                        line,
                        file,
                        column,
                        is_stmt,
                    },
                );
                if table.last == Some(row) && basic_block == 0 {
                    // SGI's library writes the row again.
                    self.defect(DIALECT, true)?;
                } else {
                    self.row(table, address, line, basic_block != 0)?;
                }
                table.line = Some(line);
                row
            }
            Call::AddDirectoryDecl { .. } | Call::AddFileDecl { .. } if self.sgi => {
                self.claim(Claim::Path);
                return Ok(());
            }
            _ => return Ok(()),
        });
        self.producer().lines = table;
        Ok(())
    }

    /// A row that is no repeat of the one before.
    fn row(&mut self, table: Table, address: u64, line: u64, basic_block: bool) -> Flow {
        let Some(Last(from, previous)) = table.last.filter(|last| address >= last.0) else {
            return require(false);
        };
        self.address(address)?;
        self.defect("line-sequence-unrelocated", previous == Step::End)?;
        require(table.started)?;

        let distance = if previous == Step::End {
            0
        } else {
            address - from
        };
        let lines = line.wrapping_sub(table.line.unwrap_or(1));
        if self.sgi {
            self.step_in_sgi(distance, lines.cast_signed())?;
        }
        let advance = self.instructions(distance)?;
        let has_opcode = |advance: u64, lines: u64| {
            let opcode = advance.wrapping_mul(LINE_RANGE).wrapping_add(lines);
            (-5..=8).contains(&lines.cast_signed()) && opcode.wrapping_add(SAME_LINE) <= 255
        };
        let special = has_opcode(advance, lines);
        let after_const_add =
            !special && advance >= CONST_ADD && has_opcode(advance - CONST_ADD, 0);
        let (far, plain) = (advance > 2 * CONST_ADD, lines == 0 && !basic_block);
        self.defect("line-row-lost-in-place", advance == 0 && lines == 0)?;
        self.defect("line-advance-wraps", far && (special || after_const_add))?;
        self.defect("line-row-doubled", after_const_add && !far && !plain)?;
        self.defect("line-row-lost-far", far && plain)
    }

    /// How many whole instructions a step of so many bytes passes.
    fn instructions(&mut self, distance: u64) -> Flow<u64> {
        let size = self.producer().isa.instruction_size();
        self.defect("line-address-unaligned", !distance.is_multiple_of(size))?;
        Ok(distance / size)
    }
}
