//! Divides a function into regions, and carries its state from one to the next.

use std::rc::Rc;

use super::Procedure;
use crate::uwx::language::{self, Record, StateAction};
use crate::uwx::machine::place::Place;
use crate::uwx::machine::program::{Function, Op, Refusal, require};
use crate::uwx::machine::prologue::Prologue;
use crate::uwx::machine::records;
use crate::uwx::machine::state::State;

/// The most prologues that are open at once.
const MAX_NESTING: usize = 100;

/// A state, with those that it replaced at the start of each prologue that is still open.
#[derive(Clone, Default)]
pub struct Nest {
    pub state: State,
    outer: Option<Rc<Nest>>,
    pub open: usize,
}

impl Nest {
    pub fn pushed(self) -> Self {
        Self {
            state: self.state.clone(),
            open: self.open + 1,
            outer: Some(Rc::new(self)),
        }
    }

    fn popped_to(&self, open: usize) -> &Self {
        let mut nest = self;
        while let Some(outer) = nest.outer.as_deref().filter(|_| nest.open > open) {
            nest = outer;
        }
        nest
    }
}

#[derive(Default)]
pub struct Region {
    pub start: u64,
    /// Whether to use the long form of the records that have two.
    pub long: bool,
    /// Absent in a body.
    pub prologue: Option<Prologue>,
    pub records: Vec<Record>,
    /// The slot that restores the stack pointer, and how many prologues stay open after the region.
    pub epilogue: Option<(u64, usize)>,
}

impl Procedure {
    pub fn epilogue(&mut self, keep: usize) -> Result<(), Refusal> {
        require(
            self.region.prologue.is_none() && self.region.epilogue.is_none(),
            "an epilogue needs a body of its own",
        )?;
        require(keep < self.nest.open, "the epilogue has no prologue to end")?;
        let outer = &self.nest.popped_to(keep).state;
        let frame_stays = outer.depth > 0 || outer.claims().any(|claim| claim.1.is_memory());
        let mut state = self.state().clone();
        // In the last slot of its region, an epilogue ends prologues and says nothing more.
        if !frame_stays {
            state.restore_stack_pointer();
            state.check(self.shape, &[])?;
        }
        self.region.epilogue = Some((self.slot(), keep));
        self.settle(state);
        if frame_stays {
            self.begin(self.after_region(), Region::default());
        }
        Ok(())
    }

    pub fn begin_prologue(
        &mut self,
        link: Option<Place>,
        abi: Option<u16>,
        late: bool,
        long: bool,
    ) -> Result<(), Refusal> {
        let mut nest = self.after_region().pushed();
        require(nest.open <= MAX_NESTING, "over 100 prologues are open")?;
        let mut records = Vec::new();
        match link {
            Some(Place::Br(link @ (0 | 6 | 7))) => {
                nest.state.link = link;
                nest.state.check(self.shape, &[])?;
                records.push(records::return_link(link));
            }
            Some(_) => return Err("the return link is b0, b6 or b7"),
            None => {}
        }
        records.extend(abi.map(records::abi));
        let region = Region {
            long,
            prologue: Some(Prologue::new(late)),
            records,
            ..Region::default()
        };
        self.begin(nest, region);
        self.function.abi = self.function.abi.or(abi.map(|code| (self.slot(), code)));
        Ok(())
    }

    pub fn begin_body(
        &mut self,
        copy: Option<u64>,
        label: Option<u64>,
        long: bool,
    ) -> Result<(), Refusal> {
        let nest = match copy {
            Some(copy) => self.labels.get(&copy).ok_or("no such label")?.clone(),
            None => self.after_region(),
        };
        let mut records = Vec::new();
        records.extend(copy.map(|copy| records::label(StateAction::COPY, copy, long)));
        if let Some(label) = label {
            records.push(records::label(StateAction::LABEL, label, long));
            self.labels.insert(label, nest.clone());
        }
        let region = Region {
            long,
            records,
            ..Region::default()
        };
        self.begin(nest, region);
        Ok(())
    }

    /// Ends the function with its return.
    pub fn finish(mut self) -> Function {
        self.branch(Op::Return);
        if !self.is_undescribed() {
            self.close_region();
        }
        self.function
    }

    fn is_undescribed(&self) -> bool {
        let silent = self
            .region
            .prologue
            .as_ref()
            .is_some_and(Prologue::is_empty);
        self.assumed && silent && self.region.records.is_empty()
    }

    /// What holds for code that the current region falls into.
    fn after_region(&self) -> Nest {
        match self.region.epilogue {
            Some((_, keep)) => self.nest.popped_to(keep).clone(),
            None if self.slot() == 0 && self.is_undescribed() => Nest::default(),
            None => Nest {
                state: self.state().with(self.planned()),
                ..self.nest.clone()
            },
        }
    }

    /// Ends the current region, whose last slot does all that is left to reach `nest`.
    fn begin(&mut self, nest: Nest, region: Region) {
        let (depth, moves) = (nest.state.depth, nest.state.moves_from(self.state()));
        if self.slot() == 0 && self.planned().is_empty() {
            self.function.link = nest.state.link;
        } else if depth != self.state().depth || !moves.is_empty() {
            // A caller is unwound as if it stood just after its call, so that slot cannot serve.
            let after_call = matches!(
                self.function.code.last(),
                Some((slot, Op::Call(_) | Op::Recurse(_))) if slot + 1 == self.slot()
            );
            self.nop(u64::from(self.time() == 0 || after_call));
            let settle = Op::Settle { depth, moves };
            self.function.code.push((self.slot() - 1, settle));
        }
        if self.slot() > 0 || !self.is_undescribed() {
            self.close_region();
        }
        let start = self.slot();
        (self.nest, self.region) = (nest, Region { start, ..region });
        self.assumed = false;
    }

    fn close_region(&mut self) {
        let (length, region) = (self.time(), std::mem::take(&mut self.region));
        let last = self.slot().wrapping_sub(1);
        let out = &mut self.function.records;
        match region.prologue {
            Some(prologue) => prologue.write(length, region.long, out),
            None => out.push(records::header(language::Region::BODY, length, region.long)),
        }
        out.extend(region.records);
        if let Some((slot, keep)) = region.epilogue {
            let ended = self.nest.open - keep;
            out.push(records::epilogue(last - slot, ended, region.long));
        }
    }
}
