//! An imaginary program in which every register and word says where it came from.

use lockstep_uwx::*;
use std::collections::{HashMap, HashSet};

pub const TEXT: u64 = 0x4000_0000_0000_0000;
/// The first function. Each has [`FUNCTION_SIZE`] bytes, and as many follow it that are in none.
pub const FUNCTION: u64 = TEXT + 0x10_0000;
pub const FUNCTION_SIZE: u64 = 0x400;
pub const GP: u64 = 0x6000_0000_0020_0000;
pub const SP: u64 = 0x7_0000;
pub const BSP: u64 = 0x9_0000;
/// 40 registers, of which 32 are locals.
pub const CFM: u64 = 40 + (32 << 7);

/// Something that the unwinder can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    Text(u64),
    Stack(u64),
    BackingStore(u64),
    Register(Register),
}

impl Cell {
    /// What the cell holds unless a test has changed it. No two are the same.
    pub fn mark(self) -> u64 {
        let (kind, address) = match self {
            Self::Text(address) => (1, address),
            Self::Stack(address) => (2, address),
            Self::BackingStore(address) => (3, address),
            Self::Register(register) => (4, register.id().into()),
        };
        (kind << 56) ^ (address << 20)
    }
}

/// A word of the memory stack, counted in bytes from [`SP`].
pub fn stack(offset: i64) -> Cell {
    Cell::Stack(SP.wrapping_add_signed(offset))
}

/// One of r32-r94 of the first frame.
pub fn stacked(number: u8) -> Cell {
    Cell::BackingStore(BSP + 8 * u64::from(number - 32))
}

pub fn first_value(register: Register) -> u64 {
    Cell::Register(register).mark()
}

/// The context at an instruction slot of the function at `start`.
pub fn context(start: u64, slot: u64) -> Context {
    Context {
        ip: start + slot / 3 * 16 + slot % 3,
        sp: SP,
        bsp: BSP,
        cfm: CFM,
    }
}

pub fn hex(text: &str) -> Vec<u8> {
    text.split_whitespace()
        .map(|byte| u8::from_str_radix(byte, 16).unwrap())
        .collect()
}

#[derive(Clone)]
pub struct Program {
    /// The table and then the info blocks, from the text base on.
    pub text: Vec<u8>,
    pub table: Table,
    pub changed: HashMap<Cell, u64>,
    /// In the text these are single bytes.
    pub unreadable: HashSet<Cell>,
    pub reads: Vec<Cell>,
}

impl Program {
    /// A Linux program of one function, with these descriptors in hexadecimal.
    pub fn new(descriptors: &str) -> Self {
        Self::of(&[hex(descriptors)], TEXT, Width::Bits64, ByteOrder::Little)
    }

    pub fn of(functions: &[Vec<u8>], text_base: u64, width: Width, order: ByteOrder) -> Self {
        let size = if width == Width::Bits32 { 4 } else { 8 };
        let encode = |value: u64, size: usize| match order {
            ByteOrder::Little => value.to_le_bytes()[..size].to_vec(),
            ByteOrder::Big => value.to_be_bytes()[8 - size..].to_vec(),
        };
        let table_size = 3 * size * functions.len();
        let (mut entries, mut blocks) = (Vec::new(), Vec::new());
        for (descriptors, index) in functions.iter().zip(0..) {
            let start = FUNCTION - TEXT + 2 * FUNCTION_SIZE * index;
            for word in [
                start,
                start + FUNCTION_SIZE,
                (table_size + blocks.len()) as u64,
            ] {
                entries.extend(encode(word, size));
            }
            blocks.extend(encode(
                (1 << 48) + descriptors.len().div_ceil(size) as u64,
                8,
            ));
            blocks.extend(descriptors);
            blocks.resize(blocks.len().next_multiple_of(size), 0);
        }
        Self {
            text: [entries, blocks].concat(),
            table: Table {
                text_base,
                start: text_base,
                end: text_base + table_size as u64,
                width,
            },
            changed: HashMap::new(),
            unreadable: HashSet::new(),
            reads: Vec::new(),
        }
    }

    pub fn with(mut self, cell: Cell, value: u64) -> Self {
        self.changed.insert(cell, value);
        self
    }

    pub fn without(mut self, cell: Cell) -> Self {
        self.unreadable.insert(cell);
        self
    }

    fn read(&mut self, cell: Cell) -> Option<u64> {
        self.reads.push(cell);
        (!self.unreadable.contains(&cell)).then(|| *self.changed.get(&cell).unwrap_or(&cell.mark()))
    }
}

impl Target for Program {
    fn look_up(&mut self, _: Query) -> Result<Answer<'_>, Error> {
        Ok(Answer {
            gp: Some(GP),
            ..Unwind::Table(self.table).into()
        })
    }

    fn read_unwind_data<const N: usize>(&mut self, address: u64) -> Option<[u8; N]> {
        self.reads.push(Cell::Text(address));
        let is_unreadable = |n| {
            self.unreadable
                .contains(&Cell::Text(address.wrapping_add(n)))
        };
        if !self.unreadable.is_empty() && (0..N as u64).any(is_unreadable) {
            return None;
        }
        let offset = address.wrapping_sub(self.table.text_base);
        let offset = match self.table.width {
            Width::Bits32 => offset as u32 as usize,
            Width::Bits64 => offset as usize,
        };
        self.text.get(offset..)?.first_chunk().copied()
    }

    fn read_stack(&mut self, address: u64) -> Option<u64> {
        self.read(Cell::Stack(address))
    }

    fn read_backing_store(&mut self, address: u64) -> Option<u64> {
        self.read(Cell::BackingStore(address))
    }

    fn read_register(&mut self, register: Register) -> Option<u64> {
        self.read(Cell::Register(register))
    }

    fn read_float_register(&mut self, register: Register) -> Option<[u64; 2]> {
        self.read_register(register).map(|word| [word, !word])
    }
}
