//! The registers of the current frame: their values, NaT bits and locations.

use crate::backing_store::{callers_bsp, collection_address, nat_bit, stacked_address};
use crate::register::{Class, PerRegister, Set, Tracked};
use crate::{ByteOrder, Error, Location, Place, Register, Target};
use core::hint::cold_path;

/// The registers that a walk starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Context {
    /// The address of the bundle plus the number of the slot.
    pub ip: u64,
    /// The stack pointer.
    pub sp: u64,
    /// The address of the frame's r32 in the backing store: its base, unlike ar.bsp after a trap.
    pub bsp: u64,
    /// The frame marker and ar.ec, laid out like ar.pfs.
    pub cfm: u64,
}

/// The bits of `PRIUNAT` that are the NaT bits of r4-r7.
const ALL_NATS: u64 = 0xf;

/// The spill formats of 0.0 and 1.0 in f0 and f1. HP's library gives these in either byte order.
const FLOAT_CONSTANTS: [[u64; 2]; 2] = [[0, 0], [0xffff, 1 << 63]];

/// A word that was read from a [`Place`], and where it lives.
#[derive(Clone, Copy)]
pub(crate) struct Fetched {
    pub word: u64,
    pub location: Location,
}

/// The caller's IP, SP and CFM.
#[derive(Clone, Copy)]
pub(crate) struct Markers {
    pub rp: Fetched,
    pub psp: Fetched,
    pub pfs: Fetched,
}

/// A register is either *held* here or still has the value that it has in the target.
pub(crate) struct Frame {
    pub order: ByteOrder,
    held: Set,
    /// `PRIUNAT` always has the NaT bits of those of r4-r7 that are held.
    values: PerRegister<u64>,
    /// The second word of each floating-point register.
    second_words: PerRegister<u64>,
    /// The registers whose location is in `locations`.
    moved: Set,
    locations: PerRegister<Location>,
    /// The locations of RP, PSP and PFS in the last step, which those not in `moved` inherit.
    last_markers: Option<[Location; 3]>,
    /// The NaT bits that steps have restored.
    restored_nats: u64,
}

impl Frame {
    pub fn new(order: ByteOrder) -> Self {
        Self {
            order,
            held: Set::EMPTY,
            values: PerRegister::filled(0),
            second_words: PerRegister::filled(0),
            moved: Set::EMPTY,
            locations: PerRegister::filled(Location::Nowhere),
            last_markers: None,
            restored_nats: 0,
        }
    }

    #[inline]
    pub fn start(&mut self, context: Context) {
        self.held = Set::CONTEXT;
        self.values[Tracked::IP] = context.ip;
        self.values[Tracked::SP] = context.sp;
        self.values[Tracked::BSP] = context.bsp;
        self.values[Tracked::CFM] = context.cfm;
        self.values[Tracked::PRIUNAT] = 0;
        self.restored_nats = 0;
        self.reset_locations();
    }

    #[inline]
    pub fn reset_locations(&mut self) {
        self.moved = Set::EMPTY;
        self.last_markers = None;
    }

    #[inline]
    pub fn holds(&self, registers: Set) -> bool {
        self.held.contains_all(registers)
    }

    /// The value of a register that is known to be held.
    #[inline]
    pub fn value(&self, register: Tracked) -> u64 {
        self.values[register]
    }

    #[inline]
    pub fn held_value(&self, register: Tracked) -> Option<u64> {
        self.held.contains(register).then(|| self.values[register])
    }

    #[inline]
    pub fn hold(&mut self, register: Tracked, value: u64) {
        self.values[register] = value;
        // Always setting the bit would store one byte, which stalls the next load of the set.
        if !self.held.contains(register) {
            self.held.insert(register);
        }
    }

    /// Becomes the caller's frame, as far as the markers say.
    #[inline(always)]
    pub fn return_to(&mut self, Markers { rp, psp, pfs }: Markers) {
        self.values[Tracked::IP] = rp.word;
        self.values[Tracked::SP] = psp.word;
        self.values[Tracked::CFM] = pfs.word;
        self.values[Tracked::AR_PFS] = pfs.word;
        self.values[Tracked::BSP] = callers_bsp(self.values[Tracked::BSP], pfs.word);
        self.held = self
            .held
            .without(Set::MARKERS)
            .with(Set::of(Tracked::AR_PFS));
        self.moved = self.moved.without(Set::MARKERS);
        self.last_markers = Some([rp.location, psp.location, pfs.location]);
    }

    /// Gives PSP its value ahead of being held, for the places that are relative to it.
    #[inline(always)]
    pub fn write_psp(&mut self, psp: u64) {
        self.values[Tracked::PSP] = psp;
    }

    /// Writes a register's value and location, which count once they are committed.
    #[inline(always)]
    pub fn write(&mut self, register: Tracked, fetched: Fetched) {
        self.values[register] = fetched.word;
        self.locations[register] = fetched.location;
    }

    #[inline]
    pub fn write_second_word(&mut self, register: Tracked, word: u64) {
        self.second_words[register] = word;
    }

    #[inline(always)]
    pub fn commit(&mut self, registers: Set) {
        self.held = self.held.with(registers);
        self.moved = self.moved.with(registers);
    }

    #[inline(always)]
    pub fn hold_fetched(&mut self, register: Tracked, fetched: Fetched) {
        self.write(register, fetched);
        self.commit(Set::of(register));
    }

    #[inline]
    pub fn set_location(&mut self, register: Tracked, location: Location) {
        self.locations[register] = location;
        self.moved.insert(register);
    }

    /// The value and location of a register that is known to be held.
    #[inline]
    pub fn fetched(&self, register: Tracked) -> Fetched {
        Fetched {
            word: self.values[register],
            location: self.tracked_location(register),
        }
    }

    /// Replaces the NaT bits in `mask` with those of `bits`.
    #[inline]
    pub fn restore_nats(&mut self, mask: u64, bits: u64) {
        self.values[Tracked::PRIUNAT] = replace_bits(self.values[Tracked::PRIUNAT], mask, bits);
        self.restored_nats |= mask;
    }

    /// The value of any register but a floating-point one. Markers must be held.
    pub fn word<T: Target>(&self, target: &mut T, register: Register) -> Result<u64, Error> {
        match register.class() {
            Class::Tracked(tracked) if self.held.contains(tracked) => Ok(self.values[tracked]),
            Class::Tracked(Tracked::PRIUNAT) => {
                let first = match self.restored_nats {
                    ALL_NATS => 0,
                    _ => ask(target, register, T::read_register)?,
                };
                Ok(replace_bits(
                    first,
                    self.restored_nats,
                    self.values[Tracked::PRIUNAT],
                ))
            }
            Class::Tracked(tracked) => ask(target, tracked.register(), T::read_register),
            Class::Scratch => ask(target, register, T::read_register),
            Class::Stacked(number) => {
                require_reads(target)?;
                read_backing_store(target, self.checked_stacked_address(number)?)
            }
            Class::Constant => Ok(0),
            Class::Nonexistent => Err(Error::BadRegister(register)),
        }
    }

    /// The value of a floating-point register.
    pub fn float<T: Target>(&self, target: &mut T, register: Register) -> Result<[u64; 2], Error> {
        match register.class() {
            Class::Tracked(tracked) if self.held.contains(tracked) => {
                Ok([self.values[tracked], self.second_words[tracked]])
            }
            Class::Tracked(_) | Class::Scratch => ask(target, register, T::read_float_register),
            Class::Constant => Ok(FLOAT_CONSTANTS[usize::from(register == Register::fr(1))]),
            Class::Stacked(_) | Class::Nonexistent => Err(Error::BadRegister(register)),
        }
    }

    pub fn nat(&self, target: &mut impl Target, register: Register) -> Result<bool, Error> {
        match register.class() {
            Class::Tracked(tracked) if self.held.contains(tracked) => {
                let mask = tracked.nat_mask().ok_or(Error::BadRegister(register))?;
                Ok(self.values[Tracked::PRIUNAT] & mask != 0)
            }
            Class::Stacked(number) => {
                require_reads(target)?;
                let address = self.checked_stacked_address(number)?;
                Ok(nat_bit(
                    read_backing_store(target, collection_address(address))?,
                    address,
                ))
            }
            Class::Constant if !register.is_float() => Ok(false),
            _ => Err(Error::BadRegister(register)),
        }
    }

    fn tracked_location(&self, register: Tracked) -> Location {
        match (register, self.last_markers) {
            _ if self.moved.contains(register) => self.locations[register],
            (Tracked::IP | Tracked::RP, Some([rp, _, _])) => rp,
            (Tracked::SP | Tracked::PSP, Some([_, psp, _])) => psp,
            (Tracked::CFM | Tracked::AR_PFS | Tracked::PFS, Some([_, _, pfs])) => pfs,
            _ => Location::Register(register.register()),
        }
    }

    #[inline]
    pub fn location(&self, register: Register) -> Result<Location, Error> {
        match register.class() {
            Class::Tracked(tracked) => Ok(self.tracked_location(tracked)),
            Class::Stacked(number) => Ok(Location::BackingStore(
                self.checked_stacked_address(number)?,
            )),
            Class::Scratch => Ok(Location::Register(register)),
            Class::Constant | Class::Nonexistent => Err(Error::BadRegister(register)),
        }
    }

    /// Reads the word at `place`. There must be a context, and PSP must be written if it is needed.
    #[inline(always)]
    pub fn fetch(&self, target: &mut impl Target, place: Place) -> Result<Fetched, Error> {
        let (word, location);
        if let Place::Register(register) = place {
            if let Some(number) = register.stacked() {
                let address = self.stacked_address(number);
                word = read_backing_store(target, address)?;
                location = Location::BackingStore(address);
            } else {
                cold_path();
                word = self.static_word(target, register)?;
                location = self.source_location(register);
            }
        } else if let Place::SpPlus(size) = place {
            word = self.values[Tracked::SP].wrapping_add(size);
            location = Location::Nowhere;
        } else {
            cold_path();
            let address = self.address(place);
            word = target
                .read_stack(address)
                .ok_or(Error::UnreadableStack(address))?;
            location = Location::MemoryStack(address);
        }
        Ok(Fetched { word, location })
    }

    /// Like [`fetch`](Self::fetch), for a floating-point register.
    pub fn fetch_float(
        &self,
        target: &mut impl Target,
        place: Place,
    ) -> Result<([u64; 2], Location), Error> {
        if let Place::Register(register) = place {
            return Ok((
                self.float(target, register)?,
                self.source_location(register),
            ));
        }
        let address = self.address(place);
        let value = target
            .read_stack_float(address)
            .ok_or(Error::UnreadableStack(address))?;
        Ok((value, Location::MemoryStack(address)))
    }

    /// The word that a function has saved in a register. In a floating-point one it is the significand.
    #[inline(never)]
    fn static_word(&self, target: &mut impl Target, register: Register) -> Result<u64, Error> {
        if register.is_float() {
            Ok(self.float(target, register)?[usize::from(self.order == ByteOrder::Big)])
        } else {
            self.word(target, register)
        }
    }

    /// The location of a value that was read from `register`.
    #[inline(never)]
    fn source_location(&self, register: Register) -> Location {
        self.location(register).unwrap_or(Location::Nowhere)
    }

    /// The address of a place on the memory stack. Other places have none, and give zero.
    #[inline(never)]
    pub fn address(&self, place: Place) -> u64 {
        match place {
            Place::SpRelative(offset) => self.values[Tracked::SP].wrapping_add(offset),
            Place::PspRelative(offset) => self.values[Tracked::PSP]
                .wrapping_add(16)
                .wrapping_sub(offset),
            Place::Register(_) | Place::SpPlus(_) => 0,
        }
    }

    #[inline(always)]
    fn stacked_address(&self, number: u8) -> u64 {
        stacked_address(self.values[Tracked::BSP], self.values[Tracked::CFM], number)
    }

    fn checked_stacked_address(&self, number: u8) -> Result<u64, Error> {
        self.holds(Set::of(Tracked::BSP).with(Set::of(Tracked::CFM)))
            .then(|| self.stacked_address(number))
            .ok_or(Error::NoContext)
    }
}

#[inline]
fn replace_bits(word: u64, mask: u64, bits: u64) -> u64 {
    (word & !mask) + (bits & mask)
}

#[inline(always)]
fn require_reads(target: &impl Target) -> Result<(), Error> {
    if target.can_read() {
        Ok(())
    } else {
        Err(Error::NotConnected)
    }
}

/// Asks the target for the first frame's value of `register`.
#[inline]
fn ask<T: Target, V>(
    target: &mut T,
    register: Register,
    read: impl FnOnce(&mut T, Register) -> Option<V>,
) -> Result<V, Error> {
    require_reads(target)?;
    read(target, register).ok_or(Error::UnreadableRegister(register))
}

#[inline(always)]
fn read_backing_store(target: &mut impl Target, address: u64) -> Result<u64, Error> {
    match target.read_backing_store(address) {
        Some(word) => Ok(word),
        None => require_reads(target).and(Err(Error::UnreadableBackingStore(address))),
    }
}
