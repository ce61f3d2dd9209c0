//! `export --as c`.

use std::path::Path;
use std::time::{Duration, Instant};

use lockstep::api::Focus;
use lockstep::cases::generate;
use lockstep::corpus::Corpus;
use lockstep::uwx::Uwx;
use lockstep::{Api, ApiName, Scenario, Transcript};

use super::{FAULTS, FUNCTION};
use crate::support::{Ended, Sandbox, catalogue, one_line, our_library, outside, repository};

/// Compiles a scenario's reproducer with no warning, and runs it with a library.
fn reproduce(sandbox: &Sandbox, scenario: &Scenario<Uwx>, library: &Path) -> Ended {
    sandbox.write(
        "bug.c",
        Uwx::reproducer(scenario, &Transcript::of_reference(scenario)),
    );
    let mut cc = sandbox.command("cc", "-std=c99 -Wall -Wextra -Werror bug.c -o bug -I");
    cc.arg(repository().join("reference/uwx-c/include"));
    // A planted library leaves most functions to the one that it needs.
    cc.arg("-Wl,--copy-dt-needed-entries").arg(library);
    for folder in [library, &our_library(ApiName::Uwx)].map(|path| path.parent().unwrap()) {
        cc.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(folder);
    }
    Ended::of(&mut cc).exits(0);
    Ended::of(
        sandbox
            .command(sandbox.path("bug"), "")
            .env_remove("LD_LIBRARY_PATH"),
    )
}

#[track_caller]
fn passes(scenario: &Scenario<Uwx>) {
    reproduce(&Sandbox::new(), scenario, &our_library(ApiName::Uwx))
        .exits(0)
        .prints("All is as expected");
}

#[test]
fn our_library_passes_those_of_the_corpus() {
    let corpus = Corpus::built_in().unwrap();
    let known =
        |source: &&lockstep::corpus::Source| source.path.parent().unwrap().ends_with("known");
    let (examples, scenarios): (Vec<_>, Vec<_>) = corpus.scenarios(ApiName::Uwx).partition(known);
    for source in scenarios.into_iter().chain(examples.into_iter().step_by(8)) {
        passes(&source.scenario().unwrap());
    }
}

#[test]
fn our_library_passes_those_of_generated_scenarios() {
    (0..10).for_each(|number| passes(&generate(0, number, Focus::Everything).unwrap()));
}

#[test]
fn a_faulty_library_fails_with_a_message() {
    let sandbox = Sandbox::new();
    for (_, message, source) in FAULTS {
        sandbox.plant("faulty.so", ApiName::Uwx, source);
        reproduce(
            &sandbox,
            &FUNCTION.parse().unwrap(),
            &sandbox.path("faulty.so"),
        )
        .exits(1)
        .prints(message);
    }
}

#[test]
fn libuwx_fails_that_of_each_of_its_defects() {
    let Some(original) = outside("LOCKSTEP_LIBUWX", "reproducers of libuwx's defects") else {
        return;
    };
    for known in catalogue::<Uwx>()
        .iter()
        .filter(|known| known.notes.dialect.is_none())
    {
        let ended = reproduce(
            &Sandbox::new(),
            &known.source.scenario().unwrap(),
            &original,
        );
        assert_ne!(ended.status, Some(0), "{}", known.name);
    }
}

#[test]
fn names_stay_data() {
    let name = r#""*/ \"); exit(3); /* ??/ %n \n\x1b\\""#;
    let text = format!(
        "lockstep uwx 1\nmodule 0 name={name}\nfile 0\nsymbol {name} 0\nget_sym_info\nfind_symbol 0 0"
    );
    passes(&text.parse().unwrap());
}

#[test]
fn many_stops_in_a_large_memory_take_linear_time() {
    let (words, stops) = ("1 ".repeat(80_000), "init_context 0;".repeat(20_000));
    let scenario = one_line(&format!("memory 0x1000 [{words}]; {stops}"));
    let (expected, start) = (Transcript::of_reference(&scenario), Instant::now());
    let program = Uwx::reproducer(&scenario, &expected);
    assert!(start.elapsed() < Duration::from_secs(15));
    assert_eq!(program.matches("PUT(STACK, ").count(), 80_000);
}
