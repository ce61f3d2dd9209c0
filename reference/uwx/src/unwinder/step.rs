//! Applies a frame's rule to its registers, which gives those of its caller.

use super::Unwinder;
use crate::backing_store::{callers_bsp, nat_bit};
use crate::cache::Rule;
use crate::register::{Set, Tracked};
use crate::{Error, Location, Place, Target};
use allocator_api2::alloc::Allocator;

/// The outcome of a step that did not fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Step {
    /// The current frame is now the caller's.
    Caller,
    /// The return address is zero: the frame has no caller, and stays current.
    Bottom,
}

/// The caller's value of a register.
#[derive(Clone, Copy)]
pub(super) struct Fetched {
    words: [u64; 2],
    location: Location,
}

impl Fetched {
    pub const NOTHING: Self = Self {
        words: [0; 2],
        location: Location::Nowhere,
    };
}

/// The registers of the caller that the markers become.
const RENAMED: [(Tracked, Tracked); 4] = [
    (Tracked::IP, Tracked::RP),
    (Tracked::SP, Tracked::PSP),
    (Tracked::CFM, Tracked::PFS),
    (Tracked::AR_PFS, Tracked::PFS),
];

impl<T: Target, A: Allocator + Clone> Unwinder<T, A> {
    /// Moves to the caller's frame. Unless that is the outcome, the current frame stays as it is.
    #[inline]
    pub fn step(&mut self) -> Result<Step, Error> {
        let rule = match self.rule {
            Some(rule) if self.frame.holds(Set::MARKERS) => rule,
            _ => self.resolve_markers()?,
        };
        if self.frame.value(Tracked::RP) == 0 {
            return Ok(Step::Bottom);
        }
        self.restore(rule)?;

        let frame = &mut self.frame;
        for (register, marker) in RENAMED {
            frame.hold(register, frame.value(marker));
            frame.set_location(register, frame.tracked_location(marker));
        }
        frame.hold(
            Tracked::BSP,
            callers_bsp(frame.value(Tracked::BSP), frame.value(Tracked::CFM)),
        );
        frame.forget(Set::MARKERS);
        self.in_caller = true;
        self.leave_frame();
        Ok(Step::Caller)
    }

    /// Fetches and holds PSP, RP and PFS, and returns the frame's rule.
    #[inline(always)]
    pub(super) fn resolve_markers(&mut self) -> Result<Rule, Error> {
        if !self.frame.holds(Set::CONTEXT) {
            return Err(Error::NoContext);
        }
        let rule = self.describe()?;
        let (&[rp, psp, pfs], _) = self.cache.places(rule);
        // PSP comes first, since the other places may be relative to it.
        self.resolve_marker(Tracked::PSP, psp)?;
        self.resolve_marker(Tracked::RP, rp)?;
        self.resolve_marker(Tracked::PFS, pfs)?;
        Ok(rule)
    }

    #[inline(always)]
    fn resolve_marker(&mut self, marker: Tracked, place: Place) -> Result<(), Error> {
        let (value, location) = self.frame.fetch(&mut self.target, place)?;
        self.frame.hold(marker, value);
        self.frame.set_location(marker, location);
        Ok(())
    }

    /// Restores all but the markers. Every read sees the old frame, and a failure leaves it so.
    #[inline(always)]
    fn restore(&mut self, rule: Rule) -> Result<(), Error> {
        // Only floating-point registers are ever ignored, and their places come last.
        let registers = rule.fetched.without(self.ignored);
        if registers.is_empty() {
            return Ok(());
        }
        let (_, places) = self.cache.places(rule);
        let (frame, target) = (&mut self.frame, &mut self.target);
        let (mut nat_mask, mut nats) = (0, 0);
        for (register, &place) in registers.zip(places) {
            let (words, location) = if Set::FRS.contains(register) {
                frame.fetch_float(target, place)?
            } else {
                frame
                    .fetch(target, place)
                    .map(|(word, location)| ([word, 0], location))?
            };
            self.fetched[register] = Fetched { words, location };
            if let Some(mask) = register.nat_mask() {
                let nat = match place {
                    Place::Register(home) => frame.nat(target, home).unwrap_or(false),
                    // `PRIUNAT` has a lower index, so it has been fetched by now.
                    _ => nat_bit(
                        self.fetched[Tracked::PRIUNAT].words[0],
                        frame.address(place),
                    ),
                };
                nat_mask += mask;
                nats += mask * u64::from(nat);
            }
        }

        for register in registers {
            let Fetched { words, location } = self.fetched[register];
            if register != Tracked::PRIUNAT {
                frame.hold_words(register, words);
            }
            if register != Tracked::BSP {
                frame.set_location(register, location);
            }
        }
        frame.restore_nats(nat_mask, nats);
        Ok(())
    }
}
