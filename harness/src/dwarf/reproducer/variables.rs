//! The C variables that hold a scenario's handles.

use std::collections::BTreeMap;

use crate::dwarf::{Call, Dbg, Ref};
use crate::text::{Handle, Kind, Role, Statement};

#[derive(Clone, Copy)]
struct Variable {
    kind: &'static str,
    /// The first handle that it held.
    number: usize,
    producer: Handle<Dbg>,
}

pub(super) struct Variables {
    /// By handle: the index of the last statement that passes it.
    last_uses: BTreeMap<usize, usize>,
    /// By handle. One that is never passed has none.
    held: BTreeMap<usize, Variable>,
    /// By handle: the producers that have not been finished, and whether they are to be.
    live: BTreeMap<usize, (Handle<Dbg>, bool)>,
}

impl Variables {
    pub(super) fn new(calls: &[Call]) -> Self {
        let mut last_uses = BTreeMap::new();
        for (index, call) in calls.iter().enumerate() {
            last_uses.extend(arguments(call).into_iter().map(|handle| (handle, index)));
        }
        let (held, live) = Default::default();
        Self {
            last_uses,
            held,
            live,
        }
    }

    /// The variable that holds the handle, unless that is passed as null.
    pub(super) fn name<K: Kind>(&self, handle: Handle<K>) -> Option<String> {
        let variable = self.held.get(&handle.index())?;
        let live = self.live.contains_key(&variable.producer.index());
        live.then(|| format!("{}{}", variable.kind, variable.number))
    }

    pub(super) fn define_producer(&mut self, producer: Handle<Dbg>) {
        let (kind, number) = (Dbg::NAME, producer.index());
        self.held.insert(
            number,
            Variable {
                kind,
                number,
                producer,
            },
        );
        self.live.insert(number, (producer, true));
    }

    /// Finds a variable for what the call with this index makes. It takes over that of an argument
    /// which is not needed again, so that the calls of a `repeat` all read the same.
    pub(super) fn define<K: Kind>(
        &mut self,
        made: Handle<K>,
        dbg: Ref<Dbg>,
        index: usize,
        call: &Call,
    ) {
        let Some(producer) = dbg.filter(|_| self.last_uses.contains_key(&made.index())) else {
            return;
        };
        let spent = arguments(call)
            .into_iter()
            .filter(|handle| self.last_uses[handle] == index);
        let spare = spent
            .filter_map(|handle| self.held.get(&handle))
            .find(|variable| variable.kind == K::NAME);
        let number = spare.map_or(made.index(), |variable| variable.number);
        self.held.insert(
            made.index(),
            Variable {
                kind: K::NAME,
                number,
                producer,
            },
        );
    }

    /// Ends the life of a producer and of its handles.
    pub(super) fn finish(&mut self, dbg: Handle<Dbg>) {
        self.live.remove(&dbg.index());
    }

    /// Leaves a producer unfinished at the end of the scenario.
    pub(super) fn abandon(&mut self, dbg: Handle<Dbg>) {
        self.live
            .entry(dbg.index())
            .and_modify(|(_, finish)| *finish = false);
    }

    /// The producers to finish at the end of the scenario.
    pub(super) fn unfinished(&self) -> Vec<Handle<Dbg>> {
        self.live
            .values()
            .filter(|(_, finish)| *finish)
            .map(|&(dbg, _)| dbg)
            .collect()
    }

    /// Declares them all. They are not local, so that one which is only set draws no warning.
    pub(super) fn declarations(&self) -> String {
        let first = self
            .held
            .iter()
            .filter(|(handle, variable)| **handle == variable.number);
        let declare = |(_, Variable { kind, number, .. }): (_, &Variable)| {
            let type_name = match *kind {
                Dbg::NAME => "Debug".into(),
                _ => kind[..1].to_uppercase() + &kind[1..],
            };
            format!("Dwarf_P_{type_name} {kind}{number};\n")
        };
        first.map(declare).collect()
    }
}

/// The handles that a call passes.
fn arguments(call: &Call) -> Vec<usize> {
    let mut handles = Vec::new();
    call.fields(&mut |field| {
        let passed = field.value.handle().filter(|_| field.role != Role::Result);
        handles.extend(passed.map(|id| id as usize));
    });
    handles
}
