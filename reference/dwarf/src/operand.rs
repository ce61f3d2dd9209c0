//! The operands of expression operations and call frame instructions.

use crate::config::check_fits;
use crate::cursor::NUMBER;
use crate::store::Bytes;
use crate::{Config, Result};

/// An integer that can be an operand. A signed one is sign-extended.
pub trait Operand {
    /// The operand's 64 bits.
    fn bits(self) -> u64;
}

macro_rules! operand_types {
    ($($integer:ty)*) => {$(
        impl Operand for $integer {
            #[inline]
            fn bits(self) -> u64 {
                self as u64
            }
        }
    )*};
}
operand_types!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

/// The operands of an opcode, made from `()`, an integer or a pair of integers.
///
/// The opcode decides how each is encoded. A missing operand is 0 and a spare one is ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operands(pub u64, pub u64);

impl From<()> for Operands {
    #[inline]
    fn from((): ()) -> Self {
        Self(0, 0)
    }
}

impl<A: Operand> From<A> for Operands {
    #[inline]
    fn from(only: A) -> Self {
        Self(only.bits(), 0)
    }
}

impl<A: Operand, B: Operand> From<(A, B)> for Operands {
    #[inline]
    fn from((first, second): (A, B)) -> Self {
        Self(first.bits(), second.bits())
    }
}

/// What follows an opcode.
#[derive(Clone, Copy)]
pub(crate) enum Layout {
    Nothing,
    /// An integer of this many bytes.
    Fixed(u8),
    Uleb,
    Sleb,
    UlebUleb,
    UlebSleb,
}

impl Layout {
    #[inline]
    pub fn address(config: Config) -> Self {
        Self::Fixed(config.address_size.bytes())
    }

    /// Appends `opcode` and its operands.
    #[inline(always)]
    pub fn write(
        self,
        opcode: u8,
        operands: Operands,
        config: Config,
        out: &mut Bytes,
    ) -> Result<()> {
        let Operands(first, second) = operands;
        if let Self::Fixed(size) = self {
            check_fits(first, size)?;
        }
        Ok(out.encode::<{ 1 + 2 * NUMBER }>(
            #[inline(always)]
            |out| {
                out.byte(opcode);
                match self {
                    Self::Nothing => {}
                    Self::Fixed(size) => out.uint(first, size, config.endian),
                    Self::Uleb => out.uleb(first),
                    Self::Sleb => out.sleb(first as i64),
                    Self::UlebUleb => {
                        out.uleb(first);
                        out.uleb(second);
                    }
                    Self::UlebSleb => {
                        out.uleb(first);
                        out.sleb(second as i64);
                    }
                }
            },
        )?)
    }
}
