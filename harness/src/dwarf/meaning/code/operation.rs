//! Location expressions.

use std::fmt;

use gimli::{DwOp, Reader, constants as dw};

use super::Operand::{self, *};
use crate::dwarf::meaning::{Address, Number, Slice};

/// One operation of a location expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operation {
    /// Its opcode.
    pub opcode: DwOp,
    /// Its operands, then zeros.
    pub operands: [i128; 2],
    /// The symbol that the address of `DW_OP_addr` counts from, or 0.
    pub symbol: u64,
}

impl Operation {
    /// The operands of an opcode, if it is known and they are all numbers.
    pub fn operands_of(opcode: DwOp) -> Option<&'static [Operand]> {
        let within = |first: DwOp, last: DwOp| (first..=last).contains(&opcode);
        Some(match opcode {
            dw::DW_OP_addr => &[Addr],
            dw::DW_OP_const1u | dw::DW_OP_pick => &[Unsigned(1)],
            dw::DW_OP_deref_size | dw::DW_OP_xderef_size => &[Unsigned(1)],
            dw::DW_OP_const1s => &[Signed(1)],
            dw::DW_OP_const2u | dw::DW_OP_call2 => &[Unsigned(2)],
            dw::DW_OP_const2s | dw::DW_OP_bra | dw::DW_OP_skip => &[Signed(2)],
            dw::DW_OP_const4u | dw::DW_OP_call4 => &[Unsigned(4)],
            dw::DW_OP_const4s => &[Signed(4)],
            dw::DW_OP_const8u => &[Unsigned(8)],
            dw::DW_OP_const8s => &[Signed(8)],
            dw::DW_OP_constu | dw::DW_OP_plus_uconst | dw::DW_OP_regx | dw::DW_OP_piece => &[Uleb],
            dw::DW_OP_consts | dw::DW_OP_fbreg => &[Sleb],
            dw::DW_OP_bregx => &[Uleb, Sleb],
            dw::DW_OP_bit_piece => &[Uleb, Uleb],
            dw::DW_OP_deref | dw::DW_OP_nop | dw::DW_OP_GNU_push_tls_address => &[],
            dw::DW_OP_push_object_address | dw::DW_OP_form_tls_address => &[],
            dw::DW_OP_call_frame_cfa | dw::DW_OP_stack_value => &[],
            _ if within(dw::DW_OP_breg0, dw::DW_OP_breg31) => &[Sleb],
            _ if within(dw::DW_OP_dup, dw::DW_OP_reg31) => &[],
            _ => return None,
        })
    }

    /// The same, if every producer takes the opcode: one of DWARF 2, or GNU's for thread-local data.
    pub fn basic_operands_of(opcode: DwOp) -> Option<&'static [Operand]> {
        let is_basic = opcode <= dw::DW_OP_nop || opcode == dw::DW_OP_GNU_push_tls_address;
        Self::operands_of(opcode).filter(|_| is_basic)
    }

    /// Whether every producer takes the opcode.
    pub fn is_basic(opcode: DwOp) -> bool {
        Self::basic_operands_of(opcode).is_some()
    }

    /// The fewest bytes that hold the operation.
    pub fn size(&self, address_size: u8) -> usize {
        let kinds = Self::operands_of(self.opcode).unwrap_or_default();
        let operands = kinds.iter().zip(self.operands);
        1 + operands
            .map(|(kind, value)| kind.size(value, address_size))
            .sum::<usize>()
    }

    /// Reads one operation.
    pub fn read(input: &mut Slice<'_>, address_size: u8) -> gimli::Result<Self> {
        let opcode = DwOp(input.read_u8()?);
        let kinds = Self::operands_of(opcode).ok_or(gimli::Error::InvalidExpression(opcode))?;
        let mut operands = [0; 2];
        for (operand, kind) in operands.iter_mut().zip(kinds) {
            *operand = kind.read(opcode.0, input, address_size)?;
        }
        Ok(Self {
            opcode,
            operands,
            symbol: 0,
        })
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.opcode)?;
        if self.opcode == dw::DW_OP_addr {
            return write!(
                out,
                " {}",
                Address::new(self.symbol, self.operands[0] as u64)
            );
        }
        let count = Self::operands_of(self.opcode).map_or(0, <[_]>::len);
        let mut operands = self.operands[..count].iter();
        operands.try_for_each(|&operand| write!(out, " {}", Number(operand)))
    }
}
