//! Applies a frame's rule to its registers, which gives those of its caller.

use super::Unwinder;
use crate::backing_store::nat_bit;
use crate::cache::RuleId;
use crate::frame::{Fetched, Markers};
use crate::register::{Set, Tracked};
use crate::{Error, Location, Place, Target};
use allocator_api2::alloc::Allocator;
use core::hint::cold_path;

/// The outcome of a step that did not fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Step {
    /// The current frame is now the caller's.
    Caller,
    /// The return address is zero: the frame has no caller, and stays current.
    Bottom,
}

/// The caller's value of a register other than a marker, until a step has them all.
#[derive(Clone, Copy)]
pub(super) struct Pending {
    first: Fetched,
    /// The other half of a floating-point register.
    second_word: u64,
}

impl Pending {
    pub const NOTHING: Self = Self {
        first: Fetched {
            word: 0,
            location: Location::Nowhere,
        },
        second_word: 0,
    };
}

impl<T: Target, A: Allocator + Clone> Unwinder<T, A> {
    /// Moves to the caller's frame. Unless that is the outcome, the current frame stays as it is.
    ///
    /// A function may be called with a link other than b0, and so leave b0 alone. Hence a step,
    /// unlike [`register`](Self::register), believes unwind data that has the return address
    /// of a caller's frame in a scratch register.
    #[inline(always)]
    pub fn step(&mut self) -> Result<Step, Error> {
        let (rule, markers) = match self.rule {
            Some(rule) if self.frame.holds(Set::MARKERS) => (rule, self.held_markers()),
            _ => self.fetch_markers()?,
        };
        if markers.rp.word == 0 {
            self.hold_markers(markers);
            return Ok(Step::Bottom);
        }
        // Only floating-point registers are ever ignored, and their places come last.
        let others = self.cache.rule(rule).others.without(self.ignored);
        if !others.is_empty() {
            self.restore(rule, others)
                .inspect_err(|_| self.hold_markers(markers))?;
        }

        self.frame.return_to(markers);
        self.in_caller = true;
        self.leave_frame();
        Ok(Step::Caller)
    }

    #[inline(always)]
    fn held_markers(&self) -> Markers {
        Markers {
            rp: self.frame.fetched(Tracked::RP),
            psp: self.frame.fetched(Tracked::PSP),
            pfs: self.frame.fetched(Tracked::PFS),
        }
    }

    #[inline(always)]
    fn hold_markers(&mut self, Markers { rp, psp, pfs }: Markers) {
        self.frame.hold_fetched(Tracked::RP, rp);
        self.frame.hold_fetched(Tracked::PSP, psp);
        self.frame.hold_fetched(Tracked::PFS, pfs);
    }

    /// Fetches and holds the markers.
    pub(super) fn resolve_markers(&mut self) -> Result<(), Error> {
        let (_, markers) = self.fetch_markers()?;
        self.hold_markers(markers);
        Ok(())
    }

    /// Fetches the markers. If one fails, those before it are held.
    #[inline(always)]
    fn fetch_markers(&mut self) -> Result<(RuleId, Markers), Error> {
        if !self.frame.holds(Set::CONTEXT) {
            return Err(Error::NoContext);
        }
        let rule = self.describe()?;
        let [rp, psp, pfs] = &self.cache.rule(rule).markers;
        let (frame, target) = (&mut self.frame, &mut self.target);
        let psp = frame.fetch(target, *psp)?;
        frame.write_psp(psp.word);
        let rp = frame
            .fetch(target, *rp)
            .inspect_err(|_| frame.hold_fetched(Tracked::PSP, psp))?;
        let pfs = frame.fetch(target, *pfs).inspect_err(|_| {
            frame.hold_fetched(Tracked::PSP, psp);
            frame.hold_fetched(Tracked::RP, rp);
        })?;
        Ok((rule, Markers { rp, psp, pfs }))
    }

    /// Restores `registers`. Every read sees the old frame, and a failure leaves it so.
    #[inline(always)]
    fn restore(&mut self, rule: RuleId, registers: Set) -> Result<(), Error> {
        let places = self.cache.other_places(self.cache.rule(rule));
        let (frame, target, pending) = (&mut self.frame, &mut self.target, &mut self.pending);
        let (mut nat_mask, mut nats) = (0, 0);
        for (register, &place) in registers.zip(places) {
            if register.is_float() {
                cold_path();
                let ([word, second_word], location) = frame.fetch_float(target, place)?;
                let first = Fetched { word, location };
                pending[register] = Pending { first, second_word };
            } else {
                pending[register].first = frame.fetch(target, place)?;
            }
            if let Some(mask) = register.nat_mask() {
                let nat = match place {
                    Place::Register(home) => frame.nat(target, home).unwrap_or(false),
                    // `PRIUNAT` has a lower index, so it has been fetched by now.
                    _ => nat_bit(pending[Tracked::PRIUNAT].first.word, frame.address(place)),
                };
                nat_mask += mask;
                nats += mask * u64::from(nat);
            }
        }

        let mut written = Set::EMPTY;
        for register in registers {
            let Pending { first, second_word } = pending[register];
            match register {
                // The word only supplied NaT bits.
                Tracked::PRIUNAT => frame.set_location(register, first.location),
                // The caller's BSP is computed from this, and so lives nowhere else.
                Tracked::BSP => frame.hold(register, first.word),
                _ => {
                    frame.write(register, first);
                    frame.write_second_word(register, second_word);
                    written.insert(register);
                }
            }
        }
        frame.commit(written);
        frame.restore_nats(nat_mask, nats);
        Ok(())
    }
}
