//! `ci/gate`, as a library's maintainer runs it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use lockstep::ApiName::Dwarf;

use crate::support::{Ended, Sandbox, UNIT, WRONG_CONSTANT, repository};

fn gate(sandbox: &Sandbox, lockstep: &str, arguments: &str) -> Ended {
    let mut gate = sandbox.command(repository().join("ci/gate"), arguments);
    gate.env("GITHUB_STEP_SUMMARY", sandbox.path("job.md"));
    Ended::of(gate.env("LOCKSTEP", lockstep))
}

#[test]
fn fails_on_a_scenario_of_the_maintainer_and_leaves_reports() {
    let (sandbox, lockstep) = (Sandbox::new(), env!("CARGO_BIN_EXE_lockstep"));
    sandbox.plant("bad.so", Dwarf, &WRONG_CONSTANT.replace("256", "123456"));
    sandbox.write("mine/unit.scenario", UNIT.replace("256", "123456"));
    gate(&sandbox, lockstep, "-n 5 -c mine -o out dwarf bad.so").exits(1);
    let summary = sandbox.read("job.md");
    for part in [
        "check passed",
        "check failed",
        "mine/unit.scenario:5",
        "fuzz passed",
    ] {
        assert!(summary.contains(part), "no `{part}` in:\n{summary}");
    }
    for report in ["built-in.xml", "own.html", "campaign/progress.svg"] {
        assert!(sandbox.path("out").join(report).is_file(), "{report}");
    }

    gate(&sandbox, lockstep, "-o out dwarf absent.so").refuses("cannot use absent.so");
    let old = sandbox.path("out/built-in.xml");
    assert!(!old.exists(), "an old report would mislead");
    gate(&sandbox, lockstep, "dwarf").refuses("usage:");
    gate(&sandbox, lockstep, "-n 0 elf bad.so").refuses("usage:");
}

#[test]
fn the_worst_status_counts() {
    let sandbox = Sandbox::new();
    for (check, fuzz, worst) in [(0, 0, 0), (1, 0, 1), (0, 1, 1), (2, 1, 2), (1, 139, 2)] {
        let script = format!("#!/bin/sh\n[ $1 = check ] && exit {check}; exit {fuzz}");
        let path = sandbox.write("stand-in", script);
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
        gate(&sandbox, "./stand-in", "dwarf any.so").exits(worst);
    }
}
