//! Any bytes and any failing read give an outcome, and only a step that succeeds moves the frame.

use crate::program::*;
use crate::support::*;
use lockstep_uwx::record::Records;
use lockstep_uwx::*;
use proptest::prelude::*;

/// Descriptors that are mostly well formed, so that decoding gets deep into them.
pub fn descriptors() -> impl Strategy<Value = Vec<u8>> {
    let either = [
        "f9 84 00 04",
        "fa 63 28 01",
        "fb 86 22 00 04",
        "fc 07 41 21 00",
        "fa 04 00 01",
    ];
    let prologue = [
        "b0 a1",
        "e4 01",
        "e6 00",
        "e0 00 02",
        "e3 04",
        "e9 06",
        "d5",
        "83",
        "c9",
        "b9 ff ff ff",
        "a3 28",
        "f1 0f 7e",
        "b8 9c",
        "e2 08",
        "b4 21",
        "b5 a8",
        "f0 12 04",
        "f0 13 00",
        "b3 06",
        "e0 00 ff ff ff ff ff ff ff ff ff 01",
        "f0 01 fe ff ff ff ff ff ff ff ff 7f",
    ];
    let body = [
        "81",
        "a1",
        "82",
        "a2",
        "c0 00",
        "c1 01",
        "c0 05",
        "e0 00 ff ff ff ff ff ff ff ff ff 01",
    ];
    let region = move |headers: &[&'static str], records: &[&'static str]| {
        let record = prop_oneof![
            30 => prop::sample::select([records, &either].concat()).prop_map(hex),
            1 => prop::collection::vec(any::<u8>(), 1..4),
        ];
        (
            prop::sample::select(headers.to_vec()),
            prop::collection::vec(record, 0..4),
        )
            .prop_map(|(header, records)| [hex(header), records.concat()].concat())
    };
    let region = prop_oneof![
        region(&["00", "01", "03", "46 21 02", "47 ff 01"], &prologue),
        region(
            &["20", "21", "23", "61 ff ff ff ff ff ff ff ff ff 01"],
            &body
        ),
    ];
    prop::collection::vec(region, 0..6).prop_map(|regions| regions.concat())
}

fn edgy_word() -> impl Strategy<Value = u64> {
    prop_oneof![
        any::<u64>(),
        0..64u64,
        u64::MAX - 64..=u64::MAX,
        TEXT..TEXT + 64
    ]
}

/// Takes a step, and checks that the frame stays unless it succeeds.
fn step(unwinder: &mut Unwinder<impl Target>) -> Result<Step, Error> {
    let before = observe(unwinder);
    let outcome = unwinder.step();
    if outcome != Ok(Step::Caller) {
        assert_eq!(observe(unwinder), before);
    }
    outcome
}

proptest! {
    #![proptest_config(cases(1000))]

    #[test]
    fn a_step_refuses_only_what_the_listing_refuses(
        descriptors in prop_oneof![descriptors(), any::<Vec<u8>>()],
        slot in 0..10u64,
        (sp, bsp, cfm) in (edgy_word(), edgy_word(), edgy_word()),
    ) {
        let program = Program::of(&[descriptors], TEXT, Width::Bits64, ByteOrder::Little);
        let listed = Records::new(&program.text[32..]).find_map(Result::err);
        let end = TEXT + program.text.len() as u64;
        let mut unwinder = stop(program, slot);
        unwinder.start(Context { sp, bsp, cfm, ..context(FUNCTION, slot) });
        if let Err(Error::BadDescriptor { cause, .. }) = step(&mut unwinder) {
            prop_assert_eq!(Some(cause), listed.map(|error| error.cause));
        }
        let is_outside = |cell: &Cell| matches!(*cell, Cell::Text(address) if address >= end);
        prop_assert!(!unwinder.target().reads.iter().any(is_outside));
    }

    #[test]
    fn a_table_of_noise_is_read_within_its_bounds_and_briefly(
        words in prop::collection::vec(edgy_word(), 0..40),
        (start, end, ip) in (edgy_word(), edgy_word(), edgy_word()),
        narrow: bool,
        big: bool,
    ) {
        let mut program = Program::new("");
        program.text = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let width = if narrow { Width::Bits32 } else { Width::Bits64 };
        program.table = Table { text_base: start, start, end, width };
        let order = if big { ByteOrder::Big } else { ByteOrder::Little };
        let mut unwinder = Unwinder::new(program, order).unwrap();
        unwinder.start(context(ip, 0));
        if let Err(Error::UnreadableTable(address)) = step(&mut unwinder) {
            let cut = |word| if narrow { word & 0xffff_ffff } else { word };
            prop_assert!((cut(start)..cut(end)).contains(&address));
        }
        prop_assert!(unwinder.target().reads.len() < 400);
    }
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn a_step_that_could_not_read_a_word_succeeds_once_it_can(descriptors in descriptors(), slot in 0..6u64) {
        let program = Program::of(&[descriptors], TEXT, Width::Bits64, ByteOrder::Little);
        let mut sound = stop(program.clone(), slot);
        let outcome = sound.step();
        let mut reads = sound.target().reads.clone();
        // A NaT bit that cannot be read counts as clear.
        reads.retain(|&cell| !matches!(cell, Cell::BackingStore(address) if address & 0x1f8 == 0x1f8));
        for cell in reads {
            let mut unwinder = stop(program.clone().without(cell), slot);
            prop_assert!(step(&mut unwinder).is_err(), "{cell:?}");
            unwinder.target_mut().unreadable.clear();
            prop_assert_eq!(unwinder.step(), outcome);
            prop_assert_eq!(observe(&mut unwinder), observe(&mut sound));
        }
    }
}
