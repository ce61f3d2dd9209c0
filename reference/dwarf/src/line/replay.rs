//! Encodes a program again, for a caller who changed the instruction length after the first row.
//!
//! Reading our own bytes back in this rare case spares every other caller a second copy of the rows.

use super::FileId;
use super::program::{CONST_ADVANCE, INITIAL, LINE_BASE, LINE_RANGE, OPCODE_BASE, Program};
use crate::constants::*;
use crate::{Config, RelocationTarget, Result};

pub(super) fn encode_again(old: &Program, config: Config) -> Result<Program> {
    let mut new = Program::new(config);
    let instruction_length = u64::from(old.instruction_length());
    // An address field may have lost high bits, which its relocation still has.
    let mut addresses = old.out.relocations();
    let mut bytes = Reader(old.out.data.as_slice());
    let mut row = INITIAL;
    while let Some(opcode) = bytes.0.split_off_first() {
        let mut makes_row = false;
        match DwLns(*opcode) {
            DwLns(0) => {
                let length = bytes.take(1)[0];
                if bytes.take(length)[0] == DW_LNE_end_sequence.0 {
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
            DW_LNS_advance_pc => row.address += bytes.uleb() * instruction_length,
            DW_LNS_advance_line => row.line = row.line.wrapping_add_signed(bytes.sleb()),
            DW_LNS_set_file => row.file = FileId(bytes.uleb()),
            DW_LNS_set_column => row.column = bytes.uleb(),
            DW_LNS_negate_stmt => row.is_statement = !row.is_statement,
            DW_LNS_set_basic_block => row.basic_block = true,
            DW_LNS_const_add_pc => row.address += CONST_ADVANCE * instruction_length,
            // Less than an instruction, so in either byte order one of the two bytes is 0.
            DW_LNS_fixed_advance_pc => row.address += u64::from(bytes.take(2).iter().sum::<u8>()),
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

/// The rest of a program that is known to be well formed.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, count: u8) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(count.into());
        self.0 = rest;
        taken
    }

    /// The 7-bit groups of a LEB128 number, the most significant first.
    fn groups(&mut self) -> impl Iterator<Item = u8> + use<'a> {
        let continued = self.0.iter().take_while(|&&byte| byte >= 0x80).count();
        self.take(continued as u8 + 1)
            .iter()
            .rev()
            .map(|byte| byte & 0x7f)
    }

    fn uleb(&mut self) -> u64 {
        self.groups()
            .fold(0, |high, group| (high << 7) + u64::from(group))
    }

    fn sleb(&mut self) -> i64 {
        let mut groups = self.groups().peekable();
        let sign = -i64::from(groups.peek() >= Some(&0x40));
        groups.fold(sign, |high, group| (high << 7) + i64::from(group))
    }
}
