//! A user's own corpus: recordings, known divergences, expectations and baselines.

use lockstep::ApiName::Dwarf;

use crate::support::{Sandbox, UNIT, WRONG_CONSTANT, our_library};

/// `mine/unit.scenario`, `good.so`, and `bad.so` with [`WRONG_CONSTANT`].
fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("mine/unit.scenario", UNIT);
    sandbox.link("good.so", &our_library(Dwarf));
    sandbox.plant("bad.so", Dwarf, WRONG_CONSTANT);
    sandbox
}

/// The same, with the fault written down as `mine/off-by-one.known`.
fn project_with_known_divergence() -> Sandbox {
    let sandbox = project();
    let shown = sandbox
        .lockstep("show mine/unit.scenario --oracle bad.so")
        .exits(1)
        .stdout;
    let symptom = shown
        .lines()
        .find(|line| line.starts_with("@symptom"))
        .unwrap();
    let notes = format!(
        "@reason 256 is written as 257.\n@evidence gimli\n{symptom}\n@drop add_AT_unsigned_const value=256\n"
    );
    sandbox.write("mine/off-by-one.known", format!("{UNIT}{notes}"));
    sandbox
}

#[test]
fn a_recording_stands_in_for_its_library() {
    let sandbox = project();
    sandbox
        .lockstep("check mine")
        .prints("not recorded: mine/unit.scenario")
        .exits(2);
    sandbox
        .lockstep("record mine --oracle good.so")
        .exits(0)
        .prints("mine/good.recording");
    sandbox
        .lockstep("check mine")
        .exits(0)
        .prints("These are recordings");
    sandbox.lockstep("record mine --oracle bad.so").exits(0);
    sandbox
        .lockstep("check mine")
        .exits(1)
        .prints("mine/bad.recording is wrong at line 5");
}

#[test]
fn results_do_not_depend_on_the_jobs() {
    let sandbox = project();
    // Two of these fill a batch. Every third has no fault.
    let padding = format!("#{}\n", " ".repeat(200_000));
    for number in 0..7 {
        let text = match number % 3 {
            0 => UNIT.replace("256", "1"),
            _ => UNIT.into(),
        };
        sandbox.write(&format!("many/{number}.scenario"), text + &padding);
    }
    let [one, three] = [1, 3].map(|jobs| {
        let record = format!("record many --oracle bad.so --out {jobs}.recording --jobs {jobs}");
        sandbox.lockstep(&record).exits(0);
        let check = format!("check many --oracle bad.so --json --jobs {jobs}");
        let report = sandbox.lockstep(&check).exits(1).json();
        (report, sandbox.read(&format!("{jobs}.recording")))
    });
    assert_eq!(one, three);

    let (report, comparison) = (&one.0, &one.0["comparisons"][0]);
    let usage = &comparison["functions"]["dwarf_add_AT_unsigned_const"];
    assert_eq!(
        [&report["cases"], &usage["agrees"], &usage["fails"]],
        [7, 3, 4]
    );
    for number in [1, 2, 4, 5] {
        let index = comparison["scenarios"][number]["finding"].as_u64().unwrap();
        let scenario = &report["findings"][index as usize]["scenario"];
        assert_eq!(scenario, &format!("many/{number}.scenario"));
    }
}

#[test]
fn a_scenario_may_come_through_a_pipe() {
    let sandbox = project();
    sandbox.write("piped", "cat mine/unit.scenario | \"$@\"");
    sandbox
        .lockstep_under("sh piped", "check /dev/stdin --oracle good.so")
        .exits(0)
        .prints("1 agree");
}

#[test]
fn an_edited_scenario_is_stale_but_a_comment_changes_nothing() {
    let sandbox = project();
    sandbox.lockstep("record mine --oracle good.so").exits(0);
    sandbox.write(
        "mine/unit.scenario",
        format!("{}# a comment", UNIT.replace("256", "0x100")),
    );
    sandbox.lockstep("check mine").exits(0);
    sandbox.write("mine/unit.scenario", UNIT.replace("256", "255"));
    sandbox
        .lockstep("check mine")
        .prints("stale, changed since it was recorded: mine/unit.scenario")
        .exits(2);
    sandbox
        .lockstep("record mine --oracle good.so")
        .refuses("give --force to replace it");
    sandbox
        .lockstep("record mine --oracle good.so --force")
        .exits(0);
    sandbox.lockstep("check mine").exits(0);
}

#[test]
fn a_known_divergence_applies_only_to_a_library_that_shows_it() {
    let sandbox = project_with_known_divergence();
    let known = |oracle| {
        sandbox
            .lockstep(&format!("check mine --oracle {oracle} --json"))
            .exits(0)
            .json()["comparisons"][0]["known"]
            .take()
    };
    assert_eq!(known("bad.so"), serde_json::json!({ "off-by-one": 2 }));
    assert_eq!(known("good.so"), serde_json::json!({}));
    sandbox
        .lockstep("check mine --oracle bad.so --no-known")
        .exits(1)
        .prints("known divergence: off-by-one");
    sandbox.plant(
        "worse.so",
        Dwarf,
        &WRONG_CONSTANT.replace("value + (", "value + 2 * ("),
    );
    sandbox.lockstep("check mine --oracle worse.so").exits(1);
}

#[test]
fn a_defect_that_is_not_expected_fails_the_gate() {
    let sandbox = project_with_known_divergence();
    sandbox.write("allowed", "\u{feff}# still open\r\nOff-By-One\r\n");
    sandbox.write("none", "");
    sandbox.write("typo", "\noff-by-none");
    sandbox
        .lockstep("check mine --oracle bad.so --expect allowed")
        .exits(0);
    sandbox
        .lockstep("check mine --oracle good.so --expect allowed")
        .exits(0)
        .prints("fixed, so no longer to be expected: off-by-one");
    sandbox
        .lockstep("check mine --oracle bad.so --expect none")
        .exits(1)
        .prints("known divergence: off-by-one");
    sandbox
        .lockstep("check mine --oracle bad.so --expect typo")
        .refuses("typo:2: unknown divergence `off-by-none`");
}

#[test]
fn saved_expectations_allow_what_the_library_showed() {
    let sandbox = project_with_known_divergence();
    let check = |arguments: &str| sandbox.lockstep(&format!("check mine --oracle {arguments}"));
    check("good.so --save-expect none").exits(0);
    let report = check("bad.so --save-expect all --json").exits(0).json();
    assert!(
        sandbox
            .read("all")
            .ends_with("# 256 is written as 257.\noff-by-one\n")
    );
    let functions = &report["comparisons"][0]["functions"];
    assert_eq!(functions["dwarf_add_AT_unsigned_const"]["known"], 2);
    assert_eq!(functions["dwarf_add_AT_name"]["agrees"], 2);

    check("bad.so --expect all").exits(0);
    check("bad.so --expect none")
        .exits(1)
        .prints("this defect is not expected");
}

#[test]
fn a_baseline_takes_the_place_of_the_reference() {
    let sandbox = project();
    sandbox
        .lockstep("check mine --oracle bad.so --baseline bad.so")
        .exits(0);
    sandbox
        .lockstep("check mine --oracle good.so --baseline bad.so")
        .exits(1)
        .prints("bad.so is wrong");
}

#[test]
fn a_divergence_of_only_one_library_is_a_finding() {
    let sandbox = project_with_known_divergence();
    sandbox.write("other.scenario", UNIT.replace("256", "1"));
    let check = |sides| sandbox.lockstep(&format!("check other.scenario --known mine {sides}"));
    check("--oracle bad.so --baseline bad.so").exits(0);
    check("--oracle bad.so --baseline good.so")
        .exits(1)
        .prints("only the oracle has this defect")
        .prints("known divergence: off-by-one");
    check("--oracle good.so --baseline bad.so")
        .exits(1)
        .prints("only the baseline has this defect")
        .prints("known divergence: off-by-one");
}

#[test]
fn shrinking_leaves_only_what_the_fault_needs() {
    let sandbox = project();
    let shrunk = sandbox
        .lockstep("shrink mine/unit.scenario --oracle bad.so")
        .exits(1)
        .prints(" 256\n")
        .stdout;
    assert!(
        shrunk.lines().count() == 6 && !shrunk.contains("a.c"),
        "{shrunk}"
    );
    sandbox.write("shrunk.scenario", shrunk);
    sandbox
        .lockstep("show shrunk.scenario --oracle bad.so")
        .exits(1);
    sandbox
        .lockstep("shrink shrunk.scenario --oracle good.so")
        .exits(0);
}

#[test]
fn a_check_that_cannot_do_its_job_replaces_no_file_of_the_user() {
    let sandbox = Sandbox::new();
    sandbox.link(
        "uwx.so",
        &crate::support::our_library(lockstep::ApiName::Uwx),
    );
    sandbox.write("unit.scenario", UNIT);
    sandbox.write("expected", "kept");
    sandbox
        .lockstep("check unit.scenario --oracle uwx.so --save-expect expected --force")
        .refuses("nothing was compared");
    sandbox
        .lockstep("check --known unit.scenario")
        .refuses("ends in .known");
    assert_eq!(
        (sandbox.read("expected"), sandbox.read("unit.scenario")),
        ("kept".into(), UNIT.into())
    );
}
