//! A real program as a workload: what `lockstep import` lifts, less what gimli cannot be asked for.
//!
//! That leaves out names, ranges, macros, directories, and rare operations and frame instructions.

use std::collections::HashMap;
use std::ffi::CString;
use std::mem::take;

use gimli::constants::*;
use lockstep::Api;
use lockstep::dwarf::{Call, Die, Dwarf, Ref};

use super::content::{Row, Rule, Unit, Value};

/// DIEs are numbered from the root in the order of their making, and files likewise from 0.
enum Step {
    Die {
        tag: DwTag,
        parent: usize,
        left: Option<usize>,
    },
    Attribute(usize, DwAt, Value<'static, usize>),
    File(CString),
    BeginSequence(u64),
    Row(usize, Row),
    EndSequence(u64),
    Frame(u64, u32, Vec<Rule>),
}

#[derive(Default)]
struct Script {
    steps: Vec<Step>,
    /// For each DIE.
    attribute_counts: Vec<usize>,
}

pub struct Program(Vec<Script>);

impl Program {
    pub fn import(file: &[u8]) -> anyhow::Result<Self> {
        let mut scripts = Vec::new();
        Dwarf::import(file, &mut |_, scenario| {
            let mut lowering = Lowering::default();
            scenario
                .statements()
                .iter()
                .for_each(|call| _ = lowering.add(call));
            scripts.push(lowering.script);
            Ok(())
        })?;
        anyhow::ensure!(!scripts.is_empty(), "it has no DWARF");
        Ok(Self(scripts))
    }

    pub fn write<U: Unit>(&self, start: impl Fn() -> U, mut take: impl FnMut(&[u8])) {
        let (mut dies, mut files) = (Vec::new(), Vec::new());
        for script in &self.0 {
            let mut unit = start();
            files.clear();
            dies.clear();
            dies.push(unit.root());
            for step in &script.steps {
                match *step {
                    Step::Die { tag, parent, left } => {
                        let count = script.attribute_counts[dies.len()];
                        dies.push(unit.die(tag, dies[parent], left.map(|left| dies[left]), count));
                    }
                    Step::Attribute(die, name, value) => {
                        unit.attribute(dies[die], name, value.map_die(|target| dies[target]))
                    }
                    Step::File(ref name) => files.push(unit.file(name)),
                    Step::BeginSequence(address) => unit.begin_sequence(address),
                    Step::Row(file, row) => unit.row(files[file], row),
                    Step::EndSequence(address) => unit.end_sequence(address),
                    Step::Frame(start, length, ref rules) => unit.frame(start, length, rules),
                }
            }
            unit.finish(&mut take);
        }
    }
}

/// Turns one scenario's calls into steps. An import builds one expression and one FDE at a time.
#[derive(Default)]
struct Lowering {
    script: Script,
    /// The number of each handle's DIE, and of its parent.
    dies: HashMap<usize, (usize, usize)>,
    files: u64,
    operations: Vec<(DwOp, u64)>,
    rules: Vec<Rule>,
}

impl Lowering {
    fn die(&self, die: Ref<Die>) -> Option<(usize, usize)> {
        self.dies.get(&die?.index()).copied()
    }

    /// `None` if the call makes no step.
    fn add(&mut self, call: &Call) -> Option<()> {
        let step = match *call {
            Call::NewDie {
                tag,
                parent,
                left,
                die,
                ..
            } => {
                let (number, left) = (self.dies.len(), self.die(left));
                let parent = left
                    .map(|left| left.1)
                    .or(self.die(parent).map(|parent| parent.0));
                self.dies.insert(die.index(), (number, parent.unwrap_or(0)));
                self.script.attribute_counts.push(0);
                Step::Die {
                    tag: DwTag(tag.0 as u16),
                    parent: parent?,
                    left: left.map(|left| left.0),
                }
            }
            Call::AddExprAddrB { address, .. } => return self.operation(DW_OP_addr, address),
            Call::AddExprGen { op, val1, .. } => return self.operation(DwOp(op.0), val1),
            Call::AddFileDecl { ref name, .. } => {
                self.files += 1;
                Step::File(name.clone()?)
            }
            Call::LneSetAddress { address, .. } => Step::BeginSequence(address),
            Call::AddLineEntry {
                address,
                line,
                file,
                column,
                is_stmt,
                ..
            } if (1..=self.files).contains(&file) => Step::Row(
                file as usize - 1,
                Row {
                    address,
                    line,
                    column: column as u64,
                    is_statement: is_stmt != 0,
                },
            ),
            Call::LneEndSequence { address, .. } => Step::EndSequence(address),
            Call::FdeCfaOffset {
                register, offset, ..
            } => {
                self.rules
                    .push(Rule::Saved(register as u8, offset.try_into().ok()?));
                return None;
            }
            Call::AddFdeInst { op, val1, val2, .. } => {
                self.rules
                    .extend(rule(DwCfa(op.0), val1 as u32, val2 as u32));
                return None;
            }
            Call::AddFrameFde { start, length, .. } => {
                Step::Frame(start, length as u32, take(&mut self.rules))
            }
            _ => self.attribute(call)?,
        };
        self.script.steps.push(step);
        Some(())
    }

    fn operation(&mut self, opcode: DwOp, operand: u64) -> Option<()> {
        let plain = (DW_OP_lit0..=DW_OP_reg31).contains(&opcode);
        (plain
            || matches!(
                opcode,
                DW_OP_addr | DW_OP_fbreg | DW_OP_plus_uconst | DW_OP_deref
            ))
        .then(|| self.operations.push((opcode, operand)))
    }

    fn attribute(&mut self, call: &Call) -> Option<Step> {
        let operations = take(&mut self.operations);
        // What is leaked goes with the process of this one workload.
        let text = |text: &Option<CString>| Some(Value::String(Box::leak(text.clone()?.into())));
        let (die, name, value) = match *call {
            Call::AtName { die, ref string } => (die, DW_AT_name, text(string)?),
            Call::AtCompDir { die, ref string } => (die, DW_AT_comp_dir, text(string)?),
            Call::AtProducer { die, ref string } => (die, DW_AT_producer, text(string)?),
            Call::AtString {
                die,
                attr,
                ref string,
                ..
            } => (die, DwAt(attr.0), text(string)?),
            Call::AtFlag {
                die, attr, flag, ..
            } => (die, DwAt(attr.0), Value::Flag(flag != 0)),
            Call::AtUnsignedConst {
                die, attr, value, ..
            } => (die, DwAt(attr.0), Value::Unsigned(value)),
            Call::AtConstValueUnsigned { die, value } => {
                (die, DW_AT_const_value, Value::Unsigned(value))
            }
            Call::AtSignedConst {
                die, attr, value, ..
            } => (die, DwAt(attr.0), Value::Signed(value)),
            Call::AtConstValueSigned { die, value } => {
                (die, DW_AT_const_value, Value::Signed(value))
            }
            Call::AtTargAddressB {
                die, attr, value, ..
            } => (die, DwAt(attr.0), Value::Address(value)),
            Call::AtReference {
                die, attr, target, ..
            } => (die, DwAt(attr.0), Value::Reference(self.die(target)?.0)),
            Call::AtLocationExpr { die, attr, .. } if !operations.is_empty() => {
                (die, DwAt(attr.0), Value::Expression(operations.leak()))
            }
            _ => return None,
        };
        let (die, _) = self.die(die)?;
        self.script.attribute_counts[die] += 1;
        Some(Step::Attribute(die, name, value))
    }
}

fn rule(opcode: DwCfa, first: u32, second: u32) -> Option<Rule> {
    let inside = opcode.0 & 0x3f;
    Some(match (opcode, DwCfa(opcode.0 - inside)) {
        (_, DW_CFA_advance_loc) => Rule::Advance(inside.into()),
        (_, DW_CFA_restore) => Rule::Restore(inside),
        (DW_CFA_advance_loc1 | DW_CFA_advance_loc2 | DW_CFA_advance_loc4, _) => {
            Rule::Advance(first)
        }
        (DW_CFA_def_cfa, _) => Rule::Cfa(first as u16, second),
        (DW_CFA_def_cfa_register, _) => Rule::CfaRegister(first as u16),
        (DW_CFA_def_cfa_offset, _) => Rule::CfaOffset(first),
        (DW_CFA_remember_state, _) => Rule::RememberState,
        (DW_CFA_restore_state, _) => Rule::RestoreState,
        _ => return None,
    })
}
