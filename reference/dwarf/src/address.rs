//! Addresses and ranges of addresses that a linker will fill in.

use crate::output::{Relocation, RelocationKind, RelocationTarget, Writer};
use crate::store::Grown;
use crate::{Config, Error, RelocationStyle, Result};

/// A symbol of the caller's: an index in an ELF symbol table or, with symbolic relocations, any number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Symbol(pub u64);

impl Symbol {
    /// No symbol: the address is absolute.
    pub const NONE: Self = Self(0);

    /// The address `offset` bytes after this symbol.
    #[inline]
    pub const fn plus(self, offset: u64) -> Address {
        Address {
            symbol: self,
            offset,
        }
    }
}

/// A symbol's address plus an offset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Address {
    /// What the offset is measured from.
    pub symbol: Symbol,
    /// The offset. It must fit the address size, as an unsigned or a sign-extended number.
    pub offset: u64,
}

impl Address {
    /// An address that needs no relocation.
    #[inline]
    pub const fn absolute(address: u64) -> Self {
        Symbol::NONE.plus(address)
    }
}

/// Where a [`Range`] ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// After this many bytes.
    Length(u64),
    /// At this address, which needs a symbol and [`RelocationStyle::Symbolic`].
    Until(Address),
}

/// The addresses of some code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    /// The first address. It gets a relocation even against [`Symbol::NONE`].
    pub start: Address,
    /// Where the range ends.
    pub extent: Extent,
}

impl Range {
    /// The `length` bytes from `start`.
    #[inline]
    pub const fn new(start: Address, length: u64) -> Self {
        Self {
            start,
            extent: Extent::Length(length),
        }
    }

    #[inline]
    pub(crate) fn check(self, config: Config) -> Result<CheckedRange> {
        let start = self.start;
        config.check_address(start.offset)?;
        let (length, end_symbol) = match self.extent {
            Extent::Length(length) => {
                config.check_address(length)?;
                (length, Symbol::NONE)
            }
            Extent::Until(Address {
                symbol: Symbol::NONE,
                offset,
            }) => {
                return Err(Error::MissingSymbol(offset));
            }
            Extent::Until(end) if config.relocations == RelocationStyle::Stream => {
                return Err(Error::EndSymbolInStream(end.symbol));
            }
            Extent::Until(end) => {
                let length = end.offset.wrapping_sub(start.offset);
                config
                    .check_address(length)
                    .or(config.check_address(end.offset))?;
                (length, end.symbol)
            }
        };
        Ok(CheckedRange {
            start,
            length,
            end_symbol,
        })
    }
}

/// A range that the target can hold, as `.debug_frame` and `.debug_aranges` write it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CheckedRange {
    start: Address,
    length: u64,
    end_symbol: Symbol,
}

impl CheckedRange {
    #[inline(always)]
    pub fn write(&self, out: &mut Writer) -> Grown {
        let size = out.config.address_size.bytes();
        out.relocated_address(self.start)?;
        if self.end_symbol != Symbol::NONE {
            let end = self
                .end_symbol
                .plus(self.start.offset.wrapping_add(self.length));
            let pair = [
                (RelocationKind::LengthStart, self.start),
                (RelocationKind::LengthEnd, end),
            ];
            for (kind, address) in pair {
                out.push_relocation(Relocation {
                    offset: out.data.len(),
                    size,
                    kind,
                    target: RelocationTarget::Symbol(address.symbol),
                    addend: address.offset,
                })?;
            }
        }
        out.uint(self.length, size)
    }
}
