//! Location expressions.

use super::{Generator, emit};
use crate::dwarf::{Expr, Op, Ref};
use crate::text::Handle;

/// The opcodes that have operands, but for most of `DW_OP_breg0` to `DW_OP_breg31`.
const WITH_OPERANDS: [u8; 23] = [
    0x03, 0x08, 0x09, 0x0a, 0x0b, 0x0c, 0x0d, 0x0e, 0x0f, 0x10, 0x11, 0x15, 0x23, 0x28, 0x2f, 0x70,
    0x8f, 0x90, 0x91, 0x92, 0x93, 0x94, 0x95,
];

impl Generator<'_, '_> {
    pub(super) fn expression_step(&mut self) {
        let known = self.draw.recent(&self.unit.expressions);
        let Some(expr) = known.filter(|_| !self.draw.one_in(6)) else {
            self.new_expression();
            return;
        };
        match self.draw.below(8) {
            0 => emit!(
                self,
                ExprCurrentOffset {
                    expr: self.or_null(Some(expr))
                }
            ),
            1 | 2 => emit!(
                self,
                ExprIntoBlock {
                    expr: self.or_null(Some(expr)),
                    length: self.output()
                }
            ),
            3 | 4 => {
                let (dbg, die, attr) = (self.dbg(), self.die(), self.attr());
                emit!(
                    self,
                    AtLocationExpr {
                        dbg,
                        die,
                        attr,
                        expr: self.expression_to_attach()
                    }
                );
            }
            _ => self.operation(expr),
        }
    }

    pub(super) fn expression_to_attach(&mut self) -> Ref<Expr> {
        if self.unit.expressions.is_empty() {
            self.new_expression();
        }
        let expr = match self.swarm.reuse {
            true => self.draw.recent(&self.unit.expressions),
            false => self.unit.expressions.pop(),
        };
        self.or_null(expr)
    }

    fn new_expression(&mut self) {
        let (dbg, expr) = (self.dbg(), self.define());
        emit!(self, NewExpr { dbg, expr });
        self.unit.expressions.push(expr);
        if self.draw.one_in(48) {
            // The lengths at which the form of a block changes.
            let limit = if self.draw.one_in(48) {
                0x1_0000
            } else {
                0x100
            };
            let length = limit + 1 - self.draw.below(3);
            self.fill(expr, length);
        } else if !self.misuse() {
            (0..=self.draw.below(3)).for_each(|_| self.operation(expr));
        }
    }

    /// Appends exactly `length` bytes, the last of them an address.
    fn fill(&mut self, expr: Handle<Expr>, length: usize) {
        const WIDEST: usize = 11;
        let rest = length - 1 - usize::from(self.unit.flags.address_size());
        let (expr, val2) = (Some(expr), 0);
        for _ in 0..rest / WIDEST {
            emit!(
                self,
                AddExprGen {
                    expr,
                    op: Op(gimli::DW_OP_constu.0),
                    val1: u64::MAX,
                    val2
                }
            );
        }
        for _ in 0..rest % WIDEST {
            emit!(
                self,
                AddExprGen {
                    expr,
                    op: Op(gimli::DW_OP_nop.0),
                    val1: 0,
                    val2
                }
            );
        }
        emit!(
            self,
            AddExprAddrB {
                expr,
                address: self.address(),
                symbol: self.optional_symbol()
            }
        );
    }

    fn operation(&mut self, expr: Handle<Expr>) {
        let expr = self.or_null(Some(expr));
        match self.draw.below(10) {
            0 => emit!(
                self,
                AddExprAddr {
                    expr,
                    address: self.address(),
                    symbol: self.optional_symbol()
                }
            ),
            1 => emit!(
                self,
                AddExprAddrB {
                    expr,
                    address: self.address(),
                    symbol: self.optional_symbol()
                }
            ),
            _ => {
                let any = Op(self.draw.byte());
                let usable = any.operands().is_some() || self.swarm.misuse;
                let op = match usable && !self.draw.one_in(3) {
                    true => any,
                    false => Op(self.draw.pick(&WITH_OPERANDS)),
                };
                let [val1, val2] = self.operands(op.operands().unwrap_or_default());
                emit!(
                    self,
                    AddExprGen {
                        expr,
                        op,
                        val1,
                        val2
                    }
                );
            }
        }
    }
}
