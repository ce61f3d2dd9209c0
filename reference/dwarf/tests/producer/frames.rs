//! `.debug_frame`, byte by byte.

use crate::support::*;

/// A producer with a CIE of 16 bytes, and an FDE that has been added.
fn framed(config: Config) -> (Producer, CieId, FdeId) {
    let mut producer = Producer::new(config);
    let (cie, fde) = (
        producer.add_cie(&Cie::default()).unwrap(),
        producer.new_fde().unwrap(),
    );
    assert_eq!(
        producer.add_fde(fde, cie, Range::new(TEXT.plus(0), 1)),
        Ok(0)
    );
    (producer, cie, fde)
}

/// The bytes that `add` appends to an FDE, which are none if it fails.
fn appended(add: impl FnOnce(&mut Producer, FdeId) -> Result<()>) -> Result<String> {
    let (mut producer, _, fde) = framed(X86);
    let outcome = add(&mut producer, fde);
    // This tells the instructions from the padding.
    producer.add_instruction(fde, DwCfa(0xff), ()).unwrap();
    let sections = producer.finish().unwrap();
    let bytes = &sections.get(SectionId::Frame).unwrap().data()[32..];
    let bytes = &bytes[..bytes.iter().rposition(|&byte| byte == 0xff).unwrap()];
    assert_eq!(bytes.is_empty(), outcome.is_err());
    outcome.map(|()| hex(bytes))
}

fn instruction(opcode: u8, operands: (u64, u64)) -> Result<String> {
    appended(|producer, fde| producer.add_instruction(fde, DwCfa(opcode), operands))
}

fn saved(register: u64, offset: i64) -> Result<String> {
    appended(|producer, fde| producer.add_saved_register(fde, register, offset))
}

#[test]
fn cies_come_first_and_fdes_in_the_order_added() {
    let (mut producer, _, first) = framed(big(X86));
    let (_unused, second) = (producer.new_fde().unwrap(), producer.new_fde().unwrap());
    let cie = Cie {
        augmentation: b"z",
        code_alignment: 128,
        data_alignment: -4,
        return_register: 200,
        instructions: &[0x0a, 0x0b],
    };
    assert_eq!(
        producer.add_cie(&Cie {
            augmentation: b"\0",
            ..cie
        }),
        Err(Error::NulInString(0))
    );
    let cie = producer.add_cie(&cie).unwrap();
    assert_eq!(producer.cie(1), Ok(cie));
    assert_eq!(
        producer.add_fde(second, cie, Range::new(TEXT.plus(0x20), 0x30)),
        Ok(1)
    );
    producer
        .add_instruction(first, DW_CFA_remember_state, ())
        .unwrap();
    let sections = producer.finish().unwrap();
    assert_eq!(
        hex_from(&sections, SectionId::Frame, 0),
        "00 00 00 0c ff ff ff ff 01 00 00 00 00 00 00 00 \
         00 00 00 10 ff ff ff ff 01 7a 00 80 01 7c c8 0a 0b 00 00 00 \
         00 00 00 10 00 00 00 00 00 00 00 00 00 00 00 01 0a 00 00 00 \
         00 00 00 0c 00 00 00 10 00 00 00 20 00 00 00 30"
    );
    let cie_pointer = |field, offset| against(field, 4, SectionId::Frame, offset);
    assert_eq!(
        relocations(&sections, SectionId::Frame),
        [
            cie_pointer(40, 0),
            absolute(44, 4, TEXT.plus(0)),
            cie_pointer(60, 16),
            absolute(64, 4, TEXT.plus(0x20))
        ]
    );
}

#[test]
fn quirk_frame_padding() {
    let sections = framed(X86_64).0.finish().unwrap();
    let frame = sections.get(SectionId::Frame).unwrap().data();
    assert_eq!((frame[0], frame[20], frame.len()), (16, 24, 48));
}

#[test]
fn defect_fde_stray_opcode() {
    for opcode in (0..=u8::MAX).filter(|opcode| ![0x40, 0x80, 0xc0].contains(opcode)) {
        let operands = match opcode {
            0x00 | 0x0a | 0x0b | 0x40..=0x7f | 0xc0..=0xff => Ok(""),
            0x02 => Ok(" 81"),
            0x03 => Ok(" 81 00"),
            0x01 | 0x04 => Ok(" 81 00 00 00"),
            0x05 | 0x09 | 0x0c => Ok(" 81 01 42"),
            0x06..=0x08 | 0x0d | 0x0e | 0x80..=0xbf => Ok(" 81 01"),
            0x0f..=0x3f => Err(Error::UnknownInstruction(DwCfa(opcode))),
        };
        assert_eq!(
            instruction(opcode, (0x81, 0x42)),
            operands.map(|operands| format!("{opcode:02x}{operands}"))
        );
    }
}

#[test]
fn quirk_operand_in_opcode() {
    assert_eq!(instruction(0x44, (9, 9)).unwrap(), "44");
    assert_eq!(instruction(0x40, (0, 9)).unwrap(), "40");
    assert_eq!(instruction(0xc0, (0, 9)).unwrap(), "c0");
    assert_eq!(instruction(0x80, (6, 0)).unwrap(), "80 06");
}

#[test]
fn defect_fde_operand_dropped() {
    for (opcode, operands) in [(0x40, (4, 0)), (0xc0, (4, 0)), (0x80, (6, 2))] {
        assert_eq!(
            instruction(opcode, operands),
            Err(Error::OperandOutsideOpcode(DwCfa(opcode)))
        );
    }
}

#[test]
fn quirk_cfa_offset_63() {
    assert_eq!(saved(63, 128).unwrap(), "bf 80 01");
    assert_eq!(saved(0, 0).unwrap(), "80 00");
    for register in [64, 256 + 6, 1 << 32] {
        assert_eq!(saved(register, 1), Err(Error::RegisterTooHigh(register)));
    }
}

#[test]
fn defect_cfa_offset_negative() {
    assert_eq!(saved(6, -2).unwrap(), "11 06 7e");
}

#[test]
fn defect_fde_added_twice() {
    let (mut producer, cie, fde) = framed(X86);
    assert_eq!(
        producer.add_fde(fde, cie, Range::new(TEXT.plus(8), 1)),
        Err(Error::FdeAddedTwice(fde))
    );
    assert_eq!(
        producer
            .finish()
            .unwrap()
            .get(SectionId::Frame)
            .unwrap()
            .data()
            .len(),
        32
    );
}

#[test]
fn defect_fde_without_cie() {
    assert_eq!(Producer::new(X86).cie(0), Err(Error::NoSuchCie(0)));
    assert_eq!(framed(X86).0.cie(1 << 32), Err(Error::NoSuchCie(1 << 32)));
}
