//! What each descriptor record means. Most cases list what is restored at slots 0, 1, 2 and so on.

use crate::program::*;
use crate::support::*;
use lockstep_uwx::record::Malformed;
use lockstep_uwx::*;

#[test]
fn nothing_is_saved_without_records_or_past_the_last_region() {
    assert_slots("", &[""]);
    assert_slots("01 b0 a1 21", &["", "ip=r33", ""]);
}

#[test]
fn headers_of_every_form_count_slots() {
    assert_slots("60 02 b0 a1 61 01", &["", "", "ip=r33", ""]);
    assert_slots("00 b0 a1 63 81 00", &["ip=r33", ""]);
    assert_eq!(restored("00 b0 a1 61 81 01", 128).unwrap(), "ip=r33");
    assert_eq!(restored("00 b0 a1 61 81 01", 129).unwrap(), "");
}

#[test]
fn a_header_saves_up_to_four_registers_in_order() {
    let psp_in_r35 = Program::new("47 a1 01 21").with(stacked(35), SP + 48);
    assert_eq!(
        restored_by(&mut stop(psp_in_r35, 1)).unwrap(),
        "ip=r33 sp=sp+48 cfm=r34 preds=r36"
    );
    assert_slots("42 a8 01 21", &["", "cfm=r40 preds=r41"]);
    // A record overrides the header.
    assert_slots("46 21 01 b0 a8 21", &["", "ip=r40 cfm=r34"]);
}

#[test]
fn each_special_register_has_a_time_and_three_kinds_of_place() {
    // Its name in the caller, then the starts of the records: time, GR, PSP-relative, SP-relative.
    for (name, time, in_r40, psp_relative, sp_relative) in [
        ("ip", "e4", "b0 a8", "e5", "f0 01"),
        ("cfm", "e6", "b1 28", "e7", "f0 02"),
        ("preds", "e8", "b1 a8", "e9", "f0 03"),
        ("ar.lc", "ea", "b2 a8", "eb", "f0 04"),
        ("ar.unat", "ec", "b2 28", "ed", "f0 05"),
        ("ar.fpsr", "ee", "b5 28", "ef", "f0 06"),
        ("ar.bspstore", "f0 0a", "b4 a8", "f0 0b", "f0 0c"),
        ("ar.rnat", "f0 0d", "b3 a8", "f0 0e", "f0 0f"),
    ] {
        for (place, origin) in [
            (in_r40.to_owned(), "r40"),
            (format!("{psp_relative} 06"), "[sp-8]"),
            (format!("{sp_relative} 06"), "[sp+24]"),
        ] {
            let saved = &format!("{name}={origin}");
            assert_slots(&format!("03 {time} 01 {place} 21"), &["", "", saved, saved]);
            assert_slots(&format!("03 {place} {time} 00 21"), &["", saved]);
            assert_slots(&format!("03 {place} 21"), &["", "", "", saved]);
        }
    }
}

#[test]
fn psp_is_a_sum_a_register_or_a_word_of_the_stack() {
    assert_slots("03 e0 01 03 21", &["", "", "sp=sp+48", "sp=sp+48"]);
    assert_slots("02 e1 00 b0 28 21", &["", "sp=r40"]);
    assert_slots("02 e1 00 e3 04 21", &["", "sp=[sp+16]"]);
    assert_slots("00 e0 00 02 e5 06 21", &["ip=[sp+24] sp=sp+32"]);
    // An inner frame size replaces the outer one.
    assert_slots("00 e0 00 02 01 e0 00 03 21", &["sp=sp+32", "sp=sp+48"]);
}

#[test]
fn the_return_link_holds_from_the_first_slot() {
    assert_slots("02 b3 06 21", &["ip=b6", "ip=b6", "ip=b6"]);
    assert_eq!(
        restored("01 b3 08", 0),
        Err(Error::BadRegister(Register::br(8)))
    );
}

#[test]
fn the_spill_area_fills_downward() {
    assert_slots(
        "00 d3 81 c1 21",
        &["r4=[sp-24] r5=[sp-16] b1=[sp-8] f2=[sp+0]"],
    );
    assert_slots(
        "00 b9 88 00 11 21",
        &["r7=[sp-40] f2=[sp-32] f16=[sp-16] f31=[sp+0]"],
    );
    assert_slots("00 e2 08 d1 90 21", &["r4=[sp-32] b5=[sp-24]"]);
}

#[test]
fn a_later_mask_replaces_an_earlier_one() {
    assert_slots("00 d1 d2 21", &["r5=[sp+8]"]);
    assert_slots("00 d1 c1 b9 00 00 02 21", &["f3=[sp+0]"]);
    // But the places of P2 and P9 add up, and the spill area wins over them.
    assert_slots("00 f1 01 28 f1 02 2a 21", &["r4=r40 r5=r42"]);
    assert_slots("00 d1 f1 03 28 21", &["r4=[sp+8] r5=r41"]);
}

#[test]
fn the_spill_mask_times_each_class_from_its_lowest_register() {
    // A GR, a BR, an FR, a GR, and a surplus GR.
    assert_slots(
        "05 f1 05 28 a1 2a c2 b8 b6 80 21",
        &[
            "",
            "r4=r40",
            "r4=r40 b2=r42",
            "r4=r40 b2=r42 f3=[sp+0]",
            "r4=r40 r6=r41 b2=r42 f3=[sp+0]",
        ],
    );
}

#[test]
fn an_epilogue_pops_its_prologues_when_its_region_ends() {
    let nested = "01 b0 a1 01 b0 a2 01 b0 a3";
    for (epilogue, after) in [
        ("c0 00", "ip=r34"),
        ("c1 00", "ip=r33"),
        ("e0 00 02", ""),
        ("c2 00 c0 00", "ip=r34"),
    ] {
        assert_slots(
            &format!("{nested} 21 {epilogue} 21"),
            &["", "ip=r33", "ip=r34", "ip=r35", after],
        );
    }
    let too_many = format!("{nested} 21 c3 00 21");
    assert_eq!(restored(&too_many, 3).unwrap(), "ip=r35");
    assert_eq!(restored(&too_many, 4), Err(Error::PrologueUnderflow));
}

#[test]
fn restoring_sp_ends_saves_in_memory_but_not_in_registers() {
    let before = "ip=r33 sp=sp+32 r4=[sp+40]";
    assert_slots("00 e0 00 02 b0 a1 d1 23 c0 01", &[before, before, "ip=r33"]);
    assert_slots("00 e0 00 02 b0 a1 d1 23 c0 09", &["ip=r33"]);
}

#[test]
fn a_label_keeps_the_state_and_the_whole_stack() {
    for (label, copy) in [("81", "a1"), ("f0 01", "a1"), ("f0 e8 07", "f8 e8 07")] {
        assert_slots(
            &format!("00 b0 a1 00 b0 a2 21 {label} c1 00 21 21 {copy} c0 00 21"),
            &["ip=r34", "", "ip=r34", "ip=r33"],
        );
    }
    assert_slots(
        "00 b0 a1 21 81 00 b0 a2 21 81 c1 00 21 a1",
        &["ip=r33", "ip=r34", "ip=r34"],
    );
    assert_eq!(restored("21 81 a2", 0), Err(Error::UndefinedLabel(2)));
}

#[test]
fn a_general_record_can_name_each_register() {
    let specials = [
        (0x60, "preds"),
        (0x61, "sp"),
        (0x63, "ip"),
        (0x65, "ar.bspstore"),
        (0x66, "ar.rnat"),
        (0x67, "ar.unat"),
        (0x68, "ar.fpsr"),
        (0x69, "cfm"),
        (0x6a, "ar.lc"),
    ];
    let codes = (specials
        .into_iter()
        .map(|(code, name)| (code, name.to_owned())))
    .chain((4..8).map(|n| (n, format!("r{n}"))))
    .chain((2..6).chain(16..32).map(|n| (0x20 + n, format!("f{n}"))))
    .chain((1..6).map(|n| (0x40 + n, format!("b{n}"))));
    for (code, name) in codes {
        for header in ["02", "22"] {
            assert_slots(
                &format!("{header} f9 {:x} 00 04", 0x80 + code),
                &["", &format!("{name}=[sp+16]")],
            );
        }
    }
}

#[test]
fn general_records_apply_last_and_in_order() {
    assert_slots("00 fa 63 28 00 b0 a1 21", &["ip=r40"]);
    assert_slots("23 fa 04 28 01 fa 04 29 00", &["", "r4=r41", "r4=r41"]);
    assert_slots("22 fa 22 86 00", &["", "f2=f6"]);
}

#[test]
fn a_word_in_a_floating_point_register_is_its_significand() {
    let f6 = first_value(Register::fr(6));
    for (order, significand) in [(ByteOrder::Little, f6), (ByteOrder::Big, !f6)] {
        let mut unwinder = stop(
            Program::of(&[hex("22 fa 04 86 00")], TEXT, Width::Bits64, order),
            1,
        );
        unwinder.set_byte_order(order);
        assert_eq!(unwinder.step(), Ok(Step::Caller));
        assert_eq!(unwinder.register(R4), Ok(significand));
    }
}

#[test]
fn predicates_are_read_only_when_they_matter() {
    let program = Program::new("22 fc 06 04 28 00").without(Cell::Register(Register::PREDS));
    assert_eq!(stop(program.clone(), 0).step(), Ok(Step::Caller));
    assert_eq!(
        stop(program, 1).step(),
        Err(Error::UnreadableRegister(Register::PREDS))
    );
}

#[test]
fn the_nat_word_moves_to_a_register_and_then_to_memory() {
    // r4 is spilled at SP+8, so its NaT bit is bit 1.
    let descriptors = "00 d1 03 f0 10 00 b5 a8 f0 13 01 f0 12 08 21";
    let words = [
        Cell::Register(Register::AR_UNAT),
        stacked(40),
        stack(32),
        stack(32),
    ];
    for (slot, word) in (0..).zip(words) {
        assert_eq!(caller(Program::new(descriptors), slot).nat(R4), Ok(false));
        assert_eq!(
            caller(Program::new(descriptors).with(word, 2), slot).nat(R4),
            Ok(true)
        );
    }
}

#[test]
fn an_abi_frame_covers_its_region_and_all_later_ones() {
    let descriptors = "21 01 ff 03 73 21";
    assert_eq!(restored(descriptors, 0).unwrap(), "");
    for slot in 1..4 {
        let mut unwinder = stop(Program::new(descriptors), slot);
        assert_eq!(unwinder.step(), Err(Error::AbiFrame(0x373)));
        assert_eq!(unwinder.abi_code(), 0x373);
    }
}

#[test]
fn a_malformed_record_is_named_but_only_once_it_is_reached() {
    for (descriptors, cause) in [
        ("80", Malformed::FirstByte(0x80)),
        ("01 ba", Malformed::FirstByte(0xba)),
        ("21 e1", Malformed::FirstByte(0xe1)),
        ("01 b6 20", Malformed::Subtype(12)),
        ("01 f0 14 00", Malformed::Subtype(20)),
        ("21 f9 08 00 00", Malformed::RegisterCode(8)),
        ("21 f9 0c 00 00", Malformed::RegisterCode(12)),
        ("21 f9 61 00 00", Malformed::Unsuitable(Register::PSP)),
        ("21 fa 22 28 00", Malformed::Unsuitable(Register::fr(2))),
        ("21 fa 84 86 00", Malformed::Unsuitable(R4)),
        (
            "01 e4 80 80 80 80 80 80 80 80 80 80 00",
            Malformed::LongNumber,
        ),
        ("01 e4 00 e4 00 e4 00 e4", Malformed::CutShort),
        ("60 7f b8", Malformed::CutShort),
    ] {
        let info_block = TEXT + 24;
        assert_eq!(
            restored(descriptors, 0),
            Err(Error::BadDescriptor { info_block, cause }),
            "{descriptors}"
        );
    }
    assert_eq!(restored("21 21 e1", 0).unwrap(), "");
}
