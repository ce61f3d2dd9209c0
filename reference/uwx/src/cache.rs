//! Remembers how to step from each IP, and the bytes that said so.
//!
//! All storage is reserved up front and filled from the front. When any of it runs out,
//! the whole cache starts afresh, so nothing here allocates or needs an eviction policy.

use crate::register::{Set, Tracked};
use crate::{Error, FrameLayout, InfoBlock, Place, Table, Target, Width, search};
use allocator_api2::{alloc::Allocator, vec::Vec};
use core::hint::cold_path;

const ENTRIES: usize = 512;
/// The index is at most half full, so that probing is short and always ends.
const INDEX_BITS: u32 = (2 * ENTRIES).ilog2();
const PLACES: usize = 2 * ENTRIES;
const WORDS: usize = 8 * ENTRIES;
/// A result that rests on more words than this is not cached.
const MAX_EVIDENCE: usize = 256;
const VACANT: u16 = u16::MAX;

/// When a cached result is checked against the unwind data that it came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CachePolicy {
    /// On its first use in each walk, so the target may change freely between walks.
    #[default]
    CheckEachWalk,
    /// On its first use after [`flush_cache`](crate::Unwinder::flush_cache), which the client
    /// promises to call whenever tables or info blocks may have changed.
    TrustUntilFlush,
}

/// What a step restores and from where.
pub(crate) struct Rule {
    /// The places of RP, PSP and PFS.
    pub markers: [Place; 3],
    /// What else must be fetched. `PRIUNAT` is in it if a NaT bit depends on it.
    pub others: Set,
    /// The position in the cache of their places.
    places: u16,
}

/// A rule in the cache. It lasts until the cache is next given a layout.
#[derive(Clone, Copy)]
pub(crate) struct RuleId(usize);

/// All that a result depends on, besides the bytes of the unwind data and their order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Key {
    pub ip: u64,
    /// The [`Origin`], laid out flat, which is quicker to compare.
    addresses: (u64, u64, u64),
    is_table: bool,
    width: Width,
}

/// What a lookup said about the unwind data of an IP.
pub(crate) enum Origin {
    Table(Table),
    InfoBlock(InfoBlock),
}

impl Key {
    #[inline(always)]
    pub fn new(ip: u64, origin: Origin) -> Self {
        let (addresses, is_table, width) = match origin {
            Origin::Table(table) => ((table.text_base, table.start, table.end), true, table.width),
            Origin::InfoBlock(block) => {
                ((block.address, block.function_start, 0), false, block.width)
            }
        };
        Self {
            ip,
            addresses,
            is_table,
            width,
        }
    }

    #[inline(always)]
    pub fn origin(&self) -> Origin {
        let width = self.width;
        match (self.is_table, self.addresses) {
            (true, (text_base, start, end)) => Origin::Table(Table {
                text_base,
                start,
                end,
                width,
            }),
            (false, (address, function_start, _)) => Origin::InfoBlock(InfoBlock {
                address,
                function_start,
                width,
            }),
        }
    }
}

/// The words of an info block that a decoding read.
pub(crate) struct Evidence<'a> {
    words: &'a mut [u64; MAX_EVIDENCE],
    /// Beyond [`MAX_EVIDENCE`] if the words do not vouch for the result.
    count: usize,
}

impl Evidence<'_> {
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
struct Entry {
    key: Key,
    function_start: u64,
    /// The epoch in which the evidence was last seen in the target.
    checked: u64,
    /// The entry that led to the info block, if the key is a table's.
    table_entry: search::Entry,
    info_block: u64,
    words: core::ops::Range<u16>,
}

pub(crate) struct Cache<A: Allocator> {
    pub policy: CachePolicy,
    /// Counts the moments at which unwind data may have changed.
    epoch: u64,
    /// Positions in `entries`, by the hash of the IP. Each IP has at most one.
    index: [u16; 1 << INDEX_BITS],
    entries: Vec<Entry, A>,
    /// The rule of each entry, then perhaps one that is not remembered.
    rules: Vec<Rule, A>,
    places: Vec<Place, A>,
    words: Vec<u64, A>,
    /// The words from here on belong to no entry.
    used_words: usize,
}

impl<A: Allocator + Clone> Cache<A> {
    pub fn new(allocator: A) -> Result<Self, Error> {
        let mut cache = Self {
            policy: CachePolicy::default(),
            epoch: 0,
            index: [VACANT; _],
            entries: Vec::new_in(allocator.clone()),
            rules: Vec::new_in(allocator.clone()),
            places: Vec::new_in(allocator.clone()),
            words: Vec::new_in(allocator),
            used_words: 0,
        };
        cache.entries.try_reserve_exact(ENTRIES)?;
        cache.rules.try_reserve_exact(ENTRIES)?;
        cache.places.try_reserve_exact(PLACES)?;
        cache.words.try_reserve_exact(WORDS)?;
        cache.words.resize(WORDS, 0);
        Ok(cache)
    }
}

impl<A: Allocator> Cache<A> {
    /// Has every entry checked before its next use.
    #[inline]
    pub fn flush(&mut self) {
        self.epoch += 1;
    }

    #[inline]
    pub fn start_walk(&mut self) {
        if self.policy == CachePolicy::CheckEachWalk {
            self.flush();
        }
    }

    /// Drops every entry. Rules that have been handed out stay good.
    pub fn forget(&mut self) {
        self.index.fill(VACANT);
    }

    /// The rule for `key` and the start of its function, if they are known and still right.
    #[inline(always)]
    pub fn get(&mut self, key: &Key, target: &mut impl Target) -> Option<(RuleId, u64)> {
        let position = usize::from(self.index[self.probe(key.ip)]);
        let entry = self
            .entries
            .get_mut(position)
            .filter(|entry| entry.key == *key)?;
        if entry.checked != self.epoch {
            if !entry.is_current(&self.words, target) {
                return None;
            }
            entry.checked = self.epoch;
        }
        Some((RuleId(position), entry.function_start))
    }

    /// Has `decode` work out the layout for `key` from `block`, and remembers it if the evidence
    /// allows.
    #[inline(always)]
    pub fn insert<'a>(
        &mut self,
        key: Key,
        table_entry: search::Entry,
        block: InfoBlock,
        decode: impl FnOnce(Evidence<'_>) -> Result<(&'a FrameLayout, Option<usize>), Error>,
    ) -> Result<RuleId, Error> {
        self.make_room();
        let start = self.used_words;
        let words = self.words[start..]
            .first_chunk_mut()
            .expect("there is room");
        let (layout, count) = decode(Evidence { words, count: 0 })?;
        let rule = self.store(layout);
        if let Some(count) = count {
            self.used_words += count;
            self.index[self.probe(key.ip)] = self.entries.len() as u16;
            self.entries.push(Entry {
                key,
                function_start: block.function_start,
                checked: self.epoch,
                table_entry,
                info_block: block.address,
                words: start as u16..self.used_words as u16,
            });
        }
        Ok(rule)
    }

    /// Reduces `layout` to a rule that is not remembered.
    pub fn compile(&mut self, layout: &FrameLayout) -> RuleId {
        self.make_room();
        self.store(layout)
    }

    /// Makes sure that there is room for one more entry of any size.
    #[inline(always)]
    fn make_room(&mut self) {
        if self.entries.len() == ENTRIES
            || self.places.len() > PLACES - Tracked::COUNT
            || self.used_words > WORDS - MAX_EVIDENCE
        {
            self.clear();
        }
    }

    #[inline(always)]
    fn store(&mut self, layout: &FrameLayout) -> RuleId {
        let mut others = layout.saved().without(Set::MARKERS);
        others.remove(Tracked::PRIUNAT);
        if !layout.in_memory(Set::GRS).is_empty() {
            others.insert(Tracked::PRIUNAT);
        }
        self.rules.truncate(self.entries.len());
        self.rules.push(Rule {
            markers: [
                layout.place(Tracked::RP),
                layout.place(Tracked::PSP),
                layout.place(Tracked::PFS),
            ],
            others,
            places: self.places.len() as u16,
        });
        for register in others {
            self.places.push(layout.place(register));
        }
        RuleId(self.entries.len())
    }

    #[inline(always)]
    pub fn rule(&self, RuleId(position): RuleId) -> &Rule {
        &self.rules[position]
    }

    /// The places of `rule.others`, followed by unrelated ones.
    #[inline(always)]
    pub fn other_places(&self, rule: &Rule) -> &[Place] {
        &self.places[rule.places.into()..]
    }

    #[cold]
    fn clear(&mut self) {
        self.forget();
        self.entries.clear();
        self.places.clear();
        self.used_words = 0;
    }

    /// The element of the index that has `ip`, or else the one that would get it.
    #[inline(always)]
    fn probe(&self, ip: u64) -> usize {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let mut at = (ip.wrapping_mul(GOLDEN_RATIO) >> (u64::BITS - INDEX_BITS)) as usize;
        while self
            .entries
            .get(usize::from(self.index[at]))
            .is_some_and(|entry| entry.key.ip != ip)
        {
            at = (at + 1) % self.index.len();
        }
        at
    }
}

impl Entry {
    /// Whether the target still has the words that this came from.
    #[inline(never)]
    fn is_current(&self, words: &[u64], target: &mut impl Target) -> bool {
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
