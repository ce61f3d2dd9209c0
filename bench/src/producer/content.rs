//! What every contender is asked to write: x86-64 units with ELF relocations.

use std::ffi::CStr;

use gimli::constants::*;

/// The symbol that all addresses are measured from.
pub const TEXT: u64 = 1;
/// The symbol of every section.
pub const SECTION: u64 = 2;

/// The one CIE: the CFA is rsp + 8, and the return address lies just below it.
pub const CIE_INSTRUCTIONS: [u8; 5] = [0x0c, 7, 8, 0x90, 1];
pub const DATA_ALIGNMENT: i8 = -8;
pub const RETURN_REGISTER: u8 = 16;

#[derive(Clone, Copy)]
pub enum Value<'a, Die> {
    String(&'a CStr),
    Flag(bool),
    Unsigned(u64),
    Signed(i64),
    Address(u64),
    Reference(Die),
    /// Operations with at most one operand.
    Expression(&'a [(DwOp, u64)]),
}

impl<'a, Die> Value<'a, Die> {
    #[inline(always)]
    pub fn map_die<T>(self, map: impl FnOnce(Die) -> T) -> Value<'a, T> {
        match self {
            Self::String(text) => Value::String(text),
            Self::Flag(flag) => Value::Flag(flag),
            Self::Unsigned(number) => Value::Unsigned(number),
            Self::Signed(number) => Value::Signed(number),
            Self::Address(offset) => Value::Address(offset),
            Self::Reference(target) => Value::Reference(map(target)),
            Self::Expression(operations) => Value::Expression(operations),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Row {
    pub address: u64,
    pub line: u64,
    pub column: u64,
    pub is_statement: bool,
}

/// A call frame instruction.
#[derive(Clone, Copy)]
pub enum Rule {
    Advance(u32),
    Cfa(u16, u32),
    CfaRegister(u16),
    CfaOffset(u32),
    /// A register and its factored offset.
    Saved(u8, u32),
    Restore(u8),
    RememberState,
    RestoreState,
}

impl Rule {
    /// The opcode and operands, as the producer's API takes them.
    #[inline(always)]
    pub fn encoded(self) -> (DwCfa, u32, u32) {
        let holding = |opcode: DwCfa, operand: u8| DwCfa(opcode.0 + operand);
        match self {
            Self::Advance(distance @ ..0x40) => (holding(DW_CFA_advance_loc, distance as u8), 0, 0),
            Self::Advance(distance @ ..0x100) => (DW_CFA_advance_loc1, distance, 0),
            Self::Advance(distance @ ..0x1_0000) => (DW_CFA_advance_loc2, distance, 0),
            Self::Advance(distance) => (DW_CFA_advance_loc4, distance, 0),
            Self::Cfa(register, offset) => (DW_CFA_def_cfa, register.into(), offset),
            Self::CfaRegister(register) => (DW_CFA_def_cfa_register, register.into(), 0),
            Self::CfaOffset(offset) => (DW_CFA_def_cfa_offset, offset, 0),
            Self::Saved(register, offset) => (holding(DW_CFA_offset, register), offset, 0),
            Self::Restore(register) => (holding(DW_CFA_restore, register), 0, 0),
            Self::RememberState => (DW_CFA_remember_state, 0, 0),
            Self::RestoreState => (DW_CFA_restore_state, 0, 0),
        }
    }
}

/// One unit in the making. A refused call is a panic.
pub trait Unit {
    type Die: Copy;
    type File: Copy;

    fn root(&self) -> Self::Die;
    /// Appends a child to `parent`, by way of its left sibling if that is given.
    fn die(
        &mut self,
        tag: DwTag,
        parent: Self::Die,
        left: Option<Self::Die>,
        attribute_count: usize,
    ) -> Self::Die;
    fn attribute(&mut self, die: Self::Die, name: DwAt, value: Value<'_, Self::Die>);
    fn file(&mut self, name: &CStr) -> Self::File;
    fn begin_sequence(&mut self, address: u64);
    fn row(&mut self, file: Self::File, row: Row);
    fn end_sequence(&mut self, address: u64);
    fn frame(&mut self, start: u64, length: u32, rules: &[Rule]);
    /// Gives `take` each section, in the producer's order and followed by its relocations.
    fn finish(self, take: impl FnMut(&[u8]));
}
