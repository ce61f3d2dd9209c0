//! Typed ids that know their producer.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::{Error, Result};

/// The kinds of thing that an [`Id`] can name.
pub mod kind {
    /// A debugging information entry.
    #[derive(Clone, Copy, PartialEq, Eq, Hash)]
    pub enum Die {}
    /// A location expression.
    #[derive(Clone, Copy, PartialEq, Eq, Hash)]
    pub enum Expression {}
    /// A common information entry.
    #[derive(Clone, Copy, PartialEq, Eq, Hash)]
    pub enum Cie {}
    /// A frame description entry.
    #[derive(Clone, Copy, PartialEq, Eq, Hash)]
    pub enum Fde {}
}

/// Names a debugging information entry.
pub type DieId = Id<kind::Die>;
/// Names a location expression.
pub type ExpressionId = Id<kind::Expression>;
/// Names a common information entry.
pub type CieId = Id<kind::Cie>;
/// Names a frame description entry.
pub type FdeId = Id<kind::Fde>;

/// Names something in one producer. Any other refuses it with [`Error::ForeignId`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Id<Kind> {
    /// The owner in the high half, the index in the low half.
    bits: u64,
    kind: PhantomData<Kind>,
}

impl<Kind> Id<Kind> {
    /// How many of its kind the producer made before this one.
    #[inline]
    pub fn index(&self) -> u32 {
        self.bits as u32
    }

    /// The id as a number. A producer's successive ids of one kind are successive numbers.
    #[inline]
    pub fn to_bits(&self) -> u64 {
        self.bits
    }

    /// The reverse of [`to_bits`](Self::to_bits).
    #[inline]
    pub fn from_bits(bits: u64) -> Self {
        Self {
            bits,
            kind: PhantomData,
        }
    }
}

impl<Kind> fmt::Debug for Id<Kind> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = type_name::<Kind>().rsplit(':').next().unwrap_or_default();
        write!(formatter, "{kind}({})", self.index())
    }
}

/// The identity of a producer, as the bits of its first id.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Owner(u64);

impl Owner {
    #[inline]
    pub fn unique() -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        Self(u64::from(COUNT.fetch_add(1, Ordering::Relaxed)) << 32)
    }

    #[inline]
    pub fn id<Kind>(self, index: u32) -> Id<Kind> {
        Id::from_bits(self.0 + u64::from(index))
    }

    /// The position of `id` in this owner's table of `count` items.
    #[inline]
    pub fn index<Kind>(self, id: Id<Kind>, count: u32) -> Result<u32> {
        if id.bits.wrapping_sub(self.0) < count.into() {
            Ok(id.index())
        } else {
            Err(Error::ForeignId(id.bits))
        }
    }
}
