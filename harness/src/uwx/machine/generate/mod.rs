//! Draws programs for the machine.
//!
//! The generator proposes instructions, and keeps those that the assembler accepts. So it need not
//! know the conventions, and it reaches the edges of what they allow.

mod saves;
mod swarm;

use std::ops::RangeInclusive;

use super::assembler::Assembler;
use super::{Instruction, Item, Place};
use crate::api::Focus;
use crate::uwx::generate::Dice;
use crate::uwx::language::{BSP, Call, Reg, Show, Statement, WALK_STEPS};
use swarm::Swarm;

/// The most functions in a chain of calls, recursion aside.
const MAX_CHAIN: u8 = 6;
/// A stack of more frames is slow to walk, so it is stopped less often.
const SHALLOW: u64 = 100;

/// Draws a scenario: a program or two, with stops and questions about them.
pub fn generate(mut dice: Dice<'_, '_>, focus: Focus) -> Vec<Statement> {
    let mut generator = Generator {
        swarm: Swarm::draw(&mut dice, focus),
        dice,
        assembler: Assembler::default(),
        statements: Vec::new(),
        functions_left: 0,
        stop_odds: 1,
        may_stop: true,
    };
    // A second program puts other descriptors at the addresses of the first.
    let (seed, programs) = (
        generator.dice.within(0..=0xffff),
        1 + u64::from(generator.dice.one_in(8)),
    );
    for program in 0..programs {
        generator.program(seed + 4 * program);
    }
    generator.statements
}

struct Generator<'a, 'b> {
    dice: Dice<'a, 'b>,
    swarm: Swarm,
    assembler: Assembler,
    statements: Vec<Statement>,
    functions_left: u8,
    /// One instruction in so many is followed by a stop.
    stop_odds: u8,
    may_stop: bool,
}

impl Generator<'_, '_> {
    fn program(&mut self, seed: u64) {
        let (big_endian, narrow) = (self.dice.one_in(2), self.dice.one_in(2));
        self.functions_left = self.small(0..=MAX_CHAIN);
        self.stop_odds = self.small(3..=16);
        self.put(Instruction::Machine {
            seed,
            big_endian,
            narrow,
        });
        self.function(1);
        self.stop();
    }

    fn function(&mut self, chain: u8) {
        let calls = self.functions_left > 0 && (chain == 1 || !self.dice.one_in(4));
        let recurses = self.swarm.deep && chain == 1 || self.swarm.recursion && self.dice.one_in(3);
        if !calls && !recurses && self.dice.one_in(4) {
            return self.nops();
        }
        let durable = calls || recurses;
        self.first_prologue(durable);
        self.body(None, None);
        let mut recursed = !recurses;
        for _ in 0..self.small(1..=3) {
            self.stretch(durable);
            if !std::mem::replace(&mut recursed, true) {
                self.recurse(chain);
            }
            if calls && self.functions_left > 0 && self.put(Instruction::Call {}) {
                self.functions_left -= 1;
                self.function(chain + 1);
                self.may_stop = true;
                self.put(Instruction::Return {});
            }
        }
        self.epilogue(0);
    }

    fn recurse(&mut self, chain: u8) {
        let depth = match self.swarm.deep && chain == 1 {
            true => (256 << self.small(0..=4)) + u16::from(self.small(0..=16)),
            false => self.small(1..=12).into(),
        };
        if self.put(Instruction::Recurse { depth }) {
            self.stop();
        }
    }

    /// Code between calls.
    fn stretch(&mut self, durable: bool) {
        for _ in 0..self.small(0..=3) {
            match self.small(0..=7) {
                1 | 2 if self.swarm.moves => self.moves(durable),
                3 if self.swarm.variable_frames => self.lower_sp(),
                4 if self.swarm.rotation => {
                    let rounds = self.small(1..=100);
                    self.put(Instruction::Rotate { rounds });
                }
                5 if self.swarm.nested_prologues => self.nested_prologue(durable),
                6 if self.swarm.side_exits => self.side_exits(durable),
                7 => self.body(None, None),
                _ => self.nops(),
            }
        }
    }

    fn nested_prologue(&mut self, durable: bool) {
        let outer = self.assembler.current().open_prologues() as u8;
        if self.swarm.large && self.dice.one_in(4) {
            let (link, abi, late, long) = (None, None, false, false);
            for _ in 0..self.small(28..=36) {
                self.add(Instruction::Prologue {
                    link,
                    abi,
                    late,
                    long,
                });
            }
        }
        self.prologue(!self.swarm.cautious);
        self.saves(durable);
        self.body(None, None);
        if self.dice.one_in(2) {
            self.nops();
            let keep = outer.saturating_sub(self.dice.one_in(4).into()).max(1);
            self.epilogue(keep);
            self.body(None, None);
        }
    }

    /// Labels a state or two, leaves the function, and comes back to one of them.
    fn side_exits(&mut self, durable: bool) {
        let mut labels = Vec::new();
        for _ in 0..self.small(1..=2) {
            if !labels.is_empty() {
                self.nested_prologue(durable);
            }
            let mut label = self.dice.within(0..=33);
            if self.swarm.large {
                let widest = if self.swarm.cautious { 24 } else { 58 };
                label = label % 2 + (label << self.small(0..=widest) & !1);
            }
            self.body(None, Some(label));
            labels.push(label);
        }
        for _ in 0..self.small(1..=2) {
            self.epilogue(0);
            let copy = self.dice.pick(&labels);
            let label = self.dice.one_in(8).then_some(labels[0]);
            self.body(Some(copy), label);
        }
    }

    fn prologue(&mut self, may_link: bool) {
        let link = Place::Br(self.dice.pick(&[6, 7, 0]));
        let link = (may_link && self.swarm.links && self.dice.one_in(3)).then_some(link);
        let abi = self.dice.within(1..=0x3ff) as u16;
        let abi = (self.swarm.abi_frames && self.dice.one_in(4)).then_some(abi);
        let (late, long) = (self.swarm.untimed && self.dice.one_in(2), self.long());
        self.put(Instruction::Prologue {
            link,
            abi,
            late,
            long,
        });
    }

    fn body(&mut self, copy: Option<u64>, label: Option<u64>) {
        let long = self.long();
        self.may_stop = true;
        self.put(Instruction::Body { copy, label, long });
    }

    fn epilogue(&mut self, keep: u8) {
        // HP's library sees sp restored a slot late, and then loses an rp or pfs that was spilled.
        let state = self.assembler.current().state();
        let spilled = state.is_spilled(Item::Rp) || state.is_spilled(Item::Pfs);
        self.may_stop = !self.swarm.cautious;
        self.put(Instruction::Epilogue { keep });
        self.may_stop |= !spilled;
        if self.swarm.moves && self.dice.one_in(3) {
            self.moves(false);
        }
        if self.swarm.cautious || self.dice.one_in(2) {
            self.nops();
        }
    }

    fn nops(&mut self) {
        let slots = match self.swarm.large && self.dice.one_in(4) {
            true => self.dice.pick(&[24, 29, 120, 126, 1000, 16_380]),
            false => self.small(1..=4).into(),
        };
        self.put(Instruction::Nop { slots });
    }

    /// Adds an instruction if the assembler accepts it.
    fn add(&mut self, instruction: Instruction) -> bool {
        let accepted = self
            .assembler
            .add(self.statements.len(), &instruction)
            .is_ok();
        if accepted {
            self.statements.push(instruction.into());
        }
        accepted
    }

    /// Adds an instruction if the assembler accepts it, and then perhaps a stop.
    fn put(&mut self, instruction: Instruction) -> bool {
        let accepted = self.add(instruction);
        let odds = if self.assembler.frames() > SHALLOW {
            100
        } else {
            self.stop_odds
        };
        if accepted && self.may_stop && self.dice.one_in(odds) {
            self.stop();
        }
        accepted
    }

    /// Stops the machine, and walks the stack. Only the first step differs from that of the last
    /// stop in the function, so half the walks end there.
    fn stop(&mut self) {
        if !self.add(Instruction::Stop {}) {
            return;
        }
        let mut steps = (self.assembler.frames() as u16).max(WALK_STEPS);
        let (skip, mut show) = (Vec::new(), Show::PRESERVED);
        let mut calls = Vec::new();
        match self.small(0..=31) {
            _ if u64::from(steps) > SHALLOW => {
                let steps = steps - u16::from(self.small(1..=8));
                calls.push(Call::Walk {
                    steps,
                    show: Show::CONTEXT,
                    skip: Vec::new(),
                });
            }
            1 => calls.push(Call::Frame {
                show: Show::ALL,
                skip: Vec::new(),
            }),
            2 => show = Show::ALL,
            3..=10 => {
                let register = self.dice.pick(&Reg::MARKERS);
                if self.dice.one_in(2) {
                    calls.push(Call::Step {});
                }
                calls.extend([Call::GetReg { register }, Call::GetSpillLoc { register }]);
                calls.push(Call::Frame {
                    show,
                    skip: Vec::new(),
                });
            }
            11 => calls.push(Call::GetFuncstart { nulls: 0 }),
            12 => calls.push(self.add_to_bsp()),
            16.. => steps = 1,
            _ => {}
        }
        calls.push(Call::Walk { steps, show, skip });
        if self.swarm.abi_frames {
            calls.push(Call::GetAbiContextCode {});
        }
        self.statements
            .extend(calls.into_iter().map(Statement::Call));
    }

    fn add_to_bsp(&mut self) -> Call {
        let reach = if self.swarm.cautious { 200 } else { 2000 };
        Call::AddToBsp {
            bsp: BSP + 8 * self.dice.within(0..=62),
            slots: match self.dice.one_in(2) {
                true => self.dice.slots_by_collection(),
                false => self.dice.within(0..=2 * reach) as i32 - reach as i32,
            },
        }
    }

    fn long(&mut self) -> bool {
        self.swarm.long_forms && self.dice.one_in(2)
    }

    fn small(&mut self, range: RangeInclusive<u8>) -> u8 {
        self.dice
            .within((*range.start()).into()..=(*range.end()).into()) as u8
    }
}
