//! `.debug_macinfo`: what the preprocessor did.

use crate::constants::*;
use crate::store::{Bytes, Grown};
use crate::{FileId, Producer, Result, SectionId, Sections};

/// An entry of `.debug_macinfo`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Macro<'a> {
    /// A `#define`.
    Define {
        /// The line of the directive.
        line: u64,
        /// The macro's name, with its parameter list if it has one.
        name: &'a [u8],
        /// Its replacement text, which is written after a space.
        value: Option<&'a [u8]>,
    },
    /// An `#undef`.
    Undefine {
        /// The line of the directive.
        line: u64,
        /// The macro's name.
        name: &'a [u8],
    },
    /// The start of an included file.
    StartFile {
        /// The line of the `#include`.
        line: u64,
        /// The file that is included.
        file: FileId,
    },
    /// The end of an included file.
    EndFile,
    /// An entry whose meaning a vendor defines.
    Vendor {
        /// Its number.
        constant: u64,
        /// Its text.
        text: &'a [u8],
    },
}

impl Producer {
    /// Appends an entry to `.debug_macinfo`.
    ///
    /// The nesting of files is not checked, and it is for the caller to give the root a
    /// `DW_AT_macro_info`.
    pub fn add_macro(&mut self, entry: Macro<'_>) -> Result<()> {
        self.check_open()?;
        self.macros.atomically(|out| entry.write(out))
    }
}

impl Macro<'_> {
    fn write(self, out: &mut Bytes) -> Result<()> {
        let mut begin = |kind: DwMacinfo, number| out.push(kind.0).and_then(|()| out.uleb(number));
        match self {
            Self::Define { line, name, value } => {
                begin(DW_MACINFO_define, line)?;
                out.text(name)?;
                if value.is_some() {
                    out.push(b' ')?;
                }
                out.string(value.unwrap_or_default())
            }
            Self::Undefine { line, name } => {
                begin(DW_MACINFO_undef, line)?;
                out.string(name)
            }
            Self::StartFile { line, file } => {
                begin(DW_MACINFO_start_file, line)?;
                Ok(out.uleb(file.0)?)
            }
            Self::EndFile => Ok(out.push(DW_MACINFO_end_file.0)?),
            Self::Vendor { constant, text } => {
                begin(DW_MACINFO_vendor_ext, constant)?;
                out.string(text)
            }
        }
    }
}

pub(crate) fn write(entries: &mut Bytes, sections: &mut Sections) -> Grown {
    entries.push(0)?;
    sections.add_plain(SectionId::Macinfo, entries)
}
