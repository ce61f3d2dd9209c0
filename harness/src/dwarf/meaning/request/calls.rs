//! The rules of each call.

use std::ffi::CStr;

use gimli::{DwAt, DwOp, constants as dw};

use super::handles::{Entry, Expression, Frame, Handles};
use super::producer::{Handling, Producer};
use super::{
    Asked, Expectation, NULL, Outcome, Refusal, Report, Request, Success, TOO_WIDE, require, text,
};
use crate::dwarf::meaning::code::OPERAND_BITS;
use crate::dwarf::meaning::{
    self, Address, Fact, Factors, Kind, LineRow, Operand, Operation, Rule, Target, Text, Value,
};
use crate::dwarf::tree::{Link, Tree};
use crate::dwarf::{Call, Dbg, Die, Expr, Fde, Flags, Output, Pointer, Ref, bindings as c};
use crate::text::{self as syntax, Handle};

const NEW: Outcome = Ok(Success::Pointer(Pointer::New));
const SAME: Outcome = Ok(Success::Pointer(Pointer::Same));
const EMPTY: Refusal = Refusal::new(c::DW_DLE_EXPR_LENGTH_BAD, "the expression is empty");
const NO_END: Address = Address {
    symbol: 0,
    offset: 0,
};

/// The state of a library between two calls.
#[derive(Debug, Default)]
pub struct Model<'s> {
    producers: Vec<Producer<'s>>,
    handles: Handles<'s>,
    tree: Tree,
    global: Handling,
    err: Output,
    /// The index of the current call.
    statement: usize,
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

    fn outcome(&mut self, call: &'s Call) -> Outcome {
        let statement = self.statement;
        match *call {
            Call::ProducerInit {
                flags,
                handler,
                errarg,
                callback,
                dbg,
            }
            | Call::ProducerInitB {
                flags,
                handler,
                errarg,
                callback,
                dbg,
            } => self.init(dbg, flags, callback, (handler, errarg)),
            Call::ProducerSetIsa { dbg, isa } => {
                let producer = self.building(dbg)?;
                require(isa.0 < c::DW_ISA_MAX, "there is no such instruction set")?;
                producer.request.target.isa = isa.0;
                Ok(Success::Number(0))
            }
            Call::ProducerFinish { dbg } => {
                let (_, owner) = self.first(dbg)?;
                self.producers[owner].finished = true;
                Ok(Success::Number(1))
            }
            Call::Transform { dbg, .. } => {
                let (_, owner) = self.first(dbg)?;
                if self.producers[owner].request.transform.is_none() {
                    self.producers[owner].transform(statement, &self.tree, &mut self.handles);
                }
                Ok(Success::Delivery(owner))
            }
            Call::GetSectionBytes {
                dbg, index, length, ..
            } => self.deliver(dbg, &[index, length]),
            Call::ResetSectionBytes { dbg } => self.deliver(dbg, &[]).or(Ok(Success::Nothing)),
            Call::GetRelocationInfoCount {
                dbg,
                count,
                version,
            } => self.deliver(dbg, &[count, version]),
            Call::GetRelocationInfo {
                dbg,
                index,
                link,
                count,
                entries,
            } => self.deliver(dbg, &[index, link, count, entries]),

            Call::NewDie {
                dbg,
                tag,
                parent,
                child,
                left,
                right,
                die,
            } => {
                let (_, owner) = self.unfrozen(dbg)?;
                self.link(die, owner, [parent, child, left, right])?;
                let entry = Entry {
                    tag: tag.0,
                    statement,
                    attributes: Vec::new(),
                };
                self.handles.add_entry(die, owner, entry);
                NEW
            }
            Call::DieLink {
                die,
                parent,
                child,
                left,
                right,
            } => {
                let (die, owner) = self.unfrozen(die)?;
                self.link(die, owner, [parent, child, left, right])
                    .and(SAME)
            }
            Call::AddDieToDebug { dbg, die } => {
                let (die, owner) = self.with(dbg, die)?;
                self.producers[owner].root = Some(die);
                Ok(Success::Number(0))
            }

            Call::AtName { die, ref string } => {
                self.own_string(die, dw::DW_AT_name, string.as_deref())
            }
            Call::AtCompDir { die, ref string } => {
                self.own_string(die, dw::DW_AT_comp_dir, string.as_deref())
            }
            Call::AtProducer { die, ref string } => {
                self.own_string(die, dw::DW_AT_producer, string.as_deref())
            }
            Call::AtConstValueString { die, ref string } => {
                self.own_string(die, dw::DW_AT_const_value, string.as_deref())
            }
            Call::AtConstValueSigned { die, value } => {
                let die = self.unfrozen(die)?;
                self.attribute(die, dw::DW_AT_const_value.0, Value::Signed(value))
            }
            Call::AtConstValueUnsigned { die, value } => {
                let die = self.unfrozen(die)?;
                self.attribute(die, dw::DW_AT_const_value.0, Value::Unsigned(value))
            }
            Call::AtString {
                dbg,
                die,
                attr,
                ref string,
            } => {
                let die = self.with(dbg, die)?;
                self.attribute(die, attr.0, Value::Text(text(string.as_deref())?))
            }
            Call::AtFlag {
                dbg,
                die,
                attr,
                flag,
            } => {
                let die = self.with(dbg, die)?;
                self.attribute(die, attr.0, Value::Flag(flag != 0))
            }
            Call::AtSignedConst {
                dbg,
                die,
                attr,
                value,
            } => {
                let die = self.with(dbg, die)?;
                self.attribute(die, attr.0, Value::Signed(value))
            }
            Call::AtUnsignedConst {
                dbg,
                die,
                attr,
                value,
            } => {
                let die = self.with(dbg, die)?;
                self.attribute(die, attr.0, Value::Unsigned(value))
            }
            Call::AtReference {
                dbg,
                die,
                attr,
                target,
            } => {
                let (die, (target, _)) = (self.with(dbg, die)?, self.with(dbg, target)?);
                self.attribute(die, attr.0, Value::Reference(meaning::Die::Handle(target)))
            }
            Call::AtTargAddress {
                dbg,
                die,
                attr,
                value,
                symbol,
            }
            | Call::AtTargAddressB {
                dbg,
                die,
                attr,
                value,
                symbol,
            }
            | Call::AtRefAddress {
                dbg,
                die,
                attr,
                value,
                symbol,
            }
            | Call::AtDataref {
                dbg,
                die,
                attr,
                value,
                symbol,
            } => {
                let die = self.with(dbg, die)?;
                let address = self.producers[die.1].address(symbol, value)?;
                let value = match call {
                    Call::AtRefAddress { .. } => Value::GlobalReference(address),
                    Call::AtDataref { .. } if symbol == 0 => Value::Unsigned(address.offset),
                    Call::AtDataref { .. } => Value::Offset(address),
                    _ => Value::Address(address),
                };
                self.attribute(die, attr.0, value)
            }
            Call::AtLocationExpr {
                dbg,
                die,
                attr,
                expr,
            } => {
                let ((die, _), (expr, _)) = (self.with(dbg, die)?, self.with(dbg, expr)?);
                let snapshot = (expr, self.operations(expr)?.len());
                let fact = Fact::Attribute {
                    name: attr.0,
                    value: Value::Expression,
                };
                self.handles
                    .entry(die)
                    .attributes
                    .push((Asked { fact, statement }, Some(snapshot)));
                NEW
            }

            Call::NewExpr { dbg, expr } => {
                let (_, owner) = self.first(dbg)?;
                self.handles
                    .add_expression(expr, owner, Expression::default());
                NEW
            }
            Call::AddExprGen {
                expr,
                op,
                val1,
                val2,
            } => self.operation(expr, DwOp(op.0), [val1, val2], 0),
            Call::AddExprAddr {
                expr,
                address,
                symbol,
            }
            | Call::AddExprAddrB {
                expr,
                address,
                symbol,
            } => self.operation(expr, dw::DW_OP_addr, [address, 0], symbol),
            Call::ExprCurrentOffset { expr } => {
                let (expr, _) = self.first(expr)?;
                Ok(Success::Number(self.handles.expression(expr).size as u64))
            }
            Call::ExprIntoBlock { expr, length } => {
                let (expr, owner) = self.first(expr)?;
                given(&[length])?;
                let operations = self.operations(expr)?.iter();
                let unrelocated = operations.map(|&(operation, _)| Operation {
                    symbol: 0,
                    ..operation
                });
                Ok(Success::Block(
                    unrelocated.collect(),
                    self.producers[owner].request.target,
                ))
            }

            Call::AddDirectoryDecl { dbg, ref name } => {
                let directories = &mut self.building(dbg)?.directories;
                directories.push(Asked {
                    fact: Fact::Directory(path(name.as_deref())?),
                    statement,
                });
                Ok(Success::Number(directories.len() as u64))
            }
            Call::AddFileDecl {
                dbg,
                ref name,
                directory,
                mtime: time,
                size,
            } => {
                let files = &mut self.building(dbg)?.files;
                let fact = Fact::File {
                    name: path(name.as_deref())?,
                    directory,
                    time,
                    size,
                };
                files.push(Asked { fact, statement });
                Ok(Success::Number(files.len() as u64))
            }
            Call::LneSetAddress {
                dbg,
                address,
                symbol,
            } => self.building(dbg)?.set_address(statement, address, symbol),
            Call::AddLineEntry {
                dbg,
                address,
                line,
                file,
                column,
                is_stmt,
                basic_block,
            } => {
                let (address, column) = (Address::new(0, address), column as u64);
                let (is_stmt, basic_block) = (is_stmt != 0, basic_block != 0);
                let row = LineRow {
                    address,
                    file,
                    line,
                    column,
                    is_stmt,
                    basic_block,
                };
                self.building(dbg)?.add_row(statement, row)
            }
            Call::LneEndSequence { dbg, address } => {
                self.building(dbg)?.end_sequence(statement, address)
            }

            Call::AddFrameCie {
                dbg,
                code_align,
                data_align,
                return_register,
                ref augmentation,
                ref instructions,
                ..
            } => {
                let augmentation = augmentation
                    .as_deref()
                    .unwrap_or_default()
                    .to_bytes()
                    .into();
                let factors = Factors {
                    code: code_align.into(),
                    data: data_align.into(),
                };
                let code = instructions.as_ref().map_or(&[][..], |code| &code.0);
                self.building(dbg)?.add_cie(
                    statement,
                    augmentation,
                    factors,
                    return_register.into(),
                    code,
                )
            }
            Call::NewFde { dbg, fde } => {
                let (_, owner) = self.unfrozen(dbg)?;
                self.handles.add_frame(fde, owner, Frame::default());
                NEW
            }
            Call::AddFdeInst {
                fde,
                op,
                val1,
                val2,
            } => self.instruction(fde, op.0, [val1, val2]),
            Call::FdeCfaOffset {
                fde,
                register,
                offset,
            } => {
                let (fde, _) = self.unfrozen(fde)?;
                require(register <= OPERAND_BITS.into(), "the register is above 63")?;
                self.rule(
                    fde,
                    Rule::new(dw::DW_CFA_offset, [register.into(), offset.into()]),
                )
            }
            Call::AddFrameFde {
                dbg,
                fde,
                start,
                length,
                cie,
                symbol,
                ..
            } => self.add_fde(dbg, fde, cie, [symbol, start, length], NO_END),
            Call::AddFrameFdeB {
                dbg,
                fde,
                start,
                length,
                cie,
                symbol,
                end_symbol,
                end_offset,
                ..
            } => self.add_fde(
                dbg,
                fde,
                cie,
                [symbol, start, length],
                Address::new(end_symbol, end_offset),
            ),

            Call::AddArange {
                dbg,
                start,
                length,
                symbol,
            } => self.add_range(dbg, [symbol, start, length], NO_END),
            Call::AddArangeB {
                dbg,
                start,
                length,
                symbol,
                end_symbol,
                end_offset,
            } => self.add_range(
                dbg,
                [symbol, start, length],
                Address::new(end_symbol, end_offset),
            ),
            Call::AddPubname { dbg, die, ref name } => {
                self.add_name(Kind::Pubnames, dbg, die, name.as_deref())
            }
            Call::AddWeakname { dbg, die, ref name } => {
                self.add_name(Kind::Weaknames, dbg, die, name.as_deref())
            }
            Call::AddFuncname { dbg, die, ref name } => {
                self.add_name(Kind::Funcnames, dbg, die, name.as_deref())
            }
            Call::AddTypename { dbg, die, ref name } => {
                self.add_name(Kind::Typenames, dbg, die, name.as_deref())
            }
            Call::AddVarname { dbg, die, ref name } => {
                self.add_name(Kind::Varnames, dbg, die, name.as_deref())
            }

            Call::DefMacro {
                dbg,
                line,
                ref name,
                ref value,
            } => {
                let define = |mut text: Text<'s>| {
                    if let Some(value) = value {
                        text.0.to_mut().extend(b" ".iter().chain(value.to_bytes()));
                    }
                    Fact::Define { line, text }
                };
                self.add_macro(dbg, text(name.as_deref()).map(define))
            }
            Call::UndefMacro {
                dbg,
                line,
                ref name,
            } => self.add_macro(
                dbg,
                text(name.as_deref()).map(|name| Fact::Undefine { line, name }),
            ),
            Call::StartMacroFile { dbg, line, file } => {
                self.add_macro(dbg, Ok(Fact::StartFile { line, file }))
            }
            Call::EndMacroFile { dbg } => self.add_macro(dbg, Ok(Fact::EndFile)),
            Call::VendorExt {
                dbg,
                constant,
                ref string,
            } => self.add_macro(
                dbg,
                text(string.as_deref()).map(|text| Fact::Vendor { constant, text }),
            ),

            Call::Errmsg { .. } => Ok(Success::Message),
            Call::Seterrhand { dbg, handler } => Ok(Success::Previous(std::mem::replace(
                &mut self.handling(dbg).0,
                handler,
            ))),
            Call::Seterrarg { dbg, errarg } => Ok(Success::Number(std::mem::replace(
                &mut self.handling(dbg).1,
                errarg,
            ))),
            Call::PassErr { err } => {
                self.err = err;
                Ok(Success::Nothing)
            }
        }
    }

    fn init(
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

    fn deliver(&mut self, dbg: Ref<Dbg>, outputs: &[Output]) -> Outcome {
        let (_, owner) = self.first(dbg)?;
        given(outputs).and(Ok(Success::Delivery(owner)))
    }

    fn link(&mut self, die: Handle<Die>, owner: usize, others: [Ref<Die>; 4]) -> Outcome<()> {
        let others = others.map(|other| self.live(other).ok().map(|(other, _)| other));
        let link = Link::from_arguments(others)
            .map_err(|_| Refusal::argument("there are several links"))?;
        let Some(link) = link else { return Ok(()) };
        self.own(owner, Some(link.other()))?;
        self.tree.link(die, link).map_err(|_| Refusal::CYCLE)
    }

    fn own_string(&mut self, die: Ref<Die>, name: DwAt, string: Option<&'s CStr>) -> Outcome {
        let die = self.unfrozen(die)?;
        self.attribute(die, name.0, Value::Text(text(string)?))
    }

    fn attribute(
        &mut self,
        (die, owner): (Handle<Die>, usize),
        name: u16,
        value: Value<'s>,
    ) -> Outcome {
        let statement = self.statement;
        if let Value::Text(text) = &value {
            self.producers[owner].ask(Kind::Str, statement, Fact::String(text.clone()));
        }
        let fact = Fact::Attribute { name, value };
        self.handles
            .entry(die)
            .attributes
            .push((Asked { fact, statement }, None));
        NEW
    }

    fn operations(&mut self, expr: Handle<Expr>) -> Outcome<&[(Operation, usize)]> {
        let operations = &self.handles.expression(expr).operations[..];
        if operations.is_empty() {
            Err(EMPTY)
        } else {
            Ok(operations)
        }
    }

    fn operation(
        &mut self,
        expr: Ref<Expr>,
        opcode: DwOp,
        values: [u64; 2],
        symbol: u64,
    ) -> Outcome {
        let (expr, owner) = self.first(expr)?;
        let address_size = self.producers[owner].request.target.address_size;
        let kinds = Operation::operands_of(opcode).filter(|_| Operation::is_basic(opcode));
        let kinds = kinds.ok_or(Refusal::new(
            c::DW_DLE_LOC_EXPR_BAD,
            "DWARF 2 has no such operation",
        ))?;
        let operation = Operation {
            opcode,
            operands: hold(kinds, values, address_size)?,
            symbol,
        };
        let expression = self.handles.expression(expr);
        expression.operations.push((operation, self.statement));
        expression.size += operation.size(address_size);
        Ok(Success::Number(expression.size as u64))
    }

    fn instruction(&mut self, fde: Ref<Fde>, byte: u8, mut values: [u64; 2]) -> Outcome {
        let (fde, owner) = self.unfrozen(fde)?;
        let opcode = Rule::opcode_of(byte);
        let kinds = Rule::operands_of(opcode).filter(|_| Rule::is_basic(opcode));
        let unknown = Refusal::new(
            c::DW_DLE_FRAME_INSTR_EXEC_ERROR,
            "DWARF 2 has no such instruction",
        );
        let kinds = kinds.ok_or(unknown)?;
        if kinds.first() == Some(&Operand::InOpcode) {
            let spare = values[kinds.len() - 1];
            require(
                byte != opcode.0 || spare == 0,
                "the first operand belongs in the opcode",
            )?;
            values = [(byte & OPERAND_BITS).into(), values[0]];
        }
        let address_size = self.producers[owner].request.target.address_size;
        self.rule(fde, Rule::new(opcode, hold(kinds, values, address_size)?))
    }

    fn rule(&mut self, fde: Handle<Fde>, rule: Rule<'s>) -> Outcome {
        if rule.opcode != dw::DW_CFA_nop {
            let (fact, statement) = (Fact::Rule(rule), self.statement);
            self.handles
                .frame(fde)
                .rules
                .push(Asked { fact, statement });
        }
        SAME
    }

    fn add_fde(
        &mut self,
        dbg: Ref<Dbg>,
        fde: Ref<Fde>,
        cie: u64,
        [symbol, start, length]: [u64; 3],
        end: Address,
    ) -> Outcome {
        let (fde, owner) = self.with(dbg, fde)?;
        let (frame, producer) = (self.handles.frame(fde), &mut self.producers[owner]);
        require(!frame.added, "the FDE has been added before")?;
        let range = producer.range(symbol, start, length, end)?;
        producer
            .add_fde(self.statement, fde, cie, range)
            .inspect(|_| frame.added = true)
    }

    fn add_range(
        &mut self,
        dbg: Ref<Dbg>,
        [symbol, start, length]: [u64; 3],
        end: Address,
    ) -> Outcome {
        let (statement, producer) = (self.statement, self.building(dbg)?);
        let range = producer.range(symbol, start, length, end)?;
        producer.ask(Kind::Aranges, statement, Fact::Range(range));
        Ok(Success::Number(1))
    }

    fn add_name(
        &mut self,
        table: Kind,
        dbg: Ref<Dbg>,
        die: Ref<Die>,
        name: Option<&'s CStr>,
    ) -> Outcome {
        let (die, owner) = self.with(dbg, die)?;
        let fact = Fact::Name {
            name: text(name)?,
            die: meaning::Die::Handle(die),
        };
        self.producers[owner].ask(table, self.statement, fact);
        Ok(Success::Number(1))
    }

    fn add_macro(&mut self, dbg: Ref<Dbg>, fact: Outcome<Fact<'s>>) -> Outcome {
        let (statement, producer) = (self.statement, self.building(dbg)?);
        producer.ask(Kind::Macinfo, statement, fact?);
        Ok(Success::Number(0))
    }

    /// A producer's handling of errors, or else the global one.
    fn handling(&mut self, dbg: Ref<Dbg>) -> &mut Handling {
        match self.live(dbg) {
            Ok((_, owner)) => &mut self.producers[owner].handling,
            Err(_) => &mut self.global,
        }
    }

    /// A handle that the driver does not pass as null, with the index of its producer.
    fn live<K: syntax::Kind>(&self, handle: Ref<K>) -> Outcome<(Handle<K>, usize)> {
        let (handle, owner) = self.handles.owned(handle)?;
        if self.producers[owner].finished {
            Err(NULL)
        } else {
            Ok((handle, owner))
        }
    }

    /// A call's first argument, whose producer handles the call's errors.
    fn first<K: syntax::Kind>(&mut self, handle: Ref<K>) -> Outcome<(Handle<K>, usize)> {
        self.live(handle)
            .inspect(|&(_, owner)| self.local = self.producers[owner].handling)
    }

    /// The first argument of a call that must come before the transform.
    fn unfrozen<K: syntax::Kind>(&mut self, handle: Ref<K>) -> Outcome<(Handle<K>, usize)> {
        let (handle, owner) = self.first(handle)?;
        let frozen = self.producers[owner].request.transform.is_some();
        if frozen {
            Err(Refusal::TOO_LATE)
        } else {
            Ok((handle, owner))
        }
    }

    fn building(&mut self, dbg: Ref<Dbg>) -> Outcome<&mut Producer<'s>> {
        self.unfrozen(dbg)
            .map(|(_, owner)| &mut self.producers[owner])
    }

    /// A later argument, which must belong to the producer of the first.
    fn own<K: syntax::Kind>(&self, owner: usize, handle: Ref<K>) -> Outcome<(Handle<K>, usize)> {
        let found = self.live(handle)?;
        require(found.1 == owner, "a handle belongs to another producer").and(Ok(found))
    }

    fn with<K: syntax::Kind>(
        &mut self,
        dbg: Ref<Dbg>,
        handle: Ref<K>,
    ) -> Outcome<(Handle<K>, usize)> {
        let (_, owner) = self.unfrozen(dbg)?;
        self.own(owner, handle)
    }
}

fn given(outputs: &[Output]) -> Outcome<()> {
    if outputs.contains(&Output::Null) {
        Err(NULL)
    } else {
        Ok(())
    }
}

fn path(name: Option<&CStr>) -> Outcome<Text<'_>> {
    require(name != Some(c""), "the name is empty").and(text(name))
}

/// What a consumer should read of the values that a caller passed as operands.
fn hold(kinds: &[Operand], values: [u64; 2], address_size: u8) -> Outcome<[i128; 2]> {
    let mut operands = [0; 2];
    for ((operand, kind), value) in operands.iter_mut().zip(kinds).zip(values) {
        *operand = kind.hold(value, address_size).ok_or(TOO_WIDE)?;
    }
    Ok(operands)
}
