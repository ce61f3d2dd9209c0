//! Finding a function in tables of both widths and byte orders.

use crate::program::*;
use crate::support::*;
use lockstep_uwx::*;
use proptest::prelude::*;

/// Functions that keep the return address in r32, r33 and so on, round and round.
pub fn numbered_functions(count: usize) -> Vec<Vec<u8>> {
    (0..count)
        .map(|n| vec![0x00, 0xb0, 0xa0 + (n % 60) as u8, 0x61, 0xc0, 0x01])
        .collect()
}

#[test]
fn every_function_and_gap_is_found_in_every_format() {
    for (width, base, swizzled) in [
        (Width::Bits64, TEXT, TEXT),
        (Width::Bits32, 0x0400_0000, 0x0400_0000),
        (Width::Bits32, 0xc000_0000, 0x6000_0000_c000_0000),
    ] {
        for (order, count) in [
            (ByteOrder::Little, 0),
            (ByteOrder::Little, 21),
            (ByteOrder::Big, 32),
        ] {
            let program = Program::of(&numbered_functions(count), base, width, order);
            let mut unwinder = Unwinder::new(program, order).unwrap();
            for index in -1..=count as i64 {
                let offset =
                    (FUNCTION - TEXT).wrapping_add_signed(2 * FUNCTION_SIZE as i64 * index);
                for (base, slot) in [(base, 0), (swizzled, 191), (swizzled, 192)] {
                    unwinder.start(context(base + offset, slot));
                    let expected = match (0..count as i64).contains(&index) && slot < 192 {
                        true => (Ok(swizzled + offset), format!("ip=r{}", 32 + index)),
                        false => (Err(Error::NoFunctionStart), String::new()),
                    };
                    assert_eq!(
                        (
                            unwinder.function_start(),
                            restored_by(&mut unwinder).unwrap()
                        ),
                        expected
                    );
                }
            }
        }
    }
}

#[test]
fn a_32_bit_table_is_read_at_plain_addresses_and_its_blocks_at_swizzled_ones() {
    let program = Program::of(&[hex("21")], 0xc000_0000, Width::Bits32, ByteOrder::Big);
    let mut unwinder = Unwinder::new(program, ByteOrder::Big).unwrap();
    unwinder.start(context(0x6000_0000_c010_0000, 0));
    assert_eq!(unwinder.step(), Ok(Step::Caller));
    let (entry, block) = (0xc000_0000, 0x6000_0000_c000_000c);
    let words = [entry, entry + 4, entry + 8, block, block + 4, block + 8].map(Cell::Text);
    assert_eq!(unwinder.target().reads[..6], words);
}

#[test]
fn a_partial_entry_is_not_part_of_the_table() {
    let mut program = Program::new("00 b0 a1 21");
    program.table.end -= 1;
    assert_eq!(restored_by(&mut stop(program, 0)).unwrap(), "");
}

#[test]
fn each_unreadable_word_is_named() {
    for (offset, error) in [
        (0, Error::UnreadableTable as fn(_) -> _),
        (8, Error::UnreadableTable),
        (16, Error::UnreadableTable),
        (24, Error::UnreadableInfo),
    ] {
        let program = Program::new("21").without(Cell::Text(TEXT + offset));
        assert_eq!(stop(program, 0).step(), Err(error(TEXT + offset)));
    }
}

#[test]
fn descriptors_beyond_the_next_header_need_not_be_readable() {
    let program = Program::new("02 b0 a1 21 21").without(Cell::Text(TEXT + 36));
    assert_eq!(stop(program.clone(), 1).step(), Ok(Step::Caller));
    assert_eq!(
        stop(program, 2).step(),
        Err(Error::UnreadableInfo(TEXT + 36))
    );
}

proptest! {
    #![proptest_config(cases(200))]

    /// Each table lies where the last one did, so what was learnt from that leads astray.
    #[test]
    fn a_search_agrees_with_a_scan_while_the_table_changes(
        tables in prop::collection::vec(prop::collection::vec((0..3u64, 0..3u64), 40), 1..4),
        bundles in prop::collection::vec(0..100u64, 30),
    ) {
        let program = Program::of(&numbered_functions(40), TEXT, Width::Bits64, ByteOrder::Little);
        let mut unwinder = stop(program, 0);
        for sizes in tables {
            let (mut ranges, mut end) = (Vec::new(), 0);
            for ((gap, size), entry) in sizes.into_iter().zip(unwinder.target_mut().text.chunks_mut(24)) {
                let start = end + 16 * gap;
                end = start + 16 * size;
                entry[..16].copy_from_slice([start.to_le_bytes(), end.to_le_bytes()].as_flattened());
                ranges.push(TEXT + start..TEXT + end);
            }
            for ip in bundles.iter().map(|bundle| TEXT + 16 * bundle) {
                unwinder.start(context(ip, 0));
                let scanned = ranges.iter().find(|range| range.contains(&ip));
                prop_assert_eq!(unwinder.function_start().ok(), scanned.map(|range| range.start));
            }
        }
    }
}
