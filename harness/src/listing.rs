//! A transcript decoded for people: the form of `show`, of diffs and of snapshots.

use std::fmt;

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

impl fmt::Display for Listing {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for part in &self.parts {
            writeln!(out, "{}", part.title)?;
            for line in part.rows.iter().flat_map(Row::lines) {
                writeln!(out, "  {line}")?;
            }
        }
        Ok(())
    }
}

impl Row {
    /// The row as lines of text: offset, bytes and meaning side by side.
    pub fn lines(&self) -> Vec<String> {
        let offset = self.offset.map(|at| format!("{at:04x}"));
        self.lay_out(&format!("{:4}  ", offset.unwrap_or_default()), self.hex())
    }

    /// The same without all that moves when a byte is inserted before the row.
    pub fn lines_without_layout(&self) -> Vec<String> {
        match self.positional {
            true => self.lay_out("", std::iter::once("..".to_owned())),
            false => self.lay_out("", self.hex()),
        }
    }

    /// The bytes, a line at a time.
    fn hex(&self) -> impl Iterator<Item = String> {
        self.bytes.chunks(BYTES_PER_LINE).map(crate::text::hex)
    }

    fn lay_out(&self, margin: &str, mut chunks: impl Iterator<Item = String>) -> Vec<String> {
        let text = match (self.meaning.as_str(), self.detail.as_str()) {
            (meaning, "") => meaning.to_owned(),
            ("", detail) => format!("({detail})"),
            (meaning, detail) => format!("{meaning}  ({detail})"),
        };
        if self.offset.is_none() && self.bytes.is_empty() {
            return vec![text];
        }
        let (first, width) = (chunks.next().unwrap_or_default(), 3 * BYTES_PER_LINE);
        let first = format!("{margin}{first:width$} {text}");
        std::iter::once(first.trim_end().to_owned())
            .chain(chunks.map(|chunk| format!("{:1$}{chunk}", "", margin.len())))
            .collect()
    }
}
