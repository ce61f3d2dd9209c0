//! The emulated IA-64 program that a scenario describes: its modules, registers and memory.
//!
//! It knows nothing of any unwinder's callbacks. Registers and words that no statement has set
//! read as a function of their id or address, so a scenario states only what matters to it.

mod module;
mod symbol_file;

use std::collections::HashMap;

use foldhash::fast::FixedState;

pub use module::{Function, Module};
pub use symbol_file::SymbolFile;

use super::language::{Call, Reg, Setup, Space, Statement, Value};
use super::machine::Machine;

/// The registers that a walk starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Context {
    /// The address of the bundle, plus the slot.
    pub ip: u64,
    /// The stack pointer.
    pub sp: u64,
    /// The address of r32 in the backing store.
    pub bsp: u64,
    /// The frame marker, laid out as in ar.pfs.
    pub cfm: u64,
}

/// The state of the emulated program.
#[derive(Clone, Debug)]
pub struct Target {
    /// The byte order of tables and info headers.
    pub big_endian: bool,
    /// The first frame's registers that have been set.
    pub registers: HashMap<Reg, Value, FixedState>,
    /// The words of the memory stack and the backing store that have been set, by address.
    pub memory: HashMap<u64, u64, FixedState>,
    /// What runs the scenario's programs, if it has any.
    pub machine: Option<Box<Machine>>,
    /// Never empty. The newest is last.
    modules: Vec<Module>,
    revision: u64,
}

impl Default for Target {
    fn default() -> Self {
        Self {
            big_endian: false,
            registers: HashMap::default(),
            memory: HashMap::default(),
            machine: None,
            modules: vec![Module::new(0, false)],
            revision: 0,
        }
    }
}

impl Target {
    /// The most modules that are loaded at once. One more unloads the oldest.
    const MODULES: usize = 64;

    /// The target at the start of a scenario with these statements.
    pub fn new(statements: &[Statement]) -> Self {
        let has_program = statements
            .iter()
            .any(|statement| matches!(statement, Statement::Machine(_)));
        let machine = has_program.then(|| Box::new(Machine::new(statements)));
        Self {
            machine,
            ..Self::default()
        }
    }

    /// Makes the change that the statement with this index describes. A stop gives its context.
    pub fn apply(&mut self, index: usize, statement: &Statement) -> Option<Context> {
        match statement {
            Statement::Setup(setup) => self.set_up(setup),
            Statement::Record(record) => {
                if let Some(function) = self.newest_module().newest() {
                    record.encode(&mut function.descriptors);
                }
            }
            &Statement::Call(Call::InitContext { ip, sp, bsp, cfm }) => {
                return Some(Context { ip, sp, bsp, cfm });
            }
            Statement::Call(_) => {}
            Statement::Machine(_) => {
                let mut machine = self.machine.take()?;
                let context = machine.stop(index, self);
                self.machine = Some(machine);
                return context;
            }
        }
        None
    }

    fn set_up(&mut self, setup: &Setup) {
        match *setup {
            Setup::Module {
                base,
                size,
                narrow,
                big_endian,
                flags,
                gp,
                ref name,
            } => {
                let mut module = Module::new(base, narrow);
                (module.size, module.flags, module.gp) = (size, flags, gp);
                module.name.clone_from(name);
                self.big_endian = big_endian;
                self.load(module);
            }
            Setup::Function {
                start,
                size,
                header,
                ref name,
            } => {
                let mut function = Function::new(start, size, Vec::new());
                (function.header, function.name) = (header, name.clone());
                self.newest_module().add(function);
            }
            Setup::Register { register, value } => _ = self.registers.insert(register, value),
            Setup::Memory { address, ref words } => {
                let addresses = (0..).map(|index| address.wrapping_add(8 * index));
                self.memory.extend(addresses.zip(words.iter().copied()));
            }
            _ => {}
        }
    }

    /// Loads a module, in place of those whose text or unwind data it could overlap.
    pub fn load(&mut self, module: Module) {
        let covers = |one: &Module, other: &Module| {
            one.offset_of(other.base) < one.size.max(super::language::MODULE_SIZE)
        };
        self.modules
            .retain(|old| !covers(old, &module) && !covers(&module, old));
        if self.modules.len() == Self::MODULES {
            self.modules.remove(0);
        }
        self.modules.push(module);
        self.revision += 1;
    }

    /// The module that was loaded last, to be changed.
    pub fn newest_module(&mut self) -> &mut Module {
        self.revision += 1;
        self.modules.last_mut().expect("a target has a module")
    }

    /// The modules, the newest first.
    pub fn modules(&self) -> impl Iterator<Item = &Module> {
        self.modules.iter().rev()
    }

    /// The module whose text holds the address.
    pub fn module_at(&self, address: u64) -> Option<&Module> {
        self.modules().find(|module| module.contains(address))
    }

    /// Four aligned bytes of a table or of an info block, with the space that they are in.
    pub fn unwind_data(&self, address: u64) -> Option<(Space, [u8; 4])> {
        self.modules()
            .find_map(|module| module.read(address, self.big_endian))
    }

    /// A number that changes whenever unwind data may have.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// A register of the first frame.
    pub fn register(&self, register: Reg) -> Value {
        self.registers.get(&register).copied().unwrap_or_else(|| {
            let word = |index: u64| scramble(!((register.0 as u64) << 1 | index));
            Value([word(0), if register.is_float() { word(1) } else { 0 }])
        })
    }

    /// A word of the memory stack or the backing store.
    pub fn word(&self, address: u64) -> u64 {
        self.memory
            .get(&address)
            .copied()
            .unwrap_or_else(|| scramble(address))
    }
}

/// The value of what nobody set. Any word may turn out to be a stack pointer or a return address,
/// so the low four bits are clear, except in the place of a NaT collection.
fn scramble(key: u64) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let mixed = (key ^ key >> 29).wrapping_add(1).wrapping_mul(GOLDEN_RATIO);
    let mixed = (mixed ^ mixed >> 32).wrapping_mul(GOLDEN_RATIO);
    (mixed ^ mixed >> 32) & if key & 0x1ff == 0x1f8 { !0 } else { !15 }
}
