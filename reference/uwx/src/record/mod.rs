//! The descriptor records of an unwind info block.
//!
//! A descriptor area is a series of regions. Each has a header, then records whose meaning
//! depends on whether the region is a prologue or a body. A *time* counts instruction slots,
//! three to a bundle, from the start of its region.
//!
//! ```
//! use lockstep_uwx::record::Records;
//!
//! let listing: Vec<_> = Records::new(&[0x03, 0xb0, 0xa1, 0xe4, 0x01, 0x26])
//!     .map(|item| item.map(|item| format!("{:?} {item}", item.range)))
//!     .collect::<Result<_, _>>()?;
//! assert_eq!(listing, [
//!     "0..1 R1 prologue of 3 slots",
//!     "1..3 P3 rp in r33",
//!     "3..5 P7 rp saved at slot 1",
//!     "5..6 R1 body of 6 slots",
//! ]);
//! # Ok::<(), lockstep_uwx::record::RecordError>(())
//! ```

mod display;
mod iter;
pub(crate) mod parse;

use crate::{Place, Register};
pub use iter::{Format, Item, RecordError, Records, SpillMask};

/// A region header or a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Record<'a> {
    /// The header of a region.
    Region(Region),
    /// A record of a prologue region.
    Prologue(PrologueRecord<SpillMask<'a>>),
    /// A record of a body region.
    Body(BodyRecord),
}

/// The header of a region (R1, R2, R3).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// Whether this is a body rather than a prologue.
    pub is_body: bool,
    /// The number of instruction slots.
    pub length: u64,
    /// The saves that an R2 header describes: 8 RP, 4 PFS, 2 PSP, 1 the predicates.
    pub saves: Option<GrSaves>,
}

impl Region {
    /// The registers that [`saves`](Self::saves) names, each with the register that holds it.
    #[inline]
    pub fn saved_registers(&self) -> impl Iterator<Item = (Register, Register)> + use<> {
        let GrSaves {
            mask,
            first: mut next,
        } = self.saves.unwrap_or_default();
        [
            (8, Register::RP),
            (4, Register::PFS),
            (2, Register::PSP),
            (1, Register::PREDS),
        ]
        .into_iter()
        .filter(move |(bit, _)| mask & bit != 0)
        .map(move |(_, register)| {
            let home = Register::gr(next);
            next = next.wrapping_add(1);
            (register, home)
        })
    }
}

/// Some registers, saved in consecutive general registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GrSaves {
    /// Which registers are saved.
    pub mask: u8,
    /// The number of the general register that holds the first of them.
    pub first: u8,
}

/// A record of a prologue region. `M` stands for the contents of a spill mask.
///
/// Bit 0 of a mask is the lowest preserved register of its class: r4, b1 or f2.
/// Bits 4-19 of a floating-point mask are f16-f31.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PrologueRecord<M> {
    /// These registers are in the spill area (P1, P5, P6). Other classes keep their masks.
    Spilled {
        /// A mask of general registers.
        grs: Option<u8>,
        /// A mask of floating-point registers.
        frs: Option<u32>,
        /// A mask of branch registers.
        brs: Option<u8>,
    },
    /// Branch registers are saved in general registers (P2).
    BrsInGrs(GrSaves),
    /// General registers are saved in other general registers (P9).
    GrsInGrs(GrSaves),
    /// Where a register is saved (P3, P7, P8).
    Saved(Register, Place),
    /// When a register is saved (P7, P8). For `PRIUNAT`, when it goes to a general register.
    Time(Register, u64),
    /// When `PRIUNAT` goes to memory (P8).
    PriunatMemoryTime(u64),
    /// The return address arrives in this branch register (P3).
    ReturnLink(Register),
    /// Which slots save the registers that the masks name (P4).
    SpillMask(M),
    /// SP is lowered by a constant (P7).
    FixedFrame {
        /// When it is lowered.
        time: u64,
        /// By how many bytes.
        size: u64,
    },
    /// The spill area ends this many bytes below PSP + 16 (P7).
    SpillBase(u64),
    /// The frame is one that the operating system made, such as a signal frame (P10).
    AbiFrame {
        /// Which operating system.
        abi: u8,
        /// Which of its kinds of frame.
        context: u8,
    },
    /// A general save or restore.
    Move(Move),
}

/// A record of a body region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BodyRecord {
    /// Remembers the state under a label (B1, B4).
    Label(u64),
    /// Goes back to a labelled state (B1, B4).
    Copy(u64),
    /// The region ends with an epilogue (B2, B3).
    Epilogue {
        /// How many slots of the region follow the one that restores SP.
        time: u64,
        /// How many prologues it pops besides the innermost.
        count: u64,
    },
    /// A general save or restore.
    Move(Move),
}

/// A save or restore of any register, in either kind of region (X1-X4).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    /// The register whose value moves.
    pub register: Register,
    /// Where it goes; `None` is back home.
    pub place: Option<Place>,
    /// When it moves.
    pub time: u64,
    /// The predicate that must be set for it to move; p0 always is.
    pub predicate: u8,
}

/// What is wrong with a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Malformed {
    /// No record that may stand here starts with this byte.
    #[error("no record here can start with {0:#04x}")]
    FirstByte(u8),
    /// A P3 or P8 record has a subtype that is not defined.
    #[error("subtype {0} is not defined")]
    Subtype(u8),
    /// An X record has a register code that is not defined.
    #[error("register code {0:#04x} is not defined")]
    RegisterCode(u8),
    /// An X record saves a register where it cannot be.
    #[error("{0} cannot be saved there")]
    Unsuitable(Register),
    /// A stack offset is not a multiple of 8 bytes.
    #[error("a stack offset is not a multiple of 8 bytes")]
    OddOffset,
    /// A number has more than 10 bytes.
    #[error("a number is longer than 10 bytes")]
    LongNumber,
    /// The descriptor area ends within the record.
    #[error("the record is cut short")]
    CutShort,
}
