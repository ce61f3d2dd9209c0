//! The references under two probe programs that were written apart from this project.

use std::fs;
use std::path::Path;

use lockstep::ApiName;

use crate::support::{Sandbox, our_library, outside};

/// Builds an API's probe, and gives a way to run it on our library.
fn probe<'a>(sandbox: &'a Sandbox, material: &Path, api: ApiName) -> impl Fn(&str) -> String + 'a {
    sandbox.link("probe.c", &material.join(format!("probes/{api}_probe.c")));
    sandbox.link("ours.so", &our_library(api));
    sandbox.run("cc", "-O1 probe.c -o probe -ldl");
    |arguments| {
        sandbox
            .run(sandbox.path("probe"), &format!("./ours.so {arguments}"))
            .stdout
    }
}

/// Runs the probe that was built under Valgrind, which must find nothing.
fn clean_under_valgrind(sandbox: &Sandbox, options: &str, arguments: &str) -> String {
    let arguments = format!("--quiet --error-exitcode=1 {options} ./probe ./ours.so {arguments}");
    let ended = sandbox.run("valgrind", &arguments);
    // The probes work in child processes, whose reports do not set the status.
    assert!(!ended.stderr.contains("=="), "{}", ended.stderr);
    ended.stdout
}

#[track_caller]
fn assert_all_ok(lines: &str, count: usize) {
    assert_eq!(
        lines
            .lines()
            .filter(|line| line.split_whitespace().any(|word| word == "ok"))
            .count(),
        count,
        "{lines}"
    );
}

#[test]
fn the_producer_gives_the_digests_of_the_original() {
    let Some(material) = outside("LOCKSTEP_MATERIAL", "the producer's probe") else {
        return;
    };
    let sandbox = Sandbox::new();
    let run = probe(&sandbox, &material, ApiName::Dwarf);
    assert_eq!(
        run("digest 1 500"),
        fs::read_to_string(material.join("recorded/elftoolchain-seeds-1-500.digest")).unwrap()
    );
    assert_all_ok(&run("defects"), 48);
    clean_under_valgrind(&sandbox, "--leak-check=full", "digest 1 5");
}

#[test]
fn the_unwinder_gives_the_digests_of_the_original() {
    let Some(material) = outside("LOCKSTEP_MATERIAL", "the unwinder's probe") else {
        return;
    };
    let sandbox = Sandbox::new();
    let run = probe(&sandbox, &material, ApiName::Uwx);
    for table in ["hpux-bash", "hpux-curl", "linux-bash"] {
        sandbox.unpack_table(&material, table);
        let recorded =
            fs::read_to_string(material.join(format!("recorded/libuwx-{table}.seed1.digest")));
        assert_eq!(run(&format!("digest {table} 1")), recorded.unwrap());
    }
    // These checks do not free their environments.
    assert_all_ok(&clean_under_valgrind(&sandbox, "", "defects"), 38);
    assert_all_ok(&clean_under_valgrind(&sandbox, "", "contract"), 13);
}
