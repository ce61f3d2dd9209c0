//! Encodes a program again, for a caller who changed the instruction length after the first row.
//!
//! Reading our own bytes back in this rare case spares every other caller a second copy of the rows.

use gimli::{EndianSlice, LittleEndian, Reader};

use super::FileId;
use super::program::{CONST_ADVANCE, INITIAL, LINE_BASE, LINE_RANGE, OPCODE_BASE, Program};
use crate::constants::*;
use crate::{Config, RelocationTarget, Result};

fn ours<T>(read: gimli::Result<T>) -> T {
    read.expect("the program is our own, and well formed")
}

pub(super) fn encode_again(old: &Program, config: Config) -> Result<Program> {
    let mut new = Program::new(config);
    let instruction_length = u64::from(old.instruction_length());
    // An address field may have lost high bits, which its relocation still has.
    let mut addresses = old.out.relocations();
    let mut bytes = EndianSlice::new(old.out.data.as_slice(), LittleEndian);
    let mut row = INITIAL;
    while let Ok(opcode) = bytes.read_u8() {
        let mut makes_row = false;
        match DwLns(opcode) {
            DwLns(0) => {
                let length = ours(bytes.read_u8());
                if ours(bytes.split(length.into()))[0] == DW_LNE_end_sequence.0 {
                    new.end_sequence(row.address)?;
                    row = INITIAL;
                } else if let Some(field) = addresses.next()
                    && let RelocationTarget::Symbol(symbol) = field.target
                {
                    row.address = field.addend;
                    new.set_address(symbol.plus(row.address))?;
                }
            }
            DW_LNS_copy => makes_row = true,
            DW_LNS_advance_pc => row.address += ours(bytes.read_uleb128()) * instruction_length,
            DW_LNS_advance_line => {
                row.line = row.line.wrapping_add_signed(ours(bytes.read_sleb128()))
            }
            DW_LNS_set_file => row.file = FileId(ours(bytes.read_uleb128())),
            DW_LNS_set_column => row.column = ours(bytes.read_uleb128()),
            DW_LNS_negate_stmt => row.is_statement = !row.is_statement,
            DW_LNS_set_basic_block => row.basic_block = true,
            DW_LNS_const_add_pc => row.address += CONST_ADVANCE * instruction_length,
            // Less than an instruction, so in either byte order one of the two bytes is 0.
            DW_LNS_fixed_advance_pc => {
                row.address += u64::from(ours(bytes.split(2)).iter().sum::<u8>())
            }
            DwLns(special) => {
                let step = special - OPCODE_BASE;
                row.address += u64::from(step / LINE_RANGE) * instruction_length;
                row.line = row
                    .line
                    .wrapping_add_signed(LINE_BASE + i64::from(step % LINE_RANGE));
                makes_row = true;
            }
        }
        if makes_row {
            new.add_row(row)?;
            row.basic_block = false;
        }
    }
    Ok(new)
}
