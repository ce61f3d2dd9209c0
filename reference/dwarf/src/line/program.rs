//! The line number program, encoded as its rows arrive.

use super::{FileId, Row};
use crate::constants::*;
use crate::output::Writer;
use crate::store::{Bytes, Grown};
use crate::{Address, Config, Error, Isa, Result, Symbol};

/// The least change of line that a special opcode makes.
pub(super) const LINE_BASE: i64 = -5;
/// How many changes of line the special opcodes cover.
pub(super) const LINE_RANGE: u8 = 14;
/// The first special opcode.
pub(super) const OPCODE_BASE: u8 = 10;
/// How many instructions `DW_LNS_const_add_pc` advances: as many as special opcode 255.
pub(super) const CONST_ADVANCE: u64 = ((u8::MAX - OPCODE_BASE) / LINE_RANGE) as u64;

/// The header's fields from `default_is_stmt` to the operand counts of the standard opcodes.
pub(super) const PARAMETERS: [u8; 13] = [
    1,
    LINE_BASE as u8,
    LINE_RANGE,
    OPCODE_BASE,
    0,
    1,
    1,
    1,
    1,
    0,
    0,
    0,
    1,
];

/// A reader's registers at the start of a sequence.
pub(super) const INITIAL: Row = Row::new(0, FileId(1), 1);

/// The latest thing in the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Latest {
    Nothing,
    SetAddress,
    Row,
    EndSequence,
}

#[derive(Debug)]
pub(super) struct Program {
    pub out: Writer,
    /// The base 2 logarithm of the minimum instruction length.
    shift: u32,
    /// A reader's registers at the end of `out`.
    registers: Row,
    latest: Latest,
    latest_address: u64,
    /// The symbol of the latest address that was set.
    symbol: Symbol,
}

impl Program {
    #[inline]
    pub fn new(config: Config) -> Self {
        Self {
            out: Writer::new(config),
            shift: config.isa.minimum_instruction_length().ilog2(),
            registers: INITIAL,
            latest: Latest::Nothing,
            latest_address: 0,
            symbol: Symbol::NONE,
        }
    }

    #[inline]
    pub fn set_isa(&mut self, isa: Isa) {
        self.shift = isa.minimum_instruction_length().ilog2();
    }

    #[inline]
    pub fn instruction_length(&self) -> u8 {
        1 << self.shift
    }

    pub fn set_address(&mut self, address: Address) -> Grown {
        self.out.atomically(|out| write_set_address(out, address))?;
        self.registers.address = address.offset;
        self.symbol = address.symbol;
        self.record(Latest::SetAddress, address.offset);
        Ok(())
    }

    #[inline]
    pub fn add_row(&mut self, row: Row) -> Result<()> {
        if self.symbol == Symbol::NONE {
            return Err(Error::RowWithoutAddress(row.address));
        }
        if row.address < self.latest_address {
            return Err(Error::AddressOutOfOrder(row.address));
        }
        if row == self.registers && self.latest == Latest::Row {
            return Ok(());
        }
        self.out.atomically(|out| {
            let mut distance = row.address - self.registers.address;
            if self.latest == Latest::EndSequence {
                // A new sequence starts from 0, so it needs a relocation of its own.
                write_set_address(out, self.symbol.plus(row.address))?;
                distance = 0;
            }
            write_changes(&mut out.data, &self.registers, &row)?;
            let instructions = write_remainder(out, distance, self.shift)?;
            write_advance(
                &mut out.data,
                instructions,
                row.line.wrapping_sub(self.registers.line) as i64,
            )
        })?;
        self.registers = Row {
            basic_block: false,
            ..row
        };
        self.record(Latest::Row, row.address);
        Ok(())
    }

    pub fn end_sequence(&mut self, address: u64) -> Result<()> {
        if self.latest != Latest::Nothing && address <= self.latest_address {
            return Err(Error::AddressOutOfOrder(address));
        }
        self.out.atomically(|out| {
            let instructions = write_remainder(out, address - self.registers.address, self.shift)?;
            write_advance_pc(&mut out.data, instructions)?;
            out.data.extend(&[0, 1, DW_LNE_end_sequence.0])
        })?;
        self.registers = INITIAL;
        self.record(Latest::EndSequence, address);
        Ok(())
    }

    #[inline]
    fn record(&mut self, latest: Latest, address: u64) {
        (self.latest, self.latest_address) = (latest, address);
    }
}

fn write_set_address(out: &mut Writer, address: Address) -> Grown {
    out.data
        .extend(&[0, out.config.address_size.bytes() + 1, DW_LNE_set_address.0])?;
    out.relocated_address(address)
}

/// Sets the registers other than the address and the line.
#[inline]
fn write_changes(out: &mut Bytes, registers: &Row, row: &Row) -> Grown {
    if row.file != registers.file {
        out.push(DW_LNS_set_file.0)?;
        out.uleb(row.file.0)?;
    }
    if row.column != registers.column {
        out.push(DW_LNS_set_column.0)?;
        out.uleb(row.column)?;
    }
    if row.is_statement != registers.is_statement {
        out.push(DW_LNS_negate_stmt.0)?;
    }
    if row.basic_block {
        out.push(DW_LNS_set_basic_block.0)?;
    }
    Ok(())
}

/// Advances by the part of `distance` that is less than an instruction, and returns the instructions left.
#[inline]
fn write_remainder(out: &mut Writer, distance: u64, shift: u32) -> Grown<u64> {
    let instructions = distance >> shift;
    let remainder = distance - (instructions << shift);
    if remainder != 0 {
        out.data.push(DW_LNS_fixed_advance_pc.0)?;
        out.uint(remainder, 2)?;
    }
    Ok(instructions)
}

/// Advances the address and the line, and makes exactly one row.
#[inline]
fn write_advance(out: &mut Bytes, instructions: u64, lines: i64) -> Grown {
    if (instructions, lines) == (0, 0) {
        return out.push(DW_LNS_copy.0);
    }
    if let Some(opcode) = special_opcode(instructions, lines) {
        return out.push(opcode);
    }
    if lines != 0 {
        out.push(DW_LNS_advance_line.0)?;
        out.sleb(lines)?;
    }
    if let Some(opcode) = instructions
        .checked_sub(CONST_ADVANCE)
        .and_then(|rest| special_opcode(rest, 0))
    {
        return out.extend(&[DW_LNS_const_add_pc.0, opcode]);
    }
    write_advance_pc(out, instructions)?;
    out.push(DW_LNS_copy.0)
}

#[inline]
fn write_advance_pc(out: &mut Bytes, instructions: u64) -> Grown {
    if instructions != 0 {
        out.push(DW_LNS_advance_pc.0)?;
        out.uleb(instructions)?;
    }
    Ok(())
}

#[inline]
fn special_opcode(instructions: u64, lines: i64) -> Option<u8> {
    let line_part = lines.wrapping_sub(LINE_BASE) as u64;
    if line_part >= LINE_RANGE.into() || instructions > CONST_ADVANCE {
        return None;
    }
    u8::try_from(u64::from(OPCODE_BASE) + line_part + instructions * u64::from(LINE_RANGE)).ok()
}
