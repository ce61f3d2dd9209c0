//! A thread of a core, as the unwinder's target.

use std::collections::BTreeMap;

use lockstep_uwx::{Answer, Error, Location, Query, Register, Table, Target, Unwind, Width};

use super::backing_store::BackingStore;
use super::core_file::Core;
use super::modules::Module;
use super::registers::Registers;

/// One thread's stacks.
///
/// A word that the core lacks reads as zero, so that one lost register does not end the walk. The
/// walk asks for the [absence](Self::absence) of each value's location before it trusts the value.
pub struct Stack<'a> {
    pub core: &'a Core,
    /// Those of the last interrupted frame.
    pub registers: Registers,
    pub backing_store: BackingStore,
    /// The module of the current frame. Without one, the frame has saved nothing.
    pub module: Option<Module>,
    /// Where the words that are read are noted, if they are.
    pub log: Option<&'a mut BTreeMap<u64, u64>>,
}

impl Stack<'_> {
    /// The address in memory of a location, if it has one.
    pub fn address(&self, location: Location) -> Option<u64> {
        match location {
            Location::MemoryStack(address) => Some(address),
            Location::BackingStore(address) => Some(self.backing_store.resolve(address)),
            Location::Nowhere | Location::Register(_) => None,
        }
    }

    /// The address of a location that the core lacks, and why it does.
    pub fn absence(&self, location: Location, size: u64) -> Option<(u64, &'static str)> {
        let address = self.address(location)?;
        Some((address, self.core.find(address, size).err()?))
    }

    fn note(&mut self, address: u64, word: Option<u64>) -> Option<u64> {
        let word = word.unwrap_or(0);
        if let Some(log) = &mut self.log {
            log.insert(address, word);
        }
        Some(word)
    }
}

impl Target for Stack<'_> {
    fn look_up(&mut self, _: Query) -> Result<Answer<'_>, Error> {
        let module = self.module.as_ref();
        let (text_base, table) = module.map_or((0, 0..0), |it| (it.base, it.image.table.clone()));
        let table = Table {
            text_base,
            start: text_base.wrapping_add(table.start as u64),
            end: text_base.wrapping_add(table.end as u64),
            width: Width::Bits64,
        };
        Ok(Unwind::Table(table).into())
    }

    fn read_unwind_data<const N: usize>(&mut self, address: u64) -> Option<[u8; N]> {
        let module = self.module.as_ref()?;
        let bytes = (module.image.text).get(module.offset_of(address) as usize..)?;
        bytes.first_chunk().copied()
    }

    fn read_stack(&mut self, address: u64) -> Option<u64> {
        self.note(address, self.core.word(address))
    }

    fn read_backing_store(&mut self, address: u64) -> Option<u64> {
        self.note(address, self.backing_store.word(self.core, address))
    }

    fn read_register(&mut self, register: Register) -> Option<u64> {
        Some(self.read_float_register(register)?[0])
    }

    fn read_float_register(&mut self, register: Register) -> Option<[u64; 2]> {
        Some(self.registers.values.get(&register.into())?.0)
    }
}
