//! The sections that there are, and their names.

use std::ffi::CStr;

/// Declares [`SectionId`] with the name of each section and of its two kinds of relocation section.
macro_rules! sections {
    ($($id:ident $name:literal,)*) => {
        /// One of the sections that a producer can make.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum SectionId {
            $(#[doc = concat!("`", $name, "`")] $id,)*
        }

        impl SectionId {
            /// Every section, in the order of the output.
            pub const ALL: &[Self] = &[$(Self::$id),*];
        }

        static NAMES: &[[Name; 3]] = &[$([
            Name::new(concat!($name, "\0")),
            Name::new(concat!(".rel", $name, "\0")),
            Name::new(concat!(".rela", $name, "\0")),
        ]),*];
    };
}

sections! {
    Info ".debug_info",
    Abbrev ".debug_abbrev",
    Line ".debug_line",
    Frame ".debug_frame",
    Aranges ".debug_aranges",
    Macinfo ".debug_macinfo",
    Pubnames ".debug_pubnames",
    Weaknames ".debug_weaknames",
    Funcnames ".debug_funcnames",
    Typenames ".debug_typenames",
    Varnames ".debug_varnames",
    Str ".debug_str",
}

/// A section's name, for Rust and for C.
pub(super) struct Name {
    pub text: &'static str,
    pub terminated: &'static CStr,
}

impl Name {
    const fn new(with_nul: &'static str) -> Self {
        let Ok(terminated) = CStr::from_bytes_with_nul(with_nul.as_bytes()) else {
            unreachable!()
        };
        Self {
            text: with_nul.split_at(terminated.count_bytes()).0,
            terminated,
        }
    }
}

impl SectionId {
    /// The section's name in an ELF file.
    pub fn name(self) -> &'static str {
        self.name_of(SectionKind::Data).text
    }

    #[inline]
    pub(super) fn name_of(self, kind: SectionKind) -> &'static Name {
        &NAMES[self as usize][kind as usize]
    }
}

/// What an ELF section holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SectionKind {
    /// DWARF.
    Data,
    /// Relocations whose addends are in their fields.
    Rel,
    /// Relocations with their own addends.
    Rela,
}
