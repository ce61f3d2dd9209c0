//! The protocol of the callbacks, and what they can do to the library.

use crate::client::*;
use crate::heap;
use crate::program::*;
use lockstep_uwx::{ByteOrder, Context, Register, Width};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use std::cell::RefCell;
use std::ptr::null_mut;
use std::rc::Rc;
use uwx::constants::*;

const TABLE: [u64; 6] = [
    UWX_KEY_TBASE,
    TEXT,
    UWX_KEY_USTART,
    TEXT,
    UWX_KEY_UEND,
    TEXT + 24,
];

#[test]
fn a_null_environment_is_refused_by_every_call_but_free() {
    let env = null_mut();
    let statuses = [
        call!(uwx_set_remote(env, 0)),
        call!(uwx_set_nofr(env)),
        call!(uwx_register_callbacks(env, 0, None, None)),
        call!(uwx_init_context(env, 0, 0, 0, 0)),
        call!(uwx_set_reg(env, -1, 0)),
        call!(uwx_init_history(env)),
        call!(uwx_step(env)),
        call!(uwx_get_nat(env, -1, null_mut())),
        call!(uwx_get_spill_loc(env, -1, null_mut())),
        call!(uwx_get_abi_context_code(env)),
        call!(uwx_get_funcstart(env, null_mut())),
        call!(uwx_get_module_info(env, null_mut(), null_mut())),
        call!(uwx_get_sym_info(env, null_mut(), null_mut(), null_mut())),
        call!(uwx_trust_cache(env, 1)),
        call!(uwx_flush_cache(env)),
    ];
    assert_eq!(statuses, [Err(UWX_ERR_NOENV); 15]);
    assert_eq!(call!(uwx_free(env)), Ok(()));
}

#[test]
fn a_step_needs_both_callbacks() {
    let client = Client::at("21", 0);
    client.connect(None, Some(look_up));
    assert_eq!(client.step(), Err(UWX_ERR_NOCALLBACKS));
    client.connect(Some(copy_in), None);
    assert_eq!(client.step(), Err(UWX_ERR_NOCALLBACKS));
    client.connect(Some(copy_in), Some(look_up));
    assert_eq!(client.step(), Ok(()));
}

#[test]
fn requests_carry_their_keys_and_answers_come_back() {
    let client = Client::at("22", 1);
    client.set(Register::PREDS, 0x41).unwrap();
    client
        .answer(UWX_LKUP_REMAP, &[UWX_KEY_NEWIP, FUNCTION])
        .answer(UWX_LKUP_UTABLE, &TABLE);
    client
        .answer(UWX_LKUP_SYMINFO, &[UWX_KEY_FUNCSTART, FUNCTION + 16])
        .symbol()
        .unwrap();
    client.answer(UWX_LKUP_NOTFOUND, &[]).module().unwrap();
    client
        .start(context(FUNCTION, 0))
        .answer(UWX_LKUP_NOTFOUND, &[]);
    assert_eq!(client.step(), Err(UWX_ERR_IPNOTFOUND));
    assert_eq!(
        client.state().requests,
        [
            (
                UWX_LKUP_LOOKUP,
                FUNCTION + 1,
                vec![UWX_KEY_VERSION, 3, UWX_KEY_PREDS, 0x41]
            ),
            (UWX_LKUP_LOOKUP, FUNCTION, vec![UWX_KEY_NEWIP, FUNCTION]),
            (UWX_LKUP_FREE, 0, TABLE.to_vec()),
            (
                UWX_LKUP_SYMBOLS,
                FUNCTION,
                vec![UWX_KEY_FUNCSTART, FUNCTION]
            ),
            (UWX_LKUP_FREE, 0, vec![UWX_KEY_FUNCSTART, FUNCTION + 16]),
            (UWX_LKUP_MODULE, FUNCTION, vec![]),
            (UWX_LKUP_LOOKUP, FUNCTION, vec![UWX_KEY_VERSION, 3]),
        ]
    );
}

#[test]
fn each_bad_answer_has_its_status_and_the_last_of_a_key_wins() {
    let client = Client::at("00 b0 a1 21", 0);
    let table_with = |pair: [u64; 2]| [&TABLE[..], &pair].concat();
    for (result, pairs, status) in [
        (UWX_LKUP_ERR, vec![], UWX_ERR_LOOKUPERR),
        (UWX_LKUP_SYMINFO, vec![], UWX_ERR_LOOKUPERR),
        (-1, vec![], UWX_ERR_LOOKUPERR),
        (UWX_LKUP_UTABLE, TABLE[2..].to_vec(), UWX_ERR_BADKEY),
        (
            UWX_LKUP_UTABLE,
            table_with([UWX_KEY_MODULE, name(c"a.out")]),
            UWX_ERR_BADKEY,
        ),
        (
            UWX_LKUP_UTABLE,
            table_with([UWX_KEY_GP + (1 << 32), 0]),
            UWX_ERR_BADKEY,
        ),
        (
            UWX_LKUP_UINFO,
            vec![UWX_KEY_UINFO, TEXT + 24],
            UWX_ERR_BADKEY,
        ),
        (UWX_LKUP_FDESC, vec![9, 0], UWX_ERR_CANTUNWIND),
        (UWX_LKUP_FDESC, vec![UWX_KEY_CONTEXT, 0x101], UWX_ABI_FRAME),
    ] {
        assert_eq!(
            client.answer(result, &pairs).step(),
            Err(status),
            "{result} {pairs:?}"
        );
    }
    assert_eq!(call!(uwx_get_abi_context_code(client.env)), Err(0x101));
    client.answer(
        UWX_LKUP_UTABLE,
        &[&[UWX_KEY_UEND, TEXT], &TABLE[..]].concat(),
    );
    assert_eq!(client.callers_ip(), Ok(stacked(33).mark()));
}

#[test]
fn the_keys_of_a_table_may_come_in_any_order() {
    let client = Client::at("00 b0 a1 21", 0);
    let mut pairs = [TABLE.as_chunks().0, &[[UWX_KEY_GP, 77]]].concat();
    pairs.reverse();
    client.answer(UWX_LKUP_UTABLE, pairs.as_flattened());
    assert_eq!(client.callers_ip(), Ok(stacked(33).mark()));
}

#[test]
fn the_keys_before_a_bad_one_still_count() {
    let (gp, context) = (UWX_KEY_GP, UWX_KEY_CONTEXT);
    for (result, pairs, expected_gp, code) in [
        (UWX_LKUP_UTABLE, &[gp, 7, UWX_KEY_USTART, 5][..], 7, Ok(())),
        (UWX_LKUP_UTABLE, &[gp, 7, 10, 1, gp, 8], 7, Ok(())),
        (
            UWX_LKUP_UTABLE,
            &[100, 1, gp, 8],
            first_value(Register::GP),
            Ok(()),
        ),
        (
            UWX_LKUP_FDESC,
            &[gp, 7, context, 5, 9, 0, gp, 8, context, 6],
            7,
            Err(5),
        ),
    ] {
        let client = Client::at("21", 0);
        assert!(client.answer(result, pairs).step().unwrap_err() < 0);
        assert_eq!(client.get(Register::GP), Ok(expected_gp));
        assert_eq!(call!(uwx_get_abi_context_code(client.env)), code);
    }
}

#[test]
fn an_info_block_can_be_given_directly_with_its_names() {
    let client = Client::at("03 b0 a1 21", 0);
    client.start(context(0x7000, 3));
    let pairs = [
        UWX_KEY_UINFO,
        TEXT + 24,
        UWX_KEY_FUNCSTART,
        0x7000,
        UWX_KEY_FUNC,
        name(c"f"),
        99,
        0,
    ];
    let (module, function, offset) = client.answer(UWX_LKUP_UINFO, &pairs).symbol().unwrap();
    // A name lasts while others are added.
    client
        .answer(
            UWX_LKUP_SYMINFO,
            &[UWX_KEY_MODULE, name(c"m"), UWX_KEY_FUNC, name(c"g")],
        )
        .module()
        .unwrap();
    assert_eq!(
        (module.read(), function.read(), offset),
        (None, Some(c"f".into()), 16)
    );
    assert_eq!(client.callers_ip(), Ok(stacked(33).mark()));
}

#[test]
fn big_endian_32_bit_tables_are_selected_by_the_mode_and_a_flag() {
    let program = Program::of(
        &[hex("00 b0 a1 21")],
        0x400_0000,
        Width::Bits32,
        ByteOrder::Big,
    );
    let client = Client::new(program).unwrap();
    call!(uwx_set_remote(client.env, 7)).unwrap();
    assert_eq!(
        client.start(context(0x410_0000, 0)).callers_ip(),
        Ok(stacked(33).mark())
    );
}

#[test]
fn locations_have_their_dispositions() {
    let client = Client::at("00 e0 00 02 b0 a1 d1 c1 21", 0);
    call!(uwx_set_nofr(client.env)).unwrap();
    client.step().unwrap();
    let registers = [Register::IP, Register::SP, Register::gr(4), Register::fr(2)];
    let locations = || registers.map(|register| client.location(id(register)).unwrap());
    assert_eq!(locations(), [BSP + 8 + 6, 0, SP + 24 + 5, 0x2024]);
    call!(uwx_init_history(client.env)).unwrap();
    assert_eq!(locations(), [0x4, 0x14, 0x1044, 0x2024]);
}

#[test]
fn a_misaligned_location_keeps_every_bit_of_its_disposition() {
    let client = Client::at("00 f0 01 04 21", 0);
    client.set(Register::SP, SP + 1).unwrap();
    assert_eq!(client.location(id(Register::RP)), Ok(SP + 16 + 5));
}

#[test]
fn local_mode_reads_tables_and_the_memory_stack_from_this_process() {
    let program = Program::of(
        &[hex("00 f0 01 02 b1 22 21")],
        TEXT,
        Width::Bits64,
        ByteOrder::NATIVE,
    );
    let (text, stack) = (program.text.clone(), [0u64, 0x1230]);
    let (base, sp) = (
        text.as_ptr().expose_provenance() as u64,
        stack.as_ptr().expose_provenance() as u64,
    );
    let client = Client::unconnected(program, heap::BOOKED).unwrap();
    client.connect(Some(copy_in), Some(look_up));
    client.start(Context {
        sp,
        ..context(base + (FUNCTION - TEXT), 0)
    });
    client.answer(
        UWX_LKUP_UTABLE,
        &[
            UWX_KEY_TBASE,
            base,
            UWX_KEY_USTART,
            base,
            UWX_KEY_UEND,
            base + 24,
        ],
    );
    assert_eq!(client.callers_ip(), Ok(0x1230));
    assert_eq!(client.state().program.reads, [stacked(34)]);
}

#[test]
fn changed_descriptors_are_seen_unless_the_client_has_promised_to_flush() {
    let client = Client::at("", 0);
    let ip_with_rp_in = |number: u8| {
        client.state().program = Program::new(&format!("00 b0 {:x} 21", 0x80 + number));
        client.callers_ip().unwrap()
    };
    let restart = || _ = client.start(context(FUNCTION, 0));
    assert_eq!(ip_with_rp_in(33), stacked(33).mark());
    restart();
    assert_eq!(ip_with_rp_in(34), stacked(34).mark());
    // Setting the context by hand starts a walk too.
    client
        .set(Register::IP, FUNCTION)
        .and(client.set(Register::BSP, BSP))
        .and(client.set(Register::CFM, CFM))
        .unwrap();
    assert_eq!(ip_with_rp_in(35), stacked(35).mark());

    call!(uwx_trust_cache(client.env, 1)).unwrap();
    restart();
    assert_eq!(ip_with_rp_in(36), stacked(36).mark());
    restart();
    assert_eq!(ip_with_rp_in(37), stacked(36).mark());
    let flushes: [&dyn Fn(); 4] = [
        &|| call!(uwx_flush_cache(client.env)).unwrap(),
        &|| call!(uwx_set_remote(client.env, 0)).unwrap(),
        &|| client.connect(Some(copy_in), Some(look_up)),
        &|| call!(uwx_trust_cache(client.env, 0)).unwrap(),
    ];
    for (flush, number) in flushes.into_iter().zip(38..) {
        flush();
        restart();
        assert_eq!(ip_with_rp_in(number), stacked(number).mark());
    }
}

#[test]
fn a_callback_can_search_symbols_and_use_other_environments_but_not_move_its_own() {
    let (client, other) = (Client::at("00 b0 a1 21", 0), Client::at("00 b0 a2 21", 0));
    let (env, file, mut cache) = (client.env, SymbolFile::new(), Cache(null_mut()));
    let outcomes = Rc::new(RefCell::new(Vec::new()));
    let log = Rc::clone(&outcomes);
    client.state().hook = Some(Box::new(move || {
        let symbol = found(find_symbol(env, Some(&mut cache), &file.path, 0x100));
        let own = [
            call!(uwx_step(env)),
            call!(uwx_init_context(env, 0, 0, 0, 0)),
            call!(uwx_free(env)),
        ];
        log.borrow_mut()
            .push((symbol, other.start(context(FUNCTION, 0)).callers_ip(), own));
    }));
    assert_eq!(client.callers_ip(), Ok(stacked(33).mark()));
    let mut outcomes = outcomes.take();
    outcomes.dedup();
    assert_eq!(
        outcomes,
        [(
            Ok("one+0".into()),
            Ok(stacked(34).mark()),
            [Err(UWX_ERR_NOENV); 3]
        )]
    );
}

#[test]
fn environments_on_different_threads_are_independent() {
    let start = &std::sync::Barrier::new(4);
    std::thread::scope(|scope| {
        for number in 33..37 {
            scope.spawn(move || {
                start.wait();
                for _ in 0..20 {
                    let client = Client::at(&format!("00 b0 {:x} 21", 0x80 + number), 0);
                    for _ in 0..20 {
                        assert_eq!(
                            client.start(context(FUNCTION, 0)).callers_ip(),
                            Ok(stacked(number).mark())
                        );
                    }
                }
                assert_eq!(heap::bytes_in_use(), 0);
            });
        }
    });
}

/// Any pairs, except that a name is a string or null.
fn pairs() -> impl Strategy<Value = Vec<u64>> {
    let spill = (0..0x310u64).prop_map(|id| UWX_KEY_SPILL + (id << 4));
    let key = prop_oneof![8 => 1..8u64, 3 => 17..20u64, 2 => spill, 1 => 1..=u64::MAX];
    let value = prop_oneof![
        any::<u64>(),
        0..0x4000u64,
        TEXT..TEXT + 40,
        Just(FUNCTION),
        Just(u64::MAX)
    ];
    let pair = (key, value).prop_map(|(key, value)| match key {
        UWX_KEY_MODULE | UWX_KEY_FUNC => [key, value % 2 * name(c"name")],
        _ => [key, value],
    });
    (any::<bool>(), prop::collection::vec(pair, 0..4)).prop_map(|(is_table, pairs)| {
        [
            if is_table { &TABLE[..] } else { &[] },
            pairs.as_flattened(),
        ]
        .concat()
    })
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    /// The callbacks themselves check the lengths of reads, and that answers are handed back.
    #[test]
    fn any_answers_give_a_status_and_leave_the_environment_usable(
        answers in prop::collection::vec((-1..8, pairs()), 1..8),
    ) {
        let client = Client::at("00 b0 a1 d1 c1 21", 0);
        client.state().answers = answers.into();
        while !client.state().answers.is_empty() {
            client.start(context(FUNCTION, 0));
            for status in [client.symbol().err(), client.module().err(), client.step().err()].into_iter().flatten() {
                prop_assert!((UWX_ERR_CANTUNWIND..=UWX_ABI_FRAME).contains(&status));
            }
        }
        prop_assert_eq!(client.start(context(FUNCTION, 0)).callers_ip(), Ok(stacked(33).mark()));
        prop_assert!(heap::bytes_in_use() < 200 << 10);
        drop(client);
        prop_assert_eq!(heap::bytes_in_use(), 0);
    }
}
