//! Reads an info block from the target, a word at a time and no further than needed.

use super::{Fault, MAX_DESCRIPTOR_BYTES};
use crate::cache::Evidence;
use crate::record::parse::{self, Source};
use crate::{ByteOrder, Error, InfoBlock, Target, Width};

/// The descriptor area of an info block in the target.
pub(super) struct Stream<'a, 'b, T> {
    /// Borrowed, so that refilling does not force the other fields out of machine registers.
    pub reader: &'a mut Reader<'b, T>,
    /// The bytes that have been read and not used yet, the next one lowest.
    buffer: u64,
    buffered: u64,
    /// The slot that is wanted, counted from the start of the current region.
    pub slot: u64,
}

/// Reads consecutive words, and notes each as evidence.
pub(super) struct Reader<'a, T> {
    pub target: &'a mut T,
    pub evidence: Evidence<'a>,
    width: Width,
    address: u64,
    /// How many more bytes may be read.
    allowed: u64,
    /// Whether the area goes on after those.
    oversized: bool,
}

/// For each kind of mark in a spill mask, how many of them lie before the wanted slot.
pub(super) type MarkCounts = [u32; 4];

impl<'a, 'b, T> Stream<'a, 'b, T> {
    #[inline(always)]
    pub fn new(reader: &'a mut Reader<'b, T>, slot: u64) -> Self {
        Self {
            reader,
            buffer: 0,
            buffered: 0,
            slot,
        }
    }
}

impl<'a, T: Target> Reader<'a, T> {
    /// Reads the header of `block`.
    #[inline(always)]
    pub fn open(
        target: &'a mut T,
        evidence: Evidence<'a>,
        order: ByteOrder,
        block: InfoBlock,
    ) -> Result<Self, Error> {
        let InfoBlock { address, width, .. } = block;
        let mut reader = Reader {
            target,
            evidence,
            width,
            address,
            allowed: 0,
            oversized: false,
        };
        let header = match width {
            Width::Bits32 => reader.word()? + (reader.word()? << 32),
            Width::Bits64 => reader.word()?,
        };
        let length = Width::Bits32.truncate(Width::Bits64.value(header, order)) * width.bytes();
        reader.allowed = length.min(MAX_DESCRIPTOR_BYTES);
        reader.oversized = length > MAX_DESCRIPTOR_BYTES;
        Ok(reader)
    }

    #[inline(always)]
    fn word(&mut self) -> Result<u64, Error> {
        let address = self.address;
        let word = self
            .width
            .read(self.target, address)
            .ok_or(Error::UnreadableInfo(address))?;
        self.evidence.push(word);
        self.address = address.wrapping_add(self.width.bytes());
        Ok(word)
    }

    /// The next bytes of the descriptor area and their number, which is zero at its end.
    #[inline(never)]
    fn descriptors(&mut self) -> Result<(u64, u64), Error> {
        if self.allowed == 0 {
            return if self.oversized {
                Err(Error::TooComplex)
            } else {
                Ok((0, 0))
            };
        }
        let word = match self.word() {
            Ok(word) => word,
            Err(_) if self.width == Width::Bits64 => self.half_word()?,
            Err(error) => return Err(error),
        };
        self.allowed -= self.width.bytes();
        Ok((word, self.width.bytes()))
    }

    /// Goes on in halves of words: the second may be what is unreadable, and never be needed.
    #[cold]
    fn half_word(&mut self) -> Result<u64, Error> {
        self.width = Width::Bits32;
        self.evidence.spoil();
        self.word()
    }
}

impl<T: Target> Source for Stream<'_, '_, T> {
    type Error = Fault;
    type Mask = MarkCounts;

    #[inline(always)]
    fn next_byte(&mut self) -> Result<Option<u8>, Fault> {
        if self.buffered == 0 {
            core::hint::cold_path();
            (self.buffer, self.buffered) = self.reader.descriptors()?;
            if self.buffered == 0 {
                return Ok(None);
            }
        }
        let byte = self.buffer as u8;
        self.buffer >>= 8;
        self.buffered -= 1;
        Ok(Some(byte))
    }

    #[inline(always)]
    fn spill_mask(&mut self, slots: u64) -> Result<MarkCounts, Fault> {
        // Once the region is over every save has happened, whatever the marks say.
        let passed = if self.slot < slots { self.slot } else { 0 };
        let mut counts = MarkCounts::default();
        for first in (0..slots).step_by(4) {
            let byte = self.byte()?;
            for slot in (first..passed).take(4) {
                counts[usize::from(parse::mark(byte, slot))] += 1;
            }
        }
        Ok(counts)
    }
}
