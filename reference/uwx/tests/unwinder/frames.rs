//! The registers of a frame, and how steps carry them along.

use crate::program::*;
use crate::support::*;
use lockstep_uwx::*;
use proptest::prelude::*;

#[expect(dead_code, reason = "its `main` only prints")]
#[path = "../../examples/walk.rs"]
mod example;

#[test]
fn the_example_walks_its_stack() {
    assert_eq!(
        example::backtrace().unwrap(),
        include_str!("../../examples/walk.out")
    );
}

#[test]
fn only_the_first_frame_has_scratch_registers() {
    let mut unwinder = stop(Program::new("21"), 0);
    let (r8, b0, f6) = (Register::gr(8), Register::br(0), Register::fr(6));
    assert_eq!(unwinder.register(r8), Ok(first_value(r8)));
    assert_eq!(unwinder.location(b0), Ok(Location::Register(b0)));
    assert_eq!(
        unwinder.float_register(f6),
        Ok([first_value(f6), !first_value(f6)])
    );

    assert_eq!(unwinder.step(), Ok(Step::Caller));
    assert_eq!(unwinder.register(r8), Err(Error::Scratch(r8)));
    assert_eq!(unwinder.location(b0), Err(Error::Scratch(b0)));
    assert_eq!(unwinder.float_register(f6), Err(Error::Scratch(f6)));
    assert_eq!(unwinder.register(Register::gr(0)), Ok(0));

    unwinder.start(context(FUNCTION, 0));
    assert_eq!(unwinder.register(r8), Ok(first_value(r8)));
}

#[test]
fn stale_scratch_registers_are_given_on_request() {
    let mut unwinder = caller(Program::new("21"), 0);
    unwinder.allow_stale_scratch();
    let r8 = Register::gr(8);
    assert_eq!(unwinder.register(r8), Ok(first_value(r8)));
}

#[test]
fn r12_is_sp_and_f0_and_f1_are_constant() {
    // The frame has 32 bytes.
    let mut unwinder = caller(Program::new("00 e0 00 02 21"), 0);
    assert_eq!(unwinder.register(Register::gr(12)), Ok(SP + 32));
    assert_eq!(
        [0, 1].map(|number| unwinder.float_register(Register::fr(number))),
        [Ok([0, 0]), Ok([0xffff, 0x8000_0000_0000_0000])]
    );
}

#[test]
fn the_targets_priunat_is_needed_only_while_one_of_its_bits_is() {
    // The functions keep r4-r6 or r4-r7 from r40 on, and r41 has its NaT bit set.
    let priunat = |descriptors| {
        let program = Program::new(descriptors)
            .with(Cell::BackingStore(BSP + 0x1f8), 1 << 9)
            .without(Cell::Register(Register::PRIUNAT));
        caller(program, 0).register(Register::PRIUNAT)
    };
    assert_eq!(
        priunat("00 f1 07 28 21"),
        Err(Error::UnreadableRegister(Register::PRIUNAT))
    );
    assert_eq!(priunat("00 f1 0f 28 21"), Ok(0b0010));
}

#[test]
fn a_register_of_the_wrong_width_is_refused() {
    let mut unwinder = caller(Program::new("00 c1 d1 21"), 0);
    let f2 = Register::fr(2);
    assert_eq!(unwinder.register(f2), Err(Error::BadRegister(f2)));
    assert_eq!(unwinder.set_register(f2, 0), Err(Error::BadRegister(f2)));
    assert_eq!(unwinder.float_register(R4), Err(Error::BadRegister(R4)));
    assert_eq!(
        unwinder.set_float_register(R4, [0; 2]),
        Err(Error::BadRegister(R4))
    );
}

#[test]
fn a_zero_return_address_ends_the_walk_and_keeps_the_frame() {
    let mut unwinder = stop(Program::new("00 b0 80 d1 21"), 0);
    let before = observe(&mut unwinder);
    assert_eq!([unwinder.step(), unwinder.step()], [Ok(Step::Bottom); 2]);
    assert_eq!(observe(&mut unwinder), before);
}

#[test]
fn a_marker_that_is_set_counts_only_once_the_markers_are_resolved() {
    for (resolve, ip) in [(false, stacked(33).mark()), (true, 0x1230)] {
        let mut unwinder = stop(Program::new("00 b0 a1 21"), 0);
        if resolve {
            unwinder.register(Register::PFS).unwrap();
        }
        unwinder.set_register(Register::RP, 0x1230).unwrap();
        assert_eq!(unwinder.step(), Ok(Step::Caller));
        assert_eq!(unwinder.register(Register::IP), Ok(ip));
    }
}

#[test]
fn the_markers_before_one_that_fails_are_kept() {
    let mut unwinder = stop(Program::new("46 21 00 e0 00 01 21").without(stacked(34)), 0);
    let failure = Err(Error::UnreadableBackingStore(BSP + 16));
    assert_eq!(unwinder.register(Register::RP), failure);
    assert_eq!(unwinder.register(Register::RP), Ok(stacked(33).mark()));
    assert_eq!(unwinder.register(Register::PSP), Ok(SP + 16));
    assert_eq!(unwinder.register(Register::PFS), failure);
}

#[test]
fn a_step_reads_only_what_it_restores() {
    let mut unwinder = stop(Program::new("46 21 00 c1 81 21"), 0);
    unwinder.ignore_floats();
    assert_eq!(unwinder.step(), Ok(Step::Caller));
    let mut reads = unwinder.target().reads.clone();
    reads.retain(|cell| !matches!(cell, Cell::Text(_)));
    assert_eq!(reads, [stacked(33), stacked(34), stack(-8)]);
}

#[test]
fn a_value_its_nat_bit_and_its_location_pass_through_frames() {
    // The first function keeps r4 in r40, whose NaT bit is set. Its caller keeps r5 in r4.
    let functions = [hex("00 b0 a1 f1 01 28 21"), hex("00 f1 02 04 21")];
    let program = Program::of(&functions, TEXT, Width::Bits64, ByteOrder::Little)
        .with(stacked(33), FUNCTION + 2 * FUNCTION_SIZE)
        .with(Cell::BackingStore(BSP + 0x1f8), 1 << 8);
    let mut unwinder = caller(program, 0);
    assert_eq!(unwinder.step(), Ok(Step::Caller));
    let r5 = Register::gr(5);
    for register in [R4, r5] {
        assert_eq!(unwinder.register(register), Ok(stacked(40).mark()));
        assert_eq!(unwinder.nat(register), Ok(true));
        assert_eq!(
            unwinder.location(register),
            Ok(Location::BackingStore(BSP + 64))
        );
    }
    unwinder.reset_locations();
    assert_eq!(unwinder.location(r5), Ok(Location::Register(r5)));
    assert_eq!(unwinder.register(r5), Ok(stacked(40).mark()));
}

#[test]
fn the_rotating_registers_are_renamed() {
    let mut unwinder = stop(Program::new("21"), 0);
    let sixteen_rotated_by_three = CFM + (2 << 14) + (3 << 18);
    unwinder
        .set_register(Register::CFM, sixteen_rotated_by_three)
        .unwrap();
    for (name, physical) in [(32, 35), (44, 47), (45, 32), (47, 34), (48, 48)] {
        assert_eq!(
            unwinder.register(Register::gr(name)),
            Ok(stacked(physical).mark())
        );
    }
}

proptest! {
    #![proptest_config(cases(2000))]

    #[test]
    fn add_to_bsp_rounds_down_for_every_count(bsp: u64, count in prop_oneof![any::<i32>(), -200..200, Just(i32::MIN), Just(i32::MAX)]) {
        let words = i64::from(count) + ((bsp >> 3 & 63) as i64 + i64::from(count)).div_euclid(63);
        prop_assert_eq!(add_to_bsp(bsp, count), bsp.wrapping_add_signed(8 * words));
    }

    #[test]
    fn add_to_bsp_visits_every_word_but_the_collections(word in 1000..2000u64, count in 0..300usize) {
        let mut registers = (word..).filter(|word| word % 64 != 63).map(|word| 8 * word);
        let (from, to) = (registers.clone().next().unwrap(), registers.nth(count).unwrap());
        prop_assert_eq!(add_to_bsp(from, count as i32), to);
        prop_assert_eq!(add_to_bsp(to, -(count as i32)), from);
    }
}
