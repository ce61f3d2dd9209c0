//! Draws frames, and what is saved where.

use super::Generator;
use crate::uwx::machine::program::{FIRST_STACKED, SCRATCH_AREA, Shape};
use crate::uwx::machine::prologue::HEADER_ITEMS;
use crate::uwx::machine::{Instruction, Item, Place};

/// How often a place is drawn before the save is given up.
const TRIES: usize = 5;

impl Generator<'_, '_> {
    /// The start of a function. If it is to be `durable`, what it saves has to survive a call.
    pub fn first_prologue(&mut self, durable: bool) {
        self.prologue(true);
        if durable || !self.dice.one_in(3) {
            self.alloc();
        }
        self.saves(durable);
        for register in [Item::Rp, Item::Pfs] {
            if durable && self.assembler.current().state().is_home(register) {
                self.attempt(register, true, |place| Instruction::Save {
                    register,
                    place,
                });
            }
        }
    }

    fn alloc(&mut self) {
        // Every register of a deep stack has to be stored, so its frames are small.
        let locals = match !self.swarm.deep && (self.swarm.large || self.dice.one_in(8)) {
            true => self.small(56..=Shape::LARGEST),
            false => self.small(6..=20),
        };
        let outputs = self.small(0..=8).min(Shape::LARGEST - locals);
        let rotating = match self.swarm.rotation {
            true => self.small(0..=(locals - 4) / 8) * 8,
            false => 0,
        };
        self.put(Instruction::Alloc {
            locals,
            outputs,
            rotating,
        });
        if rotating > 0 && self.dice.one_in(4) {
            let rounds = self.small(1..=255);
            self.put(Instruction::Rotate { rounds });
        }
    }

    pub fn lower_sp(&mut self) {
        let mut units = self.dice.within(1..=40);
        if self.swarm.large && self.dice.one_in(3) {
            units <<= self.small(1..=if self.swarm.cautious { 18 } else { 30 });
        }
        self.put(Instruction::LowerSp { bytes: 16 * units });
    }

    /// The contents of a prologue.
    pub fn saves(&mut self, durable: bool) {
        let variable = self.swarm.variable_frames && self.dice.one_in(2);
        if self.dice.one_in(3) {
            let mut registers = self.some_of(&HEADER_ITEMS, 2);
            registers.retain(|&item| item != Item::Psp || variable);
            self.plan(&registers, |generator| generator.general_register(durable));
        }
        if self.swarm.implicit_registers {
            for register in self.some_of(&Item::ALL[..=Item::Priunat.index()], 3) {
                self.put(Instruction::Save {
                    register,
                    place: Place::Next,
                });
            }
        }
        if variable && !self.save_planned(Item::Psp) {
            self.save(Item::Psp, durable);
        }
        if self.swarm.memory || self.swarm.spills || variable {
            self.lower_sp();
        }
        if self.dice.one_in(4) {
            self.nops();
        }
        self.special_saves(durable);
        self.class_saves(durable);
        if self.swarm.chains {
            self.special_saves(durable);
        }
        if self.swarm.moves && self.dice.one_in(4) {
            self.moves(durable);
        }
    }

    fn special_saves(&mut self, durable: bool) {
        let mut items = self.some_of(&Item::ALL[..=Item::Bspstore.index()], 4);
        items.retain(|&item| self.allows(item));
        self.dice.shuffle(&mut items);
        for item in items {
            if self.dice.one_in(4) {
                self.plan(&[item], |generator| generator.place(item, durable));
            } else if !self.save_planned(item) {
                self.save(item, durable);
            }
            if item == Item::Priunat && self.dice.one_in(2) {
                self.save(item, durable);
            }
        }
    }

    /// Plans the general, branch and floating-point registers, then saves the classes in turns.
    fn class_saves(&mut self, durable: bool) {
        let (grs, rest) = Item::ALL[Item::Gr(4).index()..].split_at(4);
        let (brs, frs) = rest.split_at(5);
        for class in [grs, brs] {
            if self.swarm.copies && self.dice.one_in(2) {
                let registers = self.some_of(class, 2);
                self.plan(&registers, |generator| generator.general_register(durable));
            }
        }
        if self.swarm.spills && !self.dice.one_in(4) {
            self.spill_area([grs, brs, frs]);
        }
        let planned = self.assembler.current().planned();
        let mut turns: Vec<_> = planned
            .iter()
            .map(|plan| plan.0)
            .filter(|item| !item.is_special())
            .collect();
        self.dice.shuffle(&mut turns);
        for class in turns {
            let planned = self.assembler.current().planned().iter().map(|plan| plan.0);
            if let Some(lowest) = planned.filter(|item| item.shares_class_with(class)).min()
                && !(self.swarm.untimed && self.dice.one_in(3))
            {
                self.save_planned(lowest);
            }
        }
    }

    fn spill_area(&mut self, [grs, brs, frs]: [&[Item]; 3]) {
        let mut registers = Vec::new();
        let frs = if self.dice.one_in(2) { frs } else { &frs[..4] };
        for (class, odds) in [(grs, 2), (brs, 2), (frs, 3)] {
            if !self.dice.one_in(3) {
                registers.extend(self.some_of(class, odds));
            }
        }
        let planned = self.assembler.current().planned();
        registers.retain(|&item| planned.iter().all(|plan| plan.0 != item));
        let needs_unat = matches!(registers.first(), Some(Item::Gr(_)));
        if needs_unat
            && !self.assembler.current().state().is_saved(Item::Unat)
            && !self.save_planned(Item::Unat)
        {
            self.save(Item::Unat, true);
        }
        self.plan(&registers, |generator| {
            let lowered = i64::from(generator.small(0..=12));
            Place::Psp(SCRATCH_AREA - 16 * (lowered - 4).max(0))
        });
    }

    /// Moves a few items, or one item a few times.
    pub fn moves(&mut self, durable: bool) {
        let mut register = Item::Rp;
        for turn in 0..self.small(1..=4) {
            if turn == 0 || self.dice.one_in(2) {
                let most = if self.dice.one_in(2) {
                    Item::COUNT
                } else {
                    Item::Fr(2).index()
                };
                register = self.dice.pick(&Item::ALL[..most]);
            }
            let predicate = match self.swarm.predicates && self.dice.one_in(2) {
                true if durable => self.dice.pick(&[1, 2, 5, 16, 31, 32, 47, 63]),
                true => self.small(1..=63),
                false => 0,
            };
            let must_stay = durable && matches!(register, Item::Rp | Item::Pfs);
            if !must_stay
                && !self.assembler.current().state().is_home(register)
                && self.dice.one_in(3)
            {
                self.put(Instruction::Move {
                    register,
                    place: Place::Home,
                    predicate,
                });
            } else if self.allows(register) {
                self.attempt(register, durable, |place| Instruction::Move {
                    register,
                    place,
                    predicate,
                });
            }
        }
    }

    fn allows(&self, item: Item) -> bool {
        self.swarm.backing_store_switches || !matches!(item, Item::Bsp | Item::Bspstore)
    }

    fn save(&mut self, register: Item, durable: bool) {
        self.attempt(register, durable, |place| Instruction::Save {
            register,
            place,
        })
    }

    fn save_planned(&mut self, register: Item) -> bool {
        self.put(Instruction::Save {
            register,
            place: Place::Planned,
        })
    }

    fn plan(&mut self, registers: &[Item], draw: impl Fn(&mut Self) -> Place) {
        for _ in 0..if registers.is_empty() { 0 } else { TRIES } {
            let (registers, place) = (registers.to_vec(), draw(self));
            if self.add(Instruction::Plan { registers, place }) {
                break;
            }
        }
    }

    fn attempt(&mut self, item: Item, durable: bool, to: impl Fn(Place) -> Instruction) {
        for _ in 0..TRIES {
            let place = self.place(item, durable);
            if self.put(to(place)) {
                break;
            }
        }
    }

    fn place(&mut self, item: Item, durable: bool) -> Place {
        let (chains, float) = (self.swarm.chains, item.bytes() > 8);
        match self.small(0..=7) {
            1..=3 if self.swarm.memory => self.stack_slot(item, durable),
            4 if self.swarm.moves && !float && (chains || !durable) => {
                Place::Br(self.small(if durable { 1..=5 } else { 0..=7 }))
            }
            kind if float || (kind == 5 && self.swarm.moves) => {
                match durable || chains && self.dice.one_in(2) {
                    true => Place::Fr(self.dice.pick(&[2, 3, 4, 5, 16, 31])),
                    false => Place::Fr(self.small(6..=127)),
                }
            }
            _ => self.general_register(durable),
        }
    }

    fn general_register(&mut self, durable: bool) -> Place {
        let shape = self.assembler.current().shape();
        let first = if self.dice.one_in(8) {
            0
        } else {
            shape.rotating
        };
        let end = if durable { shape.locals } else { shape.size() };
        Place::Gr(if self.swarm.chains && self.dice.one_in(3) {
            self.small(4..=7)
        } else if first >= end || !durable && self.dice.one_in(2) {
            self.dice.pick(&[2, 3, 8, 11, 14, 15, 16, 22, 28, 31])
        } else {
            FIRST_STACKED + self.small(first..=end - 1)
        })
    }

    /// A slot near one end of the memory frame, named from either.
    fn stack_slot(&mut self, item: Item, durable: bool) -> Place {
        let depth = self.assembler.current().state().depth;
        let lowest = if durable {
            SCRATCH_AREA - depth
        } else {
            -depth
        };
        let distance =
            item.bytes() * i64::from(self.small(0..=70)) % (SCRATCH_AREA - lowest).max(16);
        let offset = match self.dice.one_in(2) {
            true => lowest + distance,
            false => SCRATCH_AREA - item.bytes() - distance,
        };
        match item == Item::Psp || self.dice.one_in(2) {
            true => Place::Sp(depth + offset),
            false => Place::Psp(offset),
        }
    }

    /// Each item, at odds of one in so many.
    fn some_of(&mut self, items: &[Item], odds: u8) -> Vec<Item> {
        items
            .iter()
            .copied()
            .filter(|_| self.dice.one_in(odds))
            .collect()
    }
}
