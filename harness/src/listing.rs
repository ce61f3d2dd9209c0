//! A transcript decoded for people: the form of `show`, of diffs and of snapshots.

use std::fmt::{self, Write};
use std::iter::repeat_n;

use crate::text::{hex, printable};

/// How many bytes stand beside a row's text. More go on following lines.
const BYTES_PER_LINE: usize = 8;

/// A decoded transcript.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    /// The parts, in the order shown.
    pub parts: Vec<Part>,
}

/// Rows that belong together: the calls, one section, one frame.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Part {
    /// Names the part, in the same words for both sides of a comparison.
    pub title: String,
    /// The rows, in the order shown.
    pub rows: Vec<Row>,
}

/// One decoded item.
///
/// A diff aligns rows by all but their offset, and tells a change of `meaning` from a change of
/// encoding. So `meaning` must not depend on layout: it names a referenced entry, not its offset.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Row {
    /// Where the bytes stand in their section.
    pub offset: Option<u64>,
    /// The bytes, if the item has any.
    pub bytes: Vec<u8>,
    /// Whether the bytes follow from the layout, as lengths and offsets do.
    pub positional: bool,
    /// What a consumer learns from the item. Empty for what only serves the encoding.
    pub meaning: String,
    /// How it was encoded or found: a form, an opcode, a descriptor. Like `meaning`, it must not
    /// depend on layout.
    pub detail: String,
    /// The index of the statement that caused the item.
    pub statement: Option<usize>,
}

/// The listing as a terminal can show it.
impl fmt::Display for Listing {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        for part in &self.parts {
            writeln!(out, "{}", printable(&part.title))?;
            for row in &part.rows {
                text.clear();
                row.lay_out("  ", true, &mut text);
                out.write_str(&printable(&text))?;
                out.write_str("\n")?;
            }
        }
        Ok(())
    }
}

impl Row {
    /// The row as lines of text: offset, bytes and meaning side by side.
    pub fn lines(&self) -> Vec<String> {
        self.to_lines(true)
    }

    /// The same without all that moves when a byte is inserted before the row.
    pub fn lines_without_layout(&self) -> Vec<String> {
        self.to_lines(false)
    }

    fn to_lines(&self, with_layout: bool) -> Vec<String> {
        let mut text = String::new();
        self.lay_out("", with_layout, &mut text);
        text.split('\n').map(String::from).collect()
    }

    /// Fills an empty `text` with the lines. The last has no line end.
    fn lay_out(&self, indent: &str, with_layout: bool, text: &mut String) {
        let pad = |text: &mut String, width: usize| {
            text.extend(repeat_n(' ', width.saturating_sub(text.len())));
        };
        text.push_str(indent);
        if self.offset.is_none() && self.bytes.is_empty() {
            return self.explain(text);
        }
        if with_layout {
            _ = match self.offset {
                Some(offset) => write!(text, "{offset:04x}  "),
                None => write!(text, "{:6}", ""),
            };
        }
        let (margin, hides_bytes) = (text.len(), self.positional && !with_layout);
        let mut chunks = self.bytes.chunks(BYTES_PER_LINE).map(hex);
        match hides_bytes {
            true => text.push_str(".."),
            false => text.extend(chunks.next()),
        }
        pad(text, margin + 3 * BYTES_PER_LINE + 1);
        self.explain(text);
        text.truncate(text.trim_end().len().max(indent.len()));
        for chunk in chunks.filter(|_| !hides_bytes) {
            _ = write!(text, "\n{:margin$}{chunk}", "");
        }
    }

    fn explain(&self, text: &mut String) {
        text.push_str(&self.meaning);
        if !self.detail.is_empty() {
            let gap = if self.meaning.is_empty() { "" } else { "  " };
            text.extend([gap, "(", &self.detail, ")"]);
        }
    }
}
