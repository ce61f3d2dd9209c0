//! The arguments that mean something else in SGI's ABI.

use gimli::constants as dw;

use crate::Scenario;
use crate::dwarf::meaning::{Operand, Rule, low_bytes};
use crate::dwarf::{Call, Cfa, Dwarf};

/// The scenario with the arguments that ask this ABI for the same things.
pub(in crate::dwarf) fn translate(scenario: &Scenario<Dwarf>) -> Scenario<Dwarf> {
    let mut calls = scenario.statements().to_vec();
    for call in &mut calls {
        // A length would count in place of the end symbol.
        if let Call::AddFrameFdeB {
            length,
            end_symbol: 1..,
            ..
        }
        | Call::AddArangeB {
            length,
            end_symbol: 1..,
            ..
        } = call
        {
            *length = 0;
        }
        match call {
            // CIEs count from 1, and a DIE would be given an attribute that points to the FDE.
            Call::AddFrameFde { cie, die, .. } | Call::AddFrameFdeB { cie, die, .. } => {
                (*cie, *die) = (cie.wrapping_add(1), None);
            }
            // Nothing may be null.
            Call::AddFrameCie {
                augmentation,
                instructions,
                ..
            } => {
                augmentation.get_or_insert_default();
                instructions.get_or_insert_default();
            }
            // No operand is passed in the opcode, and the library chooses the size of an advance.
            Call::AddFdeInst { op, val1, val2, .. } => {
                let (opcode, advance) = (Rule::opcode_of(op.0), Cfa(dw::DW_CFA_advance_loc.0));
                (*op, *val1, *val2) = match Rule::operands_of(opcode) {
                    Some(&[Operand::Unsigned(size)]) => (advance, low_bytes(*val1, size), 0),
                    Some([Operand::InOpcode, ..]) => {
                        (Cfa(opcode.0), (op.0 - opcode.0).into(), *val1)
                    }
                    _ => continue,
                };
            }
            _ => {}
        }
    }
    Scenario::new(calls)
}
