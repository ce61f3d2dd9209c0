//! Numbers of the API that are written by name.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::{Argument, Scope, unknown};
use crate::uwx::bindings::*;

/// Declares numbers that have names. A value with no name is written as a number.
macro_rules! named {
    ($(
        $(#[doc = $doc:literal])*
        $type:ident($number:ty) { $($constant:ident = $value:expr),* $(,)? }
    )*) => {$(
        $(#[doc = $doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, ::serde::Serialize, ::serde::Deserialize)]
        pub struct $type(pub $number);

        #[allow(missing_docs, reason = "the names are those of the API or the Conventions")]
        impl $type {
            $(pub const $constant: Self = Self($value as $number);)*
            /// Every name with its value.
            pub const NAMES: &[(&str, Self)] = &[$((stringify!($constant), Self::$constant)),*];
        }

        impl $crate::text::Argument for $type {
            fn parse(word: &str, scope: &$crate::text::Scope) -> Result<Self, String> {
                $crate::uwx::language::by_name(Self::NAMES, word, scope, Self)
            }

            fn print(&self, out: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                match Self::NAMES.iter().find(|(_, value)| value == self) {
                    Some((name, _)) => out.write_str(&name.to_ascii_lowercase()),
                    None => self.0.print(out),
                }
            }
        }

        $crate::uwx::language::display_as_argument!($type);
    )*};
}
pub(crate) use named;

/// Displays values as a scenario writes them.
macro_rules! display_as_argument {
    ($($type:ty),*) => {$(
        impl ::std::fmt::Display for $type {
            fn fmt(&self, out: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                $crate::text::Argument::print(self, out)
            }
        }
    )*};
}
pub(crate) use display_as_argument;

/// Reads one of the names, or a number.
pub(crate) fn by_name<T: Copy, N: Argument>(
    names: &[(&str, T)],
    word: &str,
    scope: &Scope,
    from_number: impl Fn(N) -> T,
) -> Result<T, String> {
    match names
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(word))
    {
        Some(&(_, value)) => Ok(value),
        None if word.starts_with(char::is_alphabetic) => {
            let names: Vec<_> = names.iter().map(|(name, _)| name.to_lowercase()).collect();
            Err(unknown("name", word, names.iter().map(String::as_str)))
        }
        None => N::parse(word, scope).map(from_number),
    }
}

named! {
    /// What a function returns.
    Status(i32) {
        OK = UWX_OK,
        BOTTOM = UWX_BOTTOM,
        ABI_FRAME = UWX_ABI_FRAME,
        NOENV = UWX_ERR_NOENV,
        IPNOTFOUND = UWX_ERR_IPNOTFOUND,
        LOOKUPERR = UWX_ERR_LOOKUPERR,
        BADKEY = UWX_ERR_BADKEY,
        COPYIN_UTBL = UWX_ERR_COPYIN_UTBL,
        COPYIN_UINFO = UWX_ERR_COPYIN_UINFO,
        COPYIN_MSTK = UWX_ERR_COPYIN_MSTK,
        COPYIN_RSTK = UWX_ERR_COPYIN_RSTK,
        COPYIN_REG = UWX_ERR_COPYIN_REG,
        NOUENTRY = UWX_ERR_NOUENTRY,
        NOUDESC = UWX_ERR_NOUDESC,
        BADUDESC = UWX_ERR_BADUDESC,
        NOMEM = UWX_ERR_NOMEM,
        PROLOG_UF = UWX_ERR_PROLOG_UF,
        UNDEFLABEL = UWX_ERR_UNDEFLABEL,
        BADREGID = UWX_ERR_BADREGID,
        CANTUNWIND = UWX_ERR_CANTUNWIND,
        NOCALLBACKS = UWX_ERR_NOCALLBACKS,
        NOCONTEXT = UWX_ERR_NOCONTEXT,
        UCACCESS = UWX_ERR_UCACCESS,
        NOSYM = UWX_ERR_NOSYM,
    }

    /// What the library asks of the lookup callback.
    Request(i32) {
        LOOKUP = UWX_LKUP_LOOKUP,
        FREE = UWX_LKUP_FREE,
        SYMBOLS = UWX_LKUP_SYMBOLS,
        MODULE = UWX_LKUP_MODULE,
    }

    /// What the lookup callback returns.
    Reply(i32) {
        NOTFOUND = UWX_LKUP_NOTFOUND,
        ERR = UWX_LKUP_ERR,
        UTABLE = UWX_LKUP_UTABLE,
        FDESC = UWX_LKUP_FDESC,
        SYMINFO = UWX_LKUP_SYMINFO,
        REMAP = UWX_LKUP_REMAP,
        UINFO = UWX_LKUP_UINFO,
    }

    /// What the copy-in callback reads.
    Space(u8) { TABLE = 0, HEADER = 1, DESCRIPTORS = 2, STACK = 3, BACKING_STORE = 4, REGISTER = 5 }
}

/// What a call left in an output, or the status that it returned instead of `ok`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome<T> {
    /// The output.
    Ok(T),
    /// The status.
    Failed(Status),
}

impl<T> Outcome<T> {
    /// The outcome of a call that returned `status`. The output is read only if it is defined.
    pub fn of(status: Status, output: impl FnOnce() -> T) -> Self {
        match status {
            Status::OK => Self::Ok(output()),
            _ => Self::Failed(status),
        }
    }

    /// The output, if there is one.
    pub fn ok(self) -> Option<T> {
        match self {
            Self::Ok(output) => Some(output),
            Self::Failed(_) => None,
        }
    }

    /// What the call returned.
    pub fn status(&self) -> Status {
        match self {
            Self::Ok(_) => Status::OK,
            Self::Failed(status) => *status,
        }
    }
}

/// The output, or `!` and the status.
impl<T: Argument> Argument for Outcome<T> {
    fn parse(word: &str, scope: &Scope) -> Result<Self, String> {
        match word.strip_prefix('!') {
            Some(status) => Status::parse(status, scope).map(Self::Failed),
            None => T::parse(word, scope).map(Self::Ok),
        }
    }

    fn print(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ok(output) => output.print(out),
            Self::Failed(status) => write!(out, "!{status}"),
        }
    }
}
