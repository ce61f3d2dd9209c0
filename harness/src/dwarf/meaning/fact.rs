//! What DWARF says, apart from how it is laid out and encoded.

use std::borrow::Cow;
use std::fmt::{self, Display};

use gimli::{DwAt, DwTag, constants as dw};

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

/// A number, shown in decimal unless it is large.
#[derive(Clone, Copy)]
pub struct Number(pub i128);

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

/// The name of a tag.
pub fn tag_name(tag: u64) -> impl Display {
    let name = u16::try_from(tag)
        .ok()
        .and_then(|tag| DwTag(tag).static_string());
    name_or_number(name, "tag", tag)
}

/// The name of an attribute.
pub fn attribute_name(code: u16) -> impl Display {
    name_or_number(DwAt(code).static_string(), "attribute", code.into())
}

/// A constant's name, or else its kind and number.
fn name_or_number(name: Option<&'static str>, kind: &'static str, code: u64) -> impl Display {
    fmt::from_fn(move |out| match name {
        Some(name) => out.write_str(name),
        None => write!(out, "{kind} {code:#x}"),
    })
}

/// The name of an attribute's constant, where DWARF gives it one.
fn constant_name(attribute: u16, value: u64) -> Option<&'static str> {
    let byte = u8::try_from(value).ok();
    match DwAt(attribute) {
        dw::DW_AT_language => gimli::DwLang(value.try_into().ok()?).static_string(),
        dw::DW_AT_encoding => gimli::DwAte(byte?).static_string(),
        dw::DW_AT_accessibility => gimli::DwAccess(byte?).static_string(),
        dw::DW_AT_calling_convention => gimli::DwCc(byte?).static_string(),
        dw::DW_AT_inline => gimli::DwInl(byte?).static_string(),
        dw::DW_AT_virtuality => gimli::DwVirtuality(byte?).static_string(),
        dw::DW_AT_visibility => gimli::DwVis(byte?).static_string(),
        _ => None,
    }
}

impl Display for Fact<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = |value: &u64| Number((*value).into());
        match self {
            Self::Entry { depth, tag, die } => write!(out, "<{depth}> {} {die}", tag_name(*tag)),
            Self::Attribute { name, value } => {
                write!(out, "{} {value}", attribute_name(*name))?;
                match value {
                    Value::Unsigned(value) => constant_name(*name, *value)
                        .map_or(Ok(()), |constant| write!(out, " = {constant}")),
                    _ => Ok(()),
                }
            }
            Self::Operation(operation) => operation.fmt(out),
            Self::Directory(name) => write!(out, "directory {name}"),
            Self::File {
                name,
                directory,
                time,
                size,
            } => {
                let [directory, time, size] = [directory, time, size].map(number);
                write!(
                    out,
                    "file {name} in directory {directory}, time {time}, size {size}"
                )
            }
            Self::SetAddress(address) => write!(out, "go to {address}"),
            Self::Row(row) => row.fmt(out),
            Self::EndSequence(address) => write!(out, "{address}: end of sequence"),
            Self::Cie {
                augmentation,
                factors: Factors { code, data },
                return_register,
            } => write!(
                out,
                "CIE: augmentation {augmentation}, code factor {code}, data factor {data}, \
                 return address in r{return_register}"
            ),
            Self::Fde { cie, range } => write!(out, "FDE of CIE {cie}: {range}"),
            Self::Rule(rule) => rule.fmt(out),
            Self::Range(range) => write!(out, "range {range}"),
            Self::Name { name, die } => write!(out, "{name} names {die}"),
            Self::Define { line, text } => write!(out, "line {}: define {text}", number(line)),
            Self::Undefine { line, name } => write!(out, "line {}: undef {name}", number(line)),
            Self::StartFile { line, file } => {
                write!(out, "line {}: start of file {}", number(line), number(file))
            }
            Self::String(text) => text.fmt(out),
            Self::EndFile => out.write_str("end of file"),
            Self::Vendor { constant, text } => {
                write!(out, "vendor extension {} {text}", number(constant))
            }
        }
    }
}

impl Display for Value<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsigned(value) | Self::Data(value, _) => Number((*value).into()).fmt(out),
            Self::Signed(value) => Number((*value).into()).fmt(out),
            Self::LineTable => out.write_str("-> .debug_line"),
            Self::Flag(flag) => flag.fmt(out),
            Self::Text(text) => text.fmt(out),
            Self::Address(address) => write!(out, "address {address}"),
            Self::Offset(offset) => write!(out, "offset {offset}"),
            Self::Reference(die) => write!(out, "-> {die}"),
            Self::GlobalReference(offset) => write!(out, "-> .debug_info offset {offset}"),
            Self::Expression => out.write_str("expression"),
        }
    }
}

impl Display for Die {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Handle(handle) => handle.fmt(out),
            Self::At(offset) => write!(out, "offset {offset:#x}"),
        }
    }
}

impl Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.symbol != 0 {
            write!(out, "symbol {} + ", Number(self.symbol.into()))?;
        }
        write!(out, "{:#x}", self.offset)
    }
}

impl Display for CodeRange {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}, length {:#x}", self.start, self.length)?;
        self.between.map_or(Ok(()), |(from, to)| {
            write!(
                out,
                " + symbol {} - symbol {}",
                Number(to.into()),
                Number(from.into())
            )
        })
    }
}

impl Display for LineRow {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [file, line, column] = [self.file, self.line, self.column].map(|n| Number(n.into()));
        write!(
            out,
            "{}: file {file}, line {line}, column {column}",
            self.address
        )?;
        out.write_str(if self.is_stmt { ", statement" } else { "" })?;
        out.write_str(if self.basic_block {
            ", basic block"
        } else {
            ""
        })
    }
}

impl Display for Text<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "\"{}\"", self.0.escape_ascii())
    }
}

impl Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const DECIMAL_BELOW: u128 = 1 << 20;
        let plus = if out.sign_plus() { "+" } else { "" };
        let sign = if self.0 < 0 { "-" } else { plus };
        match self.0.unsigned_abs() {
            magnitude @ ..DECIMAL_BELOW => write!(out, "{sign}{magnitude}"),
            magnitude => write!(out, "{sign}{magnitude:#x}"),
        }
    }
}
