use gimli::{
    BaseAddresses, CallFrameInstruction as Read, CieOrFde, DebugFrame, Register, UnwindSection,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use super::{config, number, seeded, signed};
use crate::support::*;

/// Appends one of several instructions, and returns what should be read.
fn add(producer: &mut Producer, fde: FdeId, kind: u8, small: u8, wide: i64) -> Result<Read<usize>> {
    let (register, offset) = (Register(small.into()), wide as u64);
    match kind {
        0 => producer
            .add_instruction(fde, DwCfa(0x40 + small), ())
            .map(|()| Read::AdvanceLoc {
                delta: small.into(),
            }),
        1 => producer
            .add_instruction(fde, DW_CFA_advance_loc2, wide as u16)
            .map(|()| Read::AdvanceLoc {
                delta: (wide as u16).into(),
            }),
        2 => producer
            .add_instruction(fde, DW_CFA_set_loc, wide as u32)
            .map(|()| Read::SetLoc {
                address: (wide as u32).into(),
            }),
        3 => producer
            .add_instruction(fde, DW_CFA_def_cfa, (small, offset))
            .map(|()| Read::DefCfa { register, offset }),
        _ => producer
            .add_saved_register(fde, small.into(), wide)
            .map(|()| match wide {
                0.. => Read::Offset {
                    register,
                    factored_offset: offset,
                },
                _ => Read::OffsetExtendedSf {
                    register,
                    factored_offset: wide,
                },
            }),
    }
}

/// An FDE's start, length, data alignment and instructions.
type Frame = (u64, u64, i64, Vec<Read<usize>>);

fn read(sections: &Sections) -> gimli::Result<Vec<Frame>> {
    let mut section = DebugFrame::from(reader(sections, ".debug_frame"));
    section.set_address_size(sections.config().address_size.bytes());
    let bases = BaseAddresses::default();
    let (mut entries, mut frames) = (section.entries(&bases), Vec::new());
    while let Some(entry) = entries.next()? {
        let CieOrFde::Fde(fde) = entry else { continue };
        let fde = fde.parse(DebugFrame::cie_from_offset)?;
        let (mut rest, mut instructions) = (fde.instructions(&section, &bases), Vec::new());
        while let Some(instruction) = rest.next()? {
            instructions.extend(Some(instruction).filter(|it| *it != Read::Nop));
        }
        frames.push((
            fde.initial_address(),
            fde.len(),
            fde.cie().data_alignment_factor(),
            instructions,
        ));
    }
    Ok(frames)
}

proptest! {
    #![proptest_config(seeded(128))]

    /// Instructions arrive in any order, after their FDEs have been added.
    #[test]
    fn frames_and_ranges_read_back(
        config in config(),
        functions in vec((number(31), number(30), any::<i8>()), 1..6),
        instructions in vec((any::<Index>(), 0..6u8, 0..64u8, signed()), 0..60),
    ) {
        let (mut producer, _) = unit(config);
        let (mut fdes, mut expected) = (Vec::new(), Vec::new());
        for (start, length, data_alignment) in functions {
            let range = Range::new(TEXT.plus(start), length + 1);
            let (cie, fde) = (producer.add_cie(&Cie { data_alignment, ..Cie::default() })?, producer.new_fde()?);
            producer.add_fde(fde, cie, range)?;
            producer.add_range(range)?;
            fdes.push(fde);
            expected.push((start, length + 1, data_alignment.into(), Vec::new()));
        }
        for (fde, kind, small, wide) in instructions {
            fde.get_mut(&mut expected).3.push(add(&mut producer, *fde.get(&fdes), kind, small, wide)?);
        }
        let sections = producer.finish()?;
        prop_assert_eq!(&read(&sections)?, &expected);

        let table = gimli::DebugAranges::from(reader(&sections, ".debug_aranges")).headers().next()?.unwrap();
        let ranges = table.entries().map(|range| range.map(|range| (range.address(), range.length())));
        let expected: Vec<_> = expected.iter().map(|frame| (frame.0, frame.1)).collect();
        prop_assert_eq!(ranges.collect::<gimli::Result<Vec<_>>>()?, expected);
    }
}
