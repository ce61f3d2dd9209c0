//! The program that every unwinder walks: an unwind table, and a stack that leads through it.

use std::ops::Range;

use anyhow::{Result, ensure};
use lockstep::uwx::table::UnwindTable;
use lockstep_uwx::*;
use object::Endianness;

/// The number of frames of a walk.
pub const DEPTH: usize = 64;
/// Every frame has all 96 stacked registers as locals.
const LOCALS: i32 = 96;
const BACKING_STORE: u64 = 0x6000_0800_0000_0000;
/// The value of every word that no walk depends on. It can pass for an address or a frame marker.
pub const FILLER: u64 = 0x3060;

/// A function's addresses, and where its descriptors lie in the text.
pub struct Function {
    pub addresses: Range<u64>,
    pub descriptors: Range<usize>,
}

#[derive(Clone, Copy)]
pub struct Memory {
    pub text: &'static [u8],
    pub table: Table,
    pub order: ByteOrder,
    backing_store: &'static [u64],
}

pub struct Program {
    pub memory: Memory,
    pub functions: Vec<Function>,
    /// Where the walk starts. Its last step leads back here.
    pub first_ip: u64,
}

pub fn context(ip: u64) -> Context {
    let locals = LOCALS as u64;
    Context {
        ip,
        sp: 0x6000_0fff_0000_0000,
        bsp: add_to_bsp(BACKING_STORE, DEPTH as i32 * LOCALS),
        cfm: locals + (locals << 7),
    }
}

impl Function {
    pub fn middle(&self) -> u64 {
        self.addresses.start.midpoint(self.addresses.end) & !15
    }
}

impl Program {
    pub fn new(found: &UnwindTable<'static>) -> Result<Self> {
        let text_base = found.text_base;
        let function = |entry: lockstep::uwx::table::Entry| {
            let start = entry.info as usize + 8;
            Some(Function {
                addresses: text_base + entry.start..text_base + entry.end,
                descriptors: start..start + found.info(entry)?.1.len(),
            })
        };
        let functions: Vec<_> = found.entries().filter_map(function).collect();
        let mut memory = Memory {
            text: found.text,
            table: Table {
                text_base,
                start: text_base + found.range.start as u64,
                end: text_base + found.range.end as u64,
                width: if found.narrow {
                    Width::Bits32
                } else {
                    Width::Bits64
                },
            },
            order: match found.endian {
                Endianness::Little => ByteOrder::Little,
                Endianness::Big => ByteOrder::Big,
            },
            backing_store: &[],
        };
        let (first_ip, backing_store) = link(memory, &functions)?;
        memory.backing_store = backing_store.leak();
        Ok(Self {
            memory,
            functions,
            first_ip,
        })
    }
}

/// Makes functions from all over the table call each other, and gives the first IP and the backing store.
fn link(memory: Memory, functions: &[Function]) -> Result<(u64, Vec<u64>)> {
    let mut unwinder = Unwinder::new(memory, memory.order)?;
    let mut saves = |context| {
        unwinder.start(context);
        let mut index = |marker| match unwinder.location(marker) {
            Ok(Location::BackingStore(address)) => Some((address - BACKING_STORE) as usize / 8),
            _ => None,
        };
        index(Register::RP).zip(index(Register::PFS))
    };
    let mut ips: Vec<_> = functions.iter().map(Function::middle).collect();
    ips.retain(|&ip| saves(context(ip)).is_some());
    ensure!(
        !ips.is_empty(),
        "no function keeps b0 and ar.pfs in stacked registers"
    );

    let ip = |depth: usize| ips[depth % DEPTH * ips.len() / DEPTH];
    let mut words = vec![FILLER; (DEPTH + 2) * 100];
    let mut frame = context(ip(0));
    for depth in 1..=DEPTH {
        let (rp, pfs) = saves(frame).expect("the function was chosen for this");
        (words[rp], words[pfs]) = (ip(depth), frame.cfm);
        (frame.ip, frame.bsp) = (ip(depth), add_to_bsp(frame.bsp, -LOCALS));
    }
    Ok((ip(0), words))
}

impl Memory {
    #[inline(always)]
    pub fn bytes<const N: usize>(&self, address: u64) -> Option<[u8; N]> {
        // The lower half is enough, and makes a swizzled address plain.
        let offset = address.wrapping_sub(self.table.text_base) as u32 as usize;
        self.text.get(offset..)?.first_chunk().copied()
    }

    /// A word of either stack.
    #[inline(always)]
    pub fn word(&self, address: u64) -> u64 {
        let index = address.wrapping_sub(BACKING_STORE) / 8;
        *self.backing_store.get(index as usize).unwrap_or(&FILLER)
    }
}

/// A table in the manner of GCC's, for when no real one is given.
pub fn made_up_table() -> UnwindTable<'static> {
    const FUNCTIONS: usize = 2000;
    const DESCRIPTORS: [&[u8]; 4] = [
        // b0 and ar.pfs in stacked registers; then with a memory frame; with predicates and a
        // second exit; and with r4 and r5 spilled.
        b"\x46\x21\x06\xe6\x00\xe4\x02\x61\x5a",
        b"\x46\x23\x09\xe6\x00\xe0\x01\x04\xe4\x05\x61\x57\xc0\x02",
        b"\x46\xa8\x0c\xe6\x00\xe8\x02\xe0\x03\x12\xe4\x07\x3e\x81\xc0\x01\x61\x36\xa1\xc0\x02",
        b"\x46\x25\x08\xd3\xb8\x00\x88\xe6\x00\xe0\x01\x03\xe4\x02\x61\x58\xc0\x03",
    ];
    let (mut entries, mut blocks) = (Vec::new(), Vec::new());
    for index in 0..FUNCTIONS {
        // Each kind is half as common as the one before, as a rule.
        let descriptors = DESCRIPTORS[(index.trailing_zeros() as usize).min(3)];
        let start = 0x10_0000 + 0x200 * index;
        for word in [start, start + 0x200, 24 * FUNCTIONS + blocks.len()] {
            entries.extend((word as u64).to_le_bytes());
        }
        blocks.extend(((1 << 48) + descriptors.len().div_ceil(8) as u64).to_le_bytes());
        blocks.extend(descriptors);
        blocks.resize(blocks.len().next_multiple_of(8), 0);
    }
    UnwindTable {
        text_base: 0x4000_0000_0000_0000,
        range: 0..entries.len(),
        text: [entries, blocks].concat().leak(),
        narrow: false,
        endian: Endianness::Little,
    }
}
