//! The operands that each opcode takes, and the numbers that fit them.

use super::{Cfa, Op};
use Operand::{Address, Fixed, Sleb, Uleb};

/// How `val1` or `val2` is written after an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// In this many bytes.
    Fixed(u8),
    /// In as many bytes as an address.
    Address,
    /// As an unsigned LEB128 number.
    Uleb,
    /// As a signed LEB128 number.
    Sleb,
}

/// Whether a field of `size` bytes holds the value, be it read as signed or as unsigned.
pub fn fits(value: u64, size: u8) -> bool {
    let bits = 8 * u32::from(size);
    bits >= 64 || value >> bits == 0 || (value as i64) >> (bits - 1) == -1
}

impl Op {
    /// The operands that `dwarf_add_expr_gen` writes, if it accepts the opcode.
    pub fn operands(self) -> Option<&'static [Operand]> {
        Some(match self.0 {
            0x03 => &[Address],
            0x08 | 0x09 | 0x15 | 0x94 | 0x95 => &[Fixed(1)],
            0x0a | 0x0b | 0x28 | 0x2f => &[Fixed(2)],
            0x0c | 0x0d => &[Fixed(4)],
            0x0e | 0x0f => &[Fixed(8)],
            0x10 | 0x23 | 0x90 | 0x93 => &[Uleb],
            0x11 | 0x70..=0x8f | 0x91 => &[Sleb],
            0x92 => &[Uleb, Sleb],
            0x06 | 0x12..=0x6f | 0x96 | 0xe0 => &[],
            _ => return None,
        })
    }
}

impl Cfa {
    /// The operands that `dwarf_add_fde_inst` writes, if it accepts the opcode.
    pub fn operands(self) -> Option<&'static [Operand]> {
        Some(match self.0 {
            0x00 | 0x0a | 0x0b | 0x40..=0x7f | 0xc0..=0xff => &[],
            0x01 => &[Address],
            0x02 => &[Fixed(1)],
            0x03 => &[Fixed(2)],
            0x04 => &[Fixed(4)],
            0x05 | 0x09 | 0x0c => &[Uleb, Uleb],
            0x06..=0x08 | 0x0d | 0x0e | 0x80..=0xbf => &[Uleb],
            0x0f..=0x3f => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::fits;

    #[test]
    fn a_field_takes_both_spellings_of_its_bits() {
        for (value, size, expected) in [
            (255, 1, true),
            (256, 1, false),
            (-128, 1, true),
            (-129, 1, false),
            (0xffff_ffff, 4, true),
            (-0x8000_0001, 4, false),
            (i64::MIN, 8, true),
        ] {
            assert_eq!(fits(value as u64, size), expected, "{value} in {size}");
        }
    }
}
