//! The state of a library between calls, and the checks that every call makes of its handles.

use super::handles::Handles;
use super::producer::{Handling, Producer};
use super::{Expectation, NEW, NULL, Outcome, Refusal, Report, Request, Success, given, require};
use crate::dwarf::meaning::Target;
use crate::dwarf::tree::Tree;
use crate::dwarf::{Call, Dbg, Flags, Output, Ref};
use crate::text::{self as syntax, Handle};

/// The state of a library between two calls.
#[derive(Debug, Default)]
pub struct Model<'s> {
    pub(super) producers: Vec<Producer<'s>>,
    pub(super) handles: Handles<'s>,
    pub(super) tree: Tree,
    global: Handling,
    pub(super) err: Output,
    /// The index of the current call.
    pub(super) statement: usize,
    /// The handling of the current call's producer, once that is known.
    local: Handling,
}

impl<'s> Model<'s> {
    /// Makes one call.
    pub fn call(&mut self, statement: usize, call: &'s Call) -> Expectation {
        (self.statement, self.local) = (statement, Handling::default());
        let outcome = self.outcome(call);
        let handlers = [self.local, self.global].map(|(handler, errarg)| Some((handler?, errarg)));
        let report = Report {
            stored: self.err == Output::Given,
            handler: handlers[0].or(handlers[1]),
        };
        Expectation { outcome, report }
    }

    pub fn into_requests(self) -> Vec<Request<'s>> {
        self.producers
            .into_iter()
            .map(|producer| producer.request)
            .collect()
    }

    pub(super) fn init(
        &mut self,
        dbg: Handle<Dbg>,
        flags: Flags,
        callback: bool,
        handling: Handling,
    ) -> Outcome {
        let reads = flags.has(Flags::READ) || flags.has(Flags::RDWR);
        require(
            flags.has(Flags::WRITE) && !reads,
            "the mode is not WRITE alone",
        )?;
        callback.then_some(()).ok_or(NULL)?;
        self.local = handling;
        let opposites = [
            Flags::SIZE_32 | Flags::SIZE_64,
            Flags::ISA_IA64 | Flags::ISA_MIPS,
            Flags::TARGET_BIGENDIAN | Flags::TARGET_LITTLEENDIAN,
            Flags::STREAM_RELOCATIONS | Flags::SYMBOLIC_RELOCATIONS,
        ];
        require(
            !opposites.into_iter().any(|both| flags.has(both)),
            "two flags contradict each other",
        )?;
        self.handles.define(dbg, self.producers.len(), 0);
        self.producers
            .push(Producer::new(dbg, Target::from_flags(flags), handling));
        NEW
    }

    pub(super) fn finish(&mut self, dbg: Ref<Dbg>) -> Outcome {
        let (_, owner) = self.first(dbg)?;
        self.producers[owner].finished = true;
        Ok(Success::Number(1))
    }

    pub(super) fn transform(&mut self, dbg: Ref<Dbg>) -> Outcome {
        let (_, owner) = self.first(dbg)?;
        if self.producers[owner].request.transform.is_none() {
            self.producers[owner].transform(self.statement, &self.tree, &mut self.handles);
        }
        self.rewind(dbg)
    }

    pub(super) fn rewind(&mut self, dbg: Ref<Dbg>) -> Outcome {
        let (_, owner) = self.first(dbg)?;
        self.producers[owner].request.rewinds.push(self.statement);
        Ok(Success::Delivery(owner))
    }

    pub(super) fn deliver(&mut self, dbg: Ref<Dbg>, outputs: &[Output]) -> Outcome {
        let (_, owner) = self.first(dbg)?;
        given(outputs).and(Ok(Success::Delivery(owner)))
    }

    /// A producer's handling of errors, or else the global one.
    pub(super) fn handling(&mut self, dbg: Ref<Dbg>) -> &mut Handling {
        match self.live(dbg) {
            Ok((_, owner)) => &mut self.producers[owner].handling,
            Err(_) => &mut self.global,
        }
    }

    /// A handle that the driver does not pass as null, with the index of its producer.
    pub(super) fn live<K: syntax::Kind>(&self, handle: Ref<K>) -> Outcome<(Handle<K>, usize)> {
        let (handle, owner) = self.handles.owned(handle)?;
        if self.producers[owner].finished {
            Err(NULL)
        } else {
            Ok((handle, owner))
        }
    }

    /// A call's first argument, whose producer handles the call's errors.
    pub(super) fn first<K: syntax::Kind>(&mut self, handle: Ref<K>) -> Outcome<(Handle<K>, usize)> {
        self.live(handle)
            .inspect(|&(_, owner)| self.local = self.producers[owner].handling)
    }

    /// The first argument of a call that must come before the transform.
    pub(super) fn unfrozen<K: syntax::Kind>(
        &mut self,
        handle: Ref<K>,
    ) -> Outcome<(Handle<K>, usize)> {
        let (handle, owner) = self.first(handle)?;
        let frozen = self.producers[owner].request.transform.is_some();
        if frozen {
            Err(Refusal::TOO_LATE)
        } else {
            Ok((handle, owner))
        }
    }

    pub(super) fn building(&mut self, dbg: Ref<Dbg>) -> Outcome<&mut Producer<'s>> {
        self.unfrozen(dbg)
            .map(|(_, owner)| &mut self.producers[owner])
    }

    /// A later argument, which must belong to the producer of the first.
    pub(super) fn own<K: syntax::Kind>(
        &self,
        owner: usize,
        handle: Ref<K>,
    ) -> Outcome<(Handle<K>, usize)> {
        let found = self.live(handle)?;
        require(found.1 == owner, "a handle belongs to another producer").and(Ok(found))
    }

    pub(super) fn with<K: syntax::Kind>(
        &mut self,
        dbg: Ref<Dbg>,
        handle: Ref<K>,
    ) -> Outcome<(Handle<K>, usize)> {
        let (_, owner) = self.unfrozen(dbg)?;
        self.own(owner, handle)
    }
}
