//! The names of registers, and what the unwinder does with each.

use core::fmt;

/// A register of a frame. Its [`id`](Self::id) is the `UWX_REG_` value of the C API.
///
/// Unwind data can name a register that does not exist, such as `b8`. So can this type:
/// the error comes when the register is used.
///
/// ```
/// use lockstep_uwx::Register;
///
/// assert_eq!(Register::gr(33).to_string(), "r33");
/// assert_eq!(Register::from_id(0x301), Some(Register::br(1)));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(
    // As wide as an address, so that a `Place` or `Location` fits in two machine registers.
    u64,
);

const GR: u64 = 0x100;
const FR: u64 = 0x200;
const BR: u64 = 0x300;
const END: u64 = 0x400;
const ID_COUNT: usize = END as usize;

const NAMES: [&str; 16] = [
    "ip",
    "sp",
    "bsp",
    "cfm",
    "rp",
    "psp",
    "pfs",
    "preds",
    "priunat",
    "ar.bspstore",
    "ar.rnat",
    "ar.unat",
    "ar.fpsr",
    "ar.lc",
    "ar.pfs",
    "gp",
];

impl Register {
    /// The instruction pointer: a bundle address plus a slot number.
    pub const IP: Self = Self(0);
    /// The stack pointer, also known as r12.
    pub const SP: Self = Self(1);
    /// The address in the backing store of the frame's r32.
    pub const BSP: Self = Self(2);
    /// The frame marker and ar.ec, laid out like ar.pfs.
    pub const CFM: Self = Self(3);
    /// The caller's IP.
    pub const RP: Self = Self(4);
    /// The caller's SP.
    pub const PSP: Self = Self(5);
    /// The caller's CFM.
    pub const PFS: Self = Self(6);
    /// The predicates p0-p63.
    pub const PREDS: Self = Self(7);
    /// The NaT bits of r4-r7, in bits 0-3.
    pub const PRIUNAT: Self = Self(8);
    /// The address up to which the backing store has been written.
    pub const AR_BSPSTORE: Self = Self(9);
    /// The NaT collection of the register stack engine.
    pub const AR_RNAT: Self = Self(10);
    /// The user NaT collection.
    pub const AR_UNAT: Self = Self(11);
    /// The floating-point status register.
    pub const AR_FPSR: Self = Self(12);
    /// The loop count.
    pub const AR_LC: Self = Self(13);
    /// The ar.pfs register itself, which need not still hold [`PFS`](Self::PFS).
    pub const AR_PFS: Self = Self(14);
    /// The global pointer of the frame's module.
    pub const GP: Self = Self(15);

    /// A general register.
    pub const fn gr(number: u8) -> Self {
        Self(GR + number as u64)
    }

    /// A floating-point register.
    pub const fn fr(number: u8) -> Self {
        Self(FR + number as u64)
    }

    /// A branch register.
    pub const fn br(number: u8) -> Self {
        Self(BR + number as u64)
    }

    /// The register with this id in the C API, if the id is in the range of those.
    #[inline]
    pub const fn from_id(id: i32) -> Option<Self> {
        match id as u32 as u64 {
            id @ ..END => Some(Self(id)),
            _ => None,
        }
    }

    /// The id of the register in the C API.
    pub const fn id(self) -> u16 {
        self.0 as u16
    }

    /// Whether this is a floating-point register, and so 16 bytes wide.
    pub const fn is_float(self) -> bool {
        self.0 & !0xff == FR
    }

    /// Whether this is a general, floating-point or branch register.
    pub(crate) const fn is_numbered(self) -> bool {
        self.0 >= GR
    }

    /// For r32-r127, the number counted from r32.
    #[inline(always)]
    pub(crate) const fn stacked(self) -> Option<u8> {
        match self.0.wrapping_sub(GR + 32) {
            number @ ..96 => Some(number as u8),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn class(self) -> Class {
        const CLASSES: &[Class; ID_COUNT] = &{
            let mut classes = [Class::Nonexistent; ID_COUNT];
            let mut id = 0;
            while id < ID_COUNT {
                classes[id] = Register(id as u64).classify();
                id += 1;
            }
            classes
        };
        CLASSES[self.0 as usize % ID_COUNT]
    }

    const fn classify(self) -> Class {
        if let Some(number) = self.stacked() {
            return Class::Stacked(number);
        }
        let number = self.0 as u8;
        match (self.0 & 0xff00, number) {
            (0, 0..16) => Class::Tracked(Tracked(number)),
            (GR, 12) => Class::Tracked(Tracked::SP),
            (GR, 4..8) => Class::Tracked(Tracked(Tracked::R4.0 + number - 4)),
            (BR, 1..6) => Class::Tracked(Tracked(Tracked::B1.0 + number - 1)),
            (FR, 2..6) => Class::Tracked(Tracked(Tracked::F2.0 + number - 2)),
            (FR, 16..32) => Class::Tracked(Tracked(Tracked::F16.0 + number - 16)),
            (GR, 0) | (FR, 0 | 1) => Class::Constant,
            (GR, ..32) | (FR, ..128) | (BR, ..8) => Class::Scratch,
            _ => Class::Nonexistent,
        }
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = self.0 as u8;
        match self.0 {
            ..16 => f.write_str(NAMES[usize::from(number)]),
            16..GR => write!(f, "register {number}"),
            GR..FR => write!(f, "r{number}"),
            FR..BR => write!(f, "f{number}"),
            BR.. => write!(f, "b{number}"),
        }
    }
}

impl fmt::Debug for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Where the value of a register comes from.
#[derive(Clone, Copy)]
pub(crate) enum Class {
    /// The unwinder follows it from frame to frame.
    Tracked(Tracked),
    /// The backing store; the number counts from r32.
    Stacked(u8),
    /// Only the first frame has it.
    Scratch,
    /// r0, f0 or f1.
    Constant,
    Nonexistent,
}

/// A dense index of the registers that the unwinder follows: ids 0-15, then the preserved ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Tracked(u8);

impl Tracked {
    pub const IP: Self = Self(0);
    pub const SP: Self = Self(1);
    pub const BSP: Self = Self(2);
    pub const CFM: Self = Self(3);
    pub const RP: Self = Self(4);
    pub const PSP: Self = Self(5);
    pub const PFS: Self = Self(6);
    pub const PREDS: Self = Self(7);
    pub const PRIUNAT: Self = Self(8);
    pub const AR_UNAT: Self = Self(11);
    pub const AR_FPSR: Self = Self(12);
    pub const AR_LC: Self = Self(13);
    pub const AR_PFS: Self = Self(14);
    pub const GP: Self = Self(15);
    pub const R4: Self = Self(16);
    pub const B1: Self = Self(20);
    pub const F2: Self = Self(25);
    const F16: Self = Self(29);
    pub const COUNT: usize = 45;

    /// The index of `register`, if it is tracked.
    #[inline(always)]
    pub fn of(register: Register) -> Option<Self> {
        match register.class() {
            Class::Tracked(tracked) => Some(tracked),
            _ => None,
        }
    }

    #[inline]
    pub fn register(self) -> Register {
        match self.0 {
            n if n < Self::R4.0 => Register(n.into()),
            n if n < Self::B1.0 => Register::gr(n - Self::R4.0 + 4),
            n if n < Self::F2.0 => Register::br(n - Self::B1.0 + 1),
            n if n < Self::F16.0 => Register::fr(n - Self::F2.0 + 2),
            n => Register::fr(n - Self::F16.0 + 16),
        }
    }

    #[inline]
    pub fn is_float(self) -> bool {
        self.0 >= Self::F2.0
    }

    /// For r4-r7, the bit of [`Register::PRIUNAT`] that is the register's NaT bit.
    #[inline]
    pub fn nat_mask(self) -> Option<u64> {
        Set::GRS.contains(self).then(|| 1 << (self.0 - Self::R4.0))
    }
}

/// A value for each tracked register.
#[derive(Clone)]
pub(crate) struct PerRegister<T>([T; Tracked::COUNT]);

impl<T: Copy> PerRegister<T> {
    pub const fn filled(value: T) -> Self {
        Self([value; Tracked::COUNT])
    }
}

impl<T> core::ops::Index<Tracked> for PerRegister<T> {
    type Output = T;

    #[inline]
    fn index(&self, register: Tracked) -> &T {
        &self.0[usize::from(register.0)]
    }
}

impl<T> core::ops::IndexMut<Tracked> for PerRegister<T> {
    #[inline]
    fn index_mut(&mut self, register: Tracked) -> &mut T {
        &mut self.0[usize::from(register.0)]
    }
}

/// A set of tracked registers, which iterates from the lowest index.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Set(u64);

impl Set {
    pub const EMPTY: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);
    pub const CONTEXT: Self = Self::from_mask(Tracked::IP, 0b1111);
    pub const MARKERS: Self = Self::from_mask(Tracked::RP, 0b111);
    pub const GRS: Self = Self::from_mask(Tracked::R4, 0xf);
    pub const BRS: Self = Self::from_mask(Tracked::B1, 0x1f);
    pub const FRS: Self = Self::from_mask(Tracked::F2, 0xf_ffff);

    /// The registers in `mask`, whose bit 0 stands for `lowest`.
    #[inline]
    const fn from_mask(lowest: Tracked, mask: u32) -> Self {
        Self((mask as u64) << lowest.0)
    }

    #[inline]
    pub const fn of(register: Tracked) -> Self {
        Self::from_mask(register, 1)
    }

    /// The registers in `mask`, whose bit 0 stands for the lowest of this unbroken set.
    #[inline]
    pub fn select(self, mask: u32) -> Self {
        Self(u64::from(mask) << self.0.trailing_zeros())
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    #[inline]
    pub fn contains(self, register: Tracked) -> bool {
        self.0 >> register.0 & 1 == 1
    }

    #[inline]
    pub fn contains_all(self, other: Self) -> bool {
        other.without(self).is_empty()
    }

    #[inline]
    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub fn within(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    #[inline]
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    #[inline]
    pub fn insert(&mut self, register: Tracked) {
        *self = self.with(Self::of(register));
    }

    #[inline]
    pub fn remove(&mut self, register: Tracked) {
        *self = self.without(Self::of(register));
    }
}

impl Iterator for Set {
    type Item = Tracked;

    #[inline]
    fn next(&mut self) -> Option<Tracked> {
        let lowest = core::num::NonZero::new(self.0)?.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(Tracked(lowest as u8))
    }
}

impl DoubleEndedIterator for Set {
    #[inline]
    fn next_back(&mut self) -> Option<Tracked> {
        let highest = Tracked(self.0.checked_ilog2()? as u8);
        self.remove(highest);
        Some(highest)
    }
}

impl FromIterator<Tracked> for Set {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Tracked>>(registers: I) -> Self {
        registers
            .into_iter()
            .map(Self::of)
            .fold(Self::EMPTY, Self::with)
    }
}
