//! What a caller of the library observes.

use super::{Location, Name, Outcome, Reg, Request, Status, Value, named};
use crate::statements;

named! {
    /// A promise of the API that a library broke.
    Breach(u8) {
        WROTE_PAST_OUTPUT = 0,
        WROTE_PAST_ALLOCATION = 1,
        FREED_UNKNOWN_BLOCK = 2,
        LEAKED = 3,
        IGNORED_ALLOCATOR = 4,
        WRONG_TOKEN = 5,
        MALFORMED_COPYIN = 6,
        READ_OUTSIDE_UNWIND_DATA = 7,
        FREED_WRONG_VECTOR = 8,
    }
}

statements! {
    /// One observation. The API leaves the number and order of copy-ins and allocations open, so
    /// they are not events. An output that is `null` or absent was not asked for, or is undefined.
    pub enum Event {
        /// The status of a call that has no output. A stop gives one only if it fails.
        Returned = "returned" (status: Status),
        /// The status of `uwx_step`. After `ok`, the events that follow are about the caller's frame.
        Stepped = "stepped" (status: Status),
        /// What was asked about one register.
        Register = "register" (register: Reg) [
            value: Option<Outcome<Value>>, nat: Option<Outcome<i32>>, at: Option<Outcome<Location>>,
        ],
        /// The result of `uwx_get_abi_context_code` or `uwx_add_to_bsp`.
        Number = "number" (value: u64),
        /// The outputs of a function about symbols. `number` is its start, text base or offset.
        Symbol = "symbol" (status: Status) [
            module: Option<Name>, function: Option<Name>, number: Option<u64>,
        ],
        /// A call of the lookup callback, with the keys and values that it was sent.
        Asked = "asked" (request: Request, ip: u64) [vector: Vec<u64>],
        /// A broken promise.
        Broke = "broke" (breach: Breach),
    }
}
