//! The line syntax that scenarios, known divergences and recordings share.
//!
//! ```text
//! [repeat COUNT] [HANDLE =] KEYWORD VALUE... [NAME=VALUE]...   # comment
//! ```
//!
//! An API declares its statements with [`statements!`](crate::statements), and gets their parser,
//! their printer, shrinking and mutation from that.

mod argument;
mod document;
mod handle;
mod statement;
mod words;

pub use argument::{Argument, Bytes, hex, number};
pub use document::{Document, Line, SyntaxError, significant_lines};
pub use handle::{Handle, HandleId, Kind, Scope, kind_of_handle};
pub use statement::{Arguments, Field, Role, Signature, Statement, parse, print, signature};
pub use words::{items, split, split_name};

/// Quotes a user's text in a message: short, and with no control characters.
pub fn quote(text: &str) -> String {
    const LONGEST: usize = 40;
    let shown: String = text.chars().take(LONGEST).collect();
    let more = if shown.len() < text.len() { "..." } else { "" };
    format!("`{}{more}`", printable(&shown))
}

/// Escapes the characters that a terminal would act on, those that reorder text, and those that XML
/// cannot hold. Line ends and tabs stay.
pub fn printable(text: &str) -> String {
    let is_unprintable = |c: char| {
        let breaks_or_reorders = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let is_no_character = matches!(c, '\u{fffe}' | '\u{ffff}');
        c.is_control() && !matches!(c, '\n' | '\t') || breaks_or_reorders || is_no_character
    };
    let plain = text.bytes().take_while(|byte| matches!(byte, b' '..=b'~'));
    let (plain, rest) = text.split_at(plain.count());
    let mut shown = plain.to_owned();
    for c in rest.chars() {
        match is_unprintable(c) {
            true => shown.extend(c.escape_default()),
            false => shown.push(c),
        }
    }
    shown
}

/// As [`printable`], for a name or another text that has to stay on one line.
pub fn printable_line(text: &str) -> String {
    printable(text).replace('\n', "\\n").replace('\t', "\\t")
}

/// The message for a word that is none of the `known` ones, with the nearest if one is near.
pub fn unknown<'a>(what: &str, word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const NEAR: f64 = 0.8;
    let start: String = word.chars().take(64).collect::<String>().to_lowercase();
    let nearest = known
        .into_iter()
        .map(|name| (strsim::jaro(&start, &name.to_lowercase()), name))
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .filter(|&(likeness, _)| likeness > NEAR);
    match nearest {
        Some((_, name)) => format!("unknown {what} {}; did you mean `{name}`?", quote(word)),
        None => format!("unknown {what} {}", quote(word)),
    }
}
