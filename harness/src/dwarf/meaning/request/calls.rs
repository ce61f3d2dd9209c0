//! Which rules each call follows, and the rules of the calls that only add to a list.

use std::ffi::CString;
use std::mem::replace;

use gimli::{DwOp, constants as dw};

use super::model::Model;
use super::{Asked, Outcome, Success, require, text};
use crate::dwarf::meaning::{self, Address, Fact, Factors, Kind, LineRow, Text, Value};
use crate::dwarf::{Call, Dbg, Die, Isa, Ref, bindings as c};

impl<'s> Model<'s> {
    #[rustfmt::skip] // A table, with a row for each call.
    pub(super) fn outcome(&mut self, call: &'s Call) -> Outcome {
        use Call::*;
        let (statement, no_end) = (self.statement, Address::default());
        match *call {
            ProducerInit { flags, handler, errarg, callback, dbg }
            | ProducerInitB { flags, handler, errarg, callback, dbg } =>
                self.init(dbg, flags, callback, (handler, errarg)),
            ProducerSetIsa { dbg, isa } => self.set_isa(dbg, isa),
            ProducerFinish { dbg } => self.finish(dbg),
            Transform { dbg, .. } => self.transform(dbg),
            ResetSectionBytes { dbg } => self.rewind(dbg).or(Ok(Success::Nothing)),
            GetSectionBytes { dbg, index, length, .. } => self.deliver(dbg, &[index, length]),
            GetRelocationInfoCount { dbg, count, version } => self.deliver(dbg, &[count, version]),
            GetRelocationInfo { dbg, index, link, count, entries } =>
                self.deliver(dbg, &[index, link, count, entries]),

            NewDie { dbg, tag, parent, child, left, right, die } =>
                self.new_die(dbg, die, tag, [parent, child, left, right]),
            DieLink { die, parent, child, left, right } =>
                self.relink(die, [parent, child, left, right]),
            AddDieToDebug { dbg, die } => self.set_root(dbg, die),

            AtName { die, ref string } => self.own_string(die, dw::DW_AT_name, string),
            AtCompDir { die, ref string } => self.own_string(die, dw::DW_AT_comp_dir, string),
            AtProducer { die, ref string } => self.own_string(die, dw::DW_AT_producer, string),
            AtConstValueString { die, ref string } =>
                self.own_string(die, dw::DW_AT_const_value, string),
            AtConstValueSigned { die, value } => self.own_constant(die, Value::Signed(value)),
            AtConstValueUnsigned { die, value } => self.own_constant(die, Value::Unsigned(value)),
            AtString { dbg, die, attr, ref string } =>
                self.attribute(dbg, die, attr, text(string).map(Value::Text)),
            AtFlag { dbg, die, attr, flag } =>
                self.attribute(dbg, die, attr, Ok(Value::Flag(flag != 0))),
            AtSignedConst { dbg, die, attr, value } =>
                self.attribute(dbg, die, attr, Ok(Value::Signed(value))),
            AtUnsignedConst { dbg, die, attr, value } =>
                self.attribute(dbg, die, attr, Ok(Value::Unsigned(value))),
            AtReference { dbg, die, attr, target } => self.reference(dbg, die, attr, target),
            AtTargAddress { dbg, die, attr, value, symbol }
            | AtTargAddressB { dbg, die, attr, value, symbol } =>
                self.relocated(dbg, die, attr, [symbol, value], Value::Address),
            AtRefAddress { dbg, die, attr, value, symbol } =>
                self.relocated(dbg, die, attr, [symbol, value], Value::GlobalReference),
            AtDataref { dbg, die, attr, value, symbol: 0 } =>
                self.relocated(dbg, die, attr, [0, value], |held| Value::Unsigned(held.offset)),
            AtDataref { dbg, die, attr, value, symbol } =>
                self.relocated(dbg, die, attr, [symbol, value], Value::Offset),
            AtLocationExpr { dbg, die, attr, expr } => self.location(dbg, die, attr, expr),

            NewExpr { dbg, expr } => self.new_expression(dbg, expr),
            AddExprGen { expr, op, val1, val2 } =>
                self.operation(expr, DwOp(op.0), [val1, val2], 0),
            AddExprAddr { expr, address, symbol } | AddExprAddrB { expr, address, symbol } =>
                self.operation(expr, dw::DW_OP_addr, [address, 0], symbol),
            ExprCurrentOffset { expr } => self.expression_size(expr),
            ExprIntoBlock { expr, length } => self.block(expr, length),

            AddDirectoryDecl { dbg, ref name } => {
                let directories = &mut self.building(dbg)?.directories;
                declare(directories, statement, Fact::Directory(path(name)?))
            }
            AddFileDecl { dbg, ref name, directory, mtime: time, size } => {
                let files = &mut self.building(dbg)?.files;
                declare(files, statement, Fact::File { name: path(name)?, directory, time, size })
            }
            LneSetAddress { dbg, address, symbol } =>
                self.building(dbg)?.set_address(statement, address, symbol),
            AddLineEntry { dbg, address, line, file, column, is_stmt, basic_block } => {
                let (address, column) = (Address::new(0, address), column as u64);
                let (is_stmt, basic_block) = (is_stmt != 0, basic_block != 0);
                let row = LineRow { address, file, line, column, is_stmt, basic_block };
                self.building(dbg)?.add_row(statement, row)
            }
            LneEndSequence { dbg, address } => self.building(dbg)?.end_sequence(statement, address),

            AddFrameCie {
                dbg, code_align, data_align, return_register, ref augmentation, ref instructions, ..
            } => {
                let augmentation = text(augmentation).unwrap_or_default();
                let factors = Factors { code: code_align.into(), data: data_align.into() };
                let code = instructions.as_ref().map_or(&[][..], |code| &code.0);
                let producer = self.building(dbg)?;
                producer.add_cie(statement, augmentation, factors, return_register.into(), code)
            }
            NewFde { dbg, fde } => self.new_fde(dbg, fde),
            AddFdeInst { fde, op, val1, val2 } => self.instruction(fde, op.0, [val1, val2]),
            FdeCfaOffset { fde, register, offset } => self.saved_register(fde, register, offset),
            AddFrameFde { dbg, fde, start, length, cie, symbol, .. } =>
                self.add_fde(dbg, fde, cie, [symbol, start, length], no_end),
            AddFrameFdeB { dbg, fde, start, length, cie, symbol, end_symbol, end_offset, .. } => {
                let end = Address::new(end_symbol, end_offset);
                self.add_fde(dbg, fde, cie, [symbol, start, length], end)
            }

            AddArange { dbg, start, length, symbol } =>
                self.add_range(dbg, [symbol, start, length], no_end),
            AddArangeB { dbg, start, length, symbol, end_symbol, end_offset } =>
                self.add_range(dbg, [symbol, start, length], Address::new(end_symbol, end_offset)),
            AddPubname { dbg, die, ref name } => self.add_name(Kind::Pubnames, dbg, die, name),
            AddWeakname { dbg, die, ref name } => self.add_name(Kind::Weaknames, dbg, die, name),
            AddFuncname { dbg, die, ref name } => self.add_name(Kind::Funcnames, dbg, die, name),
            AddTypename { dbg, die, ref name } => self.add_name(Kind::Typenames, dbg, die, name),
            AddVarname { dbg, die, ref name } => self.add_name(Kind::Varnames, dbg, die, name),

            DefMacro { dbg, line, ref name, ref value } =>
                self.add_macro(dbg, definition(name, value).map(|text| Fact::Define { line, text })),
            UndefMacro { dbg, line, ref name } =>
                self.add_macro(dbg, text(name).map(|name| Fact::Undefine { line, name })),
            StartMacroFile { dbg, line, file } =>
                self.add_macro(dbg, Ok(Fact::StartFile { line, file })),
            EndMacroFile { dbg } => self.add_macro(dbg, Ok(Fact::EndFile)),
            VendorExt { dbg, constant, ref string } =>
                self.add_macro(dbg, text(string).map(|text| Fact::Vendor { constant, text })),

            Errmsg { .. } => Ok(Success::Message),
            Seterrhand { dbg, handler } =>
                Ok(Success::Previous(replace(&mut self.handling(dbg).0, handler))),
            Seterrarg { dbg, errarg } =>
                Ok(Success::Number(replace(&mut self.handling(dbg).1, errarg))),
            PassErr { err } => {
                self.err = err;
                Ok(Success::Nothing)
            }
        }
    }

    fn set_isa(&mut self, dbg: Ref<Dbg>, Isa(isa): Isa) -> Outcome {
        let producer = self.building(dbg)?;
        require(isa < c::DW_ISA_MAX, "there is no such instruction set")?;
        producer.request.target.isa = isa;
        Ok(Success::Number(0))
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
        name: &'s Option<CString>,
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
}

/// Adds a directory or a file, and gives its number.
fn declare<'s>(list: &mut Vec<Asked<'s>>, statement: usize, fact: Fact<'s>) -> Outcome {
    list.push(Asked { fact, statement });
    Ok(Success::Number(list.len() as u64))
}

fn path(name: &Option<CString>) -> Outcome<Text<'_>> {
    require(name.as_deref() != Some(c""), "the name is empty").and(text(name))
}

/// A macro's name and, after a space, its value.
fn definition<'s>(name: &'s Option<CString>, value: &Option<CString>) -> Outcome<Text<'s>> {
    let mut text = text(name)?;
    if let Some(value) = value {
        text.0.to_mut().extend(b" ".iter().chain(value.to_bytes()));
    }
    Ok(text)
}
