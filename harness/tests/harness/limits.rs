//! Input past a limit gets a quick, clear refusal, in little memory.

use std::fs::File;

use lockstep::ApiName::Dwarf;

use crate::support::{Ended, Sandbox, UNIT, our_library};

/// Runs the command with 400 MB of address space and 5 s of processor time.
fn capped(sandbox: &Sandbox, arguments: &str) -> Ended {
    sandbox.lockstep_under("prlimit --as=400000000 --cpu=5 --core=0", arguments)
}

/// Makes a file of zeros, which takes no room on the disk.
fn sparse(sandbox: &Sandbox, name: &str, bytes: u64) {
    let file = File::create(sandbox.path(name)).unwrap();
    file.set_len(bytes).unwrap();
}

#[test]
fn a_file_that_is_too_large_is_not_read() {
    let sandbox = Sandbox::new();
    sandbox.link("ours.so", &our_library(Dwarf));
    for (command, name, gibibytes) in [
        ("check", "huge.scenario", 1),
        ("check", "huge.recording", 1),
        ("check --known", "huge.known", 1),
        ("check --oracle ours.so --expect", "huge.txt", 1),
        ("import --out out", "huge.o", 4),
    ] {
        sparse(&sandbox, name, (gibibytes << 30) + 1);
        capped(&sandbox, &format!("{command} {name}")).refuses(&format!(
            "{name}: it is larger than the limit of {gibibytes} GiB"
        ));
    }
}

#[test]
fn a_file_of_the_wrong_kind_is_refused_by_its_start() {
    let sandbox = Sandbox::new();
    sparse(&sandbox, "zeros", 900 << 20);
    for file in ["zeros", "/dev/zero"] {
        for (command, cause) in [
            ("check", "it is not UTF-8 text"),
            ("show", "it is not UTF-8 text"),
            ("import --out out", "it is not an ELF file"),
            ("check --oracle", "it is not a"),
            ("backtrace zeros", "it is not a"),
        ] {
            capped(&sandbox, &format!("{command} {file}")).refuses(cause);
        }
    }
}

#[test]
fn a_short_text_that_stands_for_too_much_is_refused_at_its_line() {
    let sandbox = Sandbox::new();
    let scenario = "lockstep dwarf 1\ndbg = producer_init\n\n";
    let recording = "lockstep-recording dwarf 1\nlibrary \"a\" \"b\"\nscenario \"a\" \"00\"\n";
    let (name, brackets) = ("x".repeat(2000), "[".repeat(1_000_000));
    for (file, text, cause) in [
        (
            "a.scenario",
            format!("{scenario}repeat 20000000 new_fde dbg"),
            "too large",
        ),
        (
            "a.scenario",
            format!("{scenario}repeat 1000000 add_AT_name null \"{name}\""),
            "too large",
        ),
        (
            "a.scenario",
            format!("{scenario}repeat 2 repeat 2 new_fde dbg"),
            "repeat",
        ),
        (
            "a.scenario",
            format!("{scenario}producer_init flags={brackets}"),
            "",
        ),
        (
            "a.recording",
            format!("{recording}0-999999999999 pointer new"),
            "too large",
        ),
        (
            "a.recording",
            format!("{recording}20000001 pointer new"),
            "past the limit",
        ),
    ] {
        sandbox.write(file, text);
        let refusal = capped(&sandbox, &format!("check {file}")).refuses(&format!("{file}:4: "));
        assert!(refusal.refuses(cause).stderr.len() < 1000);
    }
}

#[test]
fn a_lack_of_memory_is_trouble_and_no_crash() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "large.scenario",
        format!("{UNIT}repeat 19000000 new_fde dbg"),
    );
    capped(&sandbox, "export large.scenario --as c").refuses("memory");
}

#[test]
fn nesting_does_not_use_the_stack() {
    let sandbox = Sandbox::new();
    let nest =
        "die = new_die dbg label parent=root\nrepeat 20000 die = new_die dbg label parent=die";
    sandbox.write(
        "deep.scenario",
        UNIT.replace("add_AT_name root \"a.c\"", nest),
    );
    let run = |arguments| {
        sandbox
            .lockstep_under("prlimit --stack=300000", arguments)
            .exits(0)
    };
    run("show deep.scenario").prints("verdict: right");
    run("export deep.scenario --as object --out deep.o");
    let imported = run("import deep.o --out imported --json").json();
    assert!(imported["statements"].as_u64() > Some(20_000));
}

#[test]
fn a_short_scenario_that_reads_without_end_is_refused() {
    let sandbox = Sandbox::new();
    let name = "x".repeat(1 << 16);
    let lines = format!(
        "lockstep uwx 1\nfunction 0x1000 name=\"{name}\"\ninit_context 0x1000\nrepeat 100000 get_sym_info\n"
    );
    sandbox.write("endless.scenario", lines);
    (sandbox.lockstep("check endless.scenario"))
        .refuses("endless.scenario: too large: what its calls give is over the limit of 5");
}
