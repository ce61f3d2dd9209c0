//! Oracles that count their coverage, or run under AddressSanitizer.

use lockstep::ApiName::Dwarf;

use crate::support::{Sandbox, UNIT};

/// A producer with a branch of its own, and no fault.
const TWO_WAYS: &str = "
    static volatile int progress;
    Dwarf_P_Attribute dwarf_add_AT_const_value_unsignedint(Dwarf_P_Die die, Dwarf_Unsigned value, Dwarf_Error *err) {
        if (value & 1 << 9) progress = 1; else progress = 2;
        return REAL(dwarf_add_AT_const_value_unsignedint)(die, value, err);
    }";

#[test]
fn coverage_fills_a_pool_that_is_the_same_on_any_number_of_threads() {
    for flag in [
        "-fsanitize=fuzzer-no-link",
        "-fsanitize-coverage=trace-pc-guard",
    ] {
        let sandbox = Sandbox::new();
        sandbox.plant_with(
            &format!("clang {flag} -fno-sanitize-link-runtime"),
            "counted.so",
            Dwarf,
            TWO_WAYS,
        );
        let run = |jobs| {
            let command = format!(
                "fuzz dwarf --oracle counted.so --cases 300 --seed 1 -j {jobs} -o {jobs} --json"
            );
            let summary = sandbox.lockstep(&command).exits(0).json();
            let pool = std::fs::read_dir(sandbox.path(&format!("{jobs}/pool"))).unwrap();
            let mut names: Vec<_> = pool.map(|file| file.unwrap().file_name()).collect();
            names.sort();
            (
                summary["edges"][0].as_u64(),
                summary["units"].as_u64(),
                names,
            )
        };
        let (edges, units, pool) = run(1);
        assert!(
            edges >= Some(3) && pool.len() > 1,
            "{flag}: {edges:?} {pool:?}"
        );
        assert_eq!(run(3), (edges, units, pool));
    }
}

#[test]
fn a_sanitizers_report_is_part_of_the_finding() {
    let overflow = "
        Dwarf_P_Attribute dwarf_add_AT_name(Dwarf_P_Die die, char *name, Dwarf_Error *err) {
            volatile char *copy = malloc(3);
            copy[name && !strcmp(name, \"a.c\") ? 3 : 0] = 0;
            return REAL(dwarf_add_AT_name)(die, name, err);
        }";
    for compiler in ["gcc", "clang"] {
        let sandbox = Sandbox::new();
        sandbox.plant_with(
            &format!("{compiler} -g -fsanitize=address"),
            "checked.so",
            Dwarf,
            overflow,
        );
        sandbox.write("unit.scenario", UNIT);
        let ended = sandbox
            .lockstep("show unit.scenario --oracle checked.so")
            .exits(1);
        let ended = ended
            .prints("heap-buffer-overflow")
            .prints("in dwarf_add_AT_name");
        assert!(!ended.stdout.contains("serve_if_asked"), "{}", ended.stdout);
    }
}
