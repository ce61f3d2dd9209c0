//! Location expressions.

use crate::constants::*;
use crate::lists::{List, Lists};
use crate::operand::Layout;
use crate::output::Writer;
use crate::store::{Grown, Store};
use crate::{Address, Config, Error, ExpressionId, Operands, Producer, Result, Symbol};

#[derive(Clone, Copy, Debug, Default)]
struct Expression {
    bytes: List,
    addresses: List,
}

/// A relocated operand.
#[derive(Clone, Copy, Debug)]
struct AddressField {
    /// Its position in the expression.
    position: u32,
    address: Address,
}

/// An expression as it once was. Expressions only grow, so a length says it all.
#[derive(Clone, Copy)]
pub(crate) struct Snapshot {
    pub index: u32,
    pub len: u32,
}

/// All the expressions of a producer.
#[derive(Debug, Default)]
pub(crate) struct Expressions {
    table: Store<Expression>,
    bytes: Lists<u8>,
    addresses: Lists<AddressField>,
}

/// Expressions. These calls go on working after [`finish`](Self::finish).
impl Producer {
    /// Makes an empty expression.
    ///
    /// ```
    /// # use lockstep_dwarf::{Config, Producer, constants::*};
    /// # let mut producer = Producer::new(Config::X86_64);
    /// let location = producer.new_expression()?;
    /// producer.add_operation(location, DW_OP_fbreg, -8)?;
    /// producer.add_operation(location, DW_OP_deref, ())?;
    /// assert_eq!(producer.expression_bytes(location)?, [0x91, 0x78, 0x06]);
    /// # Ok::<(), lockstep_dwarf::Error>(())
    /// ```
    #[inline]
    pub fn new_expression(&mut self) -> Result<ExpressionId> {
        let id = self.owner.id(self.expressions.table.len());
        self.expressions.table.push(Expression::default())?;
        Ok(id)
    }

    /// Appends a DWARF 2 operation or `DW_OP_GNU_push_tls_address`, and returns the new length in bytes.
    #[inline]
    pub fn add_operation(
        &mut self,
        id: ExpressionId,
        opcode: DwOp,
        operands: impl Into<Operands>,
    ) -> Result<usize> {
        let index = self.expression_index(id)?;
        let Expressions { table, bytes, .. } = &mut self.expressions;
        append(
            bytes,
            &mut table[index].bytes,
            opcode,
            operands.into(),
            self.config,
        )
    }

    /// Appends `DW_OP_addr`, and returns the new length in bytes.
    ///
    /// If the address has a symbol, each attribute that is given the expression gets a relocation.
    pub fn add_address_operation(&mut self, id: ExpressionId, address: Address) -> Result<usize> {
        let index = self.expression_index(id)?;
        let Expressions {
            table,
            bytes,
            addresses,
        } = &mut self.expressions;
        // A copy, which takes the original's place once nothing can fail.
        let mut expression = table[index];
        let position = expression.bytes.len() + 1;
        let len = append(
            bytes,
            &mut expression.bytes,
            DW_OP_addr,
            address.offset.into(),
            self.config,
        )?;
        if address.symbol != Symbol::NONE {
            addresses.push(
                &mut expression.addresses,
                AddressField { position, address },
            )?;
        }
        table[index] = expression;
        Ok(len)
    }

    /// The expression's encoding so far, with each address as its offset.
    #[inline]
    pub fn expression_bytes(&self, id: ExpressionId) -> Result<&[u8]> {
        let expression = self.expressions.table[self.expression_index(id)?];
        Ok(self.expressions.bytes.get(expression.bytes))
    }

    #[inline]
    pub(crate) fn snapshot(&self, id: ExpressionId) -> Result<Snapshot> {
        let index = self.expression_index(id)?;
        match self.expressions.table[index].bytes.len() {
            0 => Err(Error::EmptyExpression),
            len => Ok(Snapshot { index, len }),
        }
    }

    #[inline]
    fn expression_index(&self, id: ExpressionId) -> Result<u32> {
        self.owner.index(id, self.expressions.table.len())
    }
}

/// Appends an operation to `list`, and returns its new length.
#[inline(always)]
fn append(
    bytes: &mut Lists<u8>,
    list: &mut List,
    opcode: DwOp,
    operands: Operands,
    config: Config,
) -> Result<usize> {
    let layout = layout(opcode, config).ok_or(Error::UnknownOperation(opcode))?;
    bytes.extend(
        list,
        #[inline(always)]
        |out| layout.write(opcode.0, operands, config, out),
    )?;
    Ok(list.len() as usize)
}

impl Expressions {
    #[inline]
    pub fn write(&self, snapshot: Snapshot, out: &mut Writer) -> Grown {
        let expression = self.table[snapshot.index];
        let size = out.config.address_size.bytes();
        let fields = self.addresses.get(expression.addresses).iter();
        for AddressField { position, address } in
            fields.take_while(|field| field.position < snapshot.len)
        {
            out.relocate(
                out.data.len() + position,
                size,
                address.symbol.into(),
                address.offset,
            )?;
        }
        out.data
            .extend(&self.bytes.get(expression.bytes)[..snapshot.len as usize])
    }
}

#[inline(always)]
fn layout(opcode: DwOp, config: Config) -> Option<Layout> {
    let within = |first: DwOp, last: DwOp| (first..=last).contains(&opcode);
    Some(match opcode {
        DW_OP_addr => Layout::address(config),
        DW_OP_const1u | DW_OP_const1s | DW_OP_pick | DW_OP_deref_size | DW_OP_xderef_size => {
            Layout::Fixed(1)
        }
        DW_OP_const2u | DW_OP_const2s | DW_OP_bra | DW_OP_skip => Layout::Fixed(2),
        DW_OP_const4u | DW_OP_const4s => Layout::Fixed(4),
        DW_OP_const8u | DW_OP_const8s => Layout::Fixed(8),
        DW_OP_constu | DW_OP_plus_uconst | DW_OP_regx | DW_OP_piece => Layout::Uleb,
        DW_OP_consts | DW_OP_fbreg => Layout::Sleb,
        DW_OP_bregx => Layout::UlebSleb,
        DW_OP_deref | DW_OP_nop | DW_OP_GNU_push_tls_address => Layout::Nothing,
        _ if within(DW_OP_breg0, DW_OP_breg31) => Layout::Sleb,
        // The rest of the stack operations, the arithmetic, the literals and the registers.
        _ if within(DW_OP_dup, DW_OP_reg31) => Layout::Nothing,
        _ => return None,
    })
}
