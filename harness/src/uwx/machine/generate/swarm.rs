//! The features that one generated program may use.

use crate::api::Focus;
use crate::uwx::generate::Dice;

pub struct Swarm {
    /// Saves in the memory stack.
    pub memory: bool,
    /// r4-r7, b1-b5 and floating-point registers in a spill area.
    pub spills: bool,
    /// r4-r7 and b1-b5 in general registers.
    pub copies: bool,
    pub variable_frames: bool,
    pub nested_prologues: bool,
    pub side_exits: bool,
    pub rotation: bool,
    pub long_forms: bool,
    /// Large frames, offsets, times and labels.
    pub large: bool,
    pub recursion: bool,
    /// Stacks of hundreds or thousands of frames.
    pub deep: bool,
    pub abi_frames: bool,
    pub links: bool,
    /// Whether to stay off what HP's library lacks or gets wrong. It rules out the features below.
    pub cautious: bool,
    /// X1 and X2.
    pub moves: bool,
    /// X3 and X4.
    pub predicates: bool,
    pub backing_store_switches: bool,
    pub implicit_registers: bool,
    /// Saves in preserved registers that are themselves saved.
    pub chains: bool,
    /// Spills and copies that have no time, and times that lie past their prologue.
    pub untimed: bool,
}

impl Swarm {
    pub fn draw(dice: &mut Dice<'_, '_>, focus: Focus) -> Self {
        let cautious = focus == Focus::Everything && !dice.one_in(6);
        Self {
            memory: !dice.one_in(4),
            spills: dice.one_in(2),
            copies: dice.one_in(2),
            variable_frames: dice.one_in(2),
            nested_prologues: dice.one_in(2),
            side_exits: dice.one_in(2),
            rotation: dice.one_in(2),
            long_forms: dice.one_in(2),
            large: dice.one_in(4),
            recursion: dice.one_in(4),
            deep: dice.one_in(255),
            abi_frames: dice.one_in(16),
            links: dice.one_in(2),
            cautious,
            moves: dice.one_in(2) && !cautious,
            predicates: dice.one_in(2) && !cautious,
            backing_store_switches: dice.one_in(2) && !cautious,
            implicit_registers: dice.one_in(2) && !cautious,
            chains: dice.one_in(2) && !cautious,
            untimed: dice.one_in(2) && !cautious,
        }
    }
}
