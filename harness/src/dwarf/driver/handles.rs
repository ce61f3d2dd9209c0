//! The pointers behind a scenario's handles, and how long they last.

use std::collections::HashMap;
use std::ffi::c_void;
use std::ptr;

use super::results::Lasting;
use crate::dwarf::bindings as c;
use crate::dwarf::{Dbg, Flags, Pointer, Ref};
use crate::text::{Handle, Kind};

/// A producer that has not been finished.
pub(super) struct Producer {
    pub(super) pointer: c::Dwarf_P_Debug,
    pub(super) flags: Flags,
    /// Whether it is to be finished at the end of the scenario.
    pub(super) finish: bool,
    /// What it has handed out for as long as it lives.
    pub(super) results: Vec<Lasting>,
}

impl Producer {
    pub(super) fn results_changed(&self) -> bool {
        // SAFETY: the producer is live, and so are its results.
        self.results
            .iter()
            .any(|result| unsafe { result.changed() })
    }
}

type Owners = HashMap<*mut c_void, usize, foldhash::fast::FixedState>;

#[derive(Default)]
pub(super) struct Handles {
    /// By handle: its pointer and its owner, an index into `producers`.
    slots: Vec<Option<(*mut c_void, usize)>>,
    producers: Vec<Option<Producer>>,
    /// The owner of every pointer that has been a DIE, an expression or an FDE.
    owners: Owners,
    /// The index of every pointer that has been a producer. It may equal one of the others.
    indices: Owners,
}

impl Handles {
    /// The handle's pointer, which is null unless it is live.
    pub(super) fn get<K: Kind>(&self, handle: Ref<K>) -> *mut c_void {
        self.slot(handle).map_or(ptr::null_mut(), |slot| slot.0)
    }

    pub(super) fn producer(&mut self, dbg: Ref<Dbg>) -> Option<&mut Producer> {
        let (_, owner) = self.slot(dbg)?;
        self.producers[owner].as_mut()
    }

    /// Ends the life of a producer and of its handles.
    pub(super) fn take_producer(&mut self, dbg: Ref<Dbg>) -> Option<Producer> {
        let (_, owner) = self.slot(dbg)?;
        self.producers[owner].take()
    }

    pub(super) fn take_producers(&mut self) -> Vec<Producer> {
        self.producers.iter_mut().filter_map(Option::take).collect()
    }

    pub(super) fn classify(&self, pointer: *mut c_void) -> Pointer {
        self.classify_among(&self.owners, pointer)
    }

    fn classify_among(&self, owners: &Owners, pointer: *mut c_void) -> Pointer {
        match owners.get(&pointer) {
            Some(&owner) if self.producers[owner].is_some() => Pointer::Alias,
            _ if pointer.is_null() => Pointer::Null,
            _ => Pointer::New,
        }
    }

    /// Gives a handle the pointer that `dbg` made for it.
    pub(super) fn define<K: Kind>(
        &mut self,
        handle: Handle<K>,
        pointer: *mut c_void,
        dbg: Ref<Dbg>,
    ) -> Pointer {
        let class = self.classify(pointer);
        if let (Pointer::New, Some((_, owner))) = (class, self.slot(dbg)) {
            self.store(handle.index(), pointer, owner);
            self.owners.insert(pointer, owner);
        }
        class
    }

    pub(super) fn define_producer(
        &mut self,
        dbg: Handle<Dbg>,
        pointer: c::Dwarf_P_Debug,
        flags: Flags,
    ) -> Pointer {
        let class = self.classify_among(&self.indices, pointer.cast());
        if class == Pointer::New {
            self.store(dbg.index(), pointer.cast(), self.producers.len());
            self.indices.insert(pointer.cast(), self.producers.len());
            self.producers.push(Some(Producer {
                pointer,
                flags,
                finish: true,
                results: Vec::new(),
            }));
        }
        class
    }

    fn store(&mut self, index: usize, pointer: *mut c_void, owner: usize) {
        if self.slots.len() <= index {
            self.slots.resize(index + 1, None);
        }
        self.slots[index] = Some((pointer, owner));
    }

    fn slot<K: Kind>(&self, handle: Ref<K>) -> Option<(*mut c_void, usize)> {
        let slot = *self.slots.get(handle?.index())?;
        slot.filter(|&(_, owner)| self.producers[owner].is_some())
    }
}
