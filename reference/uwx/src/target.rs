//! The unwinder's view of the program that it walks.

use crate::{Error, FrameLayout, InfoBlock, Register, Table};
use core::ffi::CStr;

/// The program being unwound. A read returns `None` if it cannot be done.
///
/// The unwinder reads only what it needs, when it needs it, and never caches stack words or
/// registers. A floating-point register is 16 bytes in spill format, given as two words in
/// the order of their addresses.
pub trait Target {
    /// Says how the frame at an address is unwound. It is asked for every frame.
    fn look_up(&mut self, query: Query) -> Result<Answer<'_>, Error>;

    /// Reads 4 or 8 bytes of a table or info block, as they lie in memory.
    fn read_unwind_data<const N: usize>(&mut self, address: u64) -> Option<[u8; N]>;

    /// Reads a word of the memory stack.
    fn read_stack(&mut self, address: u64) -> Option<u64>;

    /// Reads a word of the backing store. Dirty registers and an unfinished NaT collection
    /// must appear as if they had been flushed.
    fn read_backing_store(&mut self, address: u64) -> Option<u64>;

    /// Reads a register of the frame where the walk began.
    fn read_register(&mut self, register: Register) -> Option<u64>;

    /// Reads a floating-point register of the frame where the walk began.
    fn read_float_register(&mut self, _register: Register) -> Option<[u64; 2]> {
        None
    }

    /// Reads a floating-point register from the memory stack.
    fn read_stack_float(&mut self, address: u64) -> Option<[u64; 2]> {
        Some([
            self.read_stack(address)?,
            self.read_stack(address.wrapping_add(8))?,
        ])
    }

    /// Names the function or module at an address.
    fn look_up_symbol(&mut self, _query: SymbolQuery) -> Option<SymbolInfo<'_>> {
        None
    }

    /// Called after every lookup of either kind, once the unwinder is done with the result.
    fn release_answer(&mut self) {}

    /// Whether anything can be read. If not, the error is [`Error::NotConnected`].
    fn can_read(&self) -> bool {
        true
    }

    /// Whether frames can be looked up and their unwind data read. If not, the error is [`Error::NotConnected`].
    fn can_look_up(&self) -> bool {
        true
    }
}

/// The question of [`Target::look_up`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Query {
    /// The frame's IP. In a caller's frame that is the return address, unadjusted.
    pub ip: u64,
    /// The frame's predicates, if they have been set or restored.
    pub predicates: Option<u64>,
    /// Whether `ip` comes from an [`Unwind::Remap`] instead.
    pub remapped: bool,
}

/// The answer of [`Target::look_up`]. An [`Unwind`] converts into one with nothing else known.
#[derive(Clone, Copy, Debug)]
pub struct Answer<'a> {
    /// How the frame is unwound.
    pub unwind: Unwind<'a>,
    /// The module's global pointer, which becomes [`Register::GP`].
    pub gp: Option<u64>,
    /// What else is known. A table or info block overrides the start of the function,
    /// and a table the text base.
    pub symbol: SymbolInfo<'a>,
}

impl<'a> From<Unwind<'a>> for Answer<'a> {
    #[inline]
    fn from(unwind: Unwind<'a>) -> Self {
        Self {
            unwind,
            gp: None,
            symbol: SymbolInfo::default(),
        }
    }
}

/// How a frame is unwound.
#[derive(Clone, Copy, Debug)]
// A plain tag lets the compiler go straight from making a variant to matching it.
#[repr(u64)]
pub enum Unwind<'a> {
    /// By its entry in this table. Without one it is a leaf that has saved nothing.
    Table(Table),
    /// By this info block.
    InfoBlock(InfoBlock),
    /// By this layout, as for generated code.
    Layout(&'a FrameLayout),
    /// Not at all: see [`Error::AbiFrame`].
    AbiFrame(u32),
    /// Like the instruction at this address, of which it is a copy.
    Remap(u64),
    /// Not at all, because of this error. Unlike a failed lookup, this still supplies GP.
    Failure {
        /// What the step fails with.
        error: Error,
        /// What [`abi_code`](crate::Unwinder::abi_code) is to say afterwards.
        abi_code: u32,
    },
}

/// The question of [`Target::look_up_symbol`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymbolQuery {
    /// Which name is missing.
    pub wanted: Wanted,
    /// The frame's IP, after any remapping.
    pub ip: u64,
    /// The start of the function, if it is known and not above `ip`.
    pub function_start: Option<u64>,
}

/// The name that a [`SymbolQuery`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// The function's name. A text base in the answer is ignored.
    Function,
    /// The module's name.
    Module,
}

/// What a target knows of the code at an address. The unwinder copies the names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SymbolInfo<'a> {
    /// The name of the module.
    pub module: Option<&'a CStr>,
    /// The name of the function.
    pub function: Option<&'a CStr>,
    /// The address of the function.
    pub function_start: Option<u64>,
    /// The address of the module's text segment.
    pub text_base: Option<u64>,
}
