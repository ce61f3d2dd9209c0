//! The machine alone convicts HP's library of its wrong answers.

use lockstep::Scenario;
use lockstep::api::Verdict;
use lockstep::uwx::Uwx;

use super::verdict_on_reference;
use crate::support::{Sandbox, one_line, outside};

/// Each defect, a program that shows it, and the start of the reason for the conviction.
const DEFECTS: [(&str, &str, &str); 23] = [
    (
        "add-to-bsp-far",
        "stop;add_to_bsp 0x10000 -505",
        "the address -505 registers from",
    ),
    (
        "ar-pfs-stale",
        "save pfs r2;stop;step;get_reg ar.pfs",
        "ar.pfs is",
    ),
    (
        "br-spill-loc",
        "plan [b1] psp+16;save b1 planned;stop;step;get_spill_loc b1",
        "b1 is",
    ),
    (
        "bsp-records",
        "save bsp r2;stop;step",
        "the status of the step is ok",
    ),
    (
        "chained-save",
        "plan [r4] r2;save r4 planned;save ar.lc r4;stop;step;get_reg ar.lc",
        "ar.lc is",
    ),
    (
        "epilogue-loses-pfs",
        "lower_sp 32;save pfs sp+16;body;epilogue;nop;stop;step;get_reg cfm",
        "cfm is",
    ),
    (
        "epilogue-off-by-one",
        "lower_sp 32;body;epilogue;stop;step;get_reg sp",
        "sp is",
    ),
    (
        "false-bottom",
        "lower_sp 32;save rp sp+16;body;epilogue;nop;stop;step",
        "the status of the step is ok",
    ),
    (
        "funcstart-unknown",
        "stop;get_funcstart",
        "the function's start is",
    ),
    (
        "implicit-gr",
        "alloc 1;save rp next;stop;step;get_reg ip",
        "ip is",
    ),
    (
        "late-priunat",
        "prologue late=true;lower_sp 32;plan [priunat] sp+16;plan [r4] psp+16;body;stop;step;get_nat r4",
        "the NaT bit of r4 is",
    ),
    (
        "nat-high-bit",
        "save ar.unat r2;plan [r4] psp+16;save r4 planned;stop;step;get_nat r4",
        "the NaT bit of r4 is",
    ),
    (
        "nested-rp-br",
        "save rp r2;prologue link=b6;nop;stop;step;get_reg ip",
        "ip is",
    ),
    (
        "priunat-stale",
        "alloc 1;plan [r4] r32;save r4 planned;stop;step;get_reg priunat",
        "priunat is",
    ),
    (
        "r0-spill-loc",
        "save psp r2;stop;step;get_spill_loc rp",
        "rp is",
    ),
    (
        "repeated-rp-br",
        "prologue link=b6;nop;prologue link=b7;nop;body;stop;step;get_reg ip",
        "ip is",
    ),
    (
        "short-spill-mask",
        "plan [b1 b2] psp+16;save b1 planned;nop;body;stop;step;get_reg b2",
        "b2 is",
    ),
    (
        "spill-too-early",
        "plan [b1] psp+16;nop;stop;step;get_reg b1",
        "b1 is",
    ),
    (
        "wide-operand",
        "body label=0;prologue;save rp r2;body label=0x100000000;nop;body copy=0;stop;step;get_reg ip",
        "ip is",
    ),
    (
        "x1-record",
        "move b1 sp+8;stop;step",
        "the status of the step is ok",
    ),
    (
        "x2-record",
        "move b1 r2;stop;step",
        "the status of the step is ok",
    ),
    (
        "x3-record",
        "move b1 sp+8 predicate=6;stop;step",
        "the status of the step is ok",
    ),
    (
        "x4-record",
        "move b1 r2 predicate=6;stop;step",
        "the status of the step is ok",
    ),
];

/// The program under several seeds, since a wrong bit is right half the time.
fn repeated(program: &str) -> Scenario<Uwx> {
    let runs = (0..16).map(|seed| format!("machine seed={seed};{program}"));
    one_line(&runs.collect::<Vec<_>>().join(";"))
}

#[test]
fn the_reference_has_none_of_the_defects() {
    for (name, program, _) in DEFECTS {
        assert_eq!(
            verdict_on_reference(&repeated(program)),
            Verdict::Right,
            "{name}"
        );
    }
}

#[test]
fn libuwx_is_convicted_of_each_defect() {
    let Some(library) = outside("LOCKSTEP_LIBUWX", "the machine's convictions of libuwx") else {
        return;
    };
    let sandbox = Sandbox::new();
    sandbox.link("libuwx.so", &library);
    for (name, program, _) in DEFECTS {
        sandbox.write(
            &format!("cases/{name}.scenario"),
            repeated(program).to_string(),
        );
    }
    let report = sandbox
        .lockstep("check cases --oracle libuwx.so --no-known --json")
        .exits(1)
        .json();
    for (name, _, reason) in DEFECTS {
        let mut findings = report["findings"].as_array().unwrap().iter();
        let finding =
            findings.find(|finding| finding["scenario"] == format!("cases/{name}.scenario"));
        let finding = finding
            .unwrap_or_else(|| panic!("{name} does not show"))
            .to_string();
        assert!(
            finding.contains(&format!(": {reason}")),
            "{name}: {finding}"
        );
    }
    sandbox.lockstep("check cases --oracle libuwx.so").exits(0);
}
