//! A text file's first line, and its numbered lines.

use super::{number, quote, split};

/// The version of the text formats that this release writes, and the newest that it reads.
const VERSION: u32 = 1;

/// What is wrong with a text, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}: {cause}")]
pub struct SyntaxError {
    /// The line, counted from 1.
    pub line: usize,
    /// What is wrong with it.
    pub cause: String,
}

/// A line that is neither blank nor only a comment.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    /// Its number, counted from 1.
    pub number: usize,
    /// Its text, trimmed.
    pub text: &'a str,
}

impl Line<'_> {
    /// An error in this line.
    pub fn error(self, cause: impl Into<String>) -> SyntaxError {
        let (line, cause) = (self.number, cause.into());
        SyntaxError { line, cause }
    }
}

/// A text whose first line is `FORMAT API VERSION`.
#[derive(Clone, Copy, Debug)]
pub struct Document<'a> {
    text: &'a str,
    /// The first line.
    pub header: Line<'a>,
    /// The API that the first line names.
    pub api: &'a str,
}

impl<'a> Document<'a> {
    /// The first line of a text of this format and API.
    pub fn header(format: &str, api: &str) -> String {
        format!("{format} {api} {VERSION}")
    }

    /// Checks the first line.
    pub fn open(format: &str, text: &'a str) -> Result<Self, SyntaxError> {
        let empty = Line {
            number: 1,
            text: "",
        };
        let header = significant_lines(text).next().unwrap_or(empty);
        match split(header.text).as_deref() {
            Ok(&[first, api, version]) if first.eq_ignore_ascii_case(format) => {
                match number(version) {
                    Ok(VERSION) => Ok(Self { text, header, api }),
                    _ => Err(header.error(format!(
                        "this release reads version {VERSION} of the format, not {}",
                        quote(version)
                    ))),
                }
            }
            _ => Err(header.error(format!(
                "the first line must be `{}`, not {}",
                Self::header(format, "API"),
                quote(header.text)
            ))),
        }
    }

    /// The lines after the first, which must name this API.
    pub fn body(self, api: &str) -> Result<impl Iterator<Item = Line<'a>>, SyntaxError> {
        if !self.api.eq_ignore_ascii_case(api) {
            let cause = format!("this file is for {}, not `{api}`", quote(self.api));
            return Err(self.header.error(cause));
        }
        Ok(significant_lines(self.text).skip(1))
    }
}

/// The lines of a text, which may start with a byte order mark and end them in LF, CR LF or CR.
pub fn significant_lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let (bytes, mut start) = (text.as_bytes(), 0);
    let ends = memchr::memchr2_iter(b'\n', b'\r', bytes)
        .filter(|&at| !bytes[at..].starts_with(b"\r\n"))
        .chain([text.len()]);
    let lines = ends.map(move |end| &text[std::mem::replace(&mut start, end + 1)..end]);
    (1..)
        .zip(lines.map(str::trim))
        .filter(|(_, text)| !text.is_empty() && !text.starts_with('#'))
        .map(|(number, text)| Line { number, text })
}
