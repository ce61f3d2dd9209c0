//! What the failures of a fault in decoding descriptors have in common, whichever register it hits.

use std::collections::BTreeSet;

use super::Uwx;
use super::language::{Record, Statement};
use super::machine::Machine;
use crate::blame::numbers;
use crate::failure::Failure;

/// The records that shrinking could not remove, unless they merely save a register, and the widths
/// of their large operands.
pub fn clues(failure: &Failure<Uwx>) -> BTreeSet<String> {
    let statements = failure.scenario.statements();
    let machine = Machine::new(statements);
    let written = statements.iter().filter_map(|statement| match statement {
        Statement::Record(record) => Some(record),
        _ => None,
    });
    let assembled = machine.entries().flat_map(|entry| entry.records);
    let mut clues = BTreeSet::new();
    for record in written.chain(assembled) {
        use Record::*;
        match record {
            B1 { .. } | B4 { .. } => _ = clues.insert("labels".into()),
            B2 { .. } | B3 { .. } => _ = clues.insert("epilogues".into()),
            X3 { .. } | X4 { .. } => _ = clues.insert("predicates".into()),
            _ => {}
        }
        for (name, number) in numbers(record) {
            // Shrinking leaves the machine's saves in r32 and up, and its masks as they are.
            let least = match name {
                "length" => 16,
                "operand" | "offset" | "size" | "time" | "gr" | "register" => 64,
                _ => continue,
            };
            if number >= least {
                let what = if name == "length" { name } else { "operand" };
                clues.insert(format!("{what} of {} bits", number.ilog2() + 1));
            }
        }
    }
    clues
}
