//! `.debug_line`.
//!
//! gimli parses the header and the instructions. Its own rows have no symbols, and skip those that
//! follow an address that goes backwards, so the instructions are run here.

use std::cell::Cell;
use std::fmt::{self, Display};

use gimli::{DebugLine, DebugLineOffset, LineEncoding, LineInstruction, Reader as _};

use super::traced::Traced;
use super::{Malformed, Read, Reader};
use crate::dwarf::meaning::{Address, Fact, LineRow, Number, low_bytes};

/// How many operands each standard opcode has, from opcode 1.
const OPERAND_COUNTS: [u8; 12] = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];

impl Reader<'_> {
    pub(super) fn line_table(&mut self) -> Read {
        self.unit_header()?;
        let header_length = self.input.read_u32()?;
        self.layout("header length");
        let (length_item, start) = (self.reading.items.len() - 1, self.position());
        self.line_parameters()?;
        self.paths()?;
        let size = self.position() - start;
        if size != header_length as usize {
            let fault = format!("the header length is {header_length}, not {size}");
            self.reading.items[length_item].fault = Some(fault);
            return Err(Malformed("the start of the program is unknown".into()));
        }
        self.line_program()
    }

    fn line_parameters(&mut self) -> Read {
        for name in ["minimum instruction length", "default is_stmt"] {
            let value = self.input.read_u8()?;
            self.item(format_args!("{name} {value}"));
        }
        let (base, range) = (self.input.read_i8()?, self.input.read_u8()?);
        self.item(format_args!("line base {base}, line range {range}"));
        let opcode_base = self.input.read_u8()?;
        self.item(format_args!("opcode base {opcode_base}"));
        let counts = self
            .input
            .split(usize::from(opcode_base).saturating_sub(1))?;
        let standard = counts
            .iter()
            .zip(OPERAND_COUNTS)
            .all(|(&count, right)| count == right);
        self.check(
            standard,
            format_args!("a standard opcode has the wrong number of operands"),
        );
        self.item("operands of the standard opcodes");
        Ok(())
    }

    fn paths(&mut self) -> Read {
        while let name @ [_, ..] = self.input.read_null_terminated_slice()?.slice() {
            self.fact(Fact::Directory(name.into()), "");
        }
        self.item("end of directories");
        while let name @ [_, ..] = self.input.read_null_terminated_slice()?.slice() {
            let mut number = || self.input.read_uleb128();
            let (directory, time, size) = (number()?, number()?, number()?);
            self.fact(
                Fact::File {
                    name: name.into(),
                    directory,
                    time,
                    size,
                },
                "",
            );
        }
        self.item("end of files");
        Ok(())
    }

    fn line_program(&mut self) -> Read {
        let (reach, address_size) = (Cell::new(0), self.address_size());
        let section = DebugLine::from(Traced::new(self.whole(), &reach));
        let program = section.program(DebugLineOffset(0), address_size, None, None)?;
        let header = program.header();
        let mut machine = Machine::new(header.line_encoding(), header.opcode_base(), address_size);
        let mut instructions = header.instructions();
        reach.set(self.position());
        while let Some(instruction) = instructions.next_instruction(header)? {
            self.seek(reach.get());
            let size = self.position() - self.done;
            let fact = match instruction {
                LineInstruction::SetAddress(address) => {
                    self.check(
                        size == 3 + usize::from(address_size),
                        format_args!("the length is not that of an address"),
                    );
                    machine.row.address = self.relocated(address);
                    Some(Fact::SetAddress(machine.row.address))
                }
                _ => machine.run(&instruction)?,
            };
            let item = self.item(machine.describe(&instruction));
            item.implied = matches!(fact, Some(Fact::SetAddress(_)));
            item.fact = fact;
        }
        Ok(())
    }
}

/// The registers of a line program.
struct Machine {
    encoding: LineEncoding,
    opcode_base: u8,
    address_size: u8,
    row: LineRow,
}

impl Machine {
    fn new(encoding: LineEncoding, opcode_base: u8, address_size: u8) -> Self {
        let (address, is_stmt) = (Address::default(), encoding.default_is_stmt);
        let row = LineRow {
            address,
            file: 1,
            line: 1,
            column: 0,
            is_stmt,
            basic_block: false,
        };
        Self {
            encoding,
            opcode_base,
            address_size,
            row,
        }
    }

    /// The steps in bytes and in lines that a special opcode makes.
    fn special(&self, opcode: u8) -> (u64, i64) {
        let (adjusted, range) = (opcode - self.opcode_base, self.encoding.line_range);
        let lines = i64::from(self.encoding.line_base) + i64::from(adjusted % range);
        (self.bytes((adjusted / range).into()), lines)
    }

    fn bytes(&self, instructions: u64) -> u64 {
        instructions.wrapping_mul(self.encoding.minimum_instruction_length.into())
    }

    fn advance(&mut self, bytes: u64, lines: i64) {
        let address = &mut self.row.address.offset;
        *address = low_bytes(address.wrapping_add(bytes), self.address_size);
        self.row.line = self.row.line.wrapping_add_signed(lines);
    }

    fn add_row(&mut self) -> Option<Fact<'static>> {
        let row = self.row;
        self.row.basic_block = false;
        Some(Fact::Row(row))
    }

    fn run(
        &mut self,
        instruction: &LineInstruction<Traced<'_, '_>>,
    ) -> Read<Option<Fact<'static>>> {
        match *instruction {
            LineInstruction::Special(opcode) => {
                let (bytes, lines) = self.special(opcode);
                self.advance(bytes, lines);
                return Ok(self.add_row());
            }
            LineInstruction::Copy => return Ok(self.add_row()),
            LineInstruction::EndSequence => {
                let end = self.row.address;
                *self = Self::new(self.encoding, self.opcode_base, self.address_size);
                return Ok(Some(Fact::EndSequence(end)));
            }
            LineInstruction::AdvancePc(instructions) => self.advance(self.bytes(instructions), 0),
            LineInstruction::ConstAddPc => self.advance(self.special(u8::MAX).0, 0),
            LineInstruction::FixedAddPc(bytes) => self.advance(bytes.into(), 0),
            LineInstruction::AdvanceLine(lines) => self.advance(0, lines),
            LineInstruction::SetFile(file) => self.row.file = file,
            LineInstruction::SetColumn(column) => self.row.column = column,
            LineInstruction::NegateStatement => self.row.is_stmt ^= true,
            LineInstruction::SetBasicBlock => self.row.basic_block = true,
            _ => return Err(Malformed("no call asks for this instruction".into())),
        }
        Ok(None)
    }

    fn describe(&self, instruction: &LineInstruction<Traced<'_, '_>>) -> impl Display {
        let number = |value: u64| Number(value.into());
        fmt::from_fn(move |out| match *instruction {
            LineInstruction::Special(opcode) => {
                let (bytes, lines) = self.special(opcode);
                write!(out, "special: address +{bytes}, line {lines:+}")
            }
            LineInstruction::AdvancePc(count) => {
                write!(out, "advance_pc: address {:+}", number(self.bytes(count)))
            }
            LineInstruction::ConstAddPc => {
                write!(out, "const_add_pc: address +{}", self.special(u8::MAX).0)
            }
            LineInstruction::FixedAddPc(bytes) => write!(out, "fixed_advance_pc: address +{bytes}"),
            LineInstruction::AdvanceLine(lines) => {
                write!(out, "advance_line {:+}", Number(lines.into()))
            }
            LineInstruction::SetFile(file) => write!(out, "set_file {}", number(file)),
            LineInstruction::SetColumn(column) => write!(out, "set_column {}", number(column)),
            LineInstruction::NegateStatement => out.write_str("negate_stmt"),
            LineInstruction::SetBasicBlock => out.write_str("set_basic_block"),
            LineInstruction::Copy => out.write_str("copy"),
            LineInstruction::SetAddress(_) => out.write_str("set_address"),
            _ => Ok(()),
        })
    }
}
