//! Facts in words, for listings and verdicts.

use std::fmt::{self, Display};

use gimli::{DwAt, DwTag, constants as dw};

use super::{Address, CodeRange, Die, Fact, Factors, LineRow, Text, Value};

/// A number, shown in decimal unless it is large.
#[derive(Clone, Copy)]
pub struct Number(pub i128);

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
