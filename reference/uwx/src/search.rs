//! The search for a function's entry in an unwind table.
//!
//! Every binary search of a table begins with the same few entries, so their starts are kept as
//! *signposts*. These only steer: a result rests on words that were read for it, and if the
//! signposts have led astray, they are dropped and the search is repeated.

use crate::{ByteOrder, Error, InfoBlock, Table, Target};
use allocator_api2::{alloc::Allocator, vec::Vec};
use core::hint::{cold_path, select_unpredictable};

const SIGNPOSTS: usize = 512;

/// The entry of a function.
#[derive(Clone, Copy, Default)]
pub(crate) struct Entry {
    pub address: u64,
    /// As they were read.
    pub words: [u64; 3],
}

pub(crate) struct Searcher<A: Allocator> {
    /// The key of each signpost, then the start that its entry once had. A key is the address
    /// of the table plus the index of the entry, and so never zero.
    signposts: Vec<u64, A>,
}

impl<A: Allocator> Searcher<A> {
    pub fn new(allocator: A) -> Result<Self, Error> {
        let mut signposts = Vec::new_in(allocator);
        signposts.try_reserve_exact(2 * SIGNPOSTS)?;
        signposts.resize(2 * SIGNPOSTS, 0);
        Ok(Self { signposts })
    }

    /// Finds the entry whose range contains `ip`, and its info block.
    #[inline(always)]
    pub fn search(
        &mut self,
        target: &mut impl Target,
        table: Table,
        order: ByteOrder,
        ip: u64,
    ) -> Result<Option<(InfoBlock, Entry)>, Error> {
        let width = table.width;
        let offset = width.truncate(ip.wrapping_sub(table.text_base));
        let (first, entry_size) = (width.truncate(table.start), 3 * width.bytes());
        let count = (width.truncate(table.end).saturating_sub(first) / 3) >> width.bytes().ilog2();
        let value = |word| width.value(word, order);
        let mut read = |address| {
            width
                .read(target, address)
                .ok_or(Error::UnreadableTable(address))
        };
        if count == 0 {
            return Ok(None);
        }

        let (keys, starts) = self.signposts[..2 * SIGNPOSTS].split_at_mut(SIGNPOSTS);
        for is_retry in [false, true] {
            if is_retry {
                keys.fill(0);
            }
            // Only the last entry that starts at or below the offset can contain it.
            let (mut key, mut candidates) = (first, count);
            while candidates > 1 {
                let middle = key + candidates / 2;
                let signpost = middle as usize % SIGNPOSTS;
                if keys[signpost] != middle {
                    cold_path();
                    starts[signpost] = value(read(first + (middle - first) * entry_size)?);
                    keys[signpost] = middle;
                }
                key = select_unpredictable(starts[signpost] <= offset, middle, key);
                candidates -= candidates / 2;
            }

            let index = key - first;
            let address = first + index * entry_size;
            let start = read(address)?;
            if value(start) > offset {
                match index {
                    0 => break,
                    _ => continue,
                }
            }
            let end = read(address + width.bytes())?;
            if value(end) > offset {
                let info = read(address + 2 * width.bytes())?;
                let absolute = |word| width.address(table.text_base.wrapping_add(value(word)));
                let block = InfoBlock {
                    address: absolute(info),
                    function_start: absolute(start),
                    width,
                };
                let words = [start, end, info];
                return Ok(Some((block, Entry { address, words })));
            }
            if index + 1 == count || value(read(address + entry_size)?) > offset {
                break;
            }
        }
        Ok(None)
    }
}
