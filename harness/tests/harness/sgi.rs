//! Debian's libdwarf, of the SGI lineage, as an oracle.

use lockstep::dwarf::Dwarf;

use crate::support::{Ended, Sandbox, UNIT, catalogue, outside};

/// A sandbox in which the library is `debian.so`.
fn with_debians(test: &str) -> Option<Sandbox> {
    let sandbox = Sandbox::new();
    sandbox.link("debian.so", &outside("LOCKSTEP_LIBDWARF", test)?);
    Some(sandbox)
}

fn build(sandbox: &Sandbox, source: &str, more_arguments: &str) {
    sandbox.write("other.c", source);
    let arguments = format!("-shared -fPIC other.c -o other.so {more_arguments}");
    sandbox.run("cc", &arguments);
}

#[test]
fn it_agrees_on_the_corpus_and_shows_each_of_its_known_divergences() {
    let Some(sandbox) = with_debians("the corpus against Debian's libdwarf") else {
        return;
    };
    let report = sandbox
        .lockstep("check --oracle debian.so --json")
        .exits(0)
        .json();
    for known in catalogue::<Dwarf>().iter() {
        let catches = report["comparisons"][0]["known"][&known.name].as_u64();
        assert_eq!(
            catches > Some(0),
            known.notes.dialect.is_some(),
            "{}",
            known.name
        );
    }
}

#[test]
fn a_seeded_campaign_finds_nothing_new() {
    let Some(sandbox) = with_debians("a campaign against Debian's libdwarf") else {
        return;
    };
    let ended = sandbox.lockstep("fuzz dwarf --oracle debian.so --cases 1500 --seed 1 --json");
    assert_eq!(ended.exits(0).json()["cases"], 1500);
}

#[test]
fn a_wrong_value_shows_although_all_bytes_differ() {
    let Some(sandbox) = with_debians("a fault planted in Debian's libdwarf") else {
        return;
    };
    let wrong_constant = "
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #include <libdwarf/libdwarf.h>
        Dwarf_P_Attribute dwarf_add_AT_unsigned_const(Dwarf_P_Debug dbg, Dwarf_P_Die die,
                Dwarf_Half attr, Dwarf_Unsigned value, Dwarf_Error *err) {
            __typeof__(dwarf_add_AT_unsigned_const) *real = dlsym(RTLD_NEXT, __func__);
            return real(dbg, die, attr, value + (value == 256), err);
        }";
    build(&sandbox, wrong_constant, "-Wl,--no-as-needed -ldwarf");
    sandbox.write("unit.scenario", UNIT);
    let report = sandbox
        .lockstep("check unit.scenario --oracle other.so --json")
        .exits(1)
        .json();
    let finding = &report["findings"][0];
    assert_eq!(
        (&finding["line"], &finding["wrong"]),
        (&5.into(), &"oracle".into()),
        "{finding}"
    );
    assert!(
        finding["diff"].to_string().contains("DW_AT_byte_size 257"),
        "{finding}"
    );
}

#[test]
fn a_reproducer_says_that_it_is_for_another_abi() {
    let Some(sandbox) = with_debians("a reproducer for Debian's libdwarf") else {
        return;
    };
    let campaign = "fuzz dwarf --oracle debian.so --no-known --cases 4 --seed 1 --shrink-seconds 1";
    let report = sandbox
        .lockstep(&format!("{campaign} --json"))
        .exits(1)
        .json();
    let scenario = report["findings"][0]["scenario"].as_str().unwrap();
    let program = scenario.replace("shrunk.scenario", "reproducer.c");
    assert!(sandbox.read(&program).contains("has the `sgi` ABI"));
    let arguments = format!("-fsyntax-only -I /usr/include/libdwarf {program}");
    let errors = Ended::of(&mut sandbox.command("cc", &arguments))
        .exits(1)
        .stderr;
    assert!(
        errors.contains("needs the libdwarf.h of elftoolchain"),
        "{errors}"
    );
}

#[test]
fn another_release_is_refused_without_a_call_of_its_producer() {
    let reader = "void dwarf_errno(void) {} void dwarf_finish(void) {}";
    let producer = "void dwarf_producer_init(void) { __builtin_trap(); }";
    let version =
        |text| format!("const char *dwarf_package_version(void) {{ return \"{text}\"; }}");
    let sandbox = Sandbox::new();
    for (parts, message) in [
        ([reader, "", &version("0.11.1")], "has no producer"),
        ([reader, producer, ""], "does not give its version"),
        (
            [reader, producer, &version("0.11.1")],
            "this one is release 0.11.1",
        ),
        (
            [reader, producer, &version("20210528")],
            "missing symbol: dwarf_errmsg_by_number",
        ),
    ] {
        build(&sandbox, &parts.concat(), "");
        let ended = sandbox.lockstep("check --oracle other.so");
        ended
            .refuses("only release 20210528 can be driven")
            .refuses(message);
    }
}
