//! The ISA that each producer has at its transform, which is the one that counts.

use std::collections::BTreeMap;

use super::bindings as c;
use super::{Call, Dbg, Dwarf, Flags, Isa};
use crate::Scenario;
use crate::text::Handle;

/// By a producer's handle: the ISA that it is given last, and whether it is too late for another.
pub(super) struct Targets(BTreeMap<usize, (Option<Isa>, bool)>);

impl Targets {
    pub(super) fn survey(scenario: &Scenario<Dwarf>) -> Self {
        let mut survey = BTreeMap::<_, (_, bool)>::new();
        for call in scenario.statements() {
            match *call {
                Call::ProducerSetIsa {
                    dbg: Some(dbg),
                    isa,
                } if isa.0 < c::DW_ISA_MAX => {
                    if let (last, false) = survey.entry(dbg.index()).or_default() {
                        *last = Some(isa);
                    }
                }
                Call::Transform { dbg: Some(dbg), .. }
                | Call::ProducerFinish { dbg: Some(dbg) } => {
                    survey.entry(dbg.index()).or_default().1 = true;
                }
                _ => {}
            }
        }
        Self(survey)
    }

    pub(super) fn isa(&self, dbg: Handle<Dbg>, flags: Flags) -> Isa {
        let chosen = self.0.get(&dbg.index()).and_then(|&(isa, _)| isa);
        chosen.unwrap_or(flags.isa())
    }
}
