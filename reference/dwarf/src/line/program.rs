//! The line number program, encoded as its rows arrive.

use super::{FileId, Row};
use crate::constants::*;
use crate::cursor::{Cursor, NUMBER};
use crate::output::Writer;
use crate::store::Grown;
use crate::{Address, Config, Endian, Error, Isa, Result, Symbol};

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

/// Room for a row: at worst four opcodes with a number each, three without, and a remainder.
const ROW: usize = 4 * (1 + NUMBER) + 3 + 3;
type Out<'a> = Cursor<'a, ROW>;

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
    /// A reader's registers at the end of `out`, except that the address outlasts its sequence.
    registers: Row,
    latest: Latest,
    /// The symbol of the latest address that was set.
    symbol: Symbol,
}

impl Program {
    #[inline(always)]
    pub fn new(config: Config) -> Self {
        Self {
            out: Writer::new(config),
            shift: config.isa.minimum_instruction_length().ilog2(),
            registers: INITIAL,
            latest: Latest::Nothing,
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
        self.out.atomically(|out| {
            out.data
                .extend(&[0, out.config.address_size.bytes() + 1, DW_LNE_set_address.0])?;
            out.relocated_address(address)?;
            // A row that has set its own address must not fail after that.
            out.data.reserve(ROW)
        })?;
        (self.registers.address, self.symbol) = (address.offset, address.symbol);
        self.latest = Latest::SetAddress;
        Ok(())
    }

    #[inline(always)]
    pub fn add_row(&mut self, row: Row) -> Result<()> {
        if self.symbol == Symbol::NONE {
            return Err(Error::RowWithoutAddress(row.address));
        }
        if row.address < self.registers.address {
            return Err(Error::AddressOutOfOrder(row.address));
        }
        match self.latest {
            Latest::Row if row == self.registers => return Ok(()),
            // A new sequence starts from 0, so it needs a relocation of its own.
            Latest::EndSequence => self.set_address(self.symbol.plus(row.address))?,
            _ => {}
        }
        let (old, endian) = (&self.registers, self.out.config.endian);
        self.out.data.encode(
            #[inline(always)]
            |out| {
                write_changes(out, old, &row);
                let instructions =
                    write_remainder(out, row.address - old.address, self.shift, endian);
                write_advance(out, instructions, row.line.wrapping_sub(old.line) as i64);
            },
        )?;
        self.registers = Row {
            basic_block: false,
            ..row
        };
        self.latest = Latest::Row;
        Ok(())
    }

    pub fn end_sequence(&mut self, address: u64) -> Result<()> {
        let distance = match self.latest {
            Latest::Nothing => address,
            _ if address <= self.registers.address => {
                return Err(Error::AddressOutOfOrder(address));
            }
            Latest::EndSequence => address,
            Latest::SetAddress | Latest::Row => address - self.registers.address,
        };
        let endian = self.out.config.endian;
        self.out.data.encode(|out| {
            let instructions = write_remainder(out, distance, self.shift, endian);
            write_advance_pc(out, instructions);
            for byte in [0, 1, DW_LNE_end_sequence.0] {
                out.byte(byte);
            }
        })?;
        self.registers = Row { address, ..INITIAL };
        self.latest = Latest::EndSequence;
        Ok(())
    }
}

/// Sets the registers other than the address and the line.
#[inline(always)]
fn write_changes(out: &mut Out<'_>, registers: &Row, row: &Row) {
    if row.file != registers.file {
        out.byte(DW_LNS_set_file.0);
        out.uleb(row.file.0);
    }
    if row.column != registers.column {
        out.byte(DW_LNS_set_column.0);
        out.uleb(row.column);
    }
    if row.is_statement != registers.is_statement {
        out.byte(DW_LNS_negate_stmt.0);
    }
    if row.basic_block {
        out.byte(DW_LNS_set_basic_block.0);
    }
}

/// Advances by the part of `distance` that is less than an instruction, and returns the instructions left.
#[inline(always)]
fn write_remainder(out: &mut Out<'_>, distance: u64, shift: u32, endian: Endian) -> u64 {
    let instructions = distance >> shift;
    let remainder = distance - (instructions << shift);
    if remainder != 0 {
        out.byte(DW_LNS_fixed_advance_pc.0);
        out.uint(remainder, 2, endian);
    }
    instructions
}

/// Advances the address and the line, and makes exactly one row.
#[inline(always)]
fn write_advance(out: &mut Out<'_>, instructions: u64, lines: i64) {
    if (instructions, lines) == (0, 0) {
        return out.byte(DW_LNS_copy.0);
    }
    if let Some(opcode) = special_opcode(instructions, lines) {
        return out.byte(opcode);
    }
    if lines != 0 {
        out.byte(DW_LNS_advance_line.0);
        out.sleb(lines);
    }
    let rest = instructions.checked_sub(CONST_ADVANCE);
    if let Some(opcode) = rest.and_then(|rest| special_opcode(rest, 0)) {
        out.byte(DW_LNS_const_add_pc.0);
        return out.byte(opcode);
    }
    write_advance_pc(out, instructions);
    out.byte(DW_LNS_copy.0);
}

#[inline(always)]
fn write_advance_pc(out: &mut Out<'_>, instructions: u64) {
    if instructions != 0 {
        out.byte(DW_LNS_advance_pc.0);
        out.uleb(instructions);
    }
}

#[inline]
fn special_opcode(instructions: u64, lines: i64) -> Option<u8> {
    let line_part = lines.wrapping_sub(LINE_BASE) as u64;
    if line_part >= LINE_RANGE.into() || instructions > CONST_ADVANCE {
        return None;
    }
    u8::try_from(u64::from(OPCODE_BASE) + line_part + instructions * u64::from(LINE_RANGE)).ok()
}
