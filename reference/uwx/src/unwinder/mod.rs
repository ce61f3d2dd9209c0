//! The unwinder: its settings, and access to the registers of the current frame.

mod describe;
mod step;
mod symbols;

use crate::cache::{Cache, RuleId};
use crate::decode::Decoder;
use crate::frame::Frame;
use crate::names::Names;
use crate::register::{Class, PerRegister, Set, Tracked};
use crate::search::Searcher;
use crate::{ByteOrder, CachePolicy, Context, Error, Location, Register, Target};
use allocator_api2::alloc::{Allocator, Global};
use describe::Code;
use step::Pending;
pub use step::Step;
pub use symbols::{FrameSymbol, Module};

/// Walks the stacks of a [`Target`], one frame at a time. See the [crate] for an example.
///
/// All its memory comes from `A`. It takes about 160 KiB when it is made, and more only for
/// names and for functions with many nested prologues or labels.
pub struct Unwinder<T, A: Allocator = Global> {
    target: T,
    frame: Frame,
    /// Whether a step has been taken in this walk.
    in_caller: bool,
    /// How the current frame is unwound, once that has been needed.
    rule: Option<RuleId>,
    code: Code,
    abi_code: u32,
    /// The registers that steps leave alone.
    ignored: Set,
    allow_stale_scratch: bool,
    names: Names<A>,
    cache: Cache<A>,
    searcher: Searcher<A>,
    decoder: Decoder<A>,
    pending: PerRegister<Pending>,
}

impl<T: Target> Unwinder<T> {
    /// Makes an unwinder for a target whose tables have this byte order.
    pub fn new(target: T, order: ByteOrder) -> Result<Self, Error> {
        Self::new_in(target, order, Global)
    }
}

impl<T: Target, A: Allocator + Clone> Unwinder<T, A> {
    /// Like [`new`](Unwinder::new), with an allocator of its own.
    pub fn new_in(target: T, order: ByteOrder, allocator: A) -> Result<Self, Error> {
        Ok(Self {
            target,
            frame: Frame::new(order),
            in_caller: false,
            rule: None,
            code: Code::UNKNOWN,
            abi_code: 0,
            ignored: Set::EMPTY,
            allow_stale_scratch: false,
            names: Names::new(allocator.clone()),
            cache: Cache::new(allocator.clone())?,
            searcher: Searcher::new(allocator.clone())?,
            decoder: Decoder::new(allocator)?,
            pending: PerRegister::filled(Pending::NOTHING),
        })
    }

    /// The target.
    pub fn target(&self) -> &T {
        &self.target
    }

    /// The target, to change it. To the cache this is the start of a walk.
    pub fn target_mut(&mut self) -> &mut T {
        self.cache.start_walk();
        &mut self.target
    }

    /// Changes the byte order of the target.
    pub fn set_byte_order(&mut self, order: ByteOrder) {
        if self.frame.order != order {
            self.frame.order = order;
            self.cache.forget();
        }
    }

    /// Makes steps leave floating-point registers alone, and read none of their save slots,
    /// until the next [`set_float_register`](Self::set_float_register).
    pub fn ignore_floats(&mut self) {
        self.ignored = Set::FRS;
    }

    /// Lets a caller's frame give the first frame's scratch registers, as HP's library does,
    /// rather than [`Error::Scratch`].
    pub fn allow_stale_scratch(&mut self) {
        self.allow_stale_scratch = true;
    }

    /// Chooses when the cache checks its results, and flushes it.
    pub fn set_cache_policy(&mut self, policy: CachePolicy) {
        self.cache.policy = policy;
        self.flush_cache();
    }

    /// Says that unwind data may have changed, so no cached result is used again unchecked.
    /// It takes constant time.
    pub fn flush_cache(&mut self) {
        self.cache.flush();
    }

    /// Starts a walk. Every other register is read from the target until it is set or restored.
    #[inline]
    pub fn start(&mut self, context: Context) {
        self.frame.start(context);
        self.in_caller = false;
        self.leave_frame();
        self.cache.start_walk();
    }

    /// Reads any register of the current frame but a floating-point one.
    ///
    /// Only RP, PSP and PFS need the frame's unwind information. GP belongs to the last
    /// frame whose unwind information was needed.
    #[inline(always)]
    pub fn register(&mut self, register: Register) -> Result<u64, Error> {
        match self.known_register(register) {
            Some(value) => Ok(value),
            None => self.register_not_held(register),
        }
    }

    /// Like [`register`](Self::register), but only for a value that takes no call to the target.
    #[inline(always)]
    pub fn known_register(&self, register: Register) -> Option<u64> {
        let tracked = Tracked::of(register).filter(|tracked| !tracked.is_float())?;
        self.frame.held_value(tracked)
    }

    #[inline(never)]
    fn register_not_held(&mut self, register: Register) -> Result<u64, Error> {
        if register.is_float() {
            return Err(Error::BadRegister(register));
        }
        self.prepare(register)?;
        self.frame.word(&mut self.target, register)
    }

    /// Reads a floating-point register of the current frame, in spill format.
    #[inline(never)]
    pub fn float_register(&mut self, register: Register) -> Result<[u64; 2], Error> {
        if !register.is_float() {
            return Err(Error::BadRegister(register));
        }
        self.prepare(register)?;
        self.frame.float(&mut self.target, register)
    }

    /// Reads the NaT bit of r0, a stacked register, or one of r4-r7 that was set or restored.
    pub fn nat(&mut self, register: Register) -> Result<bool, Error> {
        self.frame.nat(&mut self.target, register)
    }

    /// Finds where the current frame's value of a register lives.
    pub fn location(&mut self, register: Register) -> Result<Location, Error> {
        self.prepare(register)?;
        self.frame.location(register)
    }

    /// Makes each register its own location, as if the walk had started here. Values stay.
    pub fn reset_locations(&mut self) {
        self.frame.reset_locations();
    }

    /// Sets one of the named registers, r4-r7, r12 or b1-b5 in the current frame.
    ///
    /// What has already been worked out for the frame stays, even if IP changes.
    pub fn set_register(&mut self, register: Register, value: u64) -> Result<(), Error> {
        let tracked = Tracked::of(register).filter(|_| !register.is_float());
        self.frame
            .hold(tracked.ok_or(Error::BadRegister(register))?, value);
        if register == Register::IP {
            // A client can start a walk this way too.
            self.cache.start_walk();
        }
        Ok(())
    }

    /// Sets one of f2-f5 and f16-f31 in the current frame.
    pub fn set_float_register(&mut self, register: Register, value: [u64; 2]) -> Result<(), Error> {
        let tracked = Tracked::of(register)
            .filter(|_| register.is_float())
            .ok_or(Error::BadRegister(register))?;
        self.frame.hold(tracked, value[0]);
        self.frame.write_second_word(tracked, value[1]);
        self.ignored = Set::EMPTY;
        Ok(())
    }

    /// The code of [`Error::AbiFrame`] if the last frame to be looked up was one, or else 0.
    pub fn abi_code(&self) -> u32 {
        self.abi_code
    }

    /// Makes sure that the frame can answer for `register`.
    fn prepare(&mut self, register: Register) -> Result<(), Error> {
        match register.class() {
            Class::Tracked(tracked) if !self.frame.holds(Set::MARKERS.within(Set::of(tracked))) => {
                self.resolve_markers()
            }
            Class::Scratch if self.in_caller && !self.allow_stale_scratch => {
                Err(Error::Scratch(register))
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn leave_frame(&mut self) {
        self.rule = None;
        self.names.used = 0;
    }
}
