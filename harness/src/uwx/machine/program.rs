//! An assembled program: what the machine runs.

use super::place::Item;
use crate::uwx::language::Record;

/// Why a statement is no part of a valid program.
pub type Refusal = &'static str;

/// Refuses a statement unless it meets a condition.
pub fn require(condition: bool, refusal: Refusal) -> Result<(), Refusal> {
    condition.then_some(()).ok_or(refusal)
}

/// Instruction slots in a bundle.
pub const BUNDLE_SLOTS: u64 = 3;
/// Bytes in a bundle.
const BUNDLE_BYTES: u64 = 16;
/// The offset of the first function in the text.
const TEXT_START: u64 = 0x1000;
/// The number of the first stacked register.
pub const FIRST_STACKED: u8 = 32;
/// The bytes above its stack pointer that a function leaves to its callees.
pub const SCRATCH_AREA: i64 = 16;
/// The predicates that a call preserves: p0-p5 and p16-p63.
pub const PRESERVED_PREDICATES: u64 = !0xffc0;

/// The choices that hold for a whole program.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// Decides every value, NaT bit and predicate, and where the stacks and the text begin.
    pub seed: u64,
    pub big_endian: bool,
    /// Whether the unwind table has 32-bit words.
    pub narrow: bool,
}

/// Functions, of which the first is the outermost, and the points at which they are stopped.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub settings: Settings,
    pub functions: Vec<Function>,
    /// In the order in which a run reaches them.
    pub stops: Vec<Stop>,
}

impl Program {
    /// The offset of each function in the text.
    pub fn starts(&self) -> impl Iterator<Item = u64> {
        self.functions.iter().scan(TEXT_START, |next, function| {
            Some(std::mem::replace(next, *next + code_offset(function.slots)))
        })
    }

    /// The unwind table.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        let entries = self
            .functions
            .iter()
            .zip(self.starts())
            .map(|(function, start)| Entry {
                start,
                size: code_offset(function.slots),
                records: &function.records,
            });
        entries.filter(|entry| !entry.records.is_empty())
    }
}

/// A function in the unwind table of a program.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    /// Its offset in the text.
    pub start: u64,
    /// Its size in bytes.
    pub size: u64,
    /// Its descriptors.
    pub records: &'a [Record],
}

/// The offset of a slot from its function: that of its bundle, plus its number in the bundle.
pub fn code_offset(slot: u64) -> u64 {
    slot / BUNDLE_SLOTS * BUNDLE_BYTES + slot % BUNDLE_SLOTS
}

/// A point just before an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Stop {
    /// The index of the statement that asks for it.
    pub statement: usize,
    pub function: usize,
    pub slot: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    /// What happens in which slot, in order. The other slots hold no-ops.
    pub code: Vec<(u64, Op)>,
    /// The length: whole bundles.
    pub slots: u64,
    /// The branch register in which it expects the return address.
    pub link: u8,
    /// Its descriptors. A function with none has no entry in the table.
    pub records: Vec<Record>,
    /// The slot from which it is a frame of the system's own kind, and the code of that kind.
    pub abi: Option<(u64, u16)>,
}

#[derive(Clone, Debug)]
pub enum Op {
    /// Puts the stack pointer `depth` bytes below the caller's, and makes the moves all at once.
    /// The last move of an item whose predicate is set counts.
    Settle {
        depth: i64,
        moves: Vec<Move>,
    },
    Alloc(Shape),
    /// Rotates the registers so many times.
    Rotate(u8),
    Call(usize),
    /// Calls the same function, until so many more frames are on the stack.
    Recurse(u16),
    Return,
}

#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub item: Item,
    pub predicate: u8,
    pub to: Cell,
}

/// A register or a stack slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cell {
    Gr(u8),
    Br(u8),
    Fr(u8),
    /// So many bytes above the caller's stack pointer.
    Stack(i64),
    /// The special register in which the caller left this item.
    Special(Item),
}

impl Cell {
    /// Where a call through the branch register `link` leaves an item.
    pub fn home(item: Item, link: u8) -> Self {
        match item {
            Item::Rp => Self::Br(link),
            Item::Gr(n) => Self::Gr(n),
            Item::Br(n) => Self::Br(n),
            Item::Fr(n) => Self::Fr(n),
            special => Self::Special(special),
        }
    }
}

/// The sizes of the parts of a register frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shape {
    /// Inputs included.
    pub locals: u8,
    pub outputs: u8,
    /// The first so many locals rotate.
    pub rotating: u8,
}

impl Shape {
    /// The most registers in a frame.
    pub const LARGEST: u8 = 96;

    pub fn size(self) -> u8 {
        self.locals.saturating_add(self.outputs)
    }
}
