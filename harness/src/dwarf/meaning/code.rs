//! The two byte codes that callers write: location expressions and call frame instructions.
//!
//! gimli's own parsers for these stop at register 65,535 and hide the opcode, so the operands are
//! listed here. A test holds the lists against those parsers.

use std::fmt;

use gimli::leb128::write::{sleb128_size, uleb128_size};
use gimli::{DwCfa, DwOp, Reader, constants as dw};

use super::Slice;
use super::fact::{Address, Number};
use super::target::{fit, sign_extend};
use crate::text::hex;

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
use Operand::{Addr, Block, InOpcode, Signed, Sleb, Uleb, Unsigned};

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

    /// Whether every producer takes the opcode: those of DWARF 2, and GNU's for thread-local data.
    pub fn is_basic(opcode: DwOp) -> bool {
        (opcode <= dw::DW_OP_nop || opcode == dw::DW_OP_GNU_push_tls_address)
            && Self::operands_of(opcode).is_some()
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
const WINDOW_SAVE: DwCfa = dw::DW_CFA_GNU_window_save;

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

    /// Whether every producer takes the opcode: those of DWARF 2.
    pub fn is_basic(opcode: DwCfa) -> bool {
        opcode <= dw::DW_CFA_def_cfa_offset || opcode.0 > OPERAND_BITS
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

#[cfg(test)]
mod tests {
    use gimli::{BaseAddresses, CieOrFde, DebugFrame, RunTimeEndian::Little, UnwindSection};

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
            .filter(|&byte| byte != WINDOW_SAVE.0)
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
