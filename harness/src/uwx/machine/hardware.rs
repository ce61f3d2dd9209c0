//! The registers, the memory stack and the register backing store.

use std::collections::HashMap;

use foldhash::fast::FixedState;
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use super::place::{Item, PerItem};
use super::program::{FIRST_STACKED, Shape};

/// The bits of an address that choose its bit in a collection of NaT bits.
const NAT_BIT_FIELD: u64 = 0x1f8;
const ROTATING_FRS: u8 = 96;
const ROTATING_PREDICATES: u8 = 48;

/// The contents of a register. Only a floating-point register has a second word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Content {
    pub words: [u64; 2],
    pub nat: bool,
}

impl From<u64> for Content {
    fn from(word: u64) -> Self {
        Self {
            words: [word, 0],
            nat: false,
        }
    }
}

/// A source of values that nothing else has.
#[derive(Clone, Debug)]
pub struct Noise(SplitMix64);

impl Noise {
    pub fn new(seed: u64) -> Self {
        Self(SplitMix64::seed_from_u64(seed))
    }

    pub fn word(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A value for a general register.
    pub fn integer(&mut self) -> Content {
        Content {
            words: [self.word(), 0],
            nat: self.word() & 1 == 1,
        }
    }

    /// A value for a floating-point register.
    pub fn float(&mut self) -> Content {
        Content {
            words: [self.word(), self.word()],
            nat: false,
        }
    }
}

/// The registers that all frames share.
#[derive(Clone, Debug)]
pub struct Registers {
    pub gr: [Content; FIRST_STACKED as usize],
    pub br: [Content; 8],
    pub fr: [Content; 128],
    /// The predicates and the application registers, by the item that each is home to.
    pub special: PerItem<u64>,
}

impl Registers {
    pub fn new(noise: &mut Noise) -> Self {
        let mut registers = Self {
            gr: std::array::from_fn(|_| noise.integer()),
            br: std::array::from_fn(|_| noise.word().into()),
            fr: std::array::from_fn(|_| noise.float()),
            special: PerItem::new(|_| noise.word()),
        };
        registers.gr[0] = Content::default();
        registers.special[Item::Preds] |= 1;
        registers
    }
}

/// The bit that a register stored at `address` has in ar.unat, or in a collection word.
pub fn nat_mask(address: u64) -> u64 {
    1 << ((address & NAT_BIT_FIELD) / 8)
}

/// Sets or clears the bit of a register stored at `address`.
pub fn with_nat(collection: u64, address: u64, nat: bool) -> u64 {
    match nat {
        true => collection | nat_mask(address),
        false => collection & !nat_mask(address),
    }
}

/// Where successive registers go from `base` on: every word but the collections of NaT bits.
pub fn register_addresses(base: u64) -> impl Iterator<Item = u64> {
    registers_by(base, 8)
}

/// The address so many registers from that of another, found by counting them.
pub fn count_registers(from: u64, count: i32) -> Option<u64> {
    let mut addresses = registers_by(from, if count < 0 { -8 } else { 8 }).peekable();
    addresses
        .peek()
        .filter(|&&first| first == from && from.is_multiple_of(8))?;
    addresses.nth(count.unsigned_abs() as usize)
}

fn registers_by(from: u64, stride: i64) -> impl Iterator<Item = u64> {
    let words = std::iter::successors(Some(from), move |address| {
        Some(address.wrapping_add_signed(stride))
    });
    words.filter(|address| address & NAT_BIT_FIELD != NAT_BIT_FIELD)
}

/// The memory stack, and the backing store as it is when every register has been flushed.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    words: HashMap<u64, Word, FixedState>,
    /// The address of each word that is fresh.
    fresh: Vec<u64>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Word {
    value: u64,
    /// Whether a floating-point register was spilled here and in the next word.
    starts_float: bool,
    /// Whether it was stored after the last time that the memory was published.
    is_fresh: bool,
}

impl Memory {
    pub fn load(&self, address: u64) -> u64 {
        self.words.get(&address).map_or(0, |word| word.value)
    }

    pub fn holds_float(&self, address: u64) -> bool {
        self.words
            .get(&address)
            .is_some_and(|word| word.starts_float)
    }

    pub fn store(&mut self, address: u64, value: u64) {
        self.put(address, value, false);
    }

    pub fn store_float(&mut self, address: u64, [first, second]: [u64; 2]) {
        self.put(address, first, true);
        self.put(address + 8, second, false);
    }

    fn put(&mut self, address: u64, value: u64, starts_float: bool) {
        let word = Word {
            value,
            starts_float,
            is_fresh: true,
        };
        if !self
            .words
            .insert(address, word)
            .is_some_and(|old| old.is_fresh)
        {
            self.fresh.push(address);
        }
    }

    /// Gives the words that have been stored since the last time, each after its address.
    pub fn publish(&mut self) -> impl Iterator<Item = (u64, u64)> {
        self.fresh.drain(..).map(|address| {
            let word = self.words.entry(address).or_default();
            word.is_fresh = false;
            (address, word.value)
        })
    }

    /// Reads a stacked register.
    pub fn fill(&self, address: u64) -> Content {
        Content {
            words: [self.load(address), 0],
            nat: self.load(address | NAT_BIT_FIELD) & nat_mask(address) != 0,
        }
    }

    /// Writes a stacked register.
    pub fn flush(&mut self, address: u64, content: Content) {
        self.store(address, content.words[0]);
        let collection = address | NAT_BIT_FIELD;
        self.store(
            collection,
            with_nat(self.load(collection), address, content.nat),
        );
    }
}

/// One function's part of the register stack.
#[derive(Clone, Debug)]
pub struct RegisterFrame {
    shape: Shape,
    /// The address of each register in the order of the backing store, and of the word after.
    addresses: Vec<u64>,
    /// For each rotating register from r32 on, its position in that order.
    renamed: Vec<usize>,
    /// The rename bases of the general and floating-point registers and of the predicates.
    bases: [u8; 3],
}

impl RegisterFrame {
    pub fn new(base: u64, shape: Shape) -> Self {
        let addresses = register_addresses(base).take(usize::from(shape.size()) + 1);
        Self {
            shape,
            addresses: addresses.collect(),
            renamed: (0..usize::from(shape.rotating)).collect(),
            bases: [0; 3],
        }
    }

    /// The frame that a callee starts with: this one's outputs.
    pub fn for_callee(&self) -> Self {
        let shape = Shape {
            outputs: self.shape.outputs,
            ..Shape::default()
        };
        Self::new(self.addresses[usize::from(self.shape.locals)], shape)
    }

    pub fn base(&self) -> u64 {
        self.addresses[0]
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The address of a stacked register.
    pub fn address(&self, register: u8) -> u64 {
        let index = usize::from(register - FIRST_STACKED);
        self.addresses[self.renamed.get(index).copied().unwrap_or(index)]
    }

    /// The current frame marker.
    pub fn marker(&self) -> u64 {
        let [gr, fr, predicates] = self.bases;
        let fields = [
            (self.shape.size(), 0),
            (self.shape.locals, 7),
            (self.shape.rotating / 8, 14),
            (gr, 18),
            (fr, 25),
            (predicates, 32),
        ];
        let shifted = fields.map(|(field, shift)| u64::from(field) << shift);
        shifted.iter().sum()
    }

    /// Resizes the frame. New registers get new values.
    pub fn alloc(&mut self, shape: Shape, memory: &mut Memory, noise: &mut Noise) {
        let kept = usize::from(self.shape.size());
        *self = Self::new(self.base(), shape);
        for &address in self.addresses.iter().take(shape.size().into()).skip(kept) {
            memory.flush(address, noise.integer());
        }
    }

    /// Ends one round of a pipelined loop: what r32 held is now in r33.
    pub fn rotate(&mut self) {
        if !self.renamed.is_empty() {
            self.renamed.rotate_right(1);
        }
        let sizes = [self.shape.rotating, ROTATING_FRS, ROTATING_PREDICATES];
        for (base, size) in self.bases.iter_mut().zip(sizes) {
            *base = base.checked_sub(1).unwrap_or(size.saturating_sub(1));
        }
    }

    /// Carries the frame to another backing store, and overwrites it in this one.
    pub fn switch(&mut self, base: u64, memory: &mut Memory, noise: &mut Noise) {
        let size = usize::from(self.shape.size());
        let values: Vec<_> = self.addresses[..size]
            .iter()
            .map(|&at| memory.fill(at))
            .collect();
        for &address in &self.addresses[..size] {
            memory.flush(address, noise.integer());
        }
        self.addresses = register_addresses(base).take(size + 1).collect();
        for (&address, value) in self.addresses.iter().zip(values) {
            memory.flush(address, value);
        }
    }
}
