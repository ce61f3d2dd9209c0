//! Values as words.

use std::ffi::CString;
use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};

use super::{HandleId, Scope, quote, split};

/// A value that is one word of a statement. Parsing what was printed gives the same value.
pub trait Argument {
    /// Reads the word, or names what is wrong with it. Letter case matters only in strings and
    /// the names of handles.
    fn parse(word: &str, scope: &Scope) -> Result<Self, String>
    where
        Self: Sized;

    /// Writes the word.
    fn print(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result;

    /// The handle that this value is, if it is one.
    fn handle(&self) -> Option<HandleId> {
        None
    }
}

impl fmt::Display for dyn Argument + '_ {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.print(out)
    }
}

/// Reads a decimal or `0x` number, with an optional sign, that fits `T`.
pub fn number<T: TryFrom<i128>>(word: &str) -> Result<T, String> {
    let (sign, digits) = word.strip_prefix('-').map_or((1, word), |rest| (-1, rest));
    let magnitude = match digits.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => u64::from_str_radix(digits, 16),
        _ => digits.parse(),
    };
    match magnitude {
        Ok(magnitude) => T::try_from(sign * i128::from(magnitude)).map_err(|_| out_of_range(word)),
        Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => {
            Err(out_of_range(word))
        }
        Err(_) => Err(format!("{} is not a number", quote(word))),
    }
}

fn out_of_range(word: &str) -> String {
    format!("{} is out of range", quote(word))
}

/// Numbers of a smaller magnitude are printed in decimal.
const DECIMAL_BELOW: u128 = 0x1000;

fn print_number(value: i128, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    match value.unsigned_abs() {
        ..DECIMAL_BELOW => out.write_str(itoa::Buffer::new().format(value as i16)),
        magnitude if value < 0 => write!(out, "-{magnitude:#x}"),
        magnitude => write!(out, "{magnitude:#x}"),
    }
}

/// As in C, an integer takes both spellings of its bits: -1 and 255 are the same byte.
macro_rules! integers {
    ($($unsigned:ty, $signed:ty;)*) => {$(
        integers!($unsigned: $signed);
        integers!($signed: $unsigned);
    )*};
    ($type:ty: $other:ty) => {
        impl Argument for $type {
            fn parse(word: &str, _: &Scope) -> Result<Self, String> {
                let value: i128 = number(word)?;
                let fits = Self::try_from(value).is_ok() || <$other>::try_from(value).is_ok();
                fits.then_some(value as Self).ok_or_else(|| out_of_range(word))
            }

            fn print(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                // A 64-bit word just below 2^64 is nearly always meant as a negative number.
                let signed = i128::from(*self as i64);
                let small = signed.unsigned_abs() < DECIMAL_BELOW;
                print_number(if small { signed } else { i128::from(*self) }, out)
            }
        }
    };
}
integers!(u8, i8; u16, i16; u32, i32; u64, i64;);

impl Argument for bool {
    fn parse(word: &str, _: &Scope) -> Result<Self, String> {
        match word.to_ascii_lowercase().as_str() {
            "true" | "1" => Ok(true),
            "false" | "0" => Ok(false),
            _ => Err(format!("{} is neither `true` nor `false`", quote(word))),
        }
    }

    fn print(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{self}")
    }
}

/// `null`, or the value.
impl<T: Argument> Argument for Option<T> {
    fn parse(word: &str, scope: &Scope) -> Result<Self, String> {
        if word.eq_ignore_ascii_case("null") {
            return Ok(None);
        }
        T::parse(word, scope).map(Some)
    }

    fn print(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Some(value) => value.print(out),
            None => out.write_str("null"),
        }
    }

    fn handle(&self) -> Option<HandleId> {
        self.as_ref()?.handle()
    }
}

/// `[a b c]`. The items are not handles.
impl<T: Argument> Argument for Vec<T> {
    fn parse(word: &str, scope: &Scope) -> Result<Self, String> {
        let items = split(between('[', word, ']', "a list")?)?;
        items.iter().map(|item| T::parse(item, scope)).collect()
    }

    fn print(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_char('[')?;
        for (index, item) in self.iter().enumerate() {
            out.write_str(if index == 0 { "" } else { " " })?;
            item.print(out)?;
        }
        out.write_char(']')
    }
}

/// Raw bytes, written as `[01 e0 ff]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Bytes(#[serde(with = "serde_bytes")] pub Vec<u8>);

impl Argument for Bytes {
    fn parse(word: &str, _: &Scope) -> Result<Self, String> {
        let items = between('[', word, ']', "bytes")?.split_whitespace();
        items.map(hex_byte).collect::<Result<_, _>>().map(Self)
    }

    fn print(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "[{}]", hex(&self.0))
    }
}

/// Bytes in hexadecimal, with spaces between.
pub fn hex(bytes: &[u8]) -> String {
    let digit = |nibble: u8| char::from(b"0123456789abcdef"[usize::from(nibble)]);
    let mut text = String::with_capacity(3 * bytes.len());
    for byte in bytes {
        text.extend([digit(byte >> 4), digit(byte & 15), ' ']);
    }
    text.pop();
    text
}

fn hex_byte(digits: &str) -> Result<u8, String> {
    u8::from_str_radix(digits, 16)
        .ok()
        .filter(|_| digits.len() == 2 && !digits.starts_with('+'))
        .ok_or_else(|| format!("{} is not a byte of two hexadecimal digits", quote(digits)))
}

/// A C string of any bytes, in quotes, with the escapes `\\ \" \' \n \r \t \xNN`.
impl Argument for CString {
    fn parse(word: &str, _: &Scope) -> Result<Self, String> {
        let mut rest = between('"', word, '"', "a string")?;
        let mut bytes = Vec::with_capacity(rest.len());
        while let Some((plain, escape)) = rest.split_once('\\') {
            bytes.extend(plain.as_bytes());
            let (byte, length) = match escape.as_bytes().first() {
                Some(&byte @ (b'\\' | b'"' | b'\'')) => (byte, 1),
                Some(b'n') => (b'\n', 1),
                Some(b'r') => (b'\r', 1),
                Some(b't') => (b'\t', 1),
                Some(b'x') => (hex_byte(escape.get(1..3).unwrap_or(&escape[1..]))?, 3),
                _ => {
                    return Err(format!(
                        "unknown escape in {}; write `\\\\` for a backslash",
                        quote(word)
                    ));
                }
            };
            bytes.push(byte);
            rest = &escape[length..];
        }
        bytes.extend(rest.as_bytes());
        Self::new(bytes).map_err(|_| "a C string cannot hold a NUL byte".into())
    }

    fn print(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "\"{}\"", self.to_bytes().escape_ascii())
    }
}

fn between<'a>(open: char, word: &'a str, close: char, what: &str) -> Result<&'a str, String> {
    word.strip_prefix(open)
        .and_then(|rest| rest.strip_suffix(close))
        .ok_or_else(|| format!("expected {what} in {open}...{close}, found {}", quote(word)))
}
