//! `lockstep fuzz`.

use std::process::Stdio;
use std::time::Duration;

use lockstep::ApiName::{self, Dwarf};
use serde_json::Value;

use crate::support::{Ended, Sandbox, UNIT, our_library};

fn with_faulty_producer() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.plant_named("bad.so", Dwarf, "constant_cut_to_32_bits");
    sandbox
}

fn findings(summary: &Value) -> &[Value] {
    summary["findings"].as_array().unwrap()
}

#[test]
fn the_judges_find_the_references_right_and_judge_most_cases() {
    for api in ApiName::all() {
        let summary = Sandbox::new()
            .lockstep(&format!("fuzz {api} --cases 1000 --seed 1 --json"))
            .exits(0)
            .json();
        assert_eq!(summary["cases"], 1000);
        assert!(summary["judged"].as_u64() > Some(900), "{summary:#}");
    }
}

#[test]
fn one_fault_is_one_small_finding_on_any_number_of_threads() {
    let sandbox = with_faulty_producer();
    let run = |jobs| {
        let command = format!(
            "fuzz dwarf --oracle bad.so --cases 600 --seed 1 --jobs {jobs} --out {jobs} --json"
        );
        let summary = sandbox.lockstep(&command).exits(1).json();
        let [finding] = findings(&summary) else {
            panic!("{summary:#}")
        };
        assert_eq!(finding["wrong"], "oracle");
        (
            summary["failures"].as_u64(),
            sandbox.read(finding["scenario"].as_str().unwrap()),
        )
    };
    let (failures, shrunk) = run(1);
    assert!(failures > Some(1));
    assert!(
        shrunk.lines().count() <= 6 && shrunk.contains(" 0x100000000\n"),
        "{shrunk}"
    );
    assert_eq!(run(3), (failures, shrunk));
}

#[test]
fn a_second_campaign_goes_on_from_the_first() {
    let sandbox = with_faulty_producer();
    sandbox.link("good.so", &our_library(Dwarf));
    let run = |more: &str| sandbox.lockstep(&format!("fuzz dwarf --out out --json {more}"));
    let first = run("--oracle bad.so --cases 300 --seed 7").exits(1).json();
    let second = run("--oracle bad.so --cases 50").exits(1).json();
    assert_eq!(
        (&second["seed"], &second["first_case"]),
        (&7.into(), &300.into())
    );
    assert_eq!(findings(&second), findings(&first));
    let fixed = run("--oracle good.so --cases 50").exits(0).json();
    assert_eq!(fixed["gone"].as_array().unwrap().len(), 1);
}

#[test]
fn a_kill_loses_no_finding_and_a_folder_takes_one_campaign() {
    let sandbox = with_faulty_producer();
    let arguments = "fuzz dwarf --oracle bad.so --seed 7 --out out --json";
    let mut command = sandbox.command(
        env!("CARGO_BIN_EXE_lockstep"),
        &format!("{arguments} --jobs 1"),
    );
    let mut campaign = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let has_scenario = || {
        let mut files = walkdir::WalkDir::new(sandbox.path("out"))
            .into_iter()
            .flatten();
        files.any(|file| {
            file.path()
                .extension()
                .is_some_and(|extension| extension == "scenario")
        })
    };
    while !has_scenario() {
        assert!(campaign.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(5));
    }
    let rival: Ended = sandbox.lockstep("fuzz dwarf --out out --cases 1");
    campaign.kill().unwrap();
    campaign.wait().unwrap();
    rival.refuses("another campaign is running in out");

    let resumed = sandbox
        .lockstep(&format!("{arguments} --cases 1"))
        .exits(1)
        .json();
    assert_eq!(findings(&resumed).len(), 1);
}

#[test]
fn a_fault_that_shows_in_many_places_is_one_finding() {
    for (api, fault, cases) in [
        (Dwarf, "wide_relocation_called_narrow", 100),
        (Dwarf, "left_sibling_taken_for_right", 300),
        (Dwarf, "shared_uleb_cut_to_32_bits", 300),
        (ApiName::Uwx, "slot_2_taken_for_slot_1", 16),
    ] {
        let sandbox = Sandbox::new();
        sandbox.plant_named("bad.so", api, fault);
        let summary = sandbox
            .lockstep(&format!(
                "fuzz {api} --oracle bad.so --cases {cases} --seed 1 --json"
            ))
            .exits(1)
            .json();
        assert!(summary["failures"].as_u64() > Some(3));
        assert_eq!(findings(&summary).len(), 1, "{summary:#}");
    }
}

#[test]
fn faults_with_one_trigger_and_different_effects_are_not_folded() {
    let sandbox = Sandbox::new();
    let three = "int dwarf_undef_macro(Dwarf_P_Debug dbg, Dwarf_Unsigned line, char *name, Dwarf_Error *error) {
            return REAL(dwarf_undef_macro)(dbg, line + (line >> 32 != 0), name, error);
        }
        int dwarf_vendor_ext(Dwarf_P_Debug dbg, Dwarf_Unsigned constant, char *text, Dwarf_Error *error) {
            return REAL(dwarf_vendor_ext)(dbg, (uint32_t)constant, text, error);
        }
        int dwarf_start_macro_file(Dwarf_P_Debug dbg, Dwarf_Unsigned line, Dwarf_Unsigned file, Dwarf_Error *error) {
            if (line >> 32) abort();
            return REAL(dwarf_start_macro_file)(dbg, line, file, error);
        }";
    sandbox.plant("bad.so", Dwarf, three);
    let ended = sandbox.lockstep("fuzz dwarf --oracle bad.so --cases 300 --seed 1");
    ended.exits(1).prints("3 findings");
}

#[test]
fn a_wrong_result_is_found_though_the_call_is_slow() {
    let sandbox = Sandbox::new();
    let slow = "int dwarf_undef_macro(Dwarf_P_Debug dbg, Dwarf_Unsigned line, char *name, Dwarf_Error *error) {
            if (line == 128) line++, usleep(1000000);
            return REAL(dwarf_undef_macro)(dbg, line, name, error);
        }";
    sandbox.plant("bad.so", Dwarf, slow);
    let command = "fuzz dwarf --oracle bad.so --cases 600 --seed 1 --shrink-seconds 1";
    sandbox.lockstep(command).exits(1).prints("/undef_macro/");
}

#[test]
fn a_hang_that_needs_earlier_cases_does_not_pass_unseen() {
    let sandbox = Sandbox::new();
    let tiring = "Dwarf_P_Expr dwarf_new_expr(Dwarf_P_Debug dbg, Dwarf_Error *error) {
            static int made;
            if (++made > 150) hang();
            return REAL(dwarf_new_expr)(dbg, error);
        }";
    sandbox.plant("bad.so", Dwarf, tiring);
    let command =
        "fuzz dwarf --oracle bad.so --cases 1500 --seed 1 --shrink-seconds 0.1 --timeout 0.2";
    sandbox.lockstep(command).exits(1).prints("/new_expr/");
}

#[test]
fn two_faults_are_two_findings() {
    let sandbox = Sandbox::new();
    let both = "constant_cut_to_32_bits range_length_cut_to_32_bits";
    sandbox.plant_named("bad.so", Dwarf, both);
    let ended = sandbox
        .lockstep("fuzz dwarf --oracle bad.so --cases 1000 --seed 1")
        .exits(1);
    ended
        .prints("/add_arange/")
        .prints("/add_AT_unsigned_const/")
        .prints("2 findings");
}

#[test]
fn a_crash_does_not_swallow_a_fault_in_a_call_that_it_needs() {
    let sandbox = Sandbox::new();
    let both = "
        Dwarf_Unsigned dwarf_lne_end_sequence(Dwarf_P_Debug dbg, Dwarf_Addr address, Dwarf_Error *err) {
            Dwarf_Unsigned result = REAL(dwarf_lne_end_sequence)(dbg, address, err);
            if (result == 0 && address > 100) abort();
            return result;
        }
        Dwarf_Unsigned dwarf_lne_set_address(Dwarf_P_Debug dbg, Dwarf_Addr address, Dwarf_Unsigned symbol, Dwarf_Error *err) {
            return REAL(dwarf_lne_set_address)(dbg, address, symbol ^ (symbol > 1), err);
        }";
    sandbox.plant("bad.so", Dwarf, both);
    let ended = sandbox
        .lockstep("fuzz dwarf --oracle bad.so --cases 200 --seed 1")
        .exits(1);
    ended
        .prints("/lne_end_sequence/")
        .prints("/lne_set_address/");
}

#[test]
fn a_fault_that_needs_a_history_fails_the_gate_and_becomes_one_scenario() {
    let sandbox = Sandbox::new();
    let twentieth = "
        Dwarf_Unsigned dwarf_producer_finish(Dwarf_P_Debug dbg, Dwarf_Error *err) {
            static int count;
            if (++count == 20) abort();
            return REAL(dwarf_producer_finish)(dbg, err);
        }";
    sandbox.plant("bad.so", Dwarf, twentieth);
    for number in 0..20 {
        sandbox.write(&format!("units/{number:02}.scenario"), UNIT);
    }
    let ended = sandbox.lockstep("check units --oracle bad.so").exits(1);
    ended.prints("units/19.scenario: crash in clean-up, only after other scenarios");
    let summary = sandbox
        .lockstep("fuzz dwarf --oracle bad.so --cases 200 --seed 1 --shrink-seconds 1 --json")
        .exits(1)
        .json();
    let scenario = findings(&summary)[0]["scenario"].as_str().unwrap();
    sandbox
        .lockstep(&format!("show {scenario} --oracle bad.so"))
        .exits(1);
}

#[test]
fn a_pending_case_outlives_a_campaign_that_cannot_fail_on_it() {
    let sandbox = Sandbox::new();
    sandbox.lockstep("fuzz dwarf --cases 1 --out out").exits(0);
    sandbox.write("out/pending/waiting.scenario", UNIT);
    sandbox
        .lockstep("fuzz dwarf --cases 1 --seed 1 --out out")
        .exits(0)
        .prints("waiting.scenario");
    assert_eq!(sandbox.read("out/pending/waiting.scenario"), UNIT);
}

#[test]
fn shrinking_keeps_a_change_of_meaning_one() {
    let sandbox = Sandbox::new();
    let renames = "
        Dwarf_P_Attribute dwarf_add_AT_name(Dwarf_P_Die die, char *name, Dwarf_Error *err) {
            return REAL(dwarf_add_AT_name)(die, name && !strcmp(name, \"a.c\") ? \"b.c\" : name, err);
        }";
    sandbox.plant("bad.so", Dwarf, renames);
    sandbox.write("unit.scenario", UNIT);
    sandbox
        .lockstep("shrink unit.scenario --oracle bad.so --out small.scenario")
        .exits(1);
    sandbox
        .lockstep("show small.scenario --oracle bad.so")
        .prints("add_AT_name: change of meaning");
}
