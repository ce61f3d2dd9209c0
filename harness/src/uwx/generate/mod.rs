//! Draws scenarios: descriptors of every format, stops at the slots where they change something,
//! and calls around those. Each case uses only some features, so that each is tested in depth.

mod client;
mod descriptors;
mod dice;

use arbitrary::Unstructured;
use descriptors::{Descriptors, saved_register};
pub use dice::Dice;
use dice::Feature::*;

use super::language::*;
use super::target::Module;

/// The most bytes of a function, whatever its regions claim.
const LARGEST_FUNCTION: u64 = 1 << 24;

/// Draws the statements of one case.
pub fn statements(source: &mut Unstructured<'_>) -> Vec<Statement> {
    let mut case = Case {
        dice: Dice::new(source),
        statements: Vec::new(),
        functions: Vec::new(),
        files: 0,
    };
    case.module();
    for stop in 0..case.dice.within(1..=8) {
        if stop > 0 && case.dice.rolls(Reloading, 2) {
            case.module();
        }
        case.disturb();
        case.stop();
    }
    case.statements
}

struct Case<'a, 'b> {
    dice: Dice<'a, 'b>,
    statements: Vec<Statement>,
    /// Every function so far, unloaded ones too.
    functions: Vec<Function>,
    files: u8,
}

struct Function {
    address: u64,
    size: u64,
    slots: u64,
    /// The slots at which its descriptors change something.
    turns: Vec<u64>,
}

impl Case<'_, '_> {
    fn push(&mut self, statement: impl Into<Statement>) {
        self.statements.push(statement.into());
    }

    /// Loads a module, often where the last one was and with functions at the same places.
    fn module(&mut self) {
        let dice = &mut self.dice;
        let narrow = dice.one_in(3);
        let base = match narrow {
            true => dice.pick(&[0, 0, 0x0400_0000, 0x4000_0000, 0x8000_0000, 0xc000_0000]),
            false => dice.pick(&[
                0,
                0,
                0x4000 << 48,
                0x2000_0008 << 32,
                0xffff_f000,
                0xe000 << 48,
            ]),
        };
        let module = Setup::Module {
            base,
            size: MODULE_SIZE,
            narrow,
            big_endian: dice.one_in(2),
            flags: dice.maybe(4, |dice| dice.edge(32) as u32).unwrap_or(0),
            gp: dice.maybe(2, Dice::value),
            name: client::name(dice),
        };
        self.push(module);

        let layout = Module::new(base, narrow);
        let count = match self.dice.rolls(ManyFunctions, 1) {
            true => self.dice.edge(8) + 1,
            false => self.dice.pick(&[1, 1, 1, 2, 2, 3]),
        };
        let mut start = self.dice.pick(&[0x1000, 0x1000, 0, 0xff0, 0x7ff_fff0]);
        for index in 0..count {
            // A long table is mostly of functions that differ in one record.
            let descriptors = if count > 3 && !self.dice.one_in(32) {
                Descriptors::plain(32 + index as u8 % 90)
            } else {
                Descriptors::draw(&mut self.dice)
            };
            let bundles = descriptors
                .slots
                .div_ceil(3)
                .clamp(1, LARGEST_FUNCTION / 16);
            let size = 16 * (bundles + self.dice.pick(&[0, 0, 0, 1]));
            let header = self
                .dice
                .maybe(6, |dice| dice.value() as u32)
                .unwrap_or(INFO_VERSION);
            let name = client::name(&mut self.dice);
            self.push(Setup::Function {
                start,
                size,
                header,
                name,
            });
            self.statements
                .extend(descriptors.records.into_iter().map(Statement::Record));
            let address = match self.dice.one_in(8) {
                true => base + start,
                false => layout.address_of(start),
            };
            let (slots, turns) = (descriptors.slots, descriptors.turns);
            self.functions.push(Function {
                address,
                size,
                slots,
                turns,
            });
            start += size + self.dice.pick(&[0, 0, 16, 0x100]);
        }
    }

    /// An instruction address: mostly in a function, where its descriptors change something.
    fn ip(&mut self) -> u64 {
        let dice = &mut self.dice;
        let last = self.functions.len() - 1;
        let function = &self.functions[last - dice.within(0..=last as u64) as usize];
        let slot = match dice.below(40) {
            39 => {
                return function
                    .address
                    .wrapping_add(dice.pick(&[function.size, !15, !0]));
            }
            38 => {
                return function
                    .address
                    .wrapping_add(dice.within(0..=function.size));
            }
            37 if dice.one_in(4) => return dice.value(),
            0..20 if !function.turns.is_empty() => dice
                .pick(&function.turns)
                .saturating_sub(dice.below(2).into()),
            _ => dice.within(0..=function.slots.saturating_sub(1)),
        };
        let slot = slot.min(function.size / 16 * 3 - 1);
        function.address.wrapping_add(slot / 3 * 16 + slot % 3)
    }

    fn stop(&mut self) {
        if self.dice.one_in(6) {
            let value = if self.dice.one_in(6) { 0 } else { self.ip() };
            self.push(Setup::Register {
                register: Reg::br(0),
                value: value.into(),
            });
        }
        let ip = self.ip();
        let dice = &mut self.dice;
        let sp = match dice.below(8) {
            7 => dice.value() & !7,
            _ => SP + 16 * dice.within(0..=63),
        };
        let bsp = match dice.below(8) {
            7 => dice.value() & !7,
            _ => BSP + 8 * dice.within(0..=62),
        };
        let cfm = match dice.below(8) {
            7 => dice.word(),
            5 | 6 => dice.within(8..=96) | dice.within(1..=12) << 14 | dice.within(0..=95) << 18,
            _ => CFM,
        };
        // What is not set has its low bits clear.
        if dice.one_in(8) {
            let words = (0..dice.pick(&[4, 12])).map(|_| dice.value()).collect();
            let address = dice.pick(&[sp, bsp, bsp | 0x1f8]);
            self.push(Setup::Memory { address, words });
        }
        while self.dice.one_in(4) {
            let register = self.register();
            let value = register.significant(Value([self.dice.value(), self.dice.word()]));
            self.push(Setup::Register { register, value });
        }
        self.push(Call::InitContext { ip, sp, bsp, cfm });

        for frame in 0..self.dice.pick(&[1, 1, 1, 2, 3]) {
            if frame > 0 {
                let value = self.ip();
                self.push(Call::SetReg {
                    register: Reg::IP,
                    value,
                });
            }
            while self.dice.rolls(SetRegisters, 2) {
                self.set_register();
            }
            if self.dice.one_in(2) {
                self.queries();
            }
            self.unwind();
            self.queries();
            if self.dice.one_in(8) {
                self.disturb();
            }
        }
    }

    fn unwind(&mut self) {
        let show = match self.dice.below(24) {
            23 => Show::ALL,
            22 => Show::CONTEXT,
            _ => Show::PRESERVED,
        };
        let skip = Vec::new();
        if self.dice.one_in(6) {
            self.push(Call::Step {});
            self.push(Call::Frame { show, skip });
        } else {
            let steps = self.dice.pick(&[1, 1, 1, 2, 4]);
            self.push(Call::Walk { steps, show, skip });
        }
    }

    /// A register id: mostly one that a frame can save, at times at an edge of a range of ids.
    fn register(&mut self) -> Reg {
        let dice = &mut self.dice;
        match dice.below(12) {
            0..3 => Reg(dice.below(17).into()),
            3 | 4 => dice.pick(&Reg::MARKERS),
            5 => Reg::gr(dice.below(130)),
            6 => {
                let edges = [0, 1, 2, 3, 5, 6, 7, 8, 12, 15, 16, 31, 32, 127, 128, 255];
                Reg(i32::from(dice.below(5)) << 8 | dice.pick(&edges))
            }
            7 if dice.uses(Abuse) => {
                Reg(dice.edge(31) as i32 * dice.pick(&[-1, 1]) + dice.pick(&[0, 0, -1]))
            }
            8 => Reg(dice.pick(&[0x104, 0x120, 0x202, 0x301, 1]) | 1 << dice.within(10..=30)),
            _ => saved_register(dice),
        }
    }

    fn set_register(&mut self) {
        let register = self.register();
        let (value, second) = (self.dice.value(), self.dice.word());
        match (register, self.dice.below(10)) {
            (_, 9) => self.push(Call::InitHistory {}),
            (_, 8) => self.push(Call::SetReg {
                register: Reg::PRIUNAT,
                value: value & 15,
            }),
            (Reg::SP | Reg::BSP | Reg::PSP, _) => self.push(Call::SetReg {
                register,
                value: value & !7,
            }),
            (_, choice) if register.is_float() != (choice == 7) => {
                self.push(Call::SetFr {
                    register,
                    value: Value([value, second]),
                });
            }
            _ => self.push(Call::SetReg { register, value }),
        }
    }

    fn queries(&mut self) {
        for _ in 0..self.dice.below(4) {
            let register = self.register();
            let dice = &mut self.dice;
            let nulls = if dice.rolls(Abuse, 3) {
                dice.below(8)
            } else {
                0
            };
            let call = match dice.below(16) {
                0..6 if dice.uses(Names) => match dice.below(4) {
                    0 => Call::GetFuncstart { nulls },
                    1 => Call::GetModuleInfo { nulls },
                    _ => Call::GetSymInfo { nulls },
                },
                6 if dice.uses(Answers) => Call::GetAbiContextCode {},
                _ if !dice.uses(Queries) => continue,
                7 => {
                    let slots = match dice.below(4) {
                        3 => dice.edge(32) as i32,
                        1 | 2 => dice.slots_by_collection(),
                        _ => dice.below(200).into(),
                    };
                    Call::AddToBsp {
                        bsp: dice.value() & !7,
                        slots: slots.wrapping_mul(dice.pick(&[1, -1])),
                    }
                }
                8 | 9 => Call::GetNat { register },
                10..13 => Call::GetSpillLoc { register },
                _ => Call::GetReg { register },
            };
            self.push(call);
        }
    }
}
