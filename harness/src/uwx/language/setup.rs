//! Statements that describe the target and its client.

use super::{Key, Name, Pair, Reg, Reply, Request, Space, Value, named};
use crate::statements;

/// The size of a module's text, unless it is given.
pub const MODULE_SIZE: u64 = 0x1000_0000;
/// The size of a function, unless it is given.
pub const FUNCTION_SIZE: u64 = 0x400;
/// The upper half of an info header, unless it is given: version 1 and no flags.
pub const INFO_VERSION: u32 = 0x1_0000;

named! {
    /// The type of an ELF symbol.
    SymbolKind(u8) { NOTYPE = 0, OBJECT = 1, FUNC = 2, SECTION = 3, FILE = 4, STUB = 12 }

    /// What is wrong with an ELF file.
    Flaw(u8) { NONE = 0, NOT_ELF = 1, NO_UNWIND_SEGMENT = 2, NO_TEXT_SEGMENT = 3, CUT_SHORT = 4 }
}

statements! {
    /// A change to the target, or to how its client answers the library.
    pub enum Setup {
        /// Loads a module with an empty unwind table, in place of any that it overlaps. A `narrow`
        /// table has 32-bit words. The byte order is that of the whole target. `flags` are more
        /// bits of the UFLAGS key. A target starts with `module 0`.
        Module = "module" (base: u64) [
            size: u64 = MODULE_SIZE, narrow: bool, big_endian: bool, flags: u32, gp: Option<u64>,
            name: Option<Name>,
        ],
        /// Enters a function in the newest module's table, in place of any that it overlaps.
        /// `start` counts from the module's base. `header` is the upper half of the info header.
        /// The records that follow are its descriptors.
        Function = "function" (start: u64) [
            size: u64 = FUNCTION_SIZE, header: u32 = INFO_VERSION, name: Option<Name>,
        ],
        /// Gives a register its value in the first frame. All others have values of their own.
        Register = "register" (register: Reg, value: Value),
        /// Stores words in the memory stack or the backing store. All others have values of their own.
        Memory = "memory" (address: u64, words: Vec<u64>),
        /// Makes the copy-in callback return `result` for one space, in place of any earlier
        /// failure. `at` narrows it to one address or register id, in the stacks and registers.
        Fail = "fail" (space: Space) [at: Option<u64>, result: i32],
        /// Sets how the lookup callback answers a request, for one `ip` or for all. The true keys
        /// of a table or an info block follow the given ones, without the required key `omit`.
        /// With `in_place`, the answer overwrites the library's vector if it fits.
        Answer = "answer" (request: Request, reply: Reply) [
            keys: Vec<Pair>, ip: Option<u64>, omit: Option<Key>, in_place: bool,
        ],
        /// Undoes every `fail` and `answer`.
        Repair = "repair" (),
        /// Starts an ELF file for `find_symbol`, whose text segment is at `base`. Files are
        /// numbered from 0.
        File = "file" (base: u64) [size: u32 = 0x1_0000, narrow: bool, big_endian: bool, flaw: Flaw],
        /// Adds a symbol at an offset from the newest file's base, to its static or dynamic table.
        Symbol = "symbol" (name: Name, offset: i64) [
            kind: SymbolKind = SymbolKind::FUNC, undefined: bool, dynamic: bool,
        ],
    }
}
