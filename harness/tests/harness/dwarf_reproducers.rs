//! `lockstep export --as c` for the producer.

use std::path::Path;

use lockstep::api::Focus;
use lockstep::cases::generate;
use lockstep::corpus::Corpus;
use lockstep::dwarf::Dwarf;
use lockstep::{Api, ApiName, Scenario, Transcript};

use crate::support::{
    Ended, Sandbox, UNIT, WRONG_CONSTANT, catalogue, our_library, outside, repository,
};

/// Builds the reproducer of a scenario, and runs it with `library` in place of ours.
fn run(sandbox: &Sandbox, scenario: &Scenario<Dwarf>, library: &Path) -> Ended {
    sandbox.write(
        "bug.c",
        Dwarf::reproducer(scenario, &Transcript::of_reference(scenario)),
    );
    let mut cc = sandbox.command("cc", "-std=c99 -Wall -Wextra -Werror bug.c -o bug -I");
    cc.arg(repository().join("reference/dwarf-c/include"))
        .arg(our_library(ApiName::Dwarf));
    cc.args(["-Xlinker", "-rpath", "-Xlinker"])
        .arg(our_library(ApiName::Dwarf).parent().unwrap());
    Ended::of(&mut cc).exits(0);
    Ended::of(
        sandbox
            .command(sandbox.path("bug"), "")
            .env("LD_PRELOAD", library),
    )
}

fn assert_passes(sandbox: &Sandbox, scenario: &Scenario<Dwarf>) {
    run(sandbox, scenario, &our_library(ApiName::Dwarf))
        .exits(0)
        .prints("ok");
}

#[test]
fn the_reference_passes_the_reproducer_of_each_readable_scenario() {
    let (sandbox, corpus) = (Sandbox::new(), Corpus::built_in().unwrap());
    for source in corpus.scenarios(ApiName::Dwarf) {
        if source.path.parent().unwrap().ends_with("dwarf") {
            assert_passes(&sandbox, &source.scenario().unwrap());
        }
    }
}

#[test]
fn the_reference_passes_the_reproducers_of_generated_scenarios() {
    let sandbox = Sandbox::new();
    for number in 0..16 {
        assert_passes(&sandbox, &generate(0, number, Focus::Everything).unwrap());
    }
}

#[test]
fn a_wrong_byte_is_shown_beside_the_right_one() {
    let sandbox = Sandbox::new();
    sandbox.plant("wrong.so", ApiName::Dwarf, WRONG_CONSTANT);
    run(&sandbox, &UNIT.parse().unwrap(), &sandbox.path("wrong.so"))
        .exits(1)
        .prints("  expected: 0010: 00 01 00\n    actual: 0010: 01 01 00\n");
}

#[test]
fn a_string_that_is_kept_and_not_copied_fails() {
    let sandbox = Sandbox::new();
    let late_copy = "
        static Dwarf_P_Die named;
        static char *kept;
        Dwarf_P_Attribute dwarf_add_AT_name(Dwarf_P_Die die, char *name, Dwarf_Error *err) {
            return named = die, (Dwarf_P_Attribute)(kept = name);
        }
        Dwarf_Unsigned dwarf_add_die_to_debug(Dwarf_P_Debug dbg, Dwarf_P_Die die, Dwarf_Error *err) {
            REAL(dwarf_add_AT_name)(named, kept, err);
            return REAL(dwarf_add_die_to_debug)(dbg, die, err);
        }";
    sandbox.plant("late.so", ApiName::Dwarf, late_copy);
    let scenario = UNIT.replace("add_AT_unsigned_const dbg root byte_size 256\n", "");
    run(
        &sandbox,
        &scenario.parse().unwrap(),
        &sandbox.path("late.so"),
    )
    .exits(1);
}

#[test]
fn strings_stay_data_and_repeats_become_loops() {
    let scenario = r#"lockstep dwarf 1
        dbg = producer_init
        die = new_die dbg compile_unit
        add_die_to_debug dbg die
        add_AT_name die "\")); abort(); /* ??/\n%n\\"
        errmsg_ 2 function="*/ \" %s\n#error"
        repeat 5000 die = new_die dbg lexical_block parent=die
        transform_to_disk_form dbg read=false"#;
    let sandbox = Sandbox::new();
    assert_passes(&sandbox, &scenario.parse().unwrap());
    assert!(sandbox.read("bug.c").lines().count() < 400);
}

#[test]
fn the_original_fails_the_reproducers_of_its_defects() {
    let Some(original) = outside("LOCKSTEP_ELFTOOLCHAIN", "reproducers on elftoolchain") else {
        return;
    };
    let sandbox = Sandbox::new();
    for known in catalogue::<Dwarf>()
        .iter()
        .filter(|known| known.notes.dialect.is_none())
    {
        assert_passes(&sandbox, &known.source.scenario().unwrap());
        let ended = Ended::of(
            sandbox
                .command(sandbox.path("bug"), "")
                .env("LD_PRELOAD", &original),
        );
        assert_ne!(ended.status, Some(0), "{}", known.name);
    }
}
