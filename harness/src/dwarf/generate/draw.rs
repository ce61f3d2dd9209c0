//! Numbers and strings that favour the edges of encodings. Every draw still answers when the
//! bytes have run out.

use std::ffi::CString;

use arbitrary::Unstructured;

use crate::dwarf::fits;

/// The widths at which a LEB128 number or a fixed-size field needs more room.
const WIDTHS: [u32; 25] = [
    6, 7, 7, 8, 8, 13, 14, 15, 16, 16, 20, 21, 24, 27, 28, 31, 31, 32, 32, 35, 42, 49, 56, 63, 63,
];

pub(super) struct Draw<'a, 'data>(pub(super) &'a mut Unstructured<'data>);

impl Draw<'_, '_> {
    /// A number from 0 to `limit`, not included.
    #[inline]
    pub(super) fn below(&mut self, limit: usize) -> usize {
        // A spare byte keeps the choices even.
        let bits = if limit <= 16 {
            self.byte().into()
        } else {
            u16::from_le_bytes([self.byte(), self.byte()])
        };
        usize::from(bits) % limit.max(1)
    }

    /// True once in `times` on average, and never when the bytes have run out.
    pub(super) fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == times - 1
    }

    pub(super) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// One of the items, most often the last.
    pub(super) fn recent<T: Copy>(&mut self, items: &[T]) -> Option<T> {
        let last = *items.last()?;
        Some(if self.one_in(3) {
            self.pick(items)
        } else {
            last
        })
    }

    pub(super) fn any<T: for<'x> arbitrary::Arbitrary<'x> + Default>(&mut self) -> T {
        self.0.arbitrary().unwrap_or_default()
    }

    pub(super) fn byte(&mut self) -> u8 {
        self.0.bytes(1).map_or(0, |bytes| bytes[0])
    }

    pub(super) fn small(&mut self, limit: usize) -> u64 {
        self.below(limit) as u64
    }

    pub(super) fn number(&mut self) -> u64 {
        match self.below(16) {
            0..=2 => self.small(4),
            3 | 4 => self.byte().into(),
            5 => self.small(4).wrapping_neg(),
            6..=9 => self.edge(),
            10 | 11 => self.edge().wrapping_neg(),
            // Looks small to code that keeps only the low bits.
            12 => (1 + self.small(3)) << self.pick(&[8, 16, 32, 32, 62]) | self.small(4),
            13 => (1u64 << self.below(64)) - self.small(2),
            14 => self.any::<u32>().into(),
            _ => self.any::<u64>() >> self.pick(&[0, 0, 9, 25, 45]),
        }
    }

    /// A number that is 0 more often than not.
    pub(super) fn rarely_nonzero(&mut self) -> u64 {
        if self.one_in(4) { self.number() } else { 0 }
    }

    fn edge(&mut self) -> u64 {
        (1u64 << self.pick(&WIDTHS)).wrapping_add_signed(self.pick(&[-1, -1, 0, 0, 1, -2]))
    }

    /// A number that a field of `size` bytes holds.
    pub(super) fn fitting(&mut self, size: u8) -> u64 {
        let number = self.number();
        if fits(number, size) {
            number
        } else {
            number & highest(size)
        }
    }

    /// A C truth value. Some are true only above their lowest byte.
    pub(super) fn truth(&mut self, truth: bool) -> i32 {
        i32::from(truth) * self.pick(&[1, 1, 1, 1, 2, -1, 0x100, i32::MIN])
    }

    pub(super) fn string(&mut self) -> CString {
        let bytes = match self.below(16) {
            0..=8 => self
                .pick(&["a", "b", "int", "main", "a.c", "/src", "x y"])
                .into(),
            9 => Vec::new(),
            10 => self
                .pick(&["%s%n", "??/", "*/", "\"\\", "é", " ", "\n"])
                .into(),
            11 if self.one_in(4) => {
                let lengths = if self.one_in(32) {
                    [4096, 32768, 65536]
                } else {
                    [128, 256, 1024]
                };
                let length = self.pick(&lengths) - self.below(3);
                (b'a'..=b'z').cycle().take(length).collect()
            }
            _ => (0..=self.below(16)).map(|_| self.byte().max(1)).collect(),
        };
        CString::new(bytes).expect("no byte is NUL")
    }
}

/// The highest unsigned number of `size` bytes.
pub(super) fn highest(size: u8) -> u64 {
    u64::MAX >> (64 - 8 * u32::from(size))
}
