//! The finished sections and their names.

use std::ffi::CStr;

use super::relocation::Relocations;
use crate::store::{Bytes, Store};
use crate::{Config, Relocation};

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

/// A finished section.
#[derive(Debug)]
pub struct Section {
    pub(super) id: SectionId,
    pub(super) data: Bytes,
    pub(super) relocations: Relocations,
}

impl Section {
    /// A section without relocations.
    #[inline]
    pub(crate) fn plain(id: SectionId, data: Bytes) -> Self {
        Self {
            id,
            data,
            relocations: Relocations::default(),
        }
    }

    /// Which section this is.
    pub fn id(&self) -> SectionId {
        self.id
    }

    /// Its bytes.
    pub fn data(&self) -> &[u8] {
        self.data.as_slice()
    }

    /// Its relocations, in order of offset.
    pub fn relocations(&self) -> impl ExactSizeIterator<Item = Relocation> {
        self.relocations.iter()
    }
}

/// The output of a producer, in a form that suits any object file format.
#[derive(Debug)]
pub struct Sections {
    pub(super) config: Config,
    pub(super) list: Store<Section>,
}

impl Sections {
    pub(crate) fn new(config: Config, list: Store<Section>) -> Self {
        Self { config, list }
    }

    /// The sections, in the order of [`SectionId::ALL`].
    pub fn iter(&self) -> std::slice::Iter<'_, Section> {
        self.list.as_slice().iter()
    }

    /// One section, if it was made.
    pub fn get(&self, id: SectionId) -> Option<&Section> {
        self.iter().find(|section| section.id == id)
    }
}

impl<'a> IntoIterator for &'a Sections {
    type Item = &'a Section;
    type IntoIter = std::slice::Iter<'a, Section>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
