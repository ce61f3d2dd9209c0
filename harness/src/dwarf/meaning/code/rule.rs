//! Call frame instructions.

use std::fmt;

use gimli::{DwCfa, Reader, constants as dw};

use super::OPERAND_BITS;
use super::Operand::{self, *};
use crate::dwarf::meaning::{Number, Slice};
use crate::text::hex;

/// What one call frame instruction does, whichever of the opcodes for that it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rule<'a> {
    /// The simplest opcode with this effect.
    pub opcode: DwCfa,
    /// Its operands, then zeros.
    pub operands: [i128; 2],
    /// Its expression, if it has one.
    pub block: &'a [u8],
    /// The factors of its CIE.
    pub factors: Factors,
}

/// What a CIE's instructions, and those of its FDEs, multiply their operands by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Factors {
    /// The factor of distances in the code.
    pub code: u64,
    /// The factor of offsets in the frame.
    pub data: i64,
}

/// GNU's opcode for a new SPARC register window.
pub const WINDOW_SAVE: DwCfa = dw::DW_CFA_GNU_window_save;

impl<'a> Rule<'a> {
    /// The opcode in an instruction's first byte.
    pub fn opcode_of(byte: u8) -> DwCfa {
        DwCfa(if byte > OPERAND_BITS {
            byte & !OPERAND_BITS
        } else {
            byte
        })
    }

    /// The operands of an opcode, if it is known.
    pub fn operands_of(opcode: DwCfa) -> Option<&'static [Operand]> {
        Some(match opcode {
            dw::DW_CFA_nop | dw::DW_CFA_remember_state | dw::DW_CFA_restore_state => &[],
            WINDOW_SAVE => &[],
            dw::DW_CFA_advance_loc | dw::DW_CFA_restore => &[InOpcode],
            dw::DW_CFA_offset => &[InOpcode, Uleb],
            dw::DW_CFA_set_loc => &[Addr],
            dw::DW_CFA_advance_loc1 => &[Unsigned(1)],
            dw::DW_CFA_advance_loc2 => &[Unsigned(2)],
            dw::DW_CFA_advance_loc4 => &[Unsigned(4)],
            dw::DW_CFA_restore_extended | dw::DW_CFA_undefined | dw::DW_CFA_same_value => &[Uleb],
            dw::DW_CFA_def_cfa_register | dw::DW_CFA_def_cfa_offset => &[Uleb],
            dw::DW_CFA_GNU_args_size => &[Uleb],
            dw::DW_CFA_offset_extended | dw::DW_CFA_register => &[Uleb, Uleb],
            dw::DW_CFA_def_cfa | dw::DW_CFA_val_offset => &[Uleb, Uleb],
            dw::DW_CFA_offset_extended_sf | dw::DW_CFA_def_cfa_sf => &[Uleb, Sleb],
            dw::DW_CFA_val_offset_sf => &[Uleb, Sleb],
            dw::DW_CFA_def_cfa_offset_sf => &[Sleb],
            dw::DW_CFA_def_cfa_expression => &[Block],
            dw::DW_CFA_expression | dw::DW_CFA_val_expression => &[Uleb, Block],
            _ => return None,
        })
    }

    /// The same, if every producer takes the opcode: one of DWARF 2.
    pub fn basic_operands_of(opcode: DwCfa) -> Option<&'static [Operand]> {
        let is_basic = opcode <= dw::DW_CFA_def_cfa_offset || opcode.0 > OPERAND_BITS;
        Self::operands_of(opcode).filter(|_| is_basic)
    }

    /// The rule of an instruction with no expression.
    pub fn new(opcode: DwCfa, operands: [i128; 2]) -> Self {
        let opcode = match opcode {
            dw::DW_CFA_advance_loc1 | dw::DW_CFA_advance_loc2 | dw::DW_CFA_advance_loc4 => {
                dw::DW_CFA_advance_loc
            }
            dw::DW_CFA_offset_extended | dw::DW_CFA_offset_extended_sf => dw::DW_CFA_offset,
            dw::DW_CFA_restore_extended => dw::DW_CFA_restore,
            dw::DW_CFA_val_offset_sf => dw::DW_CFA_val_offset,
            other => other,
        };
        Self {
            opcode,
            operands,
            block: &[],
            factors: Factors::default(),
        }
    }

    /// Reads one instruction, and gives its own opcode with its rule.
    pub fn read(input: &mut Slice<'a>, address_size: u8) -> gimli::Result<(DwCfa, Self)> {
        let byte = input.read_u8()?;
        let opcode = Self::opcode_of(byte);
        let kinds =
            Self::operands_of(opcode).ok_or(gimli::Error::UnknownCallFrameInstruction(opcode))?;
        let mut rule = Self::new(opcode, [0; 2]);
        for (operand, &kind) in rule.operands.iter_mut().zip(kinds) {
            *operand = kind.read(byte, input, address_size)?;
            if kind == Block {
                rule.block = input.split(*operand as usize)?.slice();
            }
        }
        Ok((opcode, rule))
    }
}

impl fmt::Display for Rule<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [first, second] = self.operands.map(Number);
        let times = |operand: Number, factor: i128| Number(operand.0.saturating_mul(factor));
        let factored = |operand| times(operand, self.factors.data.into());
        let block = hex(self.block);
        match self.opcode {
            dw::DW_CFA_advance_loc => {
                write!(out, "advance by {}", times(first, self.factors.code.into()))
            }
            dw::DW_CFA_set_loc => write!(out, "move to {:#x}", first.0),
            dw::DW_CFA_offset => write!(out, "r{first} is saved at cfa{:+}", factored(second)),
            dw::DW_CFA_val_offset => write!(out, "r{first} is cfa{:+}", factored(second)),
            dw::DW_CFA_register => write!(out, "r{first} is in r{second}"),
            dw::DW_CFA_restore => write!(out, "r{first} has its initial rule"),
            dw::DW_CFA_undefined => write!(out, "r{first} is lost"),
            dw::DW_CFA_same_value => write!(out, "r{first} is unchanged"),
            dw::DW_CFA_expression => write!(out, "r{first} is saved at expression [{block}]"),
            dw::DW_CFA_val_expression => write!(out, "r{first} is expression [{block}]"),
            dw::DW_CFA_def_cfa => write!(out, "cfa is r{first}{second:+}"),
            dw::DW_CFA_def_cfa_sf => write!(out, "cfa is r{first}{:+}", factored(second)),
            dw::DW_CFA_def_cfa_register => write!(out, "cfa counts from r{first}"),
            dw::DW_CFA_def_cfa_offset => write!(out, "cfa has offset {first}"),
            dw::DW_CFA_def_cfa_offset_sf => write!(out, "cfa has offset {}", factored(first)),
            dw::DW_CFA_def_cfa_expression => write!(out, "cfa is expression [{block}]"),
            dw::DW_CFA_remember_state => out.write_str("push the rules"),
            dw::DW_CFA_restore_state => out.write_str("pop the rules"),
            dw::DW_CFA_GNU_args_size => write!(out, "arguments take {first} bytes"),
            WINDOW_SAVE => out.write_str("the register window is saved"),
            other => write!(out, "{other}"),
        }
    }
}
