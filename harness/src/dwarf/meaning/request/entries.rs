//! The rules of the calls for DIEs, attributes and expressions.

use std::ffi::CString;

use gimli::{DwAt, DwOp, constants as dw};

use super::handles::{Entry, Expression, Snapshot};
use super::model::Model;
use super::{Asked, NEW, Outcome, Refusal, SAME, Success, given, hold, text};
use crate::dwarf::meaning::{self, Address, Fact, Kind, Operation, Value};
use crate::dwarf::tree::Link;
use crate::dwarf::{At, Dbg, Die, Expr, Output, Ref, Tag, bindings as c};
use crate::text::Handle;

const EMPTY: Refusal = Refusal::new(c::DW_DLE_EXPR_LENGTH_BAD, "the expression is empty");

/// A call's `[parent, child, left, right]`.
type Links = [Ref<Die>; 4];

impl<'s> Model<'s> {
    pub(super) fn new_die(
        &mut self,
        dbg: Ref<Dbg>,
        die: Handle<Die>,
        Tag(tag): Tag,
        links: Links,
    ) -> Outcome {
        let (_, owner) = self.unfrozen(dbg)?;
        self.link(die, owner, links)?;
        let (statement, attributes) = (self.statement, Vec::new());
        self.handles.add_entry(
            die,
            owner,
            Entry {
                tag,
                statement,
                attributes,
            },
        );
        NEW
    }

    pub(super) fn relink(&mut self, die: Ref<Die>, links: Links) -> Outcome {
        let (die, owner) = self.unfrozen(die)?;
        self.link(die, owner, links).and(SAME)
    }

    fn link(&mut self, die: Handle<Die>, owner: usize, others: Links) -> Outcome<()> {
        let others = others.map(|other| self.live(other).ok().map(|(other, _)| other));
        let link = Link::from_arguments(others)
            .map_err(|_| Refusal::argument("there are several links"))?;
        let Some(link) = link else { return Ok(()) };
        self.own(owner, Some(link.other()))?;
        self.tree.link(die, link).map_err(|_| Refusal::CYCLE)
    }

    pub(super) fn set_root(&mut self, dbg: Ref<Dbg>, die: Ref<Die>) -> Outcome {
        let (die, owner) = self.with(dbg, die)?;
        self.producers[owner].root = Some(die);
        Ok(Success::Number(0))
    }

    /// A string, from a function that takes neither a producer nor an attribute's code.
    pub(super) fn own_string(
        &mut self,
        die: Ref<Die>,
        name: DwAt,
        string: &'s Option<CString>,
    ) -> Outcome {
        let die = self.unfrozen(die)?;
        self.append(die, name.0, Value::Text(text(string)?), None)
    }

    pub(super) fn own_constant(&mut self, die: Ref<Die>, value: Value<'s>) -> Outcome {
        let die = self.unfrozen(die)?;
        self.append(die, dw::DW_AT_const_value.0, value, None)
    }

    pub(super) fn attribute(
        &mut self,
        dbg: Ref<Dbg>,
        die: Ref<Die>,
        attr: At,
        value: Outcome<Value<'s>>,
    ) -> Outcome {
        let die = self.with(dbg, die)?;
        self.append(die, attr.0, value?, None)
    }

    pub(super) fn reference(
        &mut self,
        dbg: Ref<Dbg>,
        die: Ref<Die>,
        attr: At,
        target: Ref<Die>,
    ) -> Outcome {
        let (target, _) = self.with(dbg, target)?;
        self.attribute(
            dbg,
            die,
            attr,
            Ok(Value::Reference(meaning::Die::Handle(target))),
        )
    }

    /// An attribute whose field has the size of an address.
    pub(super) fn relocated(
        &mut self,
        dbg: Ref<Dbg>,
        die: Ref<Die>,
        attr: At,
        [symbol, value]: [u64; 2],
        class: fn(Address) -> Value<'s>,
    ) -> Outcome {
        let address = self.building(dbg)?.address(symbol, value);
        self.attribute(dbg, die, attr, address.map(class))
    }

    pub(super) fn location(
        &mut self,
        dbg: Ref<Dbg>,
        die: Ref<Die>,
        attr: At,
        expr: Ref<Expr>,
    ) -> Outcome {
        let (die, (expr, _)) = (self.with(dbg, die)?, self.with(dbg, expr)?);
        let snapshot = (expr, self.operations(expr)?.len());
        self.append(die, attr.0, Value::Expression, Some(snapshot))
    }

    fn append(
        &mut self,
        (die, owner): (Handle<Die>, usize),
        name: u16,
        value: Value<'s>,
        expression: Option<Snapshot>,
    ) -> Outcome {
        let statement = self.statement;
        if let Value::Text(text) = &value {
            self.producers[owner].ask(Kind::Str, statement, Fact::String(text.clone()));
        }
        let fact = Fact::Attribute { name, value };
        self.handles
            .entry(die)
            .attributes
            .push((Asked { fact, statement }, expression));
        NEW
    }

    pub(super) fn new_expression(&mut self, dbg: Ref<Dbg>, expr: Handle<Expr>) -> Outcome {
        let (_, owner) = self.first(dbg)?;
        self.handles
            .add_expression(expr, owner, Expression::default());
        NEW
    }

    pub(super) fn operation(
        &mut self,
        expr: Ref<Expr>,
        opcode: DwOp,
        values: [u64; 2],
        symbol: u64,
    ) -> Outcome {
        let (expr, owner) = self.first(expr)?;
        let address_size = self.producers[owner].request.target.address_size;
        let kinds = Operation::basic_operands_of(opcode);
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

    pub(super) fn expression_size(&mut self, expr: Ref<Expr>) -> Outcome {
        let (expr, _) = self.first(expr)?;
        Ok(Success::Number(self.handles.expression(expr).size as u64))
    }

    pub(super) fn block(&mut self, expr: Ref<Expr>, length: Output) -> Outcome {
        let (expr, owner) = self.first(expr)?;
        given(&[length])?;
        let target = self.producers[owner].request.target;
        let operations = self.operations(expr)?.iter();
        let unrelocated = operations.map(|&(operation, _)| Operation {
            symbol: 0,
            ..operation
        });
        Ok(Success::Block(unrelocated.collect(), target))
    }

    fn operations(&mut self, expr: Handle<Expr>) -> Outcome<&[(Operation, usize)]> {
        let operations = &self.handles.expression(expr).operations[..];
        if operations.is_empty() {
            Err(EMPTY)
        } else {
            Ok(operations)
        }
    }
}
