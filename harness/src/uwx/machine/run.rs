//! Runs a program from stop to stop, and remembers what each caller had when it made its call.

use super::hardware::Content;
use super::place::{Item, PerItem};
use super::processor::{Activation, Processor};
use super::program::{Cell, FIRST_STACKED, Op, PRESERVED_PREDICATES, Program, Stop, code_offset};
use crate::uwx::language::{Reg, Value};
use crate::uwx::target::{Context, Function, Module};

/// The registers of one frame, as its function sees them.
#[derive(Clone, Debug)]
pub struct Frame {
    pub context: Context,
    /// The registers that a callee preserves, by the item that each is home to.
    pub preserved: PerItem<Content>,
    /// From r32: the locals of a caller, and all registers of the innermost frame.
    pub stacked: Vec<Content>,
    /// Where the function has put its own caller's values.
    pub cells: PerItem<Cell>,
    pub has_fixed_frame: bool,
    /// The address of the function.
    pub start: u64,
    /// Whether the function has an entry in the unwind table.
    pub is_listed: bool,
    /// The code of its kind, if only the system can unwind it.
    pub abi: Option<u16>,
}

/// How far one call of a function has got.
#[derive(Clone, Copy, Debug)]
struct Position {
    function: usize,
    /// The index of its next instruction.
    next: usize,
    /// While a recursion descends, how many calls it has still to make. The frames that only repeat
    /// the function's code make no other call, and do not stop.
    repeating: Option<u16>,
}

#[derive(Clone, Debug)]
pub struct Run {
    program: Program,
    pub processor: Processor,
    position: Position,
    /// What each caller resumes with, and what it must find then. The outermost is first.
    suspended: Vec<(Position, Activation)>,
    pub callers: Vec<Frame>,
    /// The text, with no table.
    text: Module,
    /// The offset of each function in it.
    starts: Vec<u64>,
}

impl Run {
    pub fn new(program: Program) -> Self {
        let settings = program.settings;
        let base = match settings.narrow {
            true => (settings.seed % 4) << 30 | 0x0400_0000,
            false => (settings.seed % 4 + 2) << 61,
        };
        Self {
            processor: Processor::new(settings),
            position: Position {
                function: 0,
                next: 0,
                repeating: None,
            },
            suspended: Vec::new(),
            callers: Vec::new(),
            text: Module::new(base, settings.narrow),
            starts: program.starts().collect(),
            program,
        }
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The text with its unwind table.
    pub fn module(&self) -> Module {
        let mut module = self.text.clone();
        module.gp = Some(self.global_pointer());
        for entry in self.program.entries() {
            let mut descriptors = Vec::new();
            for record in entry.records {
                record.encode(&mut descriptors);
            }
            module.add(Function::new(entry.start, entry.size, descriptors));
        }
        module
    }

    fn global_pointer(&self) -> u64 {
        self.processor.registers.gr[1].words[0]
    }

    /// Runs up to a stop that lies ahead, and gives the innermost frame there.
    pub fn advance(&mut self, stop: Stop) -> Frame {
        loop {
            let Position {
                function,
                next,
                repeating,
            } = self.position;
            let slot = self.program.functions[function].code[next].0;
            if function == stop.function && slot >= stop.slot && repeating.is_none() {
                let size = self.processor.current.registers.shape().size();
                return self.observe(stop.slot, size);
            }
            self.step();
        }
    }

    /// A register of the innermost frame other than a stacked one.
    pub fn register(&self, innermost: &Frame, register: Reg) -> Option<Value> {
        let (registers, context) = (&self.processor.registers, innermost.context);
        let file = |file: &[Content], n: u8| file.get(usize::from(n)).map(|c| Value(c.words));
        Some(Value::from(match (register, register.split()) {
            (Reg::IP, _) => context.ip,
            (Reg::SP, _) | (_, Some(('r', 12))) => context.sp,
            (Reg::BSP, _) => context.bsp,
            (Reg::CFM, _) => context.cfm,
            (Reg::GP, _) => self.global_pointer(),
            (Reg::AR_PFS, _) => registers.special[Item::Pfs],
            (Reg::PRIUNAT, _) => innermost.nat_bits(),
            (Reg::RP | Reg::PSP | Reg::PFS, _) | (_, Some(('f', 0 | 1))) => return None,
            (_, Some(('r', n))) => return file(&registers.gr, n),
            (_, Some(('f', n))) => return file(&registers.fr, n),
            (_, Some((_, n))) => return file(&registers.br, n),
            (_, None) => registers.special[Item::of(register)?],
        }))
    }

    fn step(&mut self) {
        let Position {
            function,
            next,
            repeating,
        } = self.position;
        let code = &self.program.functions[function];
        let (slot, ref op) = code.code[next];
        self.position.next += 1;
        match *op {
            Op::Settle { depth, ref moves } => self.processor.settle(depth, moves),
            Op::Alloc(shape) => self.processor.alloc(shape),
            Op::Rotate(rounds) => {
                (0..rounds).for_each(|_| self.processor.current.registers.rotate())
            }
            Op::Call(_) if repeating.is_some() => {}
            Op::Call(callee) => self.call(slot, callee, None),
            Op::Recurse(depth) => {
                let left = repeating.unwrap_or(depth).checked_sub(1);
                self.position.repeating = left;
                if left.is_some() {
                    self.call(slot, function, left);
                }
            }
            Op::Return => {
                self.processor.restore_all(code.link);
                self.resume();
            }
        }
    }

    fn call(&mut self, slot: u64, function: usize, repeating: Option<u16>) {
        let locals = self.processor.current.registers.shape().locals;
        let mut frame = self.observe(slot + 1, locals);
        let link = self.program.functions[function].link;
        let activation = self.processor.call(link, frame.context.ip);
        frame.context.cfm = self.processor.registers.special[Item::Pfs];
        self.suspended.push((self.position, activation));
        self.callers.push(frame);
        self.position = Position {
            function,
            next: 0,
            repeating,
        };
    }

    fn resume(&mut self) {
        let caller = self
            .callers
            .pop()
            .expect("the outermost function does not return");
        debug_assert!(self.has_restored(&caller), "a callee lost a value");
        (self.position, self.processor.current) =
            self.suspended.pop().expect("a frame is suspended");
    }

    /// Whether the returning function has carried all its caller's values back home.
    fn has_restored(&self, caller: &Frame) -> bool {
        Item::ALL.into_iter().all(|item| {
            let (found, true_value) = (self.processor.value(item), caller.preserved[item]);
            match item {
                Item::Rp => found.words[0] == caller.context.ip,
                Item::Pfs => found.words[0] == caller.context.cfm,
                Item::Psp | Item::Bsp | Item::Priunat => true,
                Item::Preds => (found.words[0] ^ true_value.words[0]) & PRESERVED_PREDICATES == 0,
                Item::Gr(_) => found == true_value,
                _ => found.words == true_value.words,
            }
        })
    }

    /// The current frame, standing before `slot`, with so many of its stacked registers.
    fn observe(&self, slot: u64, stacked: u8) -> Frame {
        let (processor, current) = (&self.processor, &self.processor.current);
        let function = &self.program.functions[self.position.function];
        let start = self.text.address_of(self.starts[self.position.function]);
        let stacked = (FIRST_STACKED..FIRST_STACKED + stacked)
            .map(|n| processor.memory.fill(current.registers.address(n)));
        Frame {
            context: Context {
                ip: start + code_offset(slot),
                sp: current.sp,
                bsp: current.registers.base(),
                cfm: current.registers.marker(),
            },
            preserved: PerItem::new(|item| processor.read(item, Cell::home(item, 0))),
            stacked: stacked.collect(),
            cells: current.cells,
            has_fixed_frame: current.has_fixed_frame(),
            start,
            is_listed: !function.records.is_empty(),
            abi: function
                .abi
                .filter(|&(from, _)| slot >= from)
                .map(|(_, code)| code),
        }
    }
}

impl Frame {
    /// The NaT bits of r4-r7, from bit 0.
    pub fn nat_bits(&self) -> u64 {
        let nats = Item::GRS.map(|item| u64::from(self.preserved[item].nat));
        nats.iter().rev().fold(0, |bits, nat| bits << 1 | nat)
    }
}
