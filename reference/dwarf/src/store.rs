//! A vector whose growth can fail, and what can be appended to one of bytes.

use std::ops::{Index, IndexMut, Range};

use crate::cursor::{Cursor, NUMBER};
use crate::{Endian, Error, Result};

/// The most items in a store. Every index and section size thus fits a C `int`.
const LIMIT: usize = i32::MAX as usize;

/// The size in bytes of a first allocation, which is all that a small unit needs.
const FIRST_ALLOCATION: usize = 256;

/// Why a store could not grow. Smaller than [`Error`], so it is returned in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub(crate) enum Full {
    Memory,
    Limit,
}

impl From<Full> for Error {
    #[inline]
    fn from(full: Full) -> Self {
        match full {
            Full::Memory => Self::OutOfMemory,
            Full::Limit => Self::TooLarge,
        }
    }
}

/// The outcome of adding to a store.
pub(crate) type Grown<T = ()> = Result<T, Full>;

/// A vector with 32-bit indices that never aborts.
#[derive(Debug)]
pub(crate) struct Store<T>(Vec<T>);

pub(crate) type Bytes = Store<u8>;

impl<T> Default for Store<T> {
    #[inline]
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Store<T> {
    #[inline]
    pub fn len(&self) -> u32 {
        self.0.len() as u32
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn as_slice(&self) -> &[T] {
        &self.0
    }

    #[inline]
    pub fn slice(&self, range: Range<u32>) -> &[T] {
        &self.0[range.start as usize..range.end as usize]
    }

    #[inline]
    pub fn into_vec(self) -> Vec<T> {
        self.0
    }

    #[inline]
    pub fn truncate(&mut self, len: u32) {
        self.0.truncate(len as usize);
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) -> Grown {
        // A loop, here and in `reserve`, shows the compiler that the vector's own check is spare.
        while self.0.len() == self.0.capacity() {
            self.grow(1)?;
        }
        self.0.push(item);
        Ok(())
    }

    /// Runs `append`, and takes back what it appended if it fails.
    #[inline(always)]
    pub fn atomically<E>(
        &mut self,
        append: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let len = self.len();
        append(self).inspect_err(|_| self.truncate(len))
    }

    #[inline(always)]
    pub fn reserve(&mut self, more: usize) -> Grown {
        while more > self.0.capacity() - self.0.len() {
            self.grow(more)?;
        }
        Ok(())
    }

    /// Makes the first allocation, or one with room for `more` items and for twice as many as there are.
    #[cold]
    fn grow(&mut self, more: usize) -> Grown {
        let len = self.0.len();
        let grown = if self.0.capacity() == 0 {
            self.0
                .try_reserve_exact(FIRST_ALLOCATION.div_ceil(size_of::<T>()))
        } else if more <= LIMIT - len {
            self.0.try_reserve_exact(len.clamp(more, LIMIT - len))
        } else {
            return Err(Full::Limit);
        };
        grown.map_err(|_| Full::Memory)
    }
}

impl<T: Copy> Store<T> {
    #[inline(always)]
    pub fn extend(&mut self, items: &[T]) -> Grown {
        self.reserve(items.len())?;
        self.0.extend_from_slice(items);
        Ok(())
    }

    /// Appends `count` copies of `item`.
    #[inline]
    pub fn fill(&mut self, item: T, count: u32) -> Grown {
        (0..count).try_for_each(|_| self.push(item))
    }

    /// Copies the items in `range` to `destination`, within the store.
    pub fn copy_within(&mut self, range: Range<u32>, destination: u32) {
        self.0.copy_within(
            range.start as usize..range.end as usize,
            destination as usize,
        );
    }
}

impl<T> Index<u32> for Store<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: u32) -> &T {
        &self.0[index as usize]
    }
}

impl<T> IndexMut<u32> for Store<T> {
    #[inline]
    fn index_mut(&mut self, index: u32) -> &mut T {
        &mut self.0[index as usize]
    }
}

impl Bytes {
    /// Appends what `write` puts in `N` bytes of room.
    #[inline(always)]
    pub fn encode<const N: usize>(&mut self, write: impl FnOnce(&mut Cursor<'_, N>)) -> Grown {
        self.reserve(N)?;
        let start = self.0.len();
        self.0.extend_from_slice(&[0; N]);
        let room = self.0.last_chunk_mut().expect("it has just been added");
        let used = Cursor::fill(room, write);
        self.0.truncate(start + used);
        Ok(())
    }

    /// Appends up to eight zeros.
    #[inline(always)]
    pub fn zeros(&mut self, count: u8) -> Grown {
        self.uint(0, count, Endian::Little)
    }

    /// Appends the low `size` bytes of `value`.
    #[inline(always)]
    pub fn uint(&mut self, value: u64, size: u8, endian: Endian) -> Grown {
        self.encode::<8>(
            #[inline(always)]
            |out| out.uint(value, size, endian),
        )
    }

    #[inline(always)]
    pub fn uleb(&mut self, value: u64) -> Grown {
        self.encode::<NUMBER>(
            #[inline(always)]
            |out| out.uleb(value),
        )
    }

    #[inline(always)]
    pub fn sleb(&mut self, value: i64) -> Grown {
        self.encode::<NUMBER>(
            #[inline(always)]
            |out| out.sleb(value),
        )
    }

    /// Appends part of a string.
    #[inline]
    pub fn text(&mut self, text: &[u8]) -> Result<()> {
        match memchr::memchr(0, text) {
            Some(position) => Err(Error::NulInString(position)),
            None => Ok(self.extend(text)?),
        }
    }

    /// Appends a string and its NUL.
    #[inline]
    pub fn string(&mut self, text: &[u8]) -> Result<()> {
        self.text(text)?;
        Ok(self.push(0)?)
    }

    /// Overwrites the four bytes at `offset`.
    #[inline]
    pub fn patch(&mut self, offset: u32, value: u32, endian: Endian) {
        self.0[offset as usize..][..4].copy_from_slice(&endian.encode(value.into(), 4)[..4]);
    }

    /// Appends a length field for [`end_length`](Self::end_length) to fill, and returns its offset.
    #[inline]
    pub fn begin_length(&mut self) -> Grown<u32> {
        let field = self.len();
        self.extend(&[0; 4]).map(|()| field)
    }

    /// Sets the length field at `field` to the number of bytes after it.
    #[inline(always)]
    pub fn end_length(&mut self, field: u32, endian: Endian) {
        self.patch(field, self.len() - field - 4, endian);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn growth_past_the_limit_is_refused_without_allocating() {
        let mut bytes = Bytes::default();
        bytes.push(1).unwrap();
        assert_eq!(
            bytes.reserve(LIMIT).map_err(Error::from),
            Err(Error::TooLarge)
        );
        assert_eq!(bytes.0.capacity(), FIRST_ALLOCATION);
    }

    #[test]
    fn capacity_doubles_only_when_it_is_used_up() {
        let mut words = Store::<u64>::default();
        words.fill(0, 32).unwrap();
        assert_eq!(words.0.capacity(), 32);
        words.push(0).unwrap();
        assert_eq!(words.0.capacity(), 64);
    }
}
