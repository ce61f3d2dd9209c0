//! The values that a function keeps for its caller, and the places where it can keep them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::{Argument, Scope, number, quote};
use crate::uwx::language::Reg;

/// A value that unwind descriptors can place.
///
/// The order is that in which descriptors hand out consecutive registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Item {
    /// The return address.
    Rp,
    /// The caller's frame marker.
    Pfs,
    /// The caller's stack pointer.
    Psp,
    /// The predicates.
    Preds,
    /// The caller's ar.unat.
    Unat,
    /// ar.lc.
    Lc,
    /// ar.fpsr.
    Fpsr,
    /// The word with the NaT bits of the general registers that this function has spilled.
    Priunat,
    /// ar.rnat.
    Rnat,
    /// ar.bsp. To save it is to switch to another backing store.
    Bsp,
    /// ar.bspstore.
    Bspstore,
    /// One of r4-r7.
    Gr(u8),
    /// One of b1-b5.
    Br(u8),
    /// One of f2-f5 and f16-f31.
    Fr(u8),
}

impl Item {
    /// How many items there are.
    pub const COUNT: usize = 40;

    /// Every item, in order.
    #[rustfmt::skip]
    pub const ALL: [Self; Self::COUNT] = {
        use Item::*;
        [
            Rp, Pfs, Psp, Preds, Unat, Lc, Fpsr, Priunat, Rnat, Bsp, Bspstore,
            Gr(4), Gr(5), Gr(6), Gr(7), Br(1), Br(2), Br(3), Br(4), Br(5),
            Fr(2), Fr(3), Fr(4), Fr(5), Fr(16), Fr(17), Fr(18), Fr(19), Fr(20), Fr(21),
            Fr(22), Fr(23), Fr(24), Fr(25), Fr(26), Fr(27), Fr(28), Fr(29), Fr(30), Fr(31),
        ]
    };

    /// The items that have a NaT bit.
    pub const GRS: [Self; 4] = [Self::Gr(4), Self::Gr(5), Self::Gr(6), Self::Gr(7)];

    /// The position in [`Item::ALL`].
    pub fn index(self) -> usize {
        usize::from(match self {
            Self::Rp => 0,
            Self::Pfs => 1,
            Self::Psp => 2,
            Self::Preds => 3,
            Self::Unat => 4,
            Self::Lc => 5,
            Self::Fpsr => 6,
            Self::Priunat => 7,
            Self::Rnat => 8,
            Self::Bsp => 9,
            Self::Bspstore => 10,
            Self::Gr(n) => n + 7,
            Self::Br(n) => n + 14,
            Self::Fr(n @ ..16) => n + 18,
            Self::Fr(n) => n + 8,
        })
    }

    /// Whether this is none of the general, branch and floating-point registers.
    pub fn is_special(self) -> bool {
        self <= Self::Bspstore
    }

    /// Whether both are general, both branch or both floating-point registers.
    pub fn shares_class_with(self, other: Self) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }

    /// Its id in the API.
    pub fn register(self) -> Reg {
        match self {
            Self::Rp => Reg::RP,
            Self::Pfs => Reg::PFS,
            Self::Psp => Reg::PSP,
            Self::Preds => Reg::PREDS,
            Self::Unat => Reg::UNAT,
            Self::Lc => Reg::LC,
            Self::Fpsr => Reg::FPSR,
            Self::Priunat => Reg::PRIUNAT,
            Self::Rnat => Reg::RNAT,
            Self::Bsp => Reg::BSP,
            Self::Bspstore => Reg::BSPSTORE,
            Self::Gr(n) => Reg::gr(n),
            Self::Br(n) => Reg::br(n),
            Self::Fr(n) => Reg::fr(n),
        }
    }

    /// The item with this id.
    pub fn of(register: Reg) -> Option<Self> {
        match register.split() {
            Some(('r', n @ 4..=7)) => Some(Self::Gr(n)),
            Some(('b', n @ 1..=5)) => Some(Self::Br(n)),
            Some(('f', n @ (2..=5 | 16..=31))) => Some(Self::Fr(n)),
            Some(_) => None,
            None => Self::ALL
                .into_iter()
                .find(|item| item.register() == register),
        }
    }

    /// Its size and alignment in memory.
    pub fn bytes(self) -> i64 {
        if matches!(self, Self::Fr(_)) { 16 } else { 8 }
    }
}

impl Argument for Item {
    fn parse(word: &str, scope: &Scope) -> Result<Self, String> {
        Self::of(Reg::parse(word, scope)?)
            .ok_or_else(|| format!("{} is not a register that a function saves", quote(word)))
    }

    fn print(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.register().print(out)
    }
}

/// One `T` for each item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PerItem<T>([T; Item::COUNT]);

impl<T> PerItem<T> {
    pub fn new(value: impl FnMut(Item) -> T) -> Self {
        Self(Item::ALL.map(value))
    }
}

impl<T> std::ops::Index<Item> for PerItem<T> {
    type Output = T;

    fn index(&self, item: Item) -> &T {
        &self.0[item.index()]
    }
}

impl<T> std::ops::IndexMut<Item> for PerItem<T> {
    fn index_mut(&mut self, item: Item) -> &mut T {
        &mut self.0[item.index()]
    }
}

/// Where a program puts an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Place {
    /// `home`: where the caller left it.
    Home,
    /// `r33`.
    Gr(u8),
    /// `b6`.
    Br(u8),
    /// `f7`.
    Fr(u8),
    /// `sp+16`: in memory, so many bytes above the stack pointer.
    Sp(i64),
    /// `psp-8`: in memory, so many bytes above the caller's stack pointer.
    Psp(i64),
    /// `planned`: where `plan` has said.
    Planned,
    /// `next`: in the register that the conventions assign when a descriptor names none.
    Next,
}

impl Place {
    /// Whether this is on the memory stack.
    pub fn is_memory(self) -> bool {
        matches!(self, Self::Sp(_) | Self::Psp(_))
    }
}

impl Argument for Place {
    fn parse(word: &str, _: &Scope) -> Result<Self, String> {
        let lower = word.to_ascii_lowercase();
        let digits = lower.find(|c: char| !c.is_ascii_alphabetic());
        let (name, rest) = lower.split_at(digits.unwrap_or(lower.len()));
        let register = |count| rest.parse().ok().filter(|&n: &u8| n < count);
        let offset = || match rest.strip_prefix('+') {
            Some(magnitude) => number(magnitude).ok(),
            None if rest.is_empty() => Some(0),
            None => number(rest).ok().filter(|_| rest.starts_with('-')),
        };
        let place = match (name, rest) {
            ("home", "") => Some(Self::Home),
            ("planned", "") => Some(Self::Planned),
            ("next", "") => Some(Self::Next),
            ("r", _) => register(128).map(Self::Gr),
            ("b", _) => register(8).map(Self::Br),
            ("f", _) => register(128).map(Self::Fr),
            ("sp", _) => offset().map(Self::Sp),
            ("psp", _) => offset().map(Self::Psp),
            _ => None,
        };
        place.ok_or_else(|| {
            format!(
                "{} is not a place such as r33, b6, f7, sp+16, psp-8, home, planned or next",
                quote(word)
            )
        })
    }

    fn print(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Home => out.write_str("home"),
            Self::Gr(n) => write!(out, "r{n}"),
            Self::Br(n) => write!(out, "b{n}"),
            Self::Fr(n) => write!(out, "f{n}"),
            Self::Sp(offset) => write!(out, "sp{offset:+}"),
            Self::Psp(offset) => write!(out, "psp{offset:+}"),
            Self::Planned => out.write_str("planned"),
            Self::Next => out.write_str("next"),
        }
    }
}
