//! What HP's manual says of `uwx_get_reg`, for each register id before and after a step.
//!
//! [`Client::words`] gives exactly what was written, so every comparison checks the size too.

use crate::client::*;
use crate::heap;
use crate::program::*;
use lockstep_uwx::{ByteOrder, Register, Width};
use std::ffi::c_int;
use std::ptr::null_mut;
use uwx::constants::*;

const CALLER: u64 = FUNCTION + 2 * FUNCTION_SIZE;
/// 12 registers, of which 10 are locals, and an ar.ec of 5.
const CALLERS_CFM: u64 = 12 + (10 << 7) + (5 << 52);
const CALLERS_BSP: u64 = BSP - 8 * 11;
const CALLERS_SP: u64 = SP + 512;

fn preserved_frs() -> impl Iterator<Item = Register> {
    (2..6).chain(16..32).map(Register::fr)
}

/// A function that has saved every register, called by one that keeps b0 in r33 and ar.pfs in r34.
fn client() -> Client {
    let everything = "46 21 00 e0 00 20 b1 a3 b2 24 b2 a5 b3 a6 b5 27 b9 ff ff ff 9f 21";
    let functions = [everything, "46 21 00 e0 00 01 21"].map(hex);
    let program = Program::of(&functions, TEXT, Width::Bits64, ByteOrder::Little)
        .with(stacked(33), CALLER)
        .with(stacked(34), CALLERS_CFM);
    let client = Client::new(program).unwrap();
    client.start(context(FUNCTION, 0));
    client
}

#[track_caller]
fn assert_words(client: &Client, expected: &[(Register, u64)]) {
    for &(register, word) in expected {
        assert_eq!(client.words(id(register)), Ok(vec![word]), "{register}");
    }
}

/// The word of the backing store that is this many registers above `bsp`.
fn above(bsp: u64, registers: usize) -> u64 {
    let mut addresses = (bsp..)
        .step_by(8)
        .filter(|address| address & 0x1f8 != 0x1f8);
    Cell::BackingStore(addresses.nth(registers).unwrap()).mark()
}

#[test]
fn the_context_is_the_current_frames() {
    let client = client();
    let registers = [Register::IP, Register::SP, Register::BSP, Register::CFM];
    let expect = |values: [u64; 4]| {
        assert_words(
            &client,
            &registers.into_iter().zip(values).collect::<Vec<_>>(),
        )
    };
    expect([FUNCTION, SP, BSP, CFM]);
    client.step().unwrap();
    expect([CALLER, CALLERS_SP, CALLERS_BSP, CALLERS_CFM]);
}

#[test]
fn the_markers_are_the_previous_frames_context() {
    let client = client();
    assert_words(
        &client,
        &[
            (Register::RP, CALLER),
            (Register::PSP, CALLERS_SP),
            (Register::PFS, CALLERS_CFM),
        ],
    );
    client.step().unwrap();
    let (rp, psp, pfs) = (
        above(CALLERS_BSP, 1),
        CALLERS_SP + 16,
        above(CALLERS_BSP, 2),
    );
    assert_words(
        &client,
        &[
            (Register::RP, rp),
            (Register::PSP, psp),
            (Register::PFS, pfs),
        ],
    );
    client.step().unwrap();
    assert_words(
        &client,
        &[
            (Register::IP, rp),
            (Register::SP, psp),
            (Register::CFM, pfs),
        ],
    );
}

#[test]
fn pfs_is_found_wherever_it_is_but_ar_pfs_is_the_register() {
    let ar_pfs = first_value(Register::AR_PFS);
    assert_words(
        &Client::at("21", 0),
        &[(Register::PFS, ar_pfs), (Register::AR_PFS, ar_pfs)],
    );
    let client = client();
    assert_words(
        &client,
        &[(Register::PFS, CALLERS_CFM), (Register::AR_PFS, ar_pfs)],
    );
    client.step().unwrap();
    assert_words(
        &client,
        &[
            (Register::PFS, above(CALLERS_BSP, 2)),
            (Register::AR_PFS, CALLERS_CFM),
        ],
    );
}

#[test]
fn predicates_and_application_registers_are_restored() {
    let client = client();
    let registers = [
        Register::PREDS,
        Register::AR_UNAT,
        Register::AR_LC,
        Register::AR_RNAT,
        Register::AR_FPSR,
    ];
    assert_words(
        &client,
        &registers.map(|register| (register, first_value(register))),
    );
    client.step().unwrap();
    let saved: Vec<_> = registers
        .into_iter()
        .zip((35..).map(|n| stacked(n).mark()))
        .collect();
    assert_words(&client, &saved);
}

#[test]
fn priunat_has_the_nat_bits_of_r4_to_r7() {
    let client = client();
    assert_words(
        &client,
        &[(Register::PRIUNAT, first_value(Register::PRIUNAT))],
    );
    // r4-r7 are spilled at SP+136 to SP+160, which are bits 17-20.
    client.set(Register::AR_UNAT, 0b1001 << 17).unwrap();
    client.step().unwrap();
    assert_words(&client, &[(Register::PRIUNAT, 0b1001)]);
    assert_eq!(
        [4, 5, 6, 7].map(|n| client.nat(id(Register::gr(n)))),
        [1, 0, 0, 1].map(Ok)
    );
}

#[test]
fn preserved_general_and_branch_registers_are_restored() {
    let client = client();
    let registers = || (4..8).map(Register::gr).chain((1..6).map(Register::br));
    assert_words(
        &client,
        &registers().map(|r| (r, first_value(r))).collect::<Vec<_>>(),
    );
    client.step().unwrap();
    let spilled: Vec<_> = registers()
        .zip((136..).step_by(8).map(|offset| stack(offset).mark()))
        .collect();
    assert_words(&client, &spilled);
    // The next function has not touched them.
    client.step().unwrap();
    assert_words(&client, &spilled);
}

#[test]
fn preserved_floating_point_registers_are_restored_and_fill_16_bytes() {
    let client = client();
    for register in preserved_frs() {
        assert_eq!(
            client.words(id(register)),
            Ok(vec![first_value(register), !first_value(register)])
        );
    }
    client.step().unwrap();
    for (register, offset) in preserved_frs().zip((208..).step_by(16)) {
        assert_eq!(
            client.words(id(register)),
            Ok(vec![stack(offset).mark(), stack(offset + 8).mark()])
        );
    }
}

#[test]
fn stacked_registers_start_at_bsp() {
    let client = Client::at("21", 0);
    client.set(Register::AR_PFS, CALLERS_CFM).unwrap();
    for bsp in [BSP, CALLERS_BSP] {
        assert_words(
            &client,
            &(0..96)
                .map(|n| (Register::gr(32 + n), above(bsp, n.into())))
                .collect::<Vec<_>>(),
        );
        client.step().unwrap();
    }
}

/// The manual allows none of these, but HP's library does.
#[test]
fn scratch_registers_keep_their_first_values_and_constants_theirs() {
    let client = client();
    let scratch = || {
        (1..4)
            .chain(8..12)
            .chain(13..32)
            .map(Register::gr)
            .chain([0, 6, 7].map(Register::br))
    };
    for (sp, gp) in [(SP, first_value(Register::GP)), (CALLERS_SP, GP)] {
        assert_words(
            &client,
            &scratch().map(|r| (r, first_value(r))).collect::<Vec<_>>(),
        );
        assert_words(
            &client,
            &[
                (Register::gr(0), 0),
                (Register::gr(12), sp),
                (Register::GP, gp),
            ],
        );
        assert_words(
            &client,
            &[(Register::AR_BSPSTORE, first_value(Register::AR_BSPSTORE))],
        );
        for register in (6..16).chain(32..128).map(Register::fr) {
            assert_eq!(
                client.words(id(register)),
                Ok(vec![first_value(register), !first_value(register)])
            );
        }
        assert_eq!(client.words(id(Register::fr(0))), Ok(vec![0, 0]));
        assert_eq!(client.words(id(Register::fr(1))), Ok(vec![0xffff, 1 << 63]));
        client.step().unwrap();
    }
}

#[test]
fn every_other_id_is_refused() {
    let client = client();
    let others = || {
        [
            -0x400..0,
            16..0x100,
            0x180..0x200,
            0x280..0x300,
            0x308..0x800,
        ]
        .into_iter()
        .flatten()
    };
    for _ in 0..2 {
        for id in others().chain([c_int::MIN, 0x1_0104, c_int::MAX]) {
            assert_eq!(client.words(id), Err(UWX_ERR_BADREGID), "{id:#x}");
        }
        client.step().unwrap();
    }
}

#[test]
fn what_is_missing_is_named() {
    assert_eq!(
        call!(uwx_get_reg(null_mut(), 0, &mut 0)),
        Err(UWX_ERR_NOENV)
    );
    let client = Client::unconnected(Program::new(""), heap::BOOKED).unwrap();
    assert_eq!(client.get(Register::gr(4)), Err(UWX_ERR_NOCALLBACKS));
    assert_eq!(client.get(Register::RP), Err(UWX_ERR_NOCONTEXT));
    client.start(context(FUNCTION, 0));
    assert_eq!(client.get(Register::IP), Ok(FUNCTION));
    assert_eq!(client.get(Register::RP), Err(UWX_ERR_NOCALLBACKS));
    assert_eq!(client.get(Register::gr(32)), Err(UWX_ERR_NOCALLBACKS));
}

#[test]
fn each_read_that_fails_has_its_status() {
    let (r4, f2) = (Register::gr(4), Register::fr(2));
    for (register, cell, status) in [
        (r4, Cell::Register(r4), UWX_ERR_COPYIN_REG),
        (f2, Cell::Register(f2), UWX_ERR_COPYIN_REG),
        (Register::gr(40), stacked(40), UWX_ERR_COPYIN_RSTK),
        (Register::RP, stack(16), UWX_ERR_COPYIN_MSTK),
        (Register::PSP, Cell::Text(TEXT), UWX_ERR_COPYIN_UTBL),
        (Register::PFS, Cell::Text(TEXT + 24), UWX_ERR_COPYIN_UINFO),
    ] {
        let client = Client::at("00 f0 01 04 21", 0);
        client.state().program.unreadable.insert(cell);
        assert_eq!(client.get(register), Err(status));
        client.state().program.unreadable.clear();
        assert!(client.get(register).is_ok());
    }
}

#[test]
fn a_marker_fails_as_a_step_would_except_at_the_bottom() {
    for (descriptors, status) in [
        ("80", UWX_ERR_BADUDESC),
        ("21 a1", UWX_ERR_UNDEFLABEL),
        ("20 c0 00 21", UWX_ERR_PROLOG_UF),
        ("01 ff 01 01", UWX_ABI_FRAME),
    ] {
        let client = Client::at(descriptors, 0);
        assert_eq!(
            (client.get(Register::RP), client.step()),
            (Err(status), Err(status))
        );
    }
    let client = Client::at("00 b0 80 21", 0);
    assert_eq!(
        (client.get(Register::RP), client.step()),
        (Ok(0), Err(UWX_BOTTOM))
    );
}
