//! Loading libraries, and surviving what they do.

use lockstep::ApiName::{Dwarf, Uwx};
use object::{Object, ObjectSymbol};

use crate::support::{Ended, Sandbox, UNIT, WRONG_CONSTANT, our_library};

/// Checks [`UNIT`] against a producer that runs this C statement in `dwarf_add_AT_name`.
fn check_producer_that_does(statement: &str, flags: &str) -> Ended {
    let sandbox = Sandbox::new();
    let source = format!(
        "Dwarf_P_Attribute dwarf_add_AT_name(Dwarf_P_Die die, char *name, Dwarf_Error *err) {{
            {statement};
            return REAL(dwarf_add_AT_name)(die, name, err);
        }}"
    );
    sandbox.plant("planted.so", Dwarf, &source);
    sandbox.write("unit.scenario", UNIT);
    sandbox.lockstep(&format!("check unit.scenario --oracle planted.so {flags}"))
}

#[test]
fn a_planted_fault_in_the_producer_is_a_finding_with_a_diff() {
    let sandbox = Sandbox::new();
    sandbox.plant("planted.so", Dwarf, WRONG_CONSTANT);
    sandbox.write("unit.scenario", UNIT);
    let ended = sandbox
        .lockstep("check unit.scenario --oracle planted.so")
        .exits(1);
    let ended =
        ended.prints("unit.scenario:5: add_AT_unsigned_const: change of meaning in .debug_info");
    let ended = ended.prints("planted.so is wrong at line 5, says gimli");
    let ended = ended.prints("replay: lockstep show unit.scenario --oracle planted.so");
    let changed: Vec<_> = ended
        .stdout
        .lines()
        .filter(|line| line.starts_with("  - ") || line.starts_with("  + "))
        .collect();
    assert!(
        matches!(changed[..], [old, new] if old.contains("256") && new.contains("257")),
        "{changed:?}"
    );
}

#[test]
fn a_planted_fault_in_the_unwinder_fails_the_corpus() {
    let sandbox = Sandbox::new();
    let flipped_bit = "
        int uwx_get_reg(struct uwx_env *env, int id, uint64_t *value) {
            int status = REAL(uwx_get_reg)(env, id, value);
            if (status == UWX_OK && id == UWX_REG_BR(3) && value) *value ^= 1ull << 40;
            return status;
        }";
    sandbox.plant("planted.so", Uwx, flipped_bit);
    let report = sandbox
        .lockstep("check --oracle planted.so --json")
        .exits(1)
        .json();
    for finding in report["findings"].as_array().unwrap() {
        let rows = finding["diff"][0]["rows"].as_array().unwrap().iter();
        let mut changed = rows.filter(|row| row[0] != "both").peekable();
        assert!(changed.peek().is_some());
        assert!(
            changed.all(|row| row[1].as_str().unwrap().contains("b3")),
            "{finding:#}"
        );
    }
}

#[test]
fn a_crash_is_a_finding_with_what_the_library_said() {
    let ended =
        check_producer_that_does(r#"fputs("\033[2Jlast words\n", stderr); abort()"#, "").exits(1);
    let ended = ended
        .prints("unit.scenario:4: crash in add_AT_name")
        .prints("SIGABRT");
    assert!(!ended.prints("\\u{1b}[2Jlast words").stdout.contains('\x1b'));
}

#[test]
fn an_exit_is_a_crash_whatever_its_status() {
    check_producer_that_does("exit(0)", "")
        .exits(1)
        .prints("crash in add_AT_name");
}

#[test]
fn a_hang_is_a_finding_whether_it_spins_or_sleeps() {
    for statement in ["for (;;)", "pause()"] {
        let statement = format!(r#"if (name && *name == 'a' && name[1] == '.') {statement}"#);
        check_producer_that_does(&statement, "--timeout 0.3")
            .exits(1)
            .prints("hang in add_AT_name");
    }
}

#[test]
fn memory_is_capped() {
    check_producer_that_does("if (!malloc(8ull << 30)) abort()", "")
        .exits(1)
        .prints("crash in add_AT_name");
}

#[test]
fn a_library_may_use_the_standard_streams() {
    check_producer_that_does(r#"puts("noise"); fflush(stdout); getchar()"#, "").exits(0);
}

#[test]
fn a_library_that_cannot_be_used_is_named_with_the_cause() {
    let sandbox = Sandbox::new();
    sandbox
        .lockstep("check --oracle libdwarf.so")
        .refuses("cannot use libdwarf.so: No such file");
    sandbox.write("text.so", "not a library, though long enough to be one");
    sandbox
        .lockstep("check --oracle text.so")
        .refuses("it is not a shared library");
    sandbox.link("uwx.so", &our_library(Uwx));
    sandbox
        .lockstep("fuzz dwarf --oracle uwx.so")
        .refuses("uwx.so implements the uwx API, not dwarf");
    for (source, cause) in [
        ("int other;", "it implements none of the APIs"),
        (
            "void uwx_init(void) {} void uwx_step(void) {}",
            "missing symbol: ",
        ),
        (
            "void absent(void); void f(void) { absent(); }",
            "undefined symbol: absent",
        ),
        (
            "__attribute__((constructor)) void f(void) { __builtin_trap(); }",
            "loading it ended the worker",
        ),
    ] {
        sandbox.write("bad.c", source);
        sandbox.run("cc", "-shared -fPIC bad.c -o bad.so");
        sandbox.lockstep("check --oracle bad.so").refuses(cause);
    }
}

#[test]
fn comparing_nothing_is_not_a_success() {
    let sandbox = Sandbox::new();
    sandbox.link("uwx.so", &our_library(Uwx));
    sandbox.write("unit.scenario", UNIT);
    sandbox.write("empty.scenario", "lockstep uwx 1\n");
    sandbox.write("folder/notes.txt", "");
    sandbox
        .lockstep("check unit.scenario --oracle uwx.so")
        .prints("skipped 1 scenario")
        .refuses("nothing was compared");
    sandbox
        .lockstep("check empty.scenario --oracle uwx.so")
        .refuses("nothing was compared");
    sandbox
        .lockstep("check folder --oracle uwx.so")
        .refuses("there is no .scenario or .known file in folder");
}

#[test]
fn a_syntax_error_names_file_line_and_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("typo.scenario", UNIT.replace("add_AT_name", "add_AT_nmae"));
    sandbox
        .lockstep("show typo.scenario")
        .refuses("typo.scenario:4: unknown statement `add_AT_nmae`; did you mean `add_AT_name`?");
}

/// Otherwise an oracle's calls to its own functions would reach the reference.
#[test]
fn the_program_exports_no_function_of_either_api() {
    let bytes = std::fs::read(env!("CARGO_BIN_EXE_lockstep")).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let is_of_an_api = |name: &&str| name.starts_with("dwarf_") || name.starts_with("uwx_");
    assert!(
        file.symbols()
            .filter_map(|symbol| symbol.name().ok())
            .any(|name| is_of_an_api(&name))
    );
    let exported: Vec<_> = file
        .dynamic_symbols()
        .filter_map(|symbol| symbol.name().ok())
        .filter(is_of_an_api)
        .collect();
    assert_eq!(exported, [""; 0]);
}
