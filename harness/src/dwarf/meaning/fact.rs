//! What DWARF says, apart from how it is laid out and encoded.

use std::borrow::Cow;

use super::code::{Factors, Operation, Rule};
use super::target::sign_extend;
use crate::dwarf;
use crate::text::Handle;

/// One thing that a section tells a consumer, or that a call asks it to tell.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields have their names in DWARF")]
pub enum Fact<'a> {
    /// A debugging information entry, so many levels below the root.
    Entry { depth: usize, tag: u64, die: Die },
    /// An attribute of the entry before it.
    Attribute { name: u16, value: Value<'a> },
    /// An operation of the attribute before it.
    Operation(Operation),
    /// A directory of the line table.
    Directory(Text<'a>),
    /// A file of the line table.
    File {
        name: Text<'a>,
        directory: u64,
        time: u64,
        size: u64,
    },
    /// The address that the following rows count from.
    SetAddress(Address),
    /// A row of the line table.
    Row(LineRow),
    /// The end of a sequence of rows.
    EndSequence(Address),
    /// A common information entry.
    Cie {
        augmentation: Text<'a>,
        factors: Factors,
        return_register: u64,
    },
    /// A frame description entry, with the number of its CIE.
    Fde { cie: u64, range: CodeRange },
    /// An instruction of the CIE or FDE before it.
    Rule(Rule<'a>),
    /// Addresses that the unit covers.
    Range(CodeRange),
    /// An entry of a name table.
    Name { name: Text<'a>, die: Die },
    /// A macro is defined.
    Define { line: u64, text: Text<'a> },
    /// A macro is undefined.
    Undefine { line: u64, name: Text<'a> },
    /// A file is included.
    StartFile { line: u64, file: u64 },
    /// The included file ends.
    EndFile,
    /// A vendor's record among the macros.
    Vendor { constant: u64, text: Text<'a> },
    /// A string in `.debug_str`. It tells nothing until an attribute points to it.
    String(Text<'a>),
}

/// The value of an attribute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value<'a> {
    /// A constant that is not signed.
    Unsigned(u64),
    /// A signed constant.
    Signed(i64),
    /// A field of so many bytes, whose signedness only the caller knows.
    Data(u64, u8),
    /// A flag.
    Flag(bool),
    /// A string.
    Text(Text<'a>),
    /// An address.
    Address(Address),
    /// A constant that the linker adds a symbol to: an offset into another section.
    Offset(Address),
    /// The start of `.debug_line`.
    LineTable,
    /// An entry of this unit.
    Reference(Die),
    /// An entry of any unit, by its place in `.debug_info`.
    GlobalReference(Address),
    /// The operations that follow.
    Expression,
}

/// Identifies an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Die {
    /// The one that has this handle in the scenario.
    Handle(Handle<dwarf::Die>),
    /// Whatever is at this offset, where no call asked for an entry.
    At(u64),
}

/// An address as the linker works it out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Address {
    /// The index of the symbol that it counts from. Symbol 0 has the value 0.
    pub symbol: u64,
    /// The distance from the symbol.
    pub offset: u64,
}

/// A stretch of code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CodeRange {
    /// Its first address.
    pub start: Address,
    /// Its length, before the symbols are added.
    pub length: u64,
    /// The symbols to subtract from and to add to the length, if there are any.
    pub between: Option<(u64, u64)>,
}

/// A row of the line table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields have their names in DWARF")]
pub struct LineRow {
    pub address: Address,
    pub file: u64,
    pub line: u64,
    pub column: u64,
    pub is_stmt: bool,
    pub basic_block: bool,
}

/// A string of any bytes, shown in quotes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text<'a>(pub Cow<'a, [u8]>);

impl Fact<'_> {
    /// How far the fact is indented under the entry that it belongs to.
    pub fn level(&self) -> usize {
        match self {
            Self::Attribute { .. } | Self::Rule(_) => 1,
            Self::Operation(_) => 2,
            _ => 0,
        }
    }

    /// The code of the attribute that the fact is, if it is one.
    pub fn attribute(&self) -> Option<u16> {
        match *self {
            Self::Attribute { name, .. } => Some(name),
            _ => None,
        }
    }

    /// The symbol that the fact's address is relocated against, if it is.
    pub fn symbol(&self) -> Option<u64> {
        let unless_0 = |symbol| (symbol != 0).then_some(symbol);
        match self {
            Self::Attribute { value, .. } => match value {
                Value::Address(at) | Value::Offset(at) | Value::GlobalReference(at) => {
                    unless_0(at.symbol)
                }
                Value::LineTable => Some(0),
                _ => None,
            },
            Self::Operation(operation) => unless_0(operation.symbol),
            Self::SetAddress(address) => Some(address.symbol),
            Self::Fde { range, .. } | Self::Range(range) => Some(range.start.symbol),
            _ => None,
        }
    }

    /// The entry that the fact is or points to.
    pub fn die_mut(&mut self) -> Option<&mut Die> {
        match self {
            Self::Entry { die, .. }
            | Self::Name { die, .. }
            | Self::Attribute {
                value: Value::Reference(die),
                ..
            } => Some(die),
            _ => None,
        }
    }
}

impl Address {
    /// The address at `offset` from a symbol.
    pub fn new(symbol: u64, offset: u64) -> Self {
        Self { symbol, offset }
    }
}

impl Value<'_> {
    /// Reads a constant with the signedness that the caller meant, where its form allows that.
    pub fn take_signedness(&mut self, asked: Option<&Self>) {
        *self = match (&*self, asked) {
            (&Self::Data(bits, size), Some(Self::Signed(_))) => {
                Self::Signed(sign_extend(bits, size))
            }
            (&Self::Data(bits, _), _) => Self::Unsigned(bits),
            (&Self::Signed(value @ 0..), Some(Self::Unsigned(_))) => Self::Unsigned(value as u64),
            (&Self::Unsigned(value), Some(Self::Signed(_))) if value as i64 >= 0 => {
                Self::Signed(value as i64)
            }
            _ => return,
        };
    }
}

impl<'a> From<&'a [u8]> for Text<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self(bytes.into())
    }
}
