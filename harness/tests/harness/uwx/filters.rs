//! The filters of libuwx's defects.

use std::time::{Duration, Instant};

use lockstep::api::Focus;
use lockstep::cases::generate;
use lockstep::uwx::Uwx;
use lockstep::uwx::language::{Breach, Event};
use lockstep::{Api, Transcript};

use crate::support::{Sandbox, filters, one_line, outside};

#[test]
fn they_cost_under_a_fifth_of_the_stops() {
    let (mut filters, mut drawn, mut kept) = (filters::<Uwx>(None), 0, 0);
    for number in 0..500 {
        let scenario = generate::<Uwx>(0, number, Focus::Everything).unwrap();
        drawn += Uwx::units(&scenario);
        kept += Uwx::units(&filters.apply(&scenario));
    }
    assert!(kept < drawn && 5 * kept > 4 * drawn, "{kept} of {drawn}");
}

#[test]
fn they_leave_the_neighbours_of_a_defect_alone() {
    let neighbours = [
        // The slots on both sides of the one that is wrong, and that one with no frame to restore.
        "function 0; R1 prologue 1; P7 mem_stack_f 0 size=2; R1 body 5; B2 2; init_context 0x10; step; init_context 0x12; step",
        "function 0; R2 12 32 1; R1 body 5; B2 2; init_context 0x11; step",
        // A record that libuwx refuses, in a region after the stop.
        "function 0; R1 body 3; R1 body 3; X1 r4 sprel 0 0; init_context 2; step",
        // The value of a register whose location is wrong.
        "function 0; R1 prologue 1; P1 1; P4 [br]; R1 body 1; init_context 1; step; get_reg b1",
        // A NaT bit in the lower half of the word.
        "function 0; R1 prologue 1; P6 gr_mem 1; P4 [gr]; R1 body 1; init_context 1 sp=0xf0; step; get_nat r4",
        // Wide offsets of another register than the primary UNaT.
        "function 0; R1 prologue 0; P7 lc_psprel 0x100000000; P8 fpsr_sprel 0x100000000; R1 body 1; init_context 0; step",
        "add_to_bsp 0x10000 -504; add_to_bsp 0x101f0 -566; add_to_bsp 0 0xfbfff00",
    ];
    for text in neighbours {
        let scenario = one_line::<Uwx>(text);
        assert_eq!(
            filters::<Uwx>(None).apply(&scenario).to_string(),
            scenario.to_string()
        );
    }
}

#[test]
fn very_many_records_are_filtered_in_linear_time() {
    let records = ["P7 rp_when 0", "P3 lc_gr 4", "X2 r5 r40 0", "P1 1"];
    let records = records.map(|record| format!("repeat 40000 {record}"));
    let prologue = format!("R1 prologue 2; {}; P3 rp_gr 33; P4 [br]", records.join(";"));
    let exits = "R1 body 0; B1 copy 1; B3 0 count=39999;".repeat(40_000);
    let nested = format!("repeat 40000 R1 prologue 0; R1 body 0; B1 label 1; {exits} R1 body 6");
    for regions in [format!("{prologue}; {prologue}"), nested] {
        let scenario = one_line::<Uwx>(&format!("function 0; {regions}; init_context 0x10; step"));
        for dialect in [None, Some("libunwind")] {
            let start = Instant::now();
            filters::<Uwx>(dialect).apply(&scenario);
            // A pass over the records for each of them would take minutes.
            assert!(start.elapsed() < Duration::from_secs(30), "{dialect:?}");
        }
    }
}

#[test]
fn a_leak_is_excused_only_in_the_environment_that_provoked_it() {
    let scenario =
        one_line::<Uwx>("file 0; symbol \"main\" 0; find_symbol 1 0; init; find_symbol 0 0");
    let breach = Breach::LEAKED;
    let [at_init, at_end] = [3, 5].map(|index| (index, Event::Broke { breach }));
    let mut transcript = Transcript::<Uwx> {
        events: vec![at_init, at_end.clone()],
        death: None,
    };
    Uwx::correct(&scenario, &mut filters::<Uwx>(None), &mut transcript);
    assert_eq!(transcript.events, [at_end]);
}

#[test]
fn with_them_a_campaign_against_libuwx_finds_nothing() {
    let Some(original) = outside("LOCKSTEP_LIBUWX", "a campaign against libuwx") else {
        return;
    };
    let sandbox = Sandbox::new();
    sandbox.link("original.so", &original);
    sandbox
        .lockstep("fuzz uwx --oracle original.so --seed 1 --cases 1000 --jobs 1")
        .exits(0);
}

#[test]
fn a_failure_that_replaces_that_of_the_registers_is_a_repair() {
    let text =
        "lockstep uwx 1\nfunction 0\nR3 prologue 0\nP3 rp_gr 32\nP3 pfs_gr 32\nP9 1 32\nR1 body 1
        fail register\ninit_context 0\nstep\nfail table\nget_reg priunat";
    let mut filters = lockstep::filter::Filters::new(["priunat-stale"]);
    let filtered = filters.apply::<lockstep::uwx::Uwx>(&text.parse().unwrap());
    assert!(filtered.to_string().ends_with("fail table\n"), "{filtered}");
}
