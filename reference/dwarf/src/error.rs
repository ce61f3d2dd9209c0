//! The one error type.

use crate::constants::{DwCfa, DwOp};
use crate::{DieId, FdeId, Isa, SectionId, Symbol};

/// The result of a producer's call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
// With a narrower tag, a `Result` is copied in pieces that straddle its value's pointers.
#[repr(u64)]
pub enum Error {
    /// An allocation failed.
    #[error("out of memory")]
    OutOfMemory,
    /// A section would reach 2 GiB, or a table 2^31 items.
    #[error("a section would reach 2 GiB, or a table 2^31 items")]
    TooLarge,
    /// [`Producer::finish`](crate::Producer::finish) has been called.
    #[error("the producer has finished, so its output cannot change")]
    Finished,
    /// An id, given here as its bits, does not come from this producer.
    #[error("id {0:#x} does not come from this producer")]
    ForeignId(u64),
    /// A number fits its field neither as unsigned nor as signed.
    #[error("{value:#x} does not fit a {size}-byte field")]
    ValueTooWide {
        /// The number.
        value: u64,
        /// The size of the field in bytes.
        size: u8,
    },
    /// A string holds a NUL at this position.
    #[error("a string holds a NUL at byte {0}")]
    NulInString(usize),
    /// A link would make this DIE its own ancestor or sibling.
    #[error("{0:?} would become its own ancestor or sibling")]
    Cycle(DieId),
    /// A reference or a name points to this DIE, which is not in the root's tree.
    #[error("{0:?} is referred to, but is not in the tree")]
    OutsideTree(DieId),
    /// This section has entries, and there is no root DIE for it to describe.
    #[error("{} needs a root DIE", .0.name())]
    NoRoot(SectionId),
    /// DWARF 2 has no such expression opcode.
    #[error("{0} is not a DWARF 2 operation")]
    UnknownOperation(DwOp),
    /// An attribute needs an expression with at least one operation.
    #[error("the expression is empty")]
    EmptyExpression,
    /// An empty name would end the line table's list of directories or files.
    #[error("a directory or file needs a name")]
    EmptyName,
    /// An address that must be relative to a symbol has [`Symbol::NONE`].
    #[error("address {0:#x} needs a symbol")]
    MissingSymbol(u64),
    /// A row comes before any [`set_line_address`](crate::Producer::set_line_address).
    #[error("the row at {0:#x} comes before any address has been set")]
    RowWithoutAddress(u64),
    /// A row lies before the latest address, or the end of a sequence does not lie after it.
    #[error("line address {0:#x} is too low to follow the previous one")]
    AddressOutOfOrder(u64),
    /// DWARF 2 has no such call frame opcode.
    #[error("{0} is not a DWARF 2 call frame instruction")]
    UnknownInstruction(DwCfa),
    /// An operand that belongs in the opcode's low 6 bits was given separately.
    #[error("{0} takes its first operand in the low 6 bits of the opcode")]
    OperandOutsideOpcode(DwCfa),
    /// `DW_CFA_offset` cannot name this register.
    #[error("register {0} is above 63")]
    RegisterTooHigh(u64),
    /// No CIE has this index.
    #[error("there is no CIE {0}")]
    NoSuchCie(u64),
    /// The FDE has been added before.
    #[error("{0:?} has been added before")]
    FdeAddedTwice(FdeId),
    /// A range ends at this symbol, which ELF relocations cannot express.
    #[error("a range that ends at {0:?} needs symbolic relocations")]
    EndSymbolInStream(Symbol),
    /// An ELF relocation has no room for this symbol.
    #[error("{0:?} does not fit an ELF relocation")]
    SymbolTooWide(Symbol),
    /// The instruction set has no ELF relocation for a field of this size.
    #[error("{isa:?} has no relocation for a {size}-byte field")]
    NoRelocationType {
        /// The instruction set.
        isa: Isa,
        /// The size of the field in bytes.
        size: u8,
    },
    /// The caller gave no place to this section, or to its relocations.
    #[error("{} was given no place", .0.name())]
    NotPlaced(SectionId),
}
