//! The two byte codes that callers write: location expressions and call frame instructions.
//!
//! gimli's own parsers for these stop at register 65,535 and hide the opcode, so the operands are
//! listed here. A test holds the lists against those parsers.

mod operation;
mod rule;

use gimli::Reader;
use gimli::leb128::write::{sleb128_size, uleb128_size};

pub use operation::Operation;
pub use rule::{Factors, Rule};

use super::Slice;
use super::target::{fit, sign_extend};

/// How one operand is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// So many bytes, unsigned.
    Unsigned(u8),
    /// So many bytes, signed.
    Signed(u8),
    /// Unsigned LEB128.
    Uleb,
    /// Signed LEB128.
    Sleb,
    /// An address of the target.
    Addr,
    /// The low six bits of the opcode.
    InOpcode,
    /// A length, and that many bytes of an expression.
    Block,
}
use Operand::*;

/// The bits of a call frame opcode that may hold an operand.
pub const OPERAND_BITS: u8 = 0x3f;

impl Operand {
    /// Reads the operand that follows `opcode`. Of a block it reads the length.
    pub fn read(self, opcode: u8, input: &mut Slice<'_>, address_size: u8) -> gimli::Result<i128> {
        Ok(match self {
            Unsigned(size) => input.read_uint(size.into())?.into(),
            Signed(size) => sign_extend(input.read_uint(size.into())?, size).into(),
            Uleb | Block => input.read_uleb128()?.into(),
            Sleb => input.read_sleb128()?.into(),
            Addr => input.read_address(address_size)?.into(),
            InOpcode => (opcode & OPERAND_BITS).into(),
        })
    }

    /// What a consumer should read when a caller passes `value`, if the operand can hold it.
    pub fn hold(self, value: u64, address_size: u8) -> Option<i128> {
        Some(match self {
            Unsigned(size) => fit(value, size)?.into(),
            Signed(size) => sign_extend(fit(value, size)?, size).into(),
            Addr => fit(value, address_size)?.into(),
            Sleb => (value as i64).into(),
            Uleb | Block | InOpcode => value.into(),
        })
    }

    /// The fewest bytes that hold the value.
    fn size(self, value: i128, address_size: u8) -> usize {
        match self {
            Unsigned(size) | Signed(size) => size.into(),
            Uleb | Block => uleb128_size(value as u64),
            Sleb => sleb128_size(value as i64),
            Addr => address_size.into(),
            InOpcode => 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use gimli::{
        BaseAddresses, CieOrFde, DebugFrame, DwCfa, DwOp, RunTimeEndian::Little, UnwindSection,
    };

    use super::*;

    /// Operands whose length differs in every way of reading them, then `DW_CFA_nop`s.
    fn code(opcode: u8) -> Vec<u8> {
        [&[opcode, 0x82, 0x80, 0x00, 0x81, 0x00, 0x0a][..], &[0; 9]].concat()
    }

    #[test]
    fn operations_end_where_gimli_ends_them() {
        let encoding = gimli::Encoding {
            address_size: 8,
            format: gimli::Format::Dwarf32,
            version: 4,
        };
        for opcode in (0..=u8::MAX).filter(|&opcode| Operation::operands_of(DwOp(opcode)).is_some())
        {
            let code = code(opcode);
            let (mut ours, mut theirs) = (Slice::new(&code, Little), Slice::new(&code, Little));
            Operation::read(&mut ours, 8).unwrap();
            gimli::Operation::parse(&mut theirs, encoding).unwrap();
            assert_eq!(ours.len(), theirs.len(), "{}", DwOp(opcode));
        }
    }

    #[test]
    fn instructions_end_where_gimli_ends_them() {
        let known = |&byte: &u8| Rule::operands_of(Rule::opcode_of(byte)).is_some();
        for opcode in (0..=u8::MAX)
            .filter(known)
            .filter(|&byte| byte != rule::WINDOW_SAVE.0)
        {
            let code = code(opcode);
            let cie = [
                &[24, 0, 0, 0, 0xff, 0xff, 0xff, 0xff, 1, 0, 1, 1, 1][..],
                &code[..15],
            ]
            .concat();
            let mut section = DebugFrame::new(&cie, Little);
            section.set_address_size(8);
            let bases = BaseAddresses::default();
            let Ok(Some(CieOrFde::Cie(cie))) = section.entries(&bases).next() else {
                panic!("no CIE");
            };
            let theirs = cie
                .instructions(&section, &bases)
                .take_while(Result::is_ok)
                .count();
            let mut input = Slice::new(&code[..15], Little);
            let ours = std::iter::from_fn(|| Rule::read(&mut input, 8).ok()).count();
            assert_eq!(ours, theirs, "{}", DwCfa(opcode));
        }
    }
}
