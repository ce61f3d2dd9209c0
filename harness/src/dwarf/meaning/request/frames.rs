//! The rules of the calls for FDEs.

use gimli::constants as dw;

use super::handles::Frame;
use super::model::Model;
use super::{Asked, NEW, Outcome, Refusal, SAME, hold, require};
use crate::dwarf::meaning::code::OPERAND_BITS;
use crate::dwarf::meaning::{Address, Fact, Operand, Rule};
use crate::dwarf::{Dbg, Fde, Ref, bindings as c};
use crate::text::Handle;

impl<'s> Model<'s> {
    pub(super) fn new_fde(&mut self, dbg: Ref<Dbg>, fde: Handle<Fde>) -> Outcome {
        let (_, owner) = self.unfrozen(dbg)?;
        self.handles.add_frame(fde, owner, Frame::default());
        NEW
    }

    pub(super) fn saved_register(&mut self, fde: Ref<Fde>, register: u64, offset: i64) -> Outcome {
        let (fde, _) = self.unfrozen(fde)?;
        require(register <= OPERAND_BITS.into(), "the register is above 63")?;
        self.rule(
            fde,
            Rule::new(dw::DW_CFA_offset, [register.into(), offset.into()]),
        )
    }

    pub(super) fn instruction(&mut self, fde: Ref<Fde>, byte: u8, mut values: [u64; 2]) -> Outcome {
        let (fde, owner) = self.unfrozen(fde)?;
        let opcode = Rule::opcode_of(byte);
        let kinds = Rule::basic_operands_of(opcode);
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

    pub(super) fn add_fde(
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
}
