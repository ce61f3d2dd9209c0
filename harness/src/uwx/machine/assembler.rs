//! Turns statements into programs.

use std::collections::BTreeMap;

use super::instruction::Instruction;
use super::place::Item;
use super::procedure::Procedure;
use super::program::{
    Cell, FIRST_STACKED, Function, Move, Op, Program, Refusal, Settings, Shape, Stop, require,
};
use crate::uwx::language::{P3Kind, Record, Region, Statement};

/// The most frames on the stack.
const MAX_FRAMES: u64 = 20_000;
/// The most instructions that the programs of a scenario run, no-ops aside.
const MAX_STEPS: u64 = 400_000;
/// The most slots of code in a scenario.
const MAX_SLOTS: u64 = 1 << 24;

/// The programs of a scenario.
#[derive(Debug, Default)]
pub struct Assembly {
    pub programs: Vec<Program>,
    /// Why statements were left out, by their index.
    pub refusals: BTreeMap<usize, Refusal>,
}

impl Assembly {
    pub fn of(statements: &[Statement]) -> Self {
        let (mut assembler, mut refusals) = (None::<Assembler>, BTreeMap::new());
        for (index, statement) in statements.iter().enumerate() {
            if let Statement::Machine(instruction) = statement
                && let Err(reason) = assembler.get_or_insert_default().add(index, instruction)
            {
                refusals.insert(index, reason);
            }
        }
        let programs = assembler.map(Assembler::finish).unwrap_or_default();
        Self { programs, refusals }
    }
}

/// A function whose `return` is still to come.
struct Open {
    index: usize,
    procedure: Procedure,
    /// How many frames of it are on the stack, and how many instructions each has run.
    instances: u64,
    steps: u64,
}

pub struct Assembler {
    /// The last is being assembled.
    programs: Vec<Program>,
    /// Its chain of calls, without the outermost function.
    open: Vec<Open>,
    frames: u64,
    steps: u64,
    /// The slots of all code but the current function's.
    slots: u64,
}

impl Default for Assembler {
    fn default() -> Self {
        let mut assembler = Self {
            programs: Vec::new(),
            open: Vec::new(),
            frames: 0,
            steps: 0,
            slots: 0,
        };
        assembler.start(Settings::default());
        assembler
    }
}

impl Assembler {
    /// The function that the next statement belongs to.
    pub fn current(&self) -> &Procedure {
        &self.top().procedure
    }

    /// How many frames are on the stack.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// Adds the statement with this index, or refuses it and changes nothing.
    pub fn add(&mut self, index: usize, instruction: &Instruction) -> Result<(), Refusal> {
        let (mut steps, mut frames, mut slots) = (self.top().instances, 0, 0);
        match *instruction {
            Instruction::Call {} => frames = 1,
            Instruction::Recurse { depth } => {
                frames = depth.into();
                steps += frames * (self.top().steps + 1);
            }
            Instruction::Nop { slots: count } => slots = count.into(),
            _ => {}
        }
        require(
            self.steps + steps <= MAX_STEPS
                && self.frames + frames <= MAX_FRAMES
                && self.slots + self.current().slot() + slots <= MAX_SLOTS,
            "the machine's limits are 400,000 instructions run, 20,000 frames and 2^24 slots",
        )?;
        self.assemble(index, instruction)?;
        self.steps += steps;
        self.top_mut().steps += 1;
        Ok(())
    }

    fn assemble(&mut self, statement: usize, instruction: &Instruction) -> Result<(), Refusal> {
        let callee = self.program().functions.len();
        let procedure = &mut self.top_mut().procedure;
        match *instruction {
            Instruction::Machine {
                seed,
                big_endian,
                narrow,
            } => {
                self.end_program();
                self.start(Settings {
                    seed,
                    big_endian,
                    narrow,
                });
            }
            Instruction::Prologue {
                link,
                abi,
                late,
                long,
            } => procedure.begin_prologue(link, abi, late, long)?,
            Instruction::Body { copy, label, long } => procedure.begin_body(copy, label, long)?,
            Instruction::Alloc {
                locals,
                outputs,
                rotating,
            } => {
                procedure.alloc(Shape {
                    locals,
                    outputs,
                    rotating,
                })?;
            }
            Instruction::LowerSp { bytes } => procedure.lower_sp(bytes)?,
            Instruction::Plan {
                ref registers,
                place,
            } => procedure.plan(registers, place)?,
            Instruction::Save { register, place } => procedure.save(register, place)?,
            Instruction::Move {
                register,
                place,
                predicate,
            } => {
                procedure.relocate(register, place, predicate)?;
            }
            Instruction::Rotate { rounds } => procedure.rotate(rounds)?,
            Instruction::Nop { slots } => procedure.nop(slots.into()),
            Instruction::Epilogue { keep } => procedure.epilogue(keep.into())?,
            Instruction::Call {} => {
                procedure.call(Op::Call(callee))?;
                self.slots += self.current().slot();
                self.enter();
            }
            Instruction::Recurse { depth } => {
                procedure.call(Op::Recurse(depth))?;
                self.top_mut().instances += u64::from(depth);
                self.frames += u64::from(depth);
            }
            Instruction::Return {} => {
                require(self.open.len() > 1, "`return` has no `call`")?;
                self.leave();
                self.slots -= self.current().slot();
            }
            Instruction::Stop {} => {
                let (slot, function) = (procedure.slot(), self.top().index);
                self.program().stops.push(Stop {
                    statement,
                    function,
                    slot,
                });
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Vec<Program> {
        self.end_program();
        self.programs
    }

    fn top(&self) -> &Open {
        self.open.last().expect("a function is open")
    }

    fn top_mut(&mut self) -> &mut Open {
        self.open.last_mut().expect("a function is open")
    }

    fn program(&mut self) -> &mut Program {
        self.programs.last_mut().expect("a program has started")
    }

    fn start(&mut self, settings: Settings) {
        self.programs.push(Program {
            settings,
            functions: vec![outermost()],
            stops: Vec::new(),
        });
        self.frames = 1;
        self.enter();
    }

    fn end_program(&mut self) {
        while !self.open.is_empty() {
            self.leave();
        }
        self.programs.pop_if(|program| program.stops.is_empty());
    }

    fn enter(&mut self) {
        let functions = &mut self.program().functions;
        let index = functions.len();
        functions.push(Function::default());
        self.frames += 1;
        self.open.push(Open {
            index,
            procedure: Procedure::default(),
            instances: 1,
            steps: 0,
        });
    }

    fn leave(&mut self) {
        let open = self.open.pop().expect("a function is open");
        let function = open.procedure.finish();
        self.slots += function.slots;
        self.frames -= open.instances;
        self.program().functions[open.index] = function;
    }
}

/// The function that starts a program. It ends the chain of calls by saying that rp is in r0.
fn outermost() -> Function {
    const PROLOGUE: u8 = 2;
    const BODY: u8 = 4;
    let shape = Shape {
        locals: 2,
        outputs: 1,
        rotating: 0,
    };
    let save_psp = Op::Settle {
        depth: 0,
        moves: vec![Move {
            item: Item::Psp,
            predicate: 0,
            to: Cell::Gr(FIRST_STACKED),
        }],
    };
    Function {
        code: vec![(0, Op::Alloc(shape)), (1, save_psp), (2, Op::Call(1))],
        slots: (PROLOGUE + BODY).into(),
        records: vec![
            Record::R1 {
                region: Region::PROLOGUE,
                length: PROLOGUE,
            },
            Record::P3 {
                kind: P3Kind::PSP_GR,
                register: FIRST_STACKED,
            },
            Record::P3 {
                kind: P3Kind::RP_GR,
                register: 0,
            },
            Record::R1 {
                region: Region::BODY,
                length: BODY,
            },
        ],
        ..Function::default()
    }
}
