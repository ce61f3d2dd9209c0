//! Draws from a fuzzer's bytes. When they run out, every draw gives its plainest result.

use std::ops::RangeInclusive;

use arbitrary::Unstructured;

/// A kind of input that a case may use. Each case first draws which it does use.
#[derive(Clone, Copy)]
pub enum Feature {
    SpecialSaves,
    SpillArea,
    RegisterRuns,
    NestedPrologues,
    Epilogues,
    Labels,
    LongRegions,
    ManyFunctions,
    Reloading,
    SetRegisters,
    Queries,
    Names,
    /// Names of hundreds of bytes, one after another.
    LongNames,
    Answers,
    Failures,
    Environments,
    SymbolFiles,
    Corruption,
    /// X records, and saves of bsp and ar.bspstore.
    RareRecords,
    /// Legal prologues that no compiler emits: lone times, unmarked spills, saves in r4 to r7.
    Oddities,
    /// Operands that need more than 32 bits, and odd offsets.
    WildOperands,
    /// Null pointers, negative register ids, a starved allocator, frame descriptions with keys.
    Abuse,
}

/// One in so many cases uses each feature. Those that libuwx gets wrong are rare, so that most of
/// a campaign against it survives filtering.
const RARITY: [u8; 22] = [
    2, 2, 3, 2, 2, 3, 4, 12, 4, 3, 2, 3, 6, 4, 8, 6, 12, 10, 12, 16, 20, 10,
];

/// The source of a case's choices.
pub struct Dice<'a, 'b> {
    source: &'a mut Unstructured<'b>,
    features: [bool; RARITY.len()],
}

impl<'a, 'b> Dice<'a, 'b> {
    pub fn new(source: &'a mut Unstructured<'b>) -> Self {
        let mut dice = Self {
            source,
            features: [false; _],
        };
        dice.features = RARITY.map(|rarity| dice.one_in(rarity));
        dice
    }

    pub fn uses(&self, feature: Feature) -> bool {
        self.features[feature as usize]
    }

    /// One time in `n`, if the case uses the feature.
    pub fn rolls(&mut self, feature: Feature, n: u8) -> bool {
        self.uses(feature) && self.one_in(n)
    }

    pub fn one_in(&mut self, n: u8) -> bool {
        self.within(0..=u64::from(n) - 1) == u64::from(n) - 1
    }

    pub fn within(&mut self, range: RangeInclusive<u64>) -> u64 {
        let least = *range.start();
        self.source.int_in_range(range).unwrap_or(least)
    }

    /// A number below `limit`, which is at most 256.
    pub fn below(&mut self, limit: u16) -> u8 {
        self.within(0..=u64::from(limit) - 1) as u8
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.within(0..=choices.len() as u64 - 1) as usize]
    }

    pub fn word(&mut self) -> u64 {
        self.within(0..=u64::MAX)
    }

    /// A number at or beside a power of two, of at most so many bits.
    pub fn edge(&mut self, bits: u64) -> u64 {
        let power = 1u128 << self.within(0..=bits);
        let near = power + u128::from(self.below(4)) - 1;
        (near - u128::from(near > 0)).min((1 << bits) - 1) as u64
    }

    /// Any word, often at an edge.
    pub fn value(&mut self) -> u64 {
        if self.one_in(3) {
            self.edge(64)
        } else {
            self.word()
        }
    }

    /// An operand of a record: mostly up to `usual`, at times at an edge of its encoding.
    pub fn operand(&mut self, usual: u64) -> u64 {
        if self.rolls(Feature::WildOperands, 6) {
            self.edge(64)
        } else if self.one_in(8) {
            self.edge(26)
        } else {
            self.within(0..=usual)
        }
    }

    /// A count of registers, up or down, within one of a multiple of the distance between two
    /// collections of NaT bits.
    pub fn slots_by_collection(&mut self) -> i32 {
        let multiple = self.pick(&[63, 64]) * self.pick(&[1, 1, 1, 2, 3, 7]);
        (multiple + self.pick(&[0, -1, 1])) * self.pick(&[1, -1])
    }

    /// What `draw` gives, one time in `n`.
    pub fn maybe<T>(&mut self, n: u8, draw: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.one_in(n).then(|| draw(self))
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for index in 1..items.len() {
            items.swap(index, index - self.within(0..=index as u64) as usize);
        }
    }
}
