//! Defects of DIEs, attributes and expressions.

use super::transform::Claim;
use super::{Flow, Pass, Stop, require};
use crate::dwarf::tree::Link;
use crate::dwarf::{At, Call, Die, Expr, Ref};
use crate::text::Handle;

impl Pass<'_> {
    pub(super) fn follow_entries(&mut self, call: &Call) -> Flow {
        match *call {
            Call::NewDie {
                tag,
                parent,
                child,
                left,
                right,
                die,
                ..
            } => {
                self.link(die, [parent, child, left, right])?;
                self.define(die)?;
                self.object(Some(die))?.is_unit = tag.0 == u64::from(gimli::DW_TAG_compile_unit.0);
                Ok(())
            }
            Call::DieLink {
                die,
                parent,
                child,
                left,
                right,
            } => self.link(self.live(die)?, [parent, child, left, right]),
            Call::AddDieToDebug { die, .. } => {
                self.producer().unit.root = Some(self.live(die)?);
                Ok(())
            }
            Call::AtString {
                die,
                attr,
                string: Some(_),
                ..
            }
            | Call::AtFlag { die, attr, .. }
            | Call::AtSignedConst { die, attr, .. }
            | Call::AtUnsignedConst { die, attr, .. } => self.attribute(self.live(die)?, attr),
            Call::AtTargAddress {
                die,
                attr,
                value,
                symbol,
                ..
            }
            | Call::AtTargAddressB {
                die,
                attr,
                value,
                symbol,
                ..
            }
            | Call::AtRefAddress {
                die,
                attr,
                value,
                symbol,
                ..
            }
            | Call::AtDataref {
                die,
                attr,
                value,
                symbol,
                ..
            } => {
                let die = self.live(die)?;
                let wide = self.producer().flags.address_size() == 8;
                self.defect(
                    "sgi-dataref-overruns",
                    wide && matches!(call, Call::AtDataref { .. }),
                )?;
                self.optional_relocation(value, symbol)?;
                self.attribute(die, attr)
            }
            Call::AtReference {
                die, attr, target, ..
            } => {
                let (die, target) = (self.live(die)?, self.live(target));
                self.refusal("reference-null", target.is_err())?;
                self.claim(Claim::Reference(die, target?));
                self.attribute(die, attr)
            }
            Call::AtLocationExpr {
                die, attr, expr, ..
            } => {
                let (die, object) = (self.live(die)?, *self.object(expr)?);
                require(object.filled)?;
                self.defect("expr-shared", object.used)?;
                self.object(expr)?.used = true;
                self.attribute(die, attr)
            }
            Call::AddPubname {
                die, name: Some(_), ..
            }
            | Call::AddWeakname {
                die, name: Some(_), ..
            }
            | Call::AddFuncname {
                die, name: Some(_), ..
            }
            | Call::AddTypename {
                die, name: Some(_), ..
            }
            | Call::AddVarname {
                die, name: Some(_), ..
            } => {
                self.claim(Claim::Name(self.live(die)?));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn link(&mut self, die: Handle<Die>, arguments: [Ref<Die>; 4]) -> Flow {
        let link = Link::from_arguments(arguments.map(|other| self.live(other).ok()));
        let Some(link) = link.map_err(|_| Stop::Refused)? else {
            return Ok(());
        };
        self.refusal("link-cycle", self.tree.closes_cycle(die, link))?;
        let (moved, destination) = self.tree.movement(die, link);
        if self.sgi {
            self.link_in_sgi(die, link)?;
        }
        let (moved, destination) = (self.tree.node(moved), self.tree.node(destination));
        let same_parent = matches!(link, Link::Parent(parent) if moved.parent == Some(parent));
        let before_others = matches!(link, Link::Left(_)) && destination.right.is_some();
        self.defect("link-same-parent", same_parent)?;
        self.defect("link-left-drops-siblings", before_others)?;
        self.defect("link-right-loses-die", self.tree.inserts_before(die, link))?;
        let moves = moved.predecessor().is_some() && !same_parent;
        self.defect("link-move-duplicates", moves)?;
        if let (Link::Left(_), None, Ok(parent)) =
            (link, destination.right, self.object(destination.parent))
        {
            parent.gained_by_sibling = true;
        }
        require(self.tree.link(die, link).is_ok())
    }

    fn attribute(&mut self, die: Handle<Die>, attr: At) -> Flow {
        if attr.0 == gimli::DW_AT_stmt_list.0 {
            self.claim(Claim::StmtList(die));
        }
        Ok(())
    }

    /// Follows a call on an expression, which needs no unit and outlasts the transform.
    pub(super) fn follow_expression(&mut self, call: &Call) -> Option<Flow> {
        Some(match *call {
            Call::NewExpr { expr, .. } => self.define(expr),
            Call::AddExprGen { expr, op, val1, .. } => {
                let operands = op.operands().ok_or(Stop::Refused);
                operands
                    .and_then(|operands| self.operand(operands, val1))
                    .and_then(|()| self.extend(expr))
            }
            Call::AddExprAddr {
                expr,
                address,
                symbol,
            }
            | Call::AddExprAddrB {
                expr,
                address,
                symbol,
            } => self
                .optional_relocation(address, symbol)
                .and_then(|()| self.extend(expr)),
            Call::ExprCurrentOffset { .. } | Call::ExprIntoBlock { .. } => Ok(()),
            _ => return None,
        })
    }

    fn extend(&mut self, expr: Ref<Expr>) -> Flow {
        let pending = self.object(expr)?.used && !self.producer().unit.transformed;
        self.defect("expr-extended-after-use", pending)?;
        self.object(expr)?.filled = true;
        Ok(())
    }
}
