//! The words that a cached result came from, and the check that the target still has them.

use super::Key;
use crate::{Target, Width, search};
use core::hint::cold_path;

/// A result that rests on more words than this is not cached.
pub(super) const MAX_EVIDENCE: usize = 256;

/// The words of an info block that a decoding read.
pub(crate) struct Evidence<'a> {
    words: &'a mut [u64; MAX_EVIDENCE],
    /// Beyond [`MAX_EVIDENCE`] if the words do not vouch for the result.
    count: usize,
}

impl<'a> Evidence<'a> {
    #[inline]
    pub(super) fn new(words: &'a mut [u64; MAX_EVIDENCE]) -> Self {
        Self { words, count: 0 }
    }

    #[inline]
    pub fn push(&mut self, word: u64) {
        if let Some(next) = self.words.get_mut(self.count) {
            *next = word;
        }
        self.count += 1;
    }

    /// The number of words, if they vouch for the result.
    #[inline]
    pub fn count(&self) -> Option<usize> {
        (self.count <= MAX_EVIDENCE).then_some(self.count)
    }

    /// Notes that the result depends on more than the words.
    pub fn spoil(&mut self) {
        self.count = usize::MAX / 2;
    }
}

/// What a remembered rule rests on.
pub(super) struct Entry {
    pub key: Key,
    pub function_start: u64,
    /// The epoch in which the evidence was last seen in the target.
    pub checked: u64,
    /// The entry that led to the info block, if the key is a table's.
    pub table_entry: search::Entry,
    pub info_block: u64,
    pub words: core::ops::Range<u16>,
}

impl Entry {
    /// Whether the target still has the words that this came from.
    #[inline(never)]
    pub fn is_current(&self, words: &[u64], target: &mut impl Target) -> bool {
        match self.key.width {
            Width::Bits32 => self.is_current_as(Width::Bits32, words, target),
            Width::Bits64 => self.is_current_as(Width::Bits64, words, target),
        }
    }

    /// Inlined for each width, which is then a constant.
    #[inline(always)]
    fn is_current_as(&self, width: Width, words: &[u64], target: &mut impl Target) -> bool {
        let entry = &self.table_entry;
        // The entry comes first: only while it is unchanged is the block known to be readable.
        if self.key.is_table && !has_words(target, width, entry.address, &entry.words) {
            return false;
        }
        let words = &words[self.words.start.into()..self.words.end.into()];
        has_words(target, width, self.info_block, words)
    }
}

#[inline(always)]
fn has_words(target: &mut impl Target, width: Width, mut address: u64, words: &[u64]) -> bool {
    for &word in words {
        let Some(now) = width.read(target, address) else {
            cold_path();
            return false;
        };
        if now != word {
            cold_path();
            return false;
        }
        address = address.wrapping_add(width.bytes());
    }
    true
}
