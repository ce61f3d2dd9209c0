//! `lockstep promote`.

use lockstep::ApiName::{self, Dwarf, Uwx};

use crate::support::{Sandbox, our_library};

/// Finds a fault, makes it a known divergence, and gives the text of that.
fn promoted(api: ApiName, fault: &str, cause: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.plant_named("bad.so", api, fault);
    sandbox.link("good.so", &our_library(api));
    let fuzz = |more: &str| sandbox.lockstep(&format!("fuzz {api} --cases 300 --seed 1 {more}"));
    fuzz("--oracle bad.so --out found").exits(1);

    let promote =
        format!("promote found/{cause} --as known --oracle bad.so --out mine --name ours");
    sandbox.lockstep(&promote).exits(0);
    // The filter of the file that is replaced must not hide the fault.
    let refresh = format!("{promote} --known mine --reason Afresh.");
    sandbox.lockstep(&(refresh + " --force")).exits(0);
    fuzz("--oracle bad.so --known mine --out again")
        .exits(0)
        .prints("1 known divergence dropped");
    let fixed = fuzz("--oracle good.so --known mine --out fixed").exits(0);
    assert!(
        !fixed.stdout.contains("known divergence"),
        "{}",
        fixed.stdout
    );

    sandbox
        .lockstep(&format!("promote found/{cause} --out kept"))
        .exits(0);
    sandbox.lockstep("check kept --oracle bad.so").exits(1);
    sandbox.lockstep("check kept --oracle good.so").exits(0);
    let known = sandbox.read(&format!("mine/{api}/known/ours.known"));
    assert!(known.contains("@reason Afresh."), "{known}");
    known
}

#[test]
fn a_fault_of_the_producer_gets_a_filter_as_narrow_as_itself() {
    let known = promoted(Dwarf, "constant_cut_to_32_bits", "add_AT_unsigned_const");
    let rules: Vec<_> = known
        .lines()
        .filter(|line| line.starts_with("@drop"))
        .collect();
    assert_eq!(rules, ["@drop add_AT_unsigned_const value>=0x100000000"]);
}

#[test]
fn a_wrong_register_is_skipped_and_the_others_are_still_read() {
    let known = promoted(Uwx, "loop_count_cut_to_32_bits", "ar-lc");
    assert!(
        known.contains("\n@skip ar.lc\n") && !known.contains("@drop"),
        "{known}"
    );
}

#[test]
fn a_scenario_that_passes_is_no_divergence() {
    let sandbox = Sandbox::new();
    sandbox.link("good.so", &our_library(Dwarf));
    sandbox.write("unit.scenario", crate::support::UNIT);
    sandbox
        .lockstep("promote unit.scenario --as known --oracle good.so")
        .refuses("the oracle does not differ on it");
    sandbox
        .lockstep("promote unit.scenario --name ../up")
        .refuses("cannot be a name");
}
