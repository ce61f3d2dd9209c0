//! Location expressions.

use crate::support::*;

fn encode(config: Config, opcode: DwOp, operands: impl Into<Operands>) -> Result<String> {
    let mut producer = Producer::new(config);
    let expression = producer.new_expression()?;
    let length = producer.add_operation(expression, opcode, operands);
    let bytes = producer.expression_bytes(expression)?;
    assert_eq!(bytes.len(), length.unwrap_or(0));
    length.map(|_| hex(bytes))
}

#[test]
fn quirk_dwarf2_opcodes() {
    for opcode in 0..=u8::MAX {
        let operands = match opcode {
            0x06
            | 0x12..=0x14
            | 0x16..=0x22
            | 0x24..=0x27
            | 0x29..=0x2e
            | 0x30..=0x6f
            | 0x96
            | 0xe0 => Ok(""),
            0x08 | 0x09 | 0x15 | 0x94 | 0x95 => Ok(" 41"),
            0x0a | 0x0b | 0x28 | 0x2f => Ok(" 00 41"),
            0x03 | 0x0c | 0x0d => Ok(" 00 00 00 41"),
            0x0e | 0x0f => Ok(" 00 00 00 00 00 00 00 41"),
            0x10 | 0x23 | 0x90 | 0x93 => Ok(" 41"),
            0x11 | 0x70..=0x8f | 0x91 => Ok(" c1 00"),
            0x92 => Ok(" 41 c2 00"),
            _ => Err(Error::UnknownOperation(DwOp(opcode))),
        };
        let expected = operands.map(|operands| format!("{opcode:02x}{operands}"));
        assert_eq!(encode(big(X86), DwOp(opcode), (0x41, 0x42)), expected);
    }
    assert_eq!(encode(X86, DW_OP_regx, 0x80).unwrap(), "90 80 01");
    assert_eq!(encode(X86, DW_OP_bregx, ()).unwrap(), "92 00 00");
    assert_eq!(encode(X86, DW_OP_bregx, 1).unwrap(), "92 01 00");
}

#[test]
fn quirk_either_signedness() {
    assert_eq!(encode(X86, DW_OP_const1u, -1).unwrap(), "08 ff");
    assert_eq!(encode(X86, DW_OP_const1s, 255).unwrap(), "09 ff");
}

#[test]
fn defect_operand_truncated() {
    for (opcode, size) in [(DW_OP_const1u, 1), (DW_OP_const2s, 2), (DW_OP_const4u, 4)] {
        let (highest, lowest) = ((1i64 << (8 * size)) - 1, -1i64 << (8 * size - 1));
        for (inside, outside) in [(highest, highest + 1), (lowest, lowest - 1)] {
            assert!(encode(X86, opcode, inside).is_ok());
            assert_eq!(encode(X86, opcode, outside), too_wide(outside as u64, size));
        }
    }
    let mut producer = Producer::new(X86);
    let fde = producer.new_fde().unwrap();
    assert_eq!(
        producer.add_instruction(fde, DW_CFA_advance_loc1, 256),
        too_wide(256, 1)
    );
}

/// A unit, and an expression with a relocated address that the root has been given once.
fn attached() -> (Producer, DieId, ExpressionId) {
    let (mut producer, root) = unit(X86);
    let expression = producer.new_expression().unwrap();
    producer.add_operation(expression, DW_OP_nop, ()).unwrap();
    assert_eq!(
        producer.add_address_operation(expression, TEXT.plus(0x20)),
        Ok(6)
    );
    producer
        .add_attribute(root, DW_AT_location, expression)
        .unwrap();
    (producer, root, expression)
}

#[test]
fn defect_expr_shared() {
    let (mut producer, root, expression) = attached();
    producer
        .add_attribute(root, DW_AT_frame_base, expression)
        .unwrap();
    let sections = producer.finish().unwrap();
    assert_eq!(
        hex_from(&sections, SectionId::Info, 12),
        "06 96 03 20 00 00 00 06 96 03 20 00 00 00 00"
    );
    assert_eq!(
        relocations(&sections, SectionId::Info)[1..],
        [15, 22].map(|field| absolute(field, 4, TEXT.plus(0x20)))
    );
}

#[test]
fn defect_expr_extended_after_use() {
    let (mut producer, _, expression) = attached();
    producer
        .add_address_operation(expression, TEXT.plus(0x40))
        .unwrap();
    let sections = producer.finish().unwrap();
    assert_eq!(
        hex_from(&sections, SectionId::Info, 12),
        "06 96 03 20 00 00 00 00"
    );
    assert_eq!(
        relocations(&sections, SectionId::Info)[1..],
        [absolute(15, 4, TEXT.plus(0x20))]
    );
}

#[test]
fn a_block_takes_the_smallest_form_and_is_never_empty() {
    let (mut producer, root) = unit(X86);
    let expression = producer.new_expression().unwrap();
    assert_eq!(
        producer.add_attribute(root, DW_AT_location, expression),
        Err(Error::EmptyExpression)
    );
    let lengths = [255, 256, 65535, 65536];
    for _ in 0..65536 {
        if lengths.contains(&producer.add_operation(expression, DW_OP_nop, ()).unwrap()) {
            producer
                .add_attribute(root, DW_AT_location, expression)
                .unwrap();
        }
    }
    let sections = producer.finish().unwrap();
    assert_eq!(
        hex_from(&sections, SectionId::Abbrev, 3),
        "02 0a 02 03 02 03 02 04 00 00 00"
    );
    let blocks: Vec<_> = entries(&sections)[0]
        .attrs()
        .iter()
        .map(|block| block.exprloc_value().unwrap().0.len())
        .collect();
    assert_eq!(blocks, lengths);
}
