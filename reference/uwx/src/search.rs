//! The search for a function's entry in an unwind table.
//!
//! Every binary search of a table begins with the same few entries, so their starts are kept as
//! *signposts*. These only steer: a result rests on words that were read for it, and if the
//! signposts have led astray, they are dropped and the search is repeated.

use crate::{ByteOrder, Error, InfoBlock, Table, Target};
use core::hint::select_unpredictable;

const SIGNPOSTS: usize = 512;

/// The entry of a function.
pub(crate) struct Entry {
    pub address: u64,
    /// As they were read.
    pub words: [u64; 3],
    pub block: InfoBlock,
}

/// The start that an entry once had.
#[derive(Clone, Copy)]
struct Signpost {
    /// The address of the table plus the index of the entry; never zero.
    key: u64,
    start: u64,
}

pub(crate) struct Searcher {
    signposts: [Signpost; SIGNPOSTS],
}

impl Searcher {
    pub const NEW: Self = Self {
        signposts: [Signpost { key: 0, start: 0 }; _],
    };

    /// Finds the entry whose range contains `ip`.
    #[inline(always)]
    pub fn search(
        &mut self,
        target: &mut impl Target,
        table: Table,
        order: ByteOrder,
        ip: u64,
    ) -> Result<Option<Entry>, Error> {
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

        for is_retry in [false, true] {
            if is_retry {
                *self = Self::NEW;
            }
            // Only the last entry that starts at or below the offset can contain it.
            let (mut index, mut candidates) = (0, count);
            while candidates > 1 {
                let middle = index + candidates / 2;
                let key = first + middle;
                let signpost = &mut self.signposts[key as usize % SIGNPOSTS];
                if signpost.key != key {
                    let start = value(read(first + middle * entry_size)?);
                    *signpost = Signpost { key, start };
                }
                index = select_unpredictable(signpost.start <= offset, middle, index);
                candidates -= candidates / 2;
            }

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
                return Ok(Some(Entry {
                    address,
                    words,
                    block,
                }));
            }
            if index + 1 == count || value(read(address + entry_size)?) > offset {
                break;
            }
        }
        Ok(None)
    }
}
