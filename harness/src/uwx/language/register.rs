//! Registers, their values and their locations.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteArray;

use super::{by_name, display_as_argument};
use crate::text::{Argument, Scope, quote};
use crate::uwx::bindings::*;

/// A register id of the API, valid or not: `ip`, `ar.lc`, `r4`, `f2`, `b1`, or a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Reg(pub i32);

macro_rules! special_registers {
    ($($constant:ident $name:literal $id:ident,)*) => {
        #[allow(missing_docs, reason = "the names are those of the API")]
        impl Reg {
            $(pub const $constant: Self = Self($id);)*
            const NAMES: &[(&str, Self)] = &[$(($name, Self::$constant)),*];
        }
    };
}

special_registers! {
    IP "ip" UWX_REG_IP,
    SP "sp" UWX_REG_SP,
    BSP "bsp" UWX_REG_BSP,
    CFM "cfm" UWX_REG_CFM,
    RP "rp" UWX_REG_RP,
    PSP "psp" UWX_REG_PSP,
    PFS "pfs" UWX_REG_PFS,
    PREDS "preds" UWX_REG_PREDS,
    PRIUNAT "priunat" UWX_REG_PRIUNAT,
    BSPSTORE "ar.bspstore" UWX_REG_AR_BSPSTORE,
    RNAT "ar.rnat" UWX_REG_AR_RNAT,
    UNAT "ar.unat" UWX_REG_AR_UNAT,
    FPSR "ar.fpsr" UWX_REG_AR_FPSR,
    LC "ar.lc" UWX_REG_AR_LC,
    AR_PFS "ar.pfs" UWX_REG_AR_PFS,
    GP "gp" UWX_REG_GP,
}

impl Reg {
    /// The caller's IP, SP and CFM. Reading one makes the library look the frame up.
    pub const MARKERS: [Self; 3] = [Self::RP, Self::PSP, Self::PFS];

    /// A general register.
    pub const fn gr(number: u8) -> Self {
        Self(0x100 | number as i32)
    }

    /// A floating-point register.
    pub const fn fr(number: u8) -> Self {
        Self(0x200 | number as i32)
    }

    /// A branch register.
    pub const fn br(number: u8) -> Self {
        Self(0x300 | number as i32)
    }

    /// `r`, `f` or `b` with the number, for a register of those files.
    pub fn split(self) -> Option<(char, u8)> {
        let file = match self.0 >> 8 {
            1 => 'r',
            2 => 'f',
            3 => 'b',
            _ => return None,
        };
        Some((file, self.0 as u8))
    }

    /// Whether its value has 16 bytes.
    pub fn is_float(self) -> bool {
        matches!(self.split(), Some(('f', _)))
    }

    /// The bits of a value that the API defines for this register.
    pub fn significant(self, value: Value) -> Value {
        match self {
            Self::PRIUNAT => (value.0[0] & 15).into(),
            _ if self.is_float() => value,
            _ => value.0[0].into(),
        }
    }

    /// Whether it is one of f2 to f5 and f16 to f31.
    pub fn is_preserved_float(self) -> bool {
        matches!(self.split(), Some(('f', 2..6 | 16..32)))
    }

    /// Whether it is one of r32 to r127.
    pub fn is_stacked(self) -> bool {
        matches!(self.split(), Some(('r', 32..128)))
    }

    /// The general, branch and floating-point registers that a callee must preserve.
    pub fn preserved() -> impl Iterator<Item = Self> {
        let floats = (2..6).chain(16..32).map(Self::fr);
        (4..8)
            .map(Self::gr)
            .chain((1..6).map(Self::br))
            .chain(floats)
    }
}

impl Argument for Reg {
    fn parse(word: &str, scope: &Scope) -> Result<Self, String> {
        let numbered = word.split_at_checked(1);
        match numbered.and_then(|(file, number)| Some((file, number.parse().ok()?))) {
            Some(("r" | "R", number)) => Ok(Self::gr(number)),
            Some(("f" | "F", number)) => Ok(Self::fr(number)),
            Some(("b" | "B", number)) => Ok(Self::br(number)),
            _ => by_name(Self::NAMES, word, scope, Self),
        }
    }

    fn print(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.split(), Self::NAMES.get(self.0 as usize)) {
            (Some((file, number)), _) => write!(out, "{file}{number}"),
            (_, Some((name, _))) => out.write_str(name),
            _ => self.0.print(out),
        }
    }
}

/// The two words of a register, in the order of memory, written `FIRST:SECOND`. The second is zero,
/// and is left out, in all but a floating-point register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "ByteArray<16>", into = "ByteArray<16>")]
pub struct Value(pub [u64; 2]);

// Registers are most of a transcript, and as whole bytes they are quicker to write than as numbers.
impl From<Value> for ByteArray<16> {
    fn from(Value([first, second]): Value) -> Self {
        Self::new((u128::from(second) << 64 | u128::from(first)).to_le_bytes())
    }
}

impl From<ByteArray<16>> for Value {
    fn from(bytes: ByteArray<16>) -> Self {
        let both = u128::from_le_bytes(*bytes);
        Self([both as u64, (both >> 64) as u64])
    }
}

impl From<u64> for Value {
    fn from(word: u64) -> Self {
        Self([word, 0])
    }
}

impl Argument for Value {
    fn parse(word: &str, scope: &Scope) -> Result<Self, String> {
        let (first, second) = word.split_once(':').unwrap_or((word, "0"));
        Ok(Self([
            u64::parse(first, scope)?,
            u64::parse(second, scope)?,
        ]))
    }

    fn print(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [word, 0] => write!(out, "{word:#x}"),
            [first, second] => write!(out, "{first:#x}:{second:#x}"),
        }
    }
}

/// A disposition, which says where a value lives: `none`, `reg(r4)`, `mstk(ADDRESS)`,
/// `rstk(ADDRESS)`, `spplus(N)`, `sprel(N)`, `psprel(N)`, or a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location(#[serde(with = "postcard::fixint::le")] pub u64);

impl Location {
    /// The name of each code in the low three bits, from 1.
    const FORMS: [&str; 6] = ["spplus", "sprel", "psprel", "reg", "mstk", "rstk"];
    const CODE: u64 = 7;

    /// Nowhere.
    pub const NONE: Self = Self(0);

    /// In a register.
    pub const fn register(register: Reg) -> Self {
        Self(4 | (register.0 as u64) << 4)
    }

    /// On the memory stack.
    pub const fn stack(address: u64) -> Self {
        Self(5 | address)
    }

    /// In the backing store.
    pub const fn backing_store(address: u64) -> Self {
        Self(6 | address)
    }
}

impl Argument for Location {
    fn parse(word: &str, scope: &Scope) -> Result<Self, String> {
        let Some((form, operand)) = word.strip_suffix(')').and_then(|word| word.split_once('('))
        else {
            return by_name(&[("none", Self::NONE)], word, scope, Self);
        };
        let mut forms = (1..).zip(Self::FORMS);
        match forms.find(|(_, name)| name.eq_ignore_ascii_case(form)) {
            Some((_, "reg")) => Reg::parse(operand, scope).map(Self::register),
            Some((code, _)) => u64::parse(operand, scope).map(|operand| Self(code | operand)),
            None => Err(format!(
                "{} is none of {}",
                quote(form),
                Self::FORMS.join(", ")
            )),
        }
    }

    fn print(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let register = Reg(self.0 as i32 >> 4);
        match Self::FORMS.get(((self.0 & Self::CODE) as usize).wrapping_sub(1)) {
            _ if *self == Self::NONE => out.write_str("none"),
            _ if *self == Self::register(register) => write!(out, "reg({register})"),
            Some(&"reg") | None => write!(out, "{:#x}", self.0),
            Some(form) => write!(out, "{form}({:#x})", self.0 & !Self::CODE),
        }
    }
}

display_as_argument!(Reg, Value, Location);
