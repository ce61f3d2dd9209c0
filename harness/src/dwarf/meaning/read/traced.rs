//! Tells where each item ends, for those of gimli's iterators that do not.

use std::borrow::Cow;
use std::cell::Cell;

use gimli::{Reader, ReaderOffsetId, Result, RunTimeEndian};

use crate::dwarf::meaning::Slice;

/// Part of a section, which notes how far into the section anything has read.
#[derive(Clone, Copy, Debug)]
pub struct Traced<'a, 't> {
    pub slice: Slice<'a>,
    section: Slice<'a>,
    reach: &'t Cell<usize>,
}

impl<'a, 't> Traced<'a, 't> {
    pub fn new(section: Slice<'a>, reach: &'t Cell<usize>) -> Self {
        Self {
            slice: section,
            section,
            reach,
        }
    }

    fn note(&self) {
        self.reach
            .set(self.reach.get().max(self.slice.offset_from(self.section)));
    }
}

impl Reader for Traced<'_, '_> {
    type Endian = RunTimeEndian;
    type Offset = usize;

    fn skip(&mut self, len: usize) -> Result<()> {
        self.slice.skip(len).inspect(|()| self.note())
    }

    fn split(&mut self, len: usize) -> Result<Self> {
        let slice = self.slice.split(len)?;
        self.note();
        Ok(Self { slice, ..*self })
    }

    fn read_slice(&mut self, buffer: &mut [u8]) -> Result<()> {
        self.slice.read_slice(buffer).inspect(|()| self.note())
    }

    fn endian(&self) -> RunTimeEndian {
        self.slice.endian()
    }

    fn len(&self) -> usize {
        self.slice.len()
    }

    fn empty(&mut self) {
        self.slice = self.slice.range_to(..0);
    }

    fn truncate(&mut self, len: usize) -> Result<()> {
        self.slice.truncate(len)
    }

    fn offset_from(&self, base: &Self) -> usize {
        self.slice.offset_from(base.slice)
    }

    fn offset_id(&self) -> ReaderOffsetId {
        self.slice.offset_id()
    }

    fn lookup_offset_id(&self, id: ReaderOffsetId) -> Option<usize> {
        self.slice.lookup_offset_id(id)
    }

    fn find(&self, byte: u8) -> Result<usize> {
        Reader::find(&self.slice, byte)
    }

    fn to_slice(&self) -> Result<Cow<'_, [u8]>> {
        self.slice.to_slice()
    }

    fn to_string(&self) -> Result<Cow<'_, str>> {
        Reader::to_string(&self.slice)
    }

    fn to_string_lossy(&self) -> Result<Cow<'_, str>> {
        Reader::to_string_lossy(&self.slice)
    }
}
