//! What a caller of the producer observes.

use std::ffi::CString;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Breach, ErrorCode, Handler, Pointer};
use crate::text::{self, Argument, Bytes, Scope};

crate::statements! {
    /// One observation. A call gives its callbacks and errors first, and then its result.
    pub enum Event {
        /// A function returned this number.
        Returned = "returned" (value: u64),
        /// A function returned a handle, or null in place of a handle or of bytes.
        Pointer = "pointer" (pointer: Pointer),
        /// An error was reported: to `handler` with `errarg`, or else in `*err`. The message ends
        /// before the name of the library's function.
        Error = "error" (code: ErrorCode, message: Option<CString>) [handler: Option<Handler>, errarg: u64],
        /// The section callback was called. It returned `index`, and left `symbol` in `*symbol`.
        Callback = "callback" (name: CString, size: i32, kind: u64, index: i32, symbol: u64)
            [flags: u64, link: u64, info: u64],
        /// `get_section_bytes` gave a section.
        Section = "section" (index: i64, bytes: Bytes),
        /// `get_relocation_info_count` succeeded.
        RelocationCount = "relocation_count" (count: u64, version: i32),
        /// `get_relocation_info` gave the relocations for the section whose index is `link`.
        Relocations = "relocations" (index: i64, link: i64, entries: Vec<Relocation>),
        /// `expr_into_block` gave these bytes.
        Block = "block" (bytes: Bytes),
        /// `errmsg_` gave this text, perhaps in the error's own buffer.
        Message = "message" (text: Option<CString>) [in_buffer: bool],
        /// `seterrhand` gave back this handler.
        Previous = "previous" (handler: Option<Handler>),
        /// The library has the ABI of SGI's libdwarf. If so, this is the first event.
        Sgi = "sgi" (),
        /// The transcript has been reduced to what it means. If so, this is the first event.
        Projected = "projected" (),
        /// A consumer would learn this from a section or a block, which the call with the index
        /// `asked_by` is to answer for.
        Says = "says" (place: CString, fact: CString, asked_by: u64),
        /// The library broke a promise about memory.
        Breach = "breach" (breach: Breach),
    }
}

/// A symbolic relocation, written as `[KIND LENGTH OFFSET SYMBOL]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Relocation {
    /// A `Dwarf_Rel_Type`.
    pub kind: u8,
    /// The size of the field.
    pub length: u8,
    /// Where the field is in its section.
    pub offset: u64,
    /// What it is relocated against.
    pub symbol: u64,
}

impl Argument for Relocation {
    fn parse(word: &str, scope: &Scope) -> Result<Self, String> {
        let malformed = || format!("{} is not [KIND LENGTH OFFSET SYMBOL]", text::quote(word));
        let [kind, length, offset, symbol] = Vec::<u64>::parse(word, scope)?[..] else {
            return Err(malformed());
        };
        Ok(Self {
            kind: kind.try_into().map_err(|_| malformed())?,
            length: length.try_into().map_err(|_| malformed())?,
            offset,
            symbol,
        })
    }

    fn print(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, length) = (self.kind.into(), self.length.into());
        vec![kind, length, self.offset, self.symbol].print(out)
    }
}
