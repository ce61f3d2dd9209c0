//! Files are written whole or not at all, and only when asked. Workers end with their parent.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, Instant};

use lockstep::ApiName::Dwarf;

use crate::backtrace::process::Process;
use crate::support::{Ended, Sandbox, UNIT, WRONG_CONSTANT, repository};

/// The system kills a program when it writes the 61st byte of a file.
const KILLED: &str = "prlimit --core=0 --fsize=60:";
/// That write fails, as on a full disk.
const DISK_FULL: &str = "env --ignore-signal=XFSZ prlimit --fsize=60:";
const THE_USERS: &str = "what the user wrote\n";

/// Each command that writes a file, and that file.
const WRITERS: [(&str, &str); 10] = [
    ("check corpus/uwx/hello.scenario --junit out/a", "out/a"),
    ("check corpus/uwx/hello.scenario --markdown out/a", "out/a"),
    ("check corpus/uwx/hello.scenario --html out/a", "out/a"),
    (
        "check unit.scenario --oracle bad.so --save-expect out/a",
        "out/a",
    ),
    ("shrink unit.scenario --oracle bad.so --out out/a", "out/a"),
    ("export unit.scenario --as c --out out/a", "out/a"),
    ("backtrace app core --sysroot root --save out/a", "out/a"),
    (
        "record unit.scenario --oracle bad.so --out out",
        "out/bad.recording",
    ),
    ("import unit.o --out out", "out/unit-o-1-a-c.scenario"),
    ("promote unit.scenario --out out", "out/dwarf/unit.scenario"),
];

/// A folder with all that the writers read.
fn inputs() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("unit.scenario", UNIT);
    sandbox.plant("bad.so", Dwarf, WRONG_CONSTANT);
    sandbox
        .lockstep("export unit.scenario --as object --out unit.o")
        .exits(0);
    let mut process = Process::new(&sandbox, false);
    process.spawn(&["main"]);
    sandbox.write("core", process.core());
    sandbox
}

fn files_in(sandbox: &Sandbox, folder: &str) -> usize {
    let entries = walkdir::WalkDir::new(sandbox.path(folder)).into_iter();
    entries
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .count()
}

#[track_caller]
fn assert_done(ended: Ended) {
    assert!(matches!(ended.status, Some(0 | 1)), "{ended:?}");
}

#[test]
fn a_file_of_the_user_is_replaced_only_with_force() {
    let sandbox = inputs();
    for (command, file) in WRITERS {
        sandbox.write(file, THE_USERS);
        sandbox.lockstep(command).refuses("it exists; give --force");
        assert_eq!(sandbox.read(file), THE_USERS, "{command}");
        assert_done(sandbox.lockstep(&format!("{command} --force")));
        assert_ne!(sandbox.read(file), THE_USERS, "{command}");
    }
}

#[test]
fn a_full_disk_or_a_kill_leaves_the_old_file_or_none() {
    let sandbox = inputs();
    for (command, file) in WRITERS {
        sandbox
            .lockstep_under(DISK_FULL, command)
            .refuses(&format!("cannot write {file}"));
        assert_eq!(files_in(&sandbox, "out"), 0, "{command}");
        sandbox.write(file, THE_USERS);
        let killed = sandbox.lockstep_under(KILLED, &format!("{command} --force"));
        assert_eq!(
            (killed.status, &*sandbox.read(file)),
            (None, THE_USERS),
            "{command}"
        );
        fs::remove_dir_all(sandbox.path("out")).unwrap();
    }
}

#[test]
fn a_report_replaces_an_earlier_one_and_keeps_its_link_and_permissions() {
    let sandbox = Sandbox::new();
    for option in ["--junit", "--markdown", "--html"] {
        let file = sandbox.write(&format!("real{option}"), "");
        fs::set_permissions(&file, Permissions::from_mode(0o600)).unwrap();
        sandbox.link(&format!("link{option}"), &file);
        for name in ["hello", "labels"] {
            let check = format!("check corpus/uwx/{name}.scenario {option} link{option}");
            sandbox.lockstep(&check).exits(0);
        }
        assert_ne!(file.metadata().unwrap().len(), 0);
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn a_pipe_is_written_to() {
    let sandbox = Sandbox::new();
    sandbox.write("unit.scenario", UNIT);
    sandbox
        .lockstep("export unit.scenario --as c --out /dev/stdout")
        .exits(0)
        .prints("main(");
}

#[test]
fn a_campaign_takes_no_file_of_the_user_for_its_own() {
    for file in [
        "progress.svg",
        "campaign.json",
        "pending/mine.scenario",
        "pool/mine.scenario",
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(file, THE_USERS);
        let name = file.split('/').next().unwrap();
        sandbox
            .lockstep("fuzz dwarf --cases 1 --out .")
            .refuses(name);
        assert_eq!(
            (files_in(&sandbox, ""), &*sandbox.read(file)),
            (1, THE_USERS)
        );
    }
}

#[test]
fn a_campaign_goes_on_after_a_full_disk_or_a_kill() {
    let campaign = "fuzz dwarf --oracle bad.so --seed 1 --cases 100 --jobs 1 --json";
    let sandbox = Sandbox::new();
    sandbox.plant_named("bad.so", Dwarf, "wide_relocation_called_narrow");
    // The write that fails is a later one each time.
    for bytes in [60, 200, 3000] {
        let limit = |wrapper: &str| wrapper.replace("60", &bytes.to_string());
        sandbox
            .lockstep_under(&limit(DISK_FULL), campaign)
            .refuses("cannot write findings");
        assert_eq!(
            sandbox.lockstep_under(&limit(KILLED), campaign).status,
            None
        );
    }
    let summary = sandbox.lockstep(campaign).exits(1).json();
    assert_eq!(summary["findings"].as_array().unwrap().len(), 1);
}

/// A text with a byte order mark, CR LF, blank lines, tabs and no last newline.
fn as_saved_elsewhere(text: &str) -> String {
    let lines = text.lines().map(|line| match line.contains('"') {
        true => format!("\t{line}\t"),
        false => line.replace(' ', "\t"),
    });
    format!("\u{feff}{}", Vec::from_iter(lines).join("\r\n\r\n"))
}

#[test]
fn how_a_file_was_saved_changes_no_result() {
    let [plain, other] = [str::to_owned, as_saved_elsewhere].map(|save| {
        let sandbox = Sandbox::new();
        for file in [
            "dwarf/hello.scenario",
            "dwarf/known/line-row-doubled.known",
            "dwarf/elftoolchain.recording",
            "uwx/machine-calls.scenario",
            "uwx/known/chained-save.known",
            "uwx/libuwx.recording",
        ] {
            let text = fs::read_to_string(repository().join("corpus").join(file)).unwrap();
            sandbox.write(&format!("mine/{file}"), save(&text));
        }
        sandbox.lockstep("check mine --verbose").exits(0).stdout
    });
    assert!(plain.contains("mine/uwx/libuwx.recording"), "{plain}");
    assert_eq!(plain, other);
}

/// Waits until something is so, for at most ten seconds.
#[track_caller]
fn eventually(is_so: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(10));
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn a_worker_that_is_stuck_in_a_library_ends_with_its_parent() {
    let sandbox = Sandbox::new();
    let stuck = r#"Dwarf_P_Attribute dwarf_add_AT_name(Dwarf_P_Die die, char *name, Dwarf_Error *err) {
        char stat[64];
        sprintf(stat, "/proc/%d/stat", getpid());
        symlink(stat, "worker");
        sleep(60);
        return NULL;
    }"#;
    sandbox.plant("stuck.so", Dwarf, stuck);
    let arguments = "check --oracle stuck.so --timeout 60";
    let mut parent = sandbox
        .command(env!("CARGO_BIN_EXE_lockstep"), arguments)
        .spawn()
        .unwrap();
    // A process that has ended stays as a zombie until someone asks after it.
    let worker_lives =
        || fs::read_to_string(sandbox.path("worker")).is_ok_and(|stat| !stat.contains(") Z "));
    eventually(worker_lives);
    parent.kill().unwrap();
    parent.wait().unwrap();
    eventually(|| !worker_lives());
}
