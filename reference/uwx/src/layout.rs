//! Where a frame keeps its caller's registers at one instruction.

use crate::record::parse::saveable;
use crate::register::{PerRegister, Set, Tracked};
use crate::{Error, Place, Register};
use core::fmt;

/// Where a frame keeps its caller's registers.
///
/// By default everything is *at home*: PSP is SP, RP is in b0, PFS is in ar.pfs, the NaT bits
/// of spilled registers are in ar.unat, and any other register still has the caller's value.
///
/// ```
/// use lockstep_uwx::{FrameLayout, Place, Register};
///
/// let mut layout = FrameLayout::default();
/// layout.set(Register::PSP, Some(Place::SpPlus(32)))?;
/// layout.set(Register::RP, Some(Place::Register(Register::gr(33))))?;
/// assert!(layout.set(Register::fr(2), Some(Place::Register(Register::gr(34)))).is_err());
/// # Ok::<(), lockstep_uwx::Error>(())
/// ```
#[derive(Clone)]
pub struct FrameLayout {
    /// The registers that are not at home. The places of the others mean nothing.
    saved: Set,
    places: PerRegister<Place>,
    /// The home of RP.
    pub(crate) return_link: Register,
}

impl Default for FrameLayout {
    fn default() -> Self {
        Self::LEAF
    }
}

impl FrameLayout {
    pub(crate) const LEAF: Self = Self {
        saved: Set::EMPTY,
        places: PerRegister::filled(Place::SpPlus(0)),
        return_link: Register::br(0),
    };

    /// Says where the caller's value of `register` is; `None` is at home.
    ///
    /// Fails with [`Error::BadLayout`] if no function saves that register, or not in such a place.
    pub fn set(&mut self, register: Register, place: Option<Place>) -> Result<(), Error> {
        let tracked =
            saveable(register).filter(|_| place.is_none_or(|place| place.suits(register)));
        self.put(tracked.ok_or(Error::BadLayout)?, place);
        Ok(())
    }

    /// Puts everything back at home.
    #[inline]
    pub fn clear(&mut self) {
        self.saved = Self::LEAF.saved;
        self.return_link = Self::LEAF.return_link;
    }

    #[inline]
    pub(crate) fn saved(&self) -> Set {
        self.saved
    }

    #[inline]
    pub(crate) fn get(&self, register: Tracked) -> Option<Place> {
        self.saved.contains(register).then(|| self.places[register])
    }

    #[inline]
    pub(crate) fn put(&mut self, register: Tracked, place: Option<Place>) {
        match place {
            Some(place) => {
                self.places[register] = place;
                self.saved.insert(register);
            }
            None => self.saved.remove(register),
        }
    }

    /// Where the caller's value of `register` is, at home or not.
    #[inline]
    pub(crate) fn place(&self, register: Tracked) -> Place {
        self.get(register).unwrap_or_else(|| match register {
            Tracked::PSP => Place::SpPlus(0),
            Tracked::RP => Place::Register(self.return_link),
            Tracked::PFS => Place::Register(Register::AR_PFS),
            Tracked::PRIUNAT => Place::Register(Register::AR_UNAT),
            _ => Place::Register(register.register()),
        })
    }

    /// Puts `registers` where `other` has them.
    #[inline]
    pub(crate) fn adopt(&mut self, other: &Self, registers: Set) {
        let moved = other.saved.within(registers);
        for register in moved {
            self.places[register] = other.places[register];
        }
        self.saved = self.saved.without(registers).with(moved);
    }

    /// Like `clone_from`, but touches only the places that are in use.
    #[inline]
    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.adopt(other, Set::ALL);
        self.return_link = other.return_link;
    }

    /// Those of `registers` that are on the memory stack.
    #[inline]
    pub(crate) fn in_memory(&self, registers: Set) -> Set {
        let saved = self.saved.within(registers);
        saved
            .filter(|&register| self.places[register].is_memory())
            .collect()
    }

    /// Applies the instruction that restores SP: whatever the frame held has been reloaded.
    #[inline]
    pub(crate) fn pop_memory_frame(&mut self) {
        self.saved = self.saved.without(self.in_memory(Set::ALL));
        self.saved.remove(Tracked::PSP);
    }
}

impl fmt::Debug for FrameLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let registers = self.saved.with(Set::MARKERS);
        f.debug_map()
            .entries(registers.map(|r| (r.register(), self.place(r))))
            .finish()
    }
}
