//! The operands that the calls take as `val1` and `val2`, and the numbers that fit them.

use gimli::DwOp;

use super::meaning::{Operand, Operation, Rule};
use super::{Cfa, Op};

/// Whether a field of `size` bytes holds the value, be it read as signed or as unsigned.
pub fn fits(value: u64, size: u8) -> bool {
    let bits = 8 * u32::from(size);
    bits >= 64 || value >> bits == 0 || (value as i64) >> (bits - 1) == -1
}

impl Op {
    /// The operands that `dwarf_add_expr_gen` writes, if it accepts the opcode.
    pub fn operands(self) -> Option<&'static [Operand]> {
        Operation::basic_operands_of(DwOp(self.0))
    }
}

impl Cfa {
    /// The operands that `dwarf_add_fde_inst` writes, if it accepts the opcode.
    pub fn operands(self) -> Option<&'static [Operand]> {
        let opcode = Rule::opcode_of(self.0);
        let all = Rule::basic_operands_of(opcode)?;
        Some(all.strip_prefix(&[Operand::InOpcode]).unwrap_or(all))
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
