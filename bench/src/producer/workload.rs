//! The workloads, each written once for all contenders.

use std::ffi::CString;

use gimli::constants::*;

use super::content::{Row, Rule, Unit, Value};
use super::import::Program;

pub enum Workload {
    /// This many units, each with one named DIE.
    TinyUnits(u64),
    /// Functions of 15 variables, with one name for each DIE. They are linked by their left siblings or by their parents.
    Entries {
        names: Vec<CString>,
        by_sibling: bool,
    },
    /// This many rows, in sequences of 1000.
    Rows(u64),
    /// This many FDEs of five instructions.
    Frames(u64),
    /// An entry and a row for each name, and an FDE for each function.
    Mixed(Vec<CString>),
    /// This many children of the root.
    Wide(u64),
    /// A chain of this many DIEs.
    Deep(u64),
    /// This many DIEs, no two with one abbreviation.
    Abbreviations(u64),
    Imported(Program),
}

/// Distinct strings.
pub fn names(count: u64) -> Vec<CString> {
    (0..count)
        .map(|number| CString::new(format!("n{number}")).unwrap())
        .collect()
}

impl Workload {
    /// Writes each unit with a `start`, and gives its sections to `take`.
    pub fn write<U: Unit>(&self, start: impl Fn() -> U, mut take: impl FnMut(&[u8])) {
        let units = match self {
            Self::Imported(program) => return program.write(start, take),
            Self::TinyUnits(count) => *count,
            _ => 1,
        };
        for _ in 0..units {
            let mut unit = start();
            unit.attribute(unit.root(), DW_AT_name, Value::String(c"bench.c"));
            self.fill(&mut unit);
            unit.finish(&mut take);
        }
    }

    fn fill(&self, unit: &mut impl Unit) {
        let root = unit.root();
        match *self {
            Self::TinyUnits(_) | Self::Imported(_) => {}
            Self::Entries {
                ref names,
                by_sibling,
            } => entries(unit, names, by_sibling),
            Self::Rows(count) => rows(unit, count),
            Self::Frames(count) => frames(unit, count),
            Self::Mixed(ref names) => {
                entries(unit, names, false);
                rows(unit, names.len() as u64);
                frames(unit, names.len() as u64 / 16);
            }
            Self::Wide(count) => {
                (0..count).for_each(|_| _ = unit.die(DW_TAG_member, root, None, 0))
            }
            Self::Deep(count) => {
                _ = (0..count).fold(root, |parent, _| {
                    unit.die(DW_TAG_lexical_block, parent, None, 0)
                })
            }
            Self::Abbreviations(count) => {
                for number in 0..count {
                    let die = unit.die(DwTag(0x4000 + (number >> 12) as u16), root, None, 1);
                    unit.attribute(
                        die,
                        DwAt(0x2000 + (number & 0xfff) as u16),
                        Value::Flag(true),
                    );
                }
            }
        }
    }
}

fn entries(unit: &mut impl Unit, names: &[CString], by_sibling: bool) {
    let root = unit.root();
    let int = unit.die(DW_TAG_base_type, root, None, 2);
    unit.attribute(int, DW_AT_name, Value::String(c"int"));
    unit.attribute(int, DW_AT_byte_size, Value::Unsigned(4));
    let mut function = int;
    for (names, first) in names.chunks(16).zip((0..).step_by(16)) {
        function = unit.die(DW_TAG_subprogram, root, by_sibling.then_some(function), 4);
        unit.attribute(function, DW_AT_name, Value::String(&names[0]));
        unit.attribute(function, DW_AT_external, Value::Flag(true));
        unit.attribute(function, DW_AT_low_pc, Value::Address(4 * first));
        unit.attribute(function, DW_AT_high_pc, Value::Address(4 * first + 64));
        let mut left = None;
        for (name, slot) in names[1..].iter().zip(1u64..) {
            let variable = unit.die(DW_TAG_variable, function, left, 4);
            left = by_sibling.then_some(variable);
            unit.attribute(variable, DW_AT_name, Value::String(name));
            unit.attribute(
                variable,
                DW_AT_decl_line,
                Value::Unsigned(256 + (first + slot) % 5000),
            );
            unit.attribute(variable, DW_AT_type, Value::Reference(int));
            unit.attribute(
                variable,
                DW_AT_location,
                Value::Expression(&[(DW_OP_fbreg, (8 * slot).wrapping_neg())]),
            );
        }
    }
}

fn rows(unit: &mut impl Unit, count: u64) {
    let file = unit.file(c"bench.c");
    for first in (0..count).step_by(1000) {
        let end = count.min(first + 1000);
        unit.begin_sequence(4 * first);
        for step in 0..end - first {
            let (address, line) = (4 * (first + step), 10 + step + step % 3 * 2);
            unit.row(
                file,
                Row {
                    address,
                    line,
                    column: step % 8,
                    is_statement: true,
                },
            );
        }
        unit.end_sequence(4 * end);
    }
}

fn frames(unit: &mut impl Unit, count: u64) {
    let prologue = [
        Rule::Advance(1),
        Rule::CfaOffset(16),
        Rule::Saved(6, 2),
        Rule::Advance(3),
        Rule::CfaRegister(6),
    ];
    for function in 0..count {
        unit.frame(64 * function, 64, &prologue);
    }
}
