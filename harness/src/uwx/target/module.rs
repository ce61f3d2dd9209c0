//! A module's unwind table and info blocks, as they lie in the target's memory.

use std::collections::BTreeMap;

use crate::uwx::language::{INFO_VERSION, MODULE_SIZE, Name, Space};

/// Where the table and the info blocks lie, from a module's base.
const TABLE_OFFSET: u64 = 0x100;
const INFO_OFFSET: u64 = 0x0800_0000;
const HEADER_SIZE: u64 = 8;

/// One entry of an unwind table, with its info block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// Its offset from the module's base.
    pub start: u64,
    /// The offset just past it.
    pub end: u64,
    /// The upper half of the info header.
    pub header: u32,
    /// Its name, if the client knows one.
    pub name: Option<Name>,
    /// The descriptors, before they are padded with zeros to whole words.
    pub descriptors: Vec<u8>,
}

impl Function {
    /// A nameless function with these descriptors.
    pub fn new(start: u64, size: u64, descriptors: Vec<u8>) -> Self {
        let end = start.saturating_add(size);
        Self {
            start,
            end,
            header: INFO_VERSION,
            name: None,
            descriptors,
        }
    }
}

/// A range of text with one unwind table, which is always sorted and free of overlaps.
#[derive(Clone, Debug)]
pub struct Module {
    /// The text base.
    pub base: u64,
    /// The size of the text.
    pub size: u64,
    /// Whether the table has 32-bit words.
    pub narrow: bool,
    /// Bits of the table's flags, which have no meaning.
    pub flags: u32,
    /// The global pointer, if the client knows it.
    pub gp: Option<u64>,
    /// Its name, if the client knows one.
    pub name: Option<Name>,
    /// Each function that was ever added, after the offset of its info block.
    blocks: Vec<(u64, Function)>,
    /// The index in `blocks` of each function in the table, by its start.
    entries: BTreeMap<u64, usize>,
    /// The values of `entries`, once they have been read.
    table: std::cell::OnceCell<Vec<usize>>,
}

impl Module {
    /// A module with no functions. The base is cut to a bundle, and to 32 bits if it is narrow.
    pub fn new(base: u64, narrow: bool) -> Self {
        Self {
            base: cut(base & !15, narrow),
            size: MODULE_SIZE,
            narrow,
            flags: 0,
            gp: None,
            name: None,
            blocks: Vec::new(),
            entries: BTreeMap::new(),
            table: Default::default(),
        }
    }

    /// Enters a function in the table, in place of those that it overlaps.
    pub fn add(&mut self, mut function: Function) {
        function.start = cut(function.start & !15, self.narrow).min(cut(!0, self.narrow) - 16);
        function.end = function.end.clamp(function.start + 1, cut(!0, self.narrow));
        while let Some((&start, &index)) = self.entries.range(..function.end).next_back()
            && self.blocks[index].1.end > function.start
        {
            self.entries.remove(&start);
        }
        let offset = self.blocks_end();
        self.entries.insert(function.start, self.blocks.len());
        self.blocks.push((offset, function));
        self.table.take();
    }

    /// The function that was added last, whose descriptors can still grow.
    pub fn newest(&mut self) -> Option<&mut Function> {
        self.blocks.last_mut().map(|(_, function)| function)
    }

    /// The size of a word of the table.
    pub fn word_size(&self) -> u64 {
        if self.narrow { 4 } else { 8 }
    }

    /// The offset of an address, swizzled or not, from the base.
    pub fn offset_of(&self, address: u64) -> u64 {
        cut(address.wrapping_sub(self.base), self.narrow)
    }

    /// The address of an offset. That of a narrow module is swizzled: its top two bits are copied
    /// to the region bits.
    pub fn address_of(&self, offset: u64) -> u64 {
        let address = cut(self.base.wrapping_add(offset), self.narrow);
        if self.narrow {
            address | address >> 30 << 61
        } else {
            address
        }
    }

    /// Whether the address is in the text.
    pub fn contains(&self, address: u64) -> bool {
        self.offset_of(address) < self.size
    }

    /// The function that holds the address, after the address of its info block.
    pub fn find(&self, address: u64) -> Option<(u64, &Function)> {
        let offset = self.offset_of(address);
        let (info, function) = &self.blocks[*self.entries.range(..=offset).next_back()?.1];
        (offset < function.end).then(|| (self.address_of(*info), function))
    }

    /// The addresses of the table, which are not swizzled.
    pub fn table_range(&self) -> std::ops::Range<u64> {
        let start = cut(self.base.wrapping_add(TABLE_OFFSET), self.narrow);
        start..start.wrapping_add(self.entries.len() as u64 * 3 * self.word_size())
    }

    /// The addresses of all info blocks.
    pub fn info_range(&self) -> std::ops::Range<u64> {
        let start = self.address_of(INFO_OFFSET);
        start..start.wrapping_add(self.blocks_end() - INFO_OFFSET)
    }

    fn blocks_end(&self) -> u64 {
        let end = |(offset, last): &(u64, Function)| offset + HEADER_SIZE + self.area_size(last);
        self.blocks.last().map_or(INFO_OFFSET, end)
    }

    /// The size of a function's descriptors with their padding.
    pub fn area_size(&self, function: &Function) -> u64 {
        (function.descriptors.len() as u64).next_multiple_of(self.word_size())
    }

    /// Four aligned bytes of the table or of an info block, with the space that they are in.
    pub fn read(&self, address: u64, big_endian: bool) -> Option<(Space, [u8; 4])> {
        let half_of = |word: u64, at: u64, size: u64| {
            let upper = size == 8 && (at % 8 == 4) != big_endian;
            let half = (word >> if upper { 32 } else { 0 }) as u32;
            if big_endian {
                half.to_be_bytes()
            } else {
                half.to_le_bytes()
            }
        };
        let (table, size) = (self.table_range(), self.word_size());
        let at = address.wrapping_sub(table.start);
        if at < table.end.wrapping_sub(table.start) {
            let order = self
                .table
                .get_or_init(|| self.entries.values().copied().collect());
            let (info, function) = &self.blocks[order[(at / size / 3) as usize]];
            let word = [function.start, function.end, *info][(at / size % 3) as usize];
            return Some((Space::TABLE, half_of(word, at, size)));
        }

        let offset = self.offset_of(address);
        let after = self.blocks.partition_point(|(info, _)| *info <= offset);
        let (info, function) = &self.blocks[after.checked_sub(1)?];
        let (at, area) = (offset - info, self.area_size(function));
        if at >= HEADER_SIZE + area || address != self.address_of(*info).wrapping_add(at) {
            None
        } else if at < HEADER_SIZE {
            let header = u64::from(function.header) << 32 | (area / size);
            Some((Space::HEADER, half_of(header, at, HEADER_SIZE)))
        } else {
            let byte = |index| {
                function
                    .descriptors
                    .get((at - HEADER_SIZE) as usize + index)
            };
            Some((
                Space::DESCRIPTORS,
                std::array::from_fn(|index| *byte(index).unwrap_or(&0)),
            ))
        }
    }
}

fn cut(address: u64, narrow: bool) -> u64 {
    if narrow {
        address & u64::from(u32::MAX)
    } else {
        address
    }
}
