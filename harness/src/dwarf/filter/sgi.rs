//! What the ABI of SGI's libdwarf cannot be asked, and the defects that only that library has. It
//! has errors of its own and checks little, so it is only given calls that ought to succeed.

use std::collections::HashSet;

use gimli::constants as dw;

use super::{Flow, Pass, Stop, require};
use crate::Scenario;
use crate::dwarf::meaning::{Replay, Rule, Slice, Success};
use crate::dwarf::sgi::DIALECT;
use crate::dwarf::sgi::attributes::{self, PLAIN_CODES};
use crate::dwarf::tree::Link;
use crate::dwarf::{At, Call, Die, Dwarf, Expr, Ref};
use crate::filter::Filters;
use crate::text::Handle;

/// The most bytes in an expression.
const LONGEST_EXPRESSION: u64 = 300;

/// What has been used up, by handle.
#[derive(Default)]
pub(super) struct Singles {
    /// A DIE has each attribute once.
    attributes: HashSet<(usize, At)>,
    /// An expression has one call that may relocate.
    addresses: HashSet<usize>,
}

/// Drops what would be refused for reasons that a [`Pass`] has no need to follow.
pub(super) fn drop_refused(scenario: &mut Scenario<Dwarf>, filters: &mut Filters) {
    let expectations = Replay::new(scenario).expectations;
    scenario.retain(|index, call| {
        let accepted = match (call, &expectations[index].outcome) {
            (
                Call::AddExprGen { .. } | Call::AddExprAddr { .. } | Call::AddExprAddrB { .. },
                &Ok(Success::Number(length)),
            ) => length <= LONGEST_EXPRESSION,
            (_, outcome) => outcome.is_ok(),
        };
        accepted || !filters.catch(DIALECT)
    });
}

impl Pass<'_> {
    /// Drops a call that this ABI has no word for, or changes it into one that it has.
    pub(super) fn speak_sgi(&mut self, call: &mut Call) -> Flow {
        self.correct_for_sgi(call);
        // A signed symbol may not be negative.
        if let Call::AtTargAddress { symbol, .. } | Call::AddExprAddr { symbol, .. } = call {
            require(symbol.cast_signed() >= 0)?;
        }
        if let Some((die, attr, taken)) = attributes::of(call) {
            return self.attribute_in_sgi(self.live(die)?, attr, taken);
        }
        require(match call {
            // It makes its sections in another order, and leaves out one whose index is 0.
            Call::Transform {
                read,
                indices,
                symbols,
                reenter,
                ..
            } => {
                self.corrects(
                    DIALECT,
                    !*read || !indices.is_empty() || !symbols.is_empty() || *reenter,
                );
                (*read, *indices, *symbols, *reenter) = (true, Vec::new(), Vec::new(), false);
                true
            }
            Call::GetSectionBytes { .. }
            | Call::ResetSectionBytes { .. }
            | Call::GetRelocationInfoCount { .. }
            | Call::GetRelocationInfo { .. }
            | Call::Errmsg { .. }
            | Call::Seterrhand { .. }
            | Call::Seterrarg { .. }
            | Call::PassErr { .. } => false,
            Call::NewDie { tag, .. } => (1..=u16::MAX.into()).contains(&tag.0),
            Call::AddDieToDebug { die, .. } => {
                let parent = self.tree.node(self.live(*die)?).parent;
                self.defect("sgi-root-with-parent", parent.is_some())?;
                self.peek(*die).is_some_and(|die| die.is_unit)
            }
            Call::AtName { die, .. } => self.is_first(*die, dw::DW_AT_name),
            Call::AtCompDir { die, .. } => self.is_first(*die, dw::DW_AT_comp_dir),
            Call::AtProducer { die, .. } => self.is_first(*die, dw::DW_AT_producer),
            Call::AtConstValueString { die, .. }
            | Call::AtConstValueSigned { die, .. }
            | Call::AtConstValueUnsigned { die, .. } => self.is_first(*die, dw::DW_AT_const_value),
            Call::AddExprGen { op, .. } => op.0 != dw::DW_OP_GNU_push_tls_address.0,
            Call::AddExprAddr { expr, .. } | Call::AddExprAddrB { expr, .. } => {
                self.is_first_address(*expr)
            }
            Call::AddFdeInst { op, .. } => {
                !matches!(op.0, 0x00 | 0x01 | 0x06 | 0x0a | 0x0b | 0xc0..)
            }
            // To it "z" is IRIX's augmentation, which adds fields.
            Call::AddFrameCie {
                augmentation,
                instructions,
                ..
            } => {
                augmentation.as_deref() != Some(c"z")
                    && instructions
                        .as_ref()
                        .is_none_or(|code| are_instructions(&code.0))
            }
            _ => true,
        })
    }

    /// Changes the arguments that trigger a defect.
    fn correct_for_sgi(&mut self, call: &mut Call) {
        match call {
            Call::AddLineEntry {
                is_stmt,
                basic_block,
                ..
            } => {
                for truth in [is_stmt, basic_block] {
                    if self.corrects("sgi-line-truth-values", !matches!(truth, 0 | 1)) {
                        *truth = 1;
                    }
                }
            }
            Call::AtRefAddress {
                value: value @ 1.., ..
            } if self.filters.catch("sgi-ref-address-lost") => *value = 0,
            Call::AddFrameCie {
                instructions: Some(code),
                ..
            } if self.corrects("sgi-cie-bytes-not-copied", !code.0.is_empty()) => code.0.clear(),
            _ => {}
        }
    }

    /// Puts a vendor's code in place of one that the function refuses or that the DIE has.
    fn attribute_in_sgi(&mut self, die: Handle<Die>, attr: &mut At, taken: bool) -> Flow {
        let used = &mut self.claimed.attributes;
        if !(taken && used.insert((die.index(), *attr))) {
            *attr = At(PLAIN_CODES.start() + (used.len() % PLAIN_CODES.len()) as u16);
            require(used.insert((die.index(), *attr)))?;
            self.filters.catch(DIALECT);
        }
        Ok(())
    }

    fn is_first(&mut self, die: Ref<Die>, attr: gimli::DwAt) -> bool {
        die.is_some_and(|die| self.claimed.attributes.insert((die.index(), At(attr.0))))
    }

    fn is_first_address(&mut self, expr: Ref<Expr>) -> bool {
        expr.is_some_and(|expr| self.claimed.addresses.insert(expr.index()))
    }

    /// The step to a row. Its special opcodes start at 10, and have 4 lines for each byte.
    pub(super) fn step_in_sgi(&mut self, bytes: u64, lines: i64) -> Flow {
        self.defect("sgi-line-number-truncated", i32::try_from(lines).is_err())?;
        let opcode = bytes
            .wrapping_mul(4)
            .wrapping_add_signed(11 + lines.clamp(-1, 2)) as u32;
        self.defect(
            "sgi-line-step-wraps",
            bytes >= 64 && (-1..=2).contains(&lines) && opcode < 256,
        )
    }

    pub(super) fn link_in_sgi(&mut self, die: Handle<Die>, link: Link) -> Flow {
        if self.tree.inserts_before(die, link) {
            return Ok(());
        }
        let (moved, destination) = self.tree.movement(die, link);
        let may_be_root = self.peek(Some(moved)).is_some_and(|die| die.is_unit);
        let gained_by_sibling = self
            .peek(Some(destination))
            .is_some_and(|die| die.gained_by_sibling);
        let (moved, there) = (self.tree.node(moved), self.tree.node(destination));
        // It refuses to change a DIE's parent, and never takes one away.
        let (refused, before_more) = match link {
            Link::Parent(_) => (false, true),
            Link::Child(_) => (there.first_child.is_some(), true),
            Link::Left(_) => (false, there.parent.or(there.right).is_some()),
            Link::Right(_) => (there.parent.or(there.right).is_some(), false),
        };
        if refused || moved.parent.is_some() {
            return Err(Stop::Refused);
        }
        let adopted = matches!(link, Link::Parent(_) | Link::Child(_)) || there.parent.is_some();
        self.defect("sgi-root-with-parent", may_be_root && adopted)?;
        self.defect(
            "sgi-link-run-unfinished",
            moved.right.is_some() && before_more,
        )?;
        self.defect(
            "sgi-link-parent-drops-siblings",
            matches!(link, Link::Parent(_)) && gained_by_sibling,
        )
    }
}

/// Whether a CIE's bytes have a meaning to compare, whatever padding follows them.
fn are_instructions(code: &[u8]) -> bool {
    [4, 8].into_iter().all(|address_size| {
        let mut code = Slice::new(code, gimli::RunTimeEndian::Little);
        std::iter::from_fn(|| (!code.is_empty()).then(|| Rule::read(&mut code, address_size)))
            .all(|rule| rule.is_ok())
    })
}
