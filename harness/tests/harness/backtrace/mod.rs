//! `lockstep backtrace`, on cores that the tests make and on those of simulated runs.

pub mod process;
mod samples;

use lockstep::ApiName;
use lockstep::backtrace::{Backtrace, Detail};
use lockstep_uwx::add_to_bsp;
use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use self::process::*;
use crate::support::{Ended, Sandbox, config, our_library, outside};

/// A process with one thread that has made these calls.
fn process(calls: &[&str]) -> (Sandbox, Process) {
    let sandbox = Sandbox::new();
    let mut process = Process::new(&sandbox, false);
    process.spawn(calls);
    (sandbox, process)
}

fn walk(sandbox: &Sandbox, core: &[u8], flags: &str) -> Ended {
    sandbox.write("core", core);
    sandbox.lockstep(&format!("backtrace app core --sysroot root {flags}"))
}

fn number(hex: &Value) -> u128 {
    u128::from_str_radix(&hex.as_str().unwrap()[2..], 16).unwrap()
}

fn functions(frames: &Value) -> String {
    let frames = frames.as_array().unwrap().iter();
    let names = frames.map(|frame| frame["function"].as_str().unwrap_or("?"));
    names.collect::<Vec<_>>().join(" ")
}

/// Walks a process to the end, and holds each thread's frames against the truth.
#[track_caller]
fn walk_truly(sandbox: &Sandbox, process: &Process, flags: &str) -> Value {
    let ended = walk(sandbox, &process.core(), &format!("--json {flags}")).exits(0);
    let report = ended.json();
    let threads = report["threads"].as_array().unwrap();
    assert_eq!(threads.len(), process.threads.len());
    for (found, truth) in threads.iter().zip(&process.threads) {
        let frames = found["frames"].as_array().unwrap().iter().rev();
        let frames = frames.map(|it| ["ip", "sp", "bsp"].map(|key| number(&it[key]) as u64));
        assert_eq!(frames.collect::<Vec<_>>(), truth.frames);
    }
    assert_eq!(report["frames"], threads[0]["frames"]);
    assert_eq!(ended.stderr, "");
    report
}

/// The walk gives these functions, and then stops for this reason.
#[track_caller]
fn stops(sandbox: &Sandbox, core: &[u8], chain: &str, reason: &str) {
    let report = walk(sandbox, core, "--json").exits(1).json();
    assert_eq!(functions(&report["frames"]), chain);
    let stopped = report["threads"][0]["stopped"].as_str().unwrap();
    assert!(stopped.contains(reason), "{stopped}");
}

#[test]
fn every_thread_is_walked_through_libraries_wherever_the_program_was_loaded() {
    for movable in [false, true] {
        let sandbox = Sandbox::new();
        let mut process = Process::new(&sandbox, movable);
        process.spawn(&["main", "sine", "work", "leaf"]);
        process.spawn(&["sine"; 40]);
        let report = walk_truly(&sandbox, &process, "--registers");
        let (frames, second) = (&report["frames"], &report["threads"][1]);
        assert_eq!(functions(frames), "leaf work sine main _start");
        assert_eq!(frames[2]["module"], "/lib/libm.so");
        assert_eq!(frames[2]["offset"], "0x60");
        assert_eq!(number(&frames[2]["cfm"]), CFM.into());
        assert_eq!(
            (&second["id"], &second["signal"]),
            (&json!(101), &json!(11))
        );
        for depth in 0..=40 {
            let registers = &second["frames"][40 - depth]["registers"];
            let found = ["r4", "ar.lc", "f2"].map(|name| number(&registers[name]));
            assert_eq!(found, [depth as u128, depth as u128, 2 << 64 | 2]);
            assert_eq!(registers["r8"].is_string(), depth == 40, "r8 is scratch");
        }
    }
}

#[test]
fn the_slot_comes_from_psr_or_from_ip() {
    for (word, bits) in [(PSR, 2 << 41), (IP, 2)] {
        let (sandbox, mut process) = process(&["main"]);
        process.thread().words[word] |= bits;
        process.thread().frames[1][0] += 2;
        walk_truly(&sandbox, &process, "");
    }
}

#[test]
fn a_walk_goes_through_signal_frames_on_any_backing_store() {
    for dirty in [0, 2, 9, 70] {
        let (sandbox, mut process) = process(&["work"; 20]);
        process.call("leaf");
        process.signal(dirty);
        process.call("sine");
        process.signal(dirty.min(3));
        let report = walk_truly(&sandbox, &process, "--registers");
        let frames = &report["frames"];
        assert!(functions(frames).starts_with("handler sigtramp sine handler sigtramp leaf work"));
        assert_eq!(frames[4]["signal_frame"], true);
        let registers = &frames[5]["registers"];
        assert_eq!(["r4", "r8"].map(|id| number(&registers[id])), [20, 0x88]);
        // The leaf has two registers, and the five of its caller lie below them.
        let nats = frames[6]["nat"].as_array().unwrap().len();
        assert_eq!(nats as i32, (dirty - 2).clamp(0, 5));
    }
}

#[test]
fn nat_bits_that_were_not_yet_collected_come_from_rnat() {
    let (sandbox, mut process) = process(&["main", "work"]);
    let thread = process.thread();
    // Only main's copy of r4, the eighth register, is both clean and marked.
    thread.words[BSPSTORE] = thread.frames[2][2];
    thread.words[RNAT] = 1 << 7 | 1 << 12;
    let frames = &walk_truly(&sandbox, &process, "--registers")["frames"];
    let nats = [0, 1, 2].map(|index| frames[index]["nat"].clone());
    assert_eq!(nats, [json!([]), json!(["r34"]), json!(["r4"])]);
}

#[test]
fn a_call_through_a_null_pointer_has_its_callers() {
    let (sandbox, mut process) = process(&["main", "leaf"]);
    (process.thread().words[IP], process.thread().frames[2][0]) = (0, 0);
    let report = walk_truly(&sandbox, &process, "");
    assert_eq!(functions(&report["frames"]), "? main _start");
}

#[test]
fn a_function_without_a_symbol_does_not_borrow_one() {
    let (sandbox, process) = process(&["main", "work", "leaf"]);
    sandbox.run("ia64-linux-gnu-strip", "-N work -N leaf app");
    let report = walk_truly(&sandbox, &process, "");
    assert_eq!(functions(&report["frames"]), "? ? main _start");
}

#[test]
fn a_library_that_is_missing_or_another_ends_the_walk_in_it() {
    let (sandbox, mut process) = process(&["main", "sine", "work"]);
    process.library_path = "/../root/lib/libm.so".into();
    stops(&sandbox, &process.core(), "work ?", "is --sysroot right?");
    process.library_path = "/lib/libm.so (deleted)".into();
    walk_truly(&sandbox, &process, "");
    link(&sandbox, "root/lib/libm.so", "-shared", &program(&[]));
    stops(&sandbox, &process.core(), "work ?", "not the build");
    process.library_path = "/lib/\x1b[2J\n".into();
    let ended = walk(&sandbox, &process.core(), "").exits(1);
    ended.prints("in ?? (/lib/\\u{1b}[2J\\n)");
}

#[test]
fn a_damaged_stack_gives_the_frames_above_the_damage_and_the_reason() {
    let (sandbox, process) = process(&["main", "work", "handler"]);
    let [ip, _, bsp] = process.threads[0].frames[2];
    let (whole, leaf) = ("handler work", process.code["leaf"]);
    for (saved, chain, reason) in [
        (
            [0x4141_4140, CFM],
            whole,
            "0x41414140 is not that of any code",
        ),
        ([ip + 4, CFM], whole, "is not that of any code"),
        ([0, 0], whole, "the return address is zero"),
        ([ip, 0], "handler work work", "leads back to itself"),
        (
            [ip, 96 << 7],
            "handler work work",
            "nothing is mapped there",
        ),
        ([leaf, CFM], "handler work leaf", "no unwind information"),
    ] {
        let mut damaged = process.clone();
        (damaged.memory).extend([0, 1].map(|n| add_to_bsp(bsp, n)).into_iter().zip(saved));
        stops(&sandbox, &damaged.core(), chain, reason);
    }
}

#[test]
fn a_core_that_is_cut_short_gives_what_it_holds() {
    let (sandbox, process) = process(&["main", "work"]);
    let core = process.core();
    // Without the memory stack, only ar.lc is lost.
    let ended = walk(&sandbox, &core[..core.len() - 0x1000], "--json -r").exits(0);
    assert!(ended.stderr.contains("warning: the core is cut short"));
    let frames = &ended.json()["frames"];
    assert_eq!(functions(frames), "work main _start");
    assert!(frames[1]["registers"]["ar.lc"].is_null() && frames[1]["registers"]["r4"] == "0x1");
    let before_stacks = &core[..core.len() - 2 * STACK_SIZE as usize];
    stops(&sandbox, before_stacks, "work", "the core is cut short");
    walk(&sandbox, &core[..0x300], "").refuses("no thread's registers: the core is cut short");
    walk(&sandbox, &core[..0x50], "").refuses("program headers are damaged or cut short");
}

#[test]
fn a_deep_stack_is_walked_up_to_the_limit() {
    let (sandbox, process) = process(&["work"; 20_000]);
    walk(&sandbox, &process.core(), "")
        .exits(0)
        .prints("#20000 ");
    let ended = walk(&sandbox, &process.core(), "--max-frames 3").exits(1);
    assert_eq!(ended.prints("than --max-frames").stdout.lines().count(), 5);
}

#[test]
fn wrong_files_are_refused_with_the_cause() {
    let (sandbox, process) = process(&["main"]);
    sandbox.write("core", process.core());
    sandbox.write("text", "a text");
    sandbox.link("host", env!("CARGO_BIN_EXE_lockstep").as_ref());
    link(&sandbox, "other", "", &program(&["more"]));
    link(
        &sandbox,
        "tableless",
        "",
        ".global _start; _start: nop.m 0\n",
    );
    for (files, cause) in [
        ("core app", "give the executable first"),
        (
            "app app",
            "app as a core: it is an ELF file, but not a core",
        ),
        ("core core", "core as the executable: it is a core file"),
        ("app text", "text as a core: it is not an ELF file"),
        ("app root", "it is not a regular file"),
        ("absent core", "absent as the executable: No such file"),
        ("host core", "another machine than IA-64"),
        ("code.o core", "it is not linked"),
        ("tableless core", "it has no unwind table"),
        ("other core", "the core is of another program"),
        ("app core --sysroot absent", "absent is not a folder"),
    ] {
        (sandbox.lockstep(&format!("backtrace {files}"))).refuses(cause);
    }
}

#[test]
fn no_damage_to_a_core_makes_a_walk_panic_or_run_on() {
    let (sandbox, mut process) = process(&["main", "sine", "leaf"]);
    process.signal(9);
    let core = process.core();
    let in_use = |at: &usize| core[*at..][..4] != [0; 4] || core[*at - 4..][..4] != [0; 4];
    let places: Vec<_> = (4..core.len() - 8).step_by(4).filter(in_use).collect();
    let word = prop_oneof![any::<u64>(), 0..0x400u64, Just(!0), Just(1 << 63)];
    let damage = prop::collection::vec((prop::sample::select(places), word), 1..12);
    let detail = Detail {
        registers: true,
        max_frames: 1000,
    };
    let outcome = TestRunner::new(config(200)).run(&damage, |damage| {
        let mut core = core.clone();
        for (at, word) in damage {
            core[at..][..8].copy_from_slice(&word.to_le_bytes());
        }
        let (app, root) = (sandbox.path("app"), sandbox.path("root"));
        if let Ok(found) = Backtrace::of(&app, &sandbox.write("core", core), &root, detail) {
            prop_assert!(found.threads.iter().all(|it| it.frames.len() < 100));
            found.scenario();
        }
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn an_oracle_is_compared_on_every_frame() {
    let (sandbox, mut process) = process(&["main", "sine", "leaf"]);
    process.signal(9);
    process.spawn(&["work"; 30]);
    sandbox.link("ours.so", &our_library(ApiName::Uwx));
    let ended = walk(&sandbox, &process.core(), "--oracle ours.so").exits(0);
    ended.prints("ours.so agrees on 37 of 37 frames");
    if let Some(libunwind) = outside("LOCKSTEP_LIBUNWIND", "a backtrace against libunwind") {
        sandbox.link("libunwind.so", &libunwind);
        let report = walk_truly(&sandbox, &process, "--oracle libunwind.so");
        assert_eq!(report["compared"], 36, "all but the signal frame");
    }
}

#[test]
fn an_oracle_that_differs_or_crashes_is_a_finding_beside_the_walk() {
    let (sandbox, process) = process(&["main", "sine", "work"]);
    for (fault, summary) in [("*value += 2", "ar.lc = 0x4"), ("abort()", "crash in walk")] {
        let source = format!(
            "int uwx_get_reg(struct uwx_env *env, int id, uint64_t *value) {{
                int status = REAL(uwx_get_reg)(env, id, value);
                if (status == UWX_OK && id == UWX_REG_AR_LC && *value == 2) {fault};
                return status;
            }}"
        );
        sandbox.plant("planted.so", ApiName::Uwx, &source);
        let flags = "--oracle planted.so --save walk.scenario";
        let ended = walk(&sandbox, &process.core(), flags).exits(1);
        ended.prints("in _start+0x60").prints(summary);
        let replayed = sandbox.lockstep("show walk.scenario --oracle planted.so");
        replayed.exits(1).prints(summary);
    }
}
