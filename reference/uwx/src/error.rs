//! Everything that can go wrong.

use crate::record::Malformed;
use crate::{MAX_DESCRIPTOR_BYTES, MAX_STATES, Register};
use allocator_api2::collections::TryReserveError;

/// Why an operation failed. The unwinder stays in its frame and remains usable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
// A tag of a whole word lets the compiler keep a `Result` in machine registers.
#[repr(u64)]
pub enum Error {
    /// The operating system made this frame, as for a signal. The code is `abi << 8 | context`.
    ///
    /// To go on, read the interrupted registers from the frame and
    /// [`start`](crate::Unwinder::start) a walk there.
    #[error("the frame is an ABI frame with the code {0:#06x}")]
    AbiFrame(u32),
    /// The target knows no module at this address.
    #[error("no module contains {0:#x}")]
    IpNotFound(u64),
    /// The target could not look this address up, or remapped it twice.
    #[error("the lookup of {0:#x} failed")]
    LookupFailed(u64),
    /// The target's answer to a lookup lacks something, or holds something foreign.
    #[error("the answer to a lookup is malformed")]
    BadAnswer,
    /// A [`FrameLayout`](crate::FrameLayout) was given a register or place that makes no sense.
    #[error("the layout of the frame makes no sense")]
    BadLayout,
    /// The unwind table could not be read at this address.
    #[error("cannot read the unwind table at {0:#x}")]
    UnreadableTable(u64),
    /// An info block could not be read at this address.
    #[error("cannot read unwind information at {0:#x}")]
    UnreadableInfo(u64),
    /// The memory stack could not be read at this address.
    #[error("cannot read the memory stack at {0:#x}")]
    UnreadableStack(u64),
    /// The backing store could not be read at this address.
    #[error("cannot read the backing store at {0:#x}")]
    UnreadableBackingStore(u64),
    /// The target could not supply this register of the first frame.
    #[error("cannot read {0}")]
    UnreadableRegister(Register),
    /// A descriptor record is malformed.
    #[error("in the info block at {info_block:#x}: {cause}")]
    BadDescriptor {
        /// The address of the block.
        info_block: u64,
        /// What is wrong.
        cause: Malformed,
    },
    /// An epilogue pops more prologues than are open.
    #[error("an epilogue pops more prologues than are open")]
    PrologueUnderflow,
    /// A record copies a state that no earlier record labels.
    #[error("no state has the label {0}")]
    UndefinedLabel(u64),
    /// A function's descriptors exceed [`MAX_DESCRIPTOR_BYTES`] or [`MAX_STATES`].
    #[error(
        "a function has over {MAX_DESCRIPTOR_BYTES} bytes of descriptors or {MAX_STATES} states"
    )]
    TooComplex,
    /// The allocator failed.
    #[error("out of memory")]
    OutOfMemory,
    /// The register does not exist, or the operation does not apply to it.
    #[error("the operation does not apply to {0}")]
    BadRegister(Register),
    /// A callee may have overwritten this scratch register, so its value is lost.
    #[error("{0} is a scratch register, which only the first frame has")]
    Scratch(Register),
    /// The target says that it cannot [read](crate::Target::can_read) or
    /// [look up](crate::Target::can_look_up) anything.
    #[error("the target is not connected")]
    NotConnected,
    /// One of IP, SP, BSP and CFM has not been given.
    #[error("no walk has been started")]
    NoContext,
    /// Neither a table entry nor the target says where the function starts.
    #[error("the start of the function is unknown")]
    NoFunctionStart,
    /// The file is not an IA-64 ELF file with an unwind segment and a symbol table.
    #[error("the file has no symbols for an IA-64 text segment")]
    NoSymbols,
}

impl From<TryReserveError> for Error {
    fn from(_: TryReserveError) -> Self {
        Self::OutOfMemory
    }
}
