//! The sections that a producer handed out, gathered from a transcript.

use std::ffi::CStr;

use gimli::Reader;

use super::relocation::{self, Relocation};
use super::{Replay, Slice, Success, Target, store};
use crate::Transcript;
use crate::dwarf::{self, Dwarf, Event};

macro_rules! kinds {
    ($($kind:ident = $name:literal,)*) => {
        /// One of the sections that a producer writes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind {
            $(#[doc = concat!("`", $name, "`.")] $kind,)*
        }

        impl Kind {
            /// Every kind.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            /// The section's name.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }
        }
    };
}

kinds! {
    Info = ".debug_info",
    Abbrev = ".debug_abbrev",
    Line = ".debug_line",
    Frame = ".debug_frame",
    Aranges = ".debug_aranges",
    Macinfo = ".debug_macinfo",
    Pubnames = ".debug_pubnames",
    Weaknames = ".debug_weaknames",
    Funcnames = ".debug_funcnames",
    Typenames = ".debug_typenames",
    Varnames = ".debug_varnames",
    Str = ".debug_str",
}

impl Kind {
    /// The kinds of name table.
    pub const NAMES: [Self; 5] = [
        Self::Pubnames,
        Self::Weaknames,
        Self::Funcnames,
        Self::Typenames,
        Self::Varnames,
    ];

    /// Whether the section is one unit, which starts with its length.
    pub fn is_one_unit(self) -> bool {
        !matches!(self, Self::Abbrev | Self::Frame | Self::Macinfo | Self::Str)
    }
}

/// A section that the callback was told of, with whatever the caller read of it.
#[derive(Clone, Debug)]
pub struct Piece<'t> {
    /// The name that the callback was given.
    pub name: &'t CStr,
    /// The size that the callback was given.
    pub size: i32,
    /// The index that the callback returned.
    pub index: i64,
    /// The symbol that the callback stored.
    pub symbol: u64,
    /// The debug section that it is, or holds the relocations of, if its name is known.
    pub kind: Option<Kind>,
    /// If its name is that of relocations, whether it says that they have explicit addends.
    pub explicit_addends: Option<bool>,
    /// Its bytes, as they were first read.
    pub bytes: Option<&'t [u8]>,
    /// Its symbolic relocations, as they were first read.
    pub entries: Option<&'t [dwarf::Relocation]>,
}

impl<'t> Piece<'t> {
    fn new(name: &'t CStr, size: i32, index: i32, symbol: u64) -> Self {
        let whole = name.to_bytes();
        let (stem, explicit_addends) =
            match (whole.strip_prefix(b".rela"), whole.strip_prefix(b".rel")) {
                (Some(stem), _) => (stem, Some(true)),
                (_, Some(stem)) => (stem, Some(false)),
                _ => (whole, None),
            };
        let kind = Kind::ALL
            .iter()
            .copied()
            .find(|kind| kind.name().as_bytes() == stem);
        Self {
            name,
            size,
            index: index.into(),
            symbol,
            kind,
            explicit_addends,
            bytes: None,
            entries: None,
        }
    }

    /// Whether it comes from `dwarf_get_relocation_info`, and not as bytes.
    pub fn is_array(&self, target: Target) -> bool {
        target.symbolic && self.explicit_addends.is_some()
    }

    /// The size that the callback should have been given, if the caller read the section.
    pub fn true_size(&self) -> Option<usize> {
        // Symbolic relocations are counted as Elf32_Rel or Elf64_Rela.
        let entry = if self.explicit_addends == Some(true) {
            24
        } else {
            8
        };
        self.bytes
            .map(<[u8]>::len)
            .or(self.entries.map(|entries| entries.len() * entry))
    }

    /// Whether the caller read it.
    pub fn was_read(&self) -> bool {
        self.bytes.is_some() || self.entries.is_some()
    }
}

/// A debug section, ready to be read.
#[derive(Clone, Debug)]
pub struct Section<'t> {
    /// Which it is.
    pub kind: Kind,
    /// Its bytes as they were handed out.
    pub raw: &'t [u8],
    /// Its bytes with each addend in its field, and with a unit's length set to the true one.
    pub linked: Vec<u8>,
    /// Its relocations, in the order of their table.
    pub relocations: Vec<Relocation>,
}

/// All that one producer handed out.
#[derive(Clone, Debug)]
pub struct Output<'t> {
    /// The machine that it is for.
    pub target: Target,
    /// What the callback was told of, in order.
    pub pieces: Vec<Piece<'t>>,
    /// The debug sections that were read, in order.
    pub sections: Vec<Section<'t>>,
}

/// How far a caller has read one producer's output.
#[derive(Clone, Default)]
struct Cursors {
    /// How often it has gone back to the start.
    rewinds: usize,
    /// Where to look for the next section, and for the next array of relocations.
    next: [usize; 2],
}

impl<'t> Output<'t> {
    /// The output of each producer of a replay, in the order of [`Replay::requests`].
    pub fn gather(replay: &Replay<'_>, transcript: &'t Transcript<Dwarf>) -> Vec<Self> {
        let empty = |target| Self {
            target,
            pieces: Vec::new(),
            sections: Vec::new(),
        };
        let mut outputs: Vec<_> = replay
            .requests
            .iter()
            .map(|request| empty(request.target))
            .collect();
        let mut cursors = vec![Cursors::default(); outputs.len()];
        for (statement, event) in &transcript.events {
            let expected = replay.expectations.get(*statement);
            if let Some(&Ok(Success::Delivery(producer))) = expected.map(|call| &call.outcome) {
                let rewinds = &replay.requests[producer].rewinds;
                let rewinds = rewinds.partition_point(|rewind| rewind <= statement);
                let cursors = &mut cursors[producer];
                if cursors.rewinds < rewinds {
                    *cursors = Cursors {
                        rewinds,
                        next: [0; 2],
                    };
                }
                outputs[producer].receive(event, cursors);
            }
        }
        outputs.iter_mut().for_each(Self::link);
        outputs
    }

    /// The section of this kind, if it was read.
    pub fn section(&self, kind: Kind) -> Option<&Section<'t>> {
        self.sections.iter().find(|section| section.kind == kind)
    }

    /// What the callback was told of the section of this kind, or else of its relocations.
    pub fn piece(&self, kind: Kind, relocations: bool) -> Option<&Piece<'t>> {
        let mut pieces = self.pieces.iter();
        pieces.find(|piece| {
            piece.kind == Some(kind) && piece.explicit_addends.is_some() == relocations
        })
    }

    /// Whether there is a section of this kind, of which the caller did not read all.
    pub fn lacks(&self, kind: Kind) -> bool {
        let mut pieces = self.pieces.iter();
        pieces.any(|piece| piece.kind == Some(kind) && !piece.was_read())
    }

    /// The symbol that stands for the start of a section.
    pub fn symbol(&self, kind: Kind) -> Option<u64> {
        self.piece(kind, false).map(|piece| piece.symbol)
    }

    /// The linked bytes of a section, which are empty if it was not read.
    pub fn slice(&self, kind: Kind) -> Slice<'_> {
        let bytes = self.section(kind).map(|section| &section.linked[..]);
        Slice::new(bytes.unwrap_or_default(), self.target.endian)
    }

    fn receive(&mut self, event: &'t Event, cursors: &mut Cursors) {
        match event {
            Event::Callback {
                name,
                size,
                index,
                symbol,
                ..
            } => {
                self.pieces.push(Piece::new(name, *size, *index, *symbol));
            }
            Event::Section { index, bytes } => {
                if let Some(piece) = self.next(*index, false, cursors) {
                    piece.bytes.get_or_insert(&bytes.0);
                }
            }
            Event::Relocations { index, entries, .. } => {
                if let Some(piece) = self.next(*index, true, cursors) {
                    piece.entries.get_or_insert(entries);
                }
            }
            _ => {}
        }
    }

    /// The piece that a result is a reading of. Several may have one index, so their order counts.
    fn next(&mut self, index: i64, array: bool, cursors: &mut Cursors) -> Option<&mut Piece<'t>> {
        let cursor = &mut cursors.next[usize::from(array)];
        let position = (*cursor..self.pieces.len())
            .chain(0..*cursor)
            .find(|&position| {
                let piece = &self.pieces[position];
                piece.index == index && piece.is_array(self.target) == array
            })?;
        *cursor = position + 1;
        Some(&mut self.pieces[position])
    }

    fn link(&mut self) {
        let kinds = self
            .pieces
            .iter()
            .filter(|piece| piece.explicit_addends.is_none());
        for (kind, raw) in kinds.filter_map(|piece| piece.kind.zip(piece.bytes)) {
            if self.section(kind).is_some() {
                continue;
            }
            let table = self.piece(kind, true);
            let mut linked = raw.to_vec();
            let relocations = table.map(|table| relocation::apply(table, self.target, &mut linked));
            if kind.is_one_unit() && raw.len() >= 4 {
                store(&mut linked[..4], raw.len() as u64 - 4, self.target.endian);
            }
            self.sections.push(Section {
                kind,
                raw,
                linked,
                relocations: relocations.unwrap_or_default(),
            });
        }
    }
}

impl Section<'_> {
    /// The length that the section's unit claims.
    pub fn unit_length(&self, target: Target) -> gimli::Result<u32> {
        Slice::new(self.raw, target.endian).read_u32()
    }
}
