//! Defects of whole relocation formats. These, and the line table, depend on the ISA at the
//! transform, so that is looked up beforehand.

use std::collections::BTreeMap;

use super::Pass;
use crate::Scenario;
use crate::dwarf::bindings as c;
use crate::dwarf::{Call, Dbg, Dwarf, Flags, Isa};
use crate::text::Handle;

/// By a producer's handle: the ISA that it is given last, and whether it is too late for another.
pub(super) type Survey = BTreeMap<usize, (Option<Isa>, bool)>;

pub(super) fn survey(scenario: &Scenario<Dwarf>) -> Survey {
    let mut survey = Survey::new();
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
            Call::Transform { dbg: Some(dbg), .. } | Call::ProducerFinish { dbg: Some(dbg) } => {
                survey.entry(dbg.index()).or_default().1 = true;
            }
            _ => {}
        }
    }
    survey
}

impl Pass<'_> {
    /// Gives the producer's ISA. If the library writes that ISA's ELF relocations wrongly, this
    /// asks for symbolic ones, so that all else is still compared.
    pub(super) fn choose_target(&mut self, dbg: Handle<Dbg>, flags: &mut Flags) -> Isa {
        let chosen = self.targets.get(&dbg.index()).and_then(|&(isa, _)| isa);
        let isa = chosen.unwrap_or(flags.isa());
        let (wide, big) = (flags.address_size() == 8, flags.big_endian());
        let uses_rel = matches!(isa.0, c::DW_ISA_ARM | c::DW_ISA_MIPS | c::DW_ISA_X86);
        let defects = [
            ("reloc-aarch64-ilp32", isa.0 == c::DW_ISA_AARCH64 && !wide),
            ("reloc-ia64-big", isa.0 == c::DW_ISA_IA64 && big),
            (
                "reloc-mips64-little",
                isa.0 == c::DW_ISA_MIPS && wide && !big,
            ),
            ("reloc-rel-for-rela-isa", !uses_rel && !wide),
        ];
        let mut defects = defects.into_iter();
        if !flags.symbolic() && defects.any(|(name, triggered)| self.corrects(name, triggered)) {
            *flags = Flags(flags.0 & !Flags::STREAM_RELOCATIONS.0) | Flags::SYMBOLIC_RELOCATIONS;
        }
        isa
    }
}
