//! The cache saves work and changes no result.

use crate::corruption::descriptors;
use crate::program::*;
use crate::support::*;
use crate::tables::numbered_functions;
use lockstep_uwx::*;
use proptest::prelude::*;

/// Starts a walk in the first function, and says what a step restores and how many words of
/// unwind data it read.
fn walk(unwinder: &mut Unwinder<Program>) -> (String, usize) {
    unwinder.start(context(FUNCTION, 0));
    let before = unwinder.target().reads.len();
    let restored = restored_by(unwinder).unwrap();
    let reads = &unwinder.target().reads[before..];
    (
        restored,
        reads
            .iter()
            .filter(|cell| matches!(cell, Cell::Text(_)))
            .count(),
    )
}

#[test]
fn by_default_each_walk_checks_the_entry_and_the_block() {
    let program = Program::of(
        &numbered_functions(100),
        TEXT,
        Width::Bits64,
        ByteOrder::Little,
    );
    let mut unwinder = stop(program, 0);
    assert!(walk(&mut unwinder).1 > 5);
    assert_eq!(walk(&mut unwinder), ("ip=r32".into(), 5));
}

#[test]
fn hundreds_of_functions_of_a_large_table_are_checked_without_a_search() {
    let functions = numbered_functions(2000);
    let program = Program::of(&functions, TEXT, Width::Bits64, ByteOrder::Little);
    let mut unwinder = stop(program, 0);
    let mut words_read = |index: u64| {
        unwinder.start(context(FUNCTION + 2 * FUNCTION_SIZE * index, 0));
        unwinder.target_mut().reads.clear();
        assert_eq!(unwinder.step(), Ok(Step::Caller));
        let reads = unwinder.target().reads.iter();
        reads.filter(|cell| matches!(cell, Cell::Text(_))).count()
    };
    let mut round = || (0..2000).step_by(5).map(&mut words_read).max();
    assert!(round() > Some(5));
    assert_eq!(round(), Some(5));
}

#[test]
fn recursion_is_checked_once_a_walk() {
    let program = Program::new("21").with(Cell::Register(Register::br(0)), FUNCTION);
    let mut unwinder = caller(program, 0);
    let before = unwinder.target().reads.len();
    assert_eq!(unwinder.step(), Ok(Step::Caller));
    assert_eq!(
        unwinder.target().reads[before..],
        [Cell::Register(Register::br(0))]
    );
}

#[test]
fn a_trusted_result_lasts_until_a_flush() {
    let mut unwinder = stop(Program::new("00 b0 a1 21"), 0);
    unwinder.set_cache_policy(CachePolicy::TrustUntilFlush);
    walk(&mut unwinder);
    *unwinder.target_mut() = Program::new("00 b0 a2 21");
    assert_eq!(walk(&mut unwinder), ("ip=r33".into(), 0));
    unwinder.flush_cache();
    assert_eq!(walk(&mut unwinder).0, "ip=r34");
    // The lookup still decides which table applies.
    unwinder.target_mut().table.end = TEXT;
    assert_eq!(walk(&mut unwinder).0, "");
}

#[test]
fn the_same_bytes_are_read_afresh_in_another_order() {
    let mut unwinder = stop(Program::new("00 b0 a1 21"), 0);
    assert_eq!(walk(&mut unwinder).0, "ip=r33");
    unwinder.set_byte_order(ByteOrder::Big);
    assert_eq!(walk(&mut unwinder).0, "");
}

#[test]
fn a_change_far_into_a_long_block_is_seen() {
    let long = |register| Program::new(&format!("{} 00 b0 {register} 21", "20 ".repeat(5000)));
    let mut unwinder = stop(long("a1"), 0);
    assert_eq!(walk(&mut unwinder).0, "ip=r33");
    *unwinder.target_mut() = long("a2");
    assert_eq!(walk(&mut unwinder).0, "ip=r34");
}

#[test]
fn results_stay_right_while_the_cache_overflows() {
    // In turn the entries, the places and the words run out first.
    for prefix in [vec![], hex("00 b9 ff ff ff 9f"), vec![0x20; 400]] {
        let mut functions = numbered_functions(700);
        functions
            .iter_mut()
            .for_each(|function| *function = [&prefix[..], function].concat());
        let mut unwinder = stop(
            Program::of(&functions, TEXT, Width::Bits64, ByteOrder::Little),
            0,
        );
        for index in (0..700).flat_map(|index| [index, index / 2, index]) {
            unwinder.start(context(FUNCTION + 2 * FUNCTION_SIZE * index, 0));
            assert_eq!(unwinder.step(), Ok(Step::Caller));
            assert_eq!(
                unwinder.register(Register::IP),
                Ok(stacked(32 + (index % 60) as u8).mark())
            );
        }
    }
}

proptest! {
    #![proptest_config(cases(300))]

    #[test]
    fn a_used_unwinder_agrees_with_a_new_one_whatever_changes_between_walks(
        descriptors in descriptors(),
        narrow: bool,
        slot in 0..8u64,
        changes in prop::collection::vec((any::<prop::sample::Index>(), 0..8u8, 0..4u8), 1..8),
    ) {
        let width = if narrow { Width::Bits32 } else { Width::Bits64 };
        let program = Program::of(&[descriptors], TEXT, width, ByteOrder::Little);
        let mut used = stop(program, slot);
        let _ = used.step();
        for (position, bit, kind) in changes {
            let program = used.target_mut();
            let position = position.index(program.text.len());
            match kind {
                0 => _ = program.unreadable.insert(Cell::Text(TEXT + position as u64)),
                1 => program.unreadable.clear(),
                _ => program.text[position] ^= 1 << bit,
            }
            let mut new = stop(program.clone(), slot);
            used.start(context(FUNCTION, slot));
            prop_assert_eq!(used.step(), new.step());
            prop_assert_eq!(observe(&mut used), observe(&mut new));
        }
    }
}
