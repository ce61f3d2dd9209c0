//! Where a value is: relative to a frame, and in absolute terms.

use crate::Register;
use core::fmt;

/// Where a function keeps its caller's value of a register. Sums wrap at 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In a register.
    Register(Register),
    /// In memory, this many bytes above SP.
    SpRelative(u64),
    /// In memory, this many bytes below PSP + 16.
    PspRelative(u64),
    /// Nowhere: the value is SP plus this. Only PSP can be given this way.
    SpPlus(u64),
}

impl Place {
    /// Whether the place is on the memory stack.
    pub const fn is_memory(self) -> bool {
        matches!(self, Self::SpRelative(_) | Self::PspRelative(_))
    }

    /// Whether `register` can be kept here.
    #[inline]
    pub(crate) fn suits(self, register: Register) -> bool {
        match self {
            Self::Register(home) => home.is_numbered() && (home.is_float() || !register.is_float()),
            Self::SpRelative(_) => true,
            Self::PspRelative(_) => register != Register::PSP,
            Self::SpPlus(_) => register == Register::PSP,
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Register(register) => register.fmt(f),
            Self::SpRelative(offset) => write!(f, "[sp{:+}]", offset as i64),
            Self::PspRelative(offset) => write!(f, "[psp{:+}]", 16u64.wrapping_sub(offset) as i64),
            Self::SpPlus(size) => write!(f, "sp{:+}", size as i64),
        }
    }
}

/// Where the current frame's value of a register lives, so that a debugger can change it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// The value is computed or constant.
    Nowhere,
    /// In a register of the first frame.
    Register(Register),
    /// At this address of the memory stack.
    MemoryStack(u64),
    /// At this address of the backing store.
    BackingStore(u64),
}
