//! Location expressions.

use gimli::{DebugAddrIndex, DwOp, Reader, constants as dw};

use super::{CALL_BYTES, Script, Unit};
use crate::dwarf::meaning::{Address, Operation, Slice};
use crate::dwarf::{At, Call, Die, Op, Ref};

impl Script<'_> {
    /// Lifts an attribute's expression if DWARF 2 has all of its operations.
    pub(super) fn location(
        &mut self,
        unit: Unit<'_, '_>,
        die: Ref<Die>,
        attr: At,
        mut code: Slice<'_>,
    ) -> anyhow::Result<()> {
        self.grow(CALL_BYTES * code.len())?;
        let (mut operations, mut resized) = (Vec::new(), false);
        while let Some(&opcode) = code.first() {
            let opcode = DwOp(opcode);
            if [dw::DW_OP_addrx, dw::DW_OP_GNU_addr_index].contains(&opcode) {
                code.skip(1)?;
                let address = unit.address(DebugAddrIndex(code.read_uleb128()? as usize))?;
                operations.push((dw::DW_OP_addr, [address, 0]));
                resized = true;
            } else if Operation::is_basic(opcode) {
                let before = code.len();
                let operation = Operation::read(&mut code, self.image.address_size)?;
                operations.push((opcode, operation.operands.map(|operand| operand as u64)));
                resized |= before - code.len() != operation.size(self.image.address_size);
            } else {
                let name = opcode.static_string().unwrap_or("an unknown operation");
                self.omit(&format!("expressions with {name}"));
                return Ok(());
            }
        }
        let branches = |&(opcode, _): &(DwOp, _)| [dw::DW_OP_skip, dw::DW_OP_bra].contains(&opcode);
        if operations.is_empty() {
            self.omit("empty expressions");
        } else if resized && operations.iter().any(branches) {
            self.omit("expressions whose branches would miss their targets");
        } else {
            self.attach(die, attr, operations);
        }
        Ok(())
    }

    /// Gives an entry an attribute that holds these operations.
    pub(super) fn attach(
        &mut self,
        die: Ref<Die>,
        attr: At,
        operations: impl IntoIterator<Item = (DwOp, [u64; 2])>,
    ) {
        let (dbg, handle) = (self.dbg, self.handle());
        self.add(Call::NewExpr { dbg, expr: handle });
        let expr = Some(handle);
        for (opcode, [val1, val2]) in operations {
            self.add(if opcode == dw::DW_OP_addr {
                let Address { symbol, offset } = self.image.locate(val1);
                Call::AddExprAddrB {
                    expr,
                    address: offset,
                    symbol,
                }
            } else {
                Call::AddExprGen {
                    expr,
                    op: Op(opcode.0),
                    val1,
                    val2,
                }
            });
        }
        self.add(Call::AtLocationExpr {
            dbg,
            die,
            attr,
            expr,
        });
    }
}
