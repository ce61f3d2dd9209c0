//! The pairs in an answer of the lookup callback.

use std::ffi::CString;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Location, Reg, named};
use crate::text::{Argument, Scope, quote};
use crate::uwx::bindings::*;

named! {
    /// A key of an answer. In a frame description, `fsize` and `context` have the numbers of
    /// `tbase` and `ustart`.
    Key(u16) {
        TBASE = UWX_KEY_TBASE,
        UFLAGS = UWX_KEY_UFLAGS,
        USTART = UWX_KEY_USTART,
        UEND = UWX_KEY_UEND,
        NEWIP = UWX_KEY_NEWIP,
        UINFO = UWX_KEY_UINFO,
        GP = UWX_KEY_GP,
        MODULE = UWX_KEY_MODULE,
        FUNC = UWX_KEY_FUNC,
        FUNCSTART = UWX_KEY_FUNCSTART,
        FSIZE = UWX_KEY_FSIZE,
        CONTEXT = UWX_KEY_CONTEXT,
    }
}

impl Key {
    /// The key that places a register in a frame description.
    pub fn spill(register: Reg) -> Self {
        Self(2 | (register.0 as u16) << 4)
    }

    /// Whether the library takes the key's value for a pointer to a string.
    pub fn is_name(self) -> bool {
        matches!(self, Self::MODULE | Self::FUNC)
    }
}

/// A name: a string, or `LENGTH*` for so many letters.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Name(pub CString);

impl Name {
    const FILLER: u8 = b'n';

    /// A name of this length.
    pub fn long(length: u16) -> Self {
        Self::from(&vec![Self::FILLER; length.into()][..])
    }
}

/// The bytes up to the first NUL.
impl From<&[u8]> for Name {
    fn from(bytes: &[u8]) -> Self {
        let bytes = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
        Self(CString::new(bytes).expect("the bytes hold no NUL"))
    }
}

impl Argument for Name {
    fn parse(word: &str, scope: &Scope) -> Result<Self, String> {
        match word.strip_suffix('*') {
            Some(length) => u16::parse(length, scope).map(Self::long),
            None => CString::parse(word, scope).map(Self),
        }
    }

    fn print(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bytes = self.0.as_bytes();
        match u16::try_from(bytes.len()) {
            Ok(length @ 8..) if bytes.iter().all(|&byte| byte == Self::FILLER) => {
                write!(out, "{length}*")
            }
            _ => self.0.print(out),
        }
    }
}

/// A key with its value: `gp:0x1000`, `func:"main"`, `module:null`, or `spill.rp:reg(r33)`, which
/// places a register in a frame description.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pair {
    /// Any key but those of names.
    Number(Key, u64),
    /// The key of a name.
    Name(Key, Option<Name>),
    /// Where a register is saved.
    Spill(Reg, Location),
}

impl Pair {
    /// The key that the library sees.
    pub fn key(&self) -> Key {
        match *self {
            Self::Number(key, _) | Self::Name(key, _) => key,
            Self::Spill(register, _) => Key::spill(register),
        }
    }

    /// The value that the library sees. Under the key of a name it is never a wild pointer.
    pub fn word(&self) -> u64 {
        match self {
            Self::Name(_, Some(name)) => name.0.as_ptr().expose_provenance() as u64,
            Self::Number(key, value) if !key.is_name() => *value,
            Self::Spill(_, location) if !self.key().is_name() => location.0,
            _ => 0,
        }
    }
}

impl Argument for Pair {
    fn parse(word: &str, scope: &Scope) -> Result<Self, String> {
        let malformed = || format!("expected KEY:VALUE, found {}", quote(word));
        let (key, value) = word.split_once(':').ok_or_else(malformed)?;
        if let Some(register) = key.strip_prefix("spill.") {
            let register = Reg::parse(register, scope)?;
            return Location::parse(value, scope).map(|location| Self::Spill(register, location));
        }
        match Key::parse(key, scope)? {
            key if key.is_name() => Option::parse(value, scope).map(|name| Self::Name(key, name)),
            key => u64::parse(value, scope).map(|value| Self::Number(key, value)),
        }
    }

    fn print(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(key, value) => write!(out, "{key}:{}", value as &dyn Argument),
            Self::Name(key, name) => write!(out, "{key}:{}", name as &dyn Argument),
            Self::Spill(register, location) => write!(out, "spill.{register}:{location}"),
        }
    }
}
