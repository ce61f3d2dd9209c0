//! Lists the records of a descriptor area that is in memory.

use super::parse::{self, Source};
use super::{Malformed, Record, Region};
use core::ops::Range;

/// An iterator over the records of a descriptor area. It ends after the first error.
#[derive(Clone, Debug)]
pub struct Records<'a> {
    rest: &'a [u8],
    length: usize,
    region: Option<Region>,
}

/// A record, and how it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item<'a> {
    /// Its bytes within the area.
    pub range: Range<usize>,
    /// Its encoding.
    pub format: Format,
    /// Its meaning.
    pub record: Record<'a>,
}

/// A malformed record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("byte {offset}: {cause}")]
pub struct RecordError {
    /// Where in the area the record starts.
    pub offset: usize,
    /// What is wrong with it.
    pub cause: Malformed,
}

/// The encodings, by the names that the Itanium software conventions give them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "the names are the standard's")]
#[rustfmt::skip]
pub enum Format {
    R1, R2, R3,
    P1, P2, P3, P4, P5, P6, P7, P8, P9, P10,
    B1, B2, B3, B4,
    X1, X2, X3, X4,
}

impl Format {
    /// The format of a well-formed record that starts with `first`.
    fn of(first: u8, in_body: bool) -> Self {
        match (first, in_body) {
            (0x00..0x40, _) => Self::R1,
            (0x40..0x60, _) => Self::R2,
            (0x60..0x80, _) => Self::R3,
            (0xf9, _) => Self::X1,
            (0xfa, _) => Self::X2,
            (0xfb, _) => Self::X3,
            (0xfc, _) => Self::X4,
            (0x80..0xc0, true) => Self::B1,
            (0xc0..0xe0, true) => Self::B2,
            (0xe0, true) => Self::B3,
            (_, true) => Self::B4,
            (0x80..0xa0, _) => Self::P1,
            (0xa0..0xb0, _) => Self::P2,
            (0xb0..0xb8, _) => Self::P3,
            (0xb8, _) => Self::P4,
            (0xb9, _) => Self::P5,
            (0xc0..0xe0, _) => Self::P6,
            (0xe0..0xf0, _) => Self::P7,
            (0xf0, _) => Self::P8,
            (0xf1, _) => Self::P9,
            _ => Self::P10,
        }
    }
}

/// The contents of a P4 record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpillMask<'a> {
    bytes: &'a [u8],
    slots: u64,
}

impl<'a> SpillMask<'a> {
    /// What each slot of the region saves: 0 nothing, or the next 1 FR, 2 GR or 3 BR.
    pub fn marks(self) -> impl Iterator<Item = u8> + use<'a> {
        (0..self.slots).map(move |slot| parse::mark(self.bytes[(slot / 4) as usize], slot))
    }
}

impl<'a> Records<'a> {
    /// Starts at the first byte of `area`, which follows the info block's header.
    pub fn new(area: &'a [u8]) -> Self {
        Self {
            rest: area,
            length: area.len(),
            region: None,
        }
    }

    fn offset(&self) -> usize {
        self.length - self.rest.len()
    }

    fn record(&mut self, first: u8) -> Result<Record<'a>, Malformed> {
        let source = &mut self.rest;
        match self.region.filter(|_| !parse::is_header(first)) {
            None => Ok(Record::Region(
                *self.region.insert(parse::region(first, source)?),
            )),
            Some(region) if region.is_body => {
                parse::body_record(first, source, |record, _| Ok(Record::Body(record)))
            }
            Some(region) => parse::prologue_record(first, region.length, source, |record, _| {
                Ok(Record::Prologue(record))
            }),
        }
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Result<Item<'a>, RecordError>;

    fn next(&mut self) -> Option<Self::Item> {
        let offset = self.offset();
        let first = *self.rest.split_off_first()?;
        Some(match self.record(first) {
            Ok(record) => Ok(Item {
                range: offset..self.offset(),
                format: Format::of(first, matches!(record, Record::Body(_))),
                record,
            }),
            Err(cause) => {
                self.rest = &[];
                Err(RecordError { offset, cause })
            }
        })
    }
}

impl<'a> Source for &'a [u8] {
    type Error = Malformed;
    type Mask = SpillMask<'a>;

    fn next_byte(&mut self) -> Result<Option<u8>, Malformed> {
        Ok(self.split_off_first().copied())
    }

    fn spill_mask(&mut self, slots: u64) -> Result<SpillMask<'a>, Malformed> {
        let length = usize::try_from(slots.div_ceil(4)).unwrap_or(usize::MAX);
        let bytes = self.split_off(..length).ok_or(Malformed::CutShort)?;
        Ok(SpillMask { bytes, slots })
    }
}
