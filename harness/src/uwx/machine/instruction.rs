//! The statements that make a program for the machine.

use super::place::{Item, Place};
use crate::statements;

statements! {
    /// One line of a program, which is written in the order in which it runs. Each `call` starts a
    /// new function, whose code is the statements up to the matching `return`. A statement that
    /// would break the calling conventions is left out, and the scenario is not judged right.
    pub enum Instruction {
        /// Starts a new program, in a function that the outermost one has called. `seed` decides
        /// every value, NaT bit and address. A `narrow` table has 32-bit words.
        Machine = "machine" () [seed: u64, big_endian: bool, narrow: bool],
        /// Starts a prologue region; a function begins in one. `link` is the home of rp from here
        /// on. With `abi`, only the system can unwind the rest of the function. With `late`, the
        /// special registers that are left to the last slot get a time, just past the region.
        /// `long` asks for the long form of the header.
        Prologue = "prologue" () [link: Option<Place>, abi: Option<u16>, late: bool, long: bool],
        /// Starts a body region. `copy` goes back to the state of a label, as if the code since then
        /// had been branched around. `label` names the state. `long` asks for the long records.
        Body = "body" () [copy: Option<u64>, label: Option<u64>, long: bool],
        /// Sizes the register frame. The first `rotating` locals rotate.
        Alloc = "alloc" (locals: u8) [outputs: u8, rotating: u8],
        /// Lowers sp: to a fixed frame in a prologue, or anywhere once psp is saved.
        LowerSp = "lower_sp" (bytes: u64),
        /// Chooses where a prologue will save registers, and takes no slot: any of rp, pfs, psp and
        /// preds, of r4-r7, or of b1-b5, in consecutive general registers; general, branch and
        /// floating-point registers in a spill area that ends at `psp+N`; or one special register
        /// anywhere. The last slot of the prologue saves what `save` has not.
        Plan = "plan" (registers: Vec<Item>, place: Place),
        /// Saves a register in a prologue, and overwrites it: in the `planned` place, or for a
        /// special register also in a general one, the `next` one, or memory. To save bsp is to
        /// switch to another backing store.
        Save = "save" (register: Item, place: Place),
        /// Moves the caller's value of a register to any place, or `home`, if the predicate is set.
        /// An X record describes it.
        Move = "move" (register: Item, place: Place) [predicate: u8],
        /// Rotates the registers, as so many rounds of a pipelined loop do.
        Rotate = "rotate" (rounds: u8),
        /// Fills slots.
        Nop = "nop" () [slots: u32 = 1],
        /// Reloads what is in memory and restores sp. The last slot of the region reloads the rest,
        /// and ends all prologues but the outermost `keep`. If those have a memory frame, that slot
        /// is this one, and a new body follows.
        Epilogue = "epilogue" () [keep: u8],
        /// Calls a new function. If no descriptor is needed for it, it has no entry in the table.
        Call = "call" (),
        /// Makes the function call itself from here, `depth` times over. The innermost goes on.
        Recurse = "recurse" (depth: u16),
        /// Restores whatever is still saved, and returns.
        Return = "return" (),
        /// Runs the machine up to here, makes it the target, and calls `uwx_init_context`.
        Stop = "stop" (),
    }
}
