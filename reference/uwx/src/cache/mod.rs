//! Remembers how to step from each IP, and the bytes that said so.
//!
//! All storage is reserved up front and filled from the front. When any of it runs out,
//! the whole cache starts afresh, so nothing here allocates or needs an eviction policy.

mod evidence;
mod key;

use crate::register::{Set, Tracked};
use crate::{Error, FrameLayout, InfoBlock, Place, Target, search};
use allocator_api2::{alloc::Allocator, vec::Vec};
pub(crate) use evidence::Evidence;
use evidence::{Entry, MAX_EVIDENCE};
pub(crate) use key::{Key, Origin};

const ENTRIES: usize = 512;
/// The index is at most half full, so that probing is short and always ends.
const INDEX_BITS: u32 = (2 * ENTRIES).ilog2();
const PLACES: usize = 2 * ENTRIES;
const WORDS: usize = 16 * MAX_EVIDENCE;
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
        if self.words.len() < start + MAX_EVIDENCE {
            self.zero_more_words();
        }
        let words = self.words[start..]
            .first_chunk_mut()
            .expect("there is room");
        let (layout, count) = decode(Evidence::new(words))?;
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

    /// Words are zeroed only as they are needed, which keeps a new cache cheap.
    #[cold]
    fn zero_more_words(&mut self) {
        self.words.resize(self.words.len() + MAX_EVIDENCE, 0);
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
