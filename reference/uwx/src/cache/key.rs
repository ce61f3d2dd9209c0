//! What the cache knows a result by.

use crate::{InfoBlock, Table, Width};

/// All that a result depends on, besides the bytes of the unwind data and their order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Key {
    pub ip: u64,
    /// The [`Origin`], laid out flat, which is quicker to compare.
    addresses: (u64, u64, u64),
    pub is_table: bool,
    pub width: Width,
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
