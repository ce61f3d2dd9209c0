//! The listing of records.

use crate::corruption::descriptors;
use crate::program::hex;
use crate::support::cases;
use lockstep_uwx::record::Records;
use proptest::prelude::*;

#[test]
fn every_format_has_its_words() {
    let listing = [
        ("46 21 03", "R2 prologue of 3 slots, rp in r33, pfs in r34"),
        ("83", "P1 spill area holds b1 b2"),
        ("a1 a8", "P2 b1 in r40, b2 in r41"),
        ("b3 06", "P3 return link is b6"),
        ("b8 9c", "P4 spill mask rfb"),
        ("b9 00 00 11", "P5 spill area holds no GR f2 f16"),
        ("d8", "P6 spill area holds r7"),
        ("e0 01 02", "P7 frame of 32 bytes at slot 1"),
        ("e2 08", "P7 spill area ends at [psp-16]"),
        ("f0 13 02", "P8 priunat saved to memory at slot 2"),
        ("f1 00 28", "P9 nothing saved"),
        ("ff 01 02", "P10 frame of ABI 1, context 2"),
        ("21", "R1 body of 1 slot"),
        ("81", "B1 label state 1"),
        (
            "c1 02",
            "B2 epilogue pops 2, sp restored 2 before the last slot",
        ),
        ("61 80 01", "R3 body of 128 slots"),
        (
            "e0 00 40",
            "B3 epilogue pops 65, sp restored 0 before the last slot",
        ),
        ("f8 40", "B4 copy state 64"),
        ("f9 84 00 04", "X1 r4 in [sp+16] at slot 0"),
        ("fa 41 00 01", "X2 b1 restored at slot 1"),
        ("fb 06 22 02 08", "X3 f2 in [psp-16] at slot 2 if p6"),
        ("fc 07 e3 06 03", "X4 rp in b6 at slot 3 if p7"),
    ];
    let area = hex(&listing.map(|(bytes, _)| bytes).join(" "));
    let found: Vec<_> = Records::new(&area)
        .map(Result::unwrap)
        .map(|item| (area[item.range.clone()].to_vec(), item.to_string()))
        .collect();
    assert_eq!(
        found,
        listing.map(|(bytes, words)| (hex(bytes), words.to_owned()))
    );
}

proptest! {
    #![proptest_config(cases(1000))]

    #[test]
    fn a_listing_covers_its_area_up_to_the_first_error(area in prop_oneof![descriptors(), any::<Vec<u8>>()]) {
        let (mut records, mut offset) = (Records::new(&area), 0);
        while offset < area.len() {
            match records.next().unwrap() {
                Ok(item) => {
                    prop_assert_eq!(item.range.start, offset);
                    prop_assert!(!item.to_string().contains('\n'));
                    offset = item.range.end;
                }
                Err(error) => {
                    prop_assert_eq!(error.offset, offset);
                    break;
                }
            }
        }
        prop_assert!(records.next().is_none());
    }
}
