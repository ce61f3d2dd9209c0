//! Values of a scenario as C expressions, by their names in `uwx.h` where they have one.

use std::fmt::Display;

use crate::c_source::string_literal;
use crate::uwx::language::{Key, Name, Pair, Reg, Reply, Status};

/// The items on one line of a long list.
const ITEMS_PER_LINE: usize = 12;

/// A value that a scenario writes as the end of a macro's name, or else as a number.
pub fn constant(prefix: &str, value: impl Display) -> String {
    let word = value.to_string();
    match word.starts_with(char::is_alphabetic) {
        true => format!("{prefix}{}", word.to_uppercase().replace('.', "_")),
        false => word,
    }
}

pub fn status(status: Status) -> String {
    constant(if status.0 < 0 { "UWX_ERR_" } else { "UWX_" }, status)
}

pub fn register(register: Reg) -> String {
    match register.split() {
        Some(('r', number)) => format!("UWX_REG_GR({number})"),
        Some(('f', number)) => format!("UWX_REG_FR({number})"),
        Some((_, number)) => format!("UWX_REG_BR({number})"),
        None => constant("UWX_REG_", register),
    }
}

pub fn name(name: &Option<Name>) -> String {
    name.as_ref()
        .map_or("NULL".into(), |name| string_literal(name.0.as_bytes()))
}

/// A key and its value, in an answer of this kind.
pub fn pair(reply: Reply, pair: &Pair) -> String {
    let key = match (reply, pair.key()) {
        (Reply::FDESC, Key::FSIZE) => "UWX_KEY_FSIZE".into(),
        (Reply::FDESC, Key::CONTEXT) => "UWX_KEY_CONTEXT".into(),
        (_, key) => constant("UWX_KEY_", key),
    };
    match pair {
        Pair::Name(_, value) => format!("{key}, (uintptr_t){}", name(value)),
        _ => format!("{key}, {:#x}", pair.word()),
    }
}

/// The items of an initialiser, on as many lines as they need.
pub fn list(items: impl IntoIterator<Item = String>) -> String {
    let items: Vec<_> = items.into_iter().collect();
    let lines: Vec<_> = items
        .chunks(ITEMS_PER_LINE)
        .map(|line| line.join(", "))
        .collect();
    lines.join(",\n        ")
}

pub fn bytes(bytes: &[u8]) -> String {
    list(bytes.iter().map(|byte| format!("{byte:#04x}")))
}

pub fn words(words: &[u64]) -> String {
    list(words.iter().map(|word| format!("{word:#x}")))
}
