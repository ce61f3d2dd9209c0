//! The encodings of numbers, written into room that has been found beforehand.
//!
//! So an item of several numbers takes one check for room, and cannot fail half-way.

use crate::Endian;

/// The most room that one number takes.
pub(crate) const NUMBER: usize = 10;

/// A position in `N` bytes of room.
pub(crate) struct Cursor<'a, const N: usize> {
    room: &'a mut [u8; N],
    len: usize,
}

impl<'a, const N: usize> Cursor<'a, N> {
    /// Runs `write` on `room`, and returns how many bytes it used.
    #[inline(always)]
    pub fn fill(room: &'a mut [u8; N], write: impl FnOnce(&mut Self)) -> usize {
        let mut cursor = Self { room, len: 0 };
        write(&mut cursor);
        cursor.len
    }

    #[inline(always)]
    pub fn byte(&mut self, byte: u8) {
        self.room[self.len] = byte;
        self.len += 1;
    }

    /// Writes the low `size` bytes of `value`.
    #[inline(always)]
    pub fn uint(&mut self, value: u64, size: u8, endian: Endian) {
        // Writing eight bytes and keeping some is one store, whatever the size.
        self.room[self.len..][..8].copy_from_slice(&endian.encode(value, size));
        self.len += usize::from(size);
    }

    #[inline(always)]
    pub fn uleb(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.byte(value as u8 | 0x80);
            value >>= 7;
        }
        self.byte(value as u8);
    }

    #[inline(always)]
    pub fn sleb(&mut self, mut value: i64) {
        while !(-0x40..0x40).contains(&value) {
            self.byte(value as u8 | 0x80);
            value >>= 7;
        }
        self.byte(value as u8 & 0x7f);
    }
}
