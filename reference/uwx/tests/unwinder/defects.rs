//! Where HP's library is wrong about descriptors and registers. Its other faults are at the C ABI.

use crate::program::*;
use crate::support::*;
use lockstep_uwx::record::Malformed;
use lockstep_uwx::*;

const UNAT: Cell = Cell::Register(Register::AR_UNAT);

#[test]
fn epilogue_off_by_one() {
    assert_slots("01 e0 00 02 23 c0 01", &["", "sp=sp+32", "sp=sp+32", ""]);
}

#[test]
fn false_bottom() {
    assert_slots(
        "01 e0 00 02 f0 01 04 23 c0 02",
        &["", "ip=[sp+16] sp=sp+32", "", ""],
    );
}

#[test]
fn epilogue_loses_pfs() {
    assert_slots(
        "01 e0 00 02 f0 02 04 23 c0 02",
        &["", "sp=sp+32 cfm=[sp+16]", "", ""],
    );
}

#[test]
fn nat_high_bit() {
    for (unat, nat) in [(1 << 33, true), (!(1 << 33), false)] {
        let mut unwinder = stop(Program::new("01 d1 b8 80 21").with(UNAT, unat), 1);
        unwinder.set_register(Register::SP, SP + 0x100).unwrap();
        assert_eq!(unwinder.step(), Ok(Step::Caller));
        assert_eq!(unwinder.nat(R4), Ok(nat));
    }
}

#[test]
fn br_spill_loc() {
    let mut unwinder = caller(Program::new("01 81 b8 c0 21"), 1);
    assert_eq!(
        unwinder.location(Register::br(1)),
        Ok(Location::MemoryStack(SP + 8))
    );
}

#[test]
fn r0_spill_loc() {
    let mut unwinder = stop(Program::new("01 b0 21 b0 80 21"), 1);
    assert_eq!(unwinder.location(Register::RP), Ok(Location::Nowhere));
}

#[test]
fn spill_too_early() {
    assert_slots("03 d1 21", &["", "", "", "r4=[sp+8]"]);
}

#[test]
fn short_spill_mask() {
    assert_slots("02 d3 b8 80 21", &["", "r4=[sp+0]", "r4=[sp+0] r5=[sp+8]"]);
}

#[test]
fn implicit_gr() {
    assert_slots("01 e4 00 21", &["", "ip=r32"]);
    assert_slots(
        "44 28 01 ee 00 ea 00 e6 00 21",
        &["", "ip=r40 cfm=r41 ar.fpsr=r43 ar.lc=r42"],
    );
    // A register that is already saved stays where it is.
    assert_slots("00 b0 a8 01 e4 00 e6 00 21", &["ip=r40", "ip=r40 cfm=r32"]);
}

#[test]
fn chained_save() {
    assert_slots("00 d1 b2 84 21", &["ar.lc=r4 r4=[sp+8]"]);
}

#[test]
fn nested_rp_br() {
    assert_slots("01 b0 a1 02 b3 06 21", &["", "ip=r33", "ip=r33", "ip=r33"]);
}

#[test]
fn x1_record() {
    assert_slots(
        "23 f9 84 00 04 f9 22 01 08",
        &["", "r4=[sp+16]", "r4=[sp+16] f2=[sp-16]"],
    );
}

#[test]
fn x2_record() {
    assert_slots(
        "23 fa 41 21 00 fa 41 00 01 fa 85 07 01",
        &["", "b1=r33", "r5=b7"],
    );
}

/// One unwinder sees both values of p6, so that its cache is on trial too.
fn assert_depends_on_p6(descriptors: &str, saved: &str) {
    let mut unwinder = stop(Program::new(descriptors), 1);
    unwinder.set_cache_policy(CachePolicy::TrustUntilFlush);
    for (p6, expected) in [(0, ""), (1, saved), (0, "")] {
        let preds = Cell::Register(Register::PREDS);
        unwinder.target_mut().changed.insert(preds, p6 << 6);
        unwinder.start(context(FUNCTION, 1));
        unwinder.register(Register::RP).unwrap();
        unwinder.target_mut().changed.remove(&preds);
        assert_eq!(restored_by(&mut unwinder).unwrap(), expected);
    }
}

#[test]
fn x3_record() {
    assert_depends_on_p6("23 fb 86 04 00 04", "r4=[sp+16]");
}

#[test]
fn x4_record() {
    assert_depends_on_p6("23 fc 06 41 21 00", "b1=r33");
}

#[test]
fn bsp_records() {
    assert_slots("01 b4 a2 21", &["", "ar.bspstore=r34"]);
    for (records, cell) in [
        ("b4 21", stacked(33)),
        ("f0 08 06", stack(-8)),
        ("f0 09 06", stack(24)),
    ] {
        let program = Program::new(&format!("02 f0 07 00 {records} 21"))
            .with(cell, 0x5040)
            .with(Cell::Register(Register::AR_PFS), 3 << 7);
        assert_eq!(
            caller(program.clone(), 0).register(Register::BSP),
            Ok(BSP - 32)
        );
        assert_eq!(caller(program, 1).register(Register::BSP), Ok(0x5028));
    }
}

#[test]
fn ar_pfs_stale() {
    let mut unwinder = caller(Program::new("01 b1 21 21"), 1);
    assert_eq!(unwinder.register(Register::AR_PFS), Ok(stacked(33).mark()));
}

#[test]
fn priunat_stale() {
    for (unat, first, expected) in [(2, 0b1010, 0b1011), (0, 0b0111, 0b0110)] {
        let program = Program::new("01 d1 b8 80 21")
            .with(UNAT, unat)
            .with(Cell::Register(Register::PRIUNAT), first);
        assert_eq!(caller(program, 1).register(Register::PRIUNAT), Ok(expected));
    }
}

#[test]
fn late_priunat() {
    let mut unwinder = caller(Program::new("01 d1 b8 80 00 f0 13 00 f0 12 04 21"), 1);
    assert_eq!(
        unwinder.location(Register::PRIUNAT),
        Ok(Location::MemoryStack(SP + 16))
    );
}

#[test]
fn odd_offset() {
    let result = restored("01 f0 01 01 21", 1);
    assert!(matches!(
        result,
        Err(Error::BadDescriptor {
            cause: Malformed::OddOffset,
            ..
        })
    ));
}

#[test]
fn wide_operand() {
    assert_eq!(
        restored("21 80 21 f8 80 80 80 80 10", 1),
        Err(Error::UndefinedLabel(1 << 32))
    );
    assert_slots("02 b0 a1 e4 80 80 80 80 10 21", &["", "", "ip=r33"]);
    assert_slots("00 b0 a1 61 80 80 80 80 10", &["ip=r33"]);
}

#[test]
fn descriptor_read_error() {
    let program = Program::new("01 b0 a1 21").without(Cell::Text(TEXT + 32));
    assert_eq!(
        stop(program, 1).step(),
        Err(Error::UnreadableInfo(TEXT + 32))
    );
}

#[test]
fn failed_step_mutates() {
    let mut unwinder = stop(Program::new("02 d1 81 b8 b0 21").without(stack(8)), 2);
    let before = observe(&mut unwinder);
    assert_eq!(unwinder.step(), Err(Error::UnreadableStack(SP + 8)));
    assert_eq!(observe(&mut unwinder), before);
}

#[test]
fn add_to_bsp_far() {
    assert_eq!(add_to_bsp(0x10000, -505), 0xeff0);
}

#[test]
fn funcstart_unknown() {
    let mut unwinder = stop(Program::new("21"), 0);
    unwinder.start(context(FUNCTION + FUNCTION_SIZE, 0));
    assert_eq!(unwinder.function_start(), Err(Error::NoFunctionStart));
}

#[test]
fn set_fr_after_nofr() {
    let mut unwinder = stop(Program::new("01 c1 b8 40 21"), 1);
    unwinder.ignore_floats();
    unwinder.register(Register::RP).unwrap();
    unwinder
        .set_float_register(Register::fr(3), [first_value(Register::fr(3)), 0])
        .unwrap();
    assert_eq!(restored_by(&mut unwinder).unwrap(), "f2=[sp+0]");
}
