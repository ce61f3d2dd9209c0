//! The commands in the manual, run as a reader would run them.

use std::fs;
use std::path::Path;
use std::process::Command;

use lockstep::ApiName::{Dwarf, Uwx};

use crate::support::{Ended, Sandbox, UNIT, WRONG_CONSTANT, our_library, outside, repository};

/// The lines of a page's `sh` blocks that start with `lockstep`.
fn commands(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let blocks = text.split("```sh\n").skip(1);
    let lines = blocks.flat_map(|block| block.split("```").next().unwrap().lines());
    lines
        .filter(|line| line.starts_with("lockstep "))
        .map(String::from)
        .collect()
}

/// A maintainer's folder: a producer with a fault, its last release, an unwinder and some tests.
fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    for folder in ["build", "last-release"] {
        fs::create_dir_all(sandbox.path(folder)).unwrap();
    }
    sandbox.plant_named("build/libdwarf.so", Dwarf, "constant_cut_to_32_bits");
    sandbox.link("last-release/libdwarf.so", &our_library(Dwarf));
    sandbox.link("build/libuwx.so", &our_library(Uwx));
    sandbox.write("test/corpus/unit.scenario", UNIT);
    sandbox.write("program.c", "int main(void) { return 0; }");
    sandbox.run("cc", "-g program.c -o program");
    sandbox
}

/// Each page's commands run in order, and none is refused. Campaigns are cut short.
fn follow(page: &str) {
    let (sandbox, commands) = (project(), commands(&repository().join(page)));
    assert!(!commands.is_empty());
    for command in commands {
        let command = command.split(" #").next().unwrap();
        let command = match command.split_once(" --cases ") {
            _ if !command.starts_with("lockstep fuzz") => command.to_owned(),
            Some((start, _)) => format!("{start} --cases 100"),
            None => format!("{command} --cases 100"),
        };
        let script = format!("lockstep() {{ \"$0\" \"$@\"; }}; {command}");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_lockstep")]);
        let ended = Ended::of(shell.current_dir(sandbox.path("")));
        assert!(
            matches!(ended.status, Some(0 | 1)),
            "{page}: {command}\n{}",
            ended.stderr
        );
    }
}

#[test]
fn the_commands_for_campaigns_run() {
    follow("docs/campaigns.md");
}

#[test]
fn the_commands_for_the_gate_run() {
    follow("docs/gate.md");
}

#[test]
fn the_recipe_for_bisecting_passes_over_broken_commits() {
    let page = fs::read_to_string(repository().join("docs/gate.md")).unwrap();
    let recipe = page
        .split("```sh\n")
        .find(|block| block.starts_with("git bisect"));
    let recipe = recipe.unwrap().split("```").next().unwrap();
    let sandbox = Sandbox::new();
    sandbox.plant("bad.so", Dwarf, WRONG_CONSTANT);
    sandbox.link("good.so", &our_library(Dwarf));
    sandbox.write("unit.scenario", UNIT);
    // One commit does not build, and one builds something that is no library.
    let script = format!(
        r#"set -e
        mkdir bin good project; cp good.so good/libdwarf.so
        echo 'exec "$LOCKSTEP" "$@" ../unit.scenario' >bin/lockstep; chmod +x bin/lockstep
        PATH=$PWD/bin:$PATH; cd project; git init; git config user.name a; git config user.email a@b
        for file in good.so absent.so unit.scenario good.so bad.so; do
            printf 'all:\n\tinstall -D ../%s build/libdwarf.so\n' $file >Makefile
            git add Makefile; git commit -m $file
        done
        git bisect start HEAD HEAD~4
        {recipe}
        git log -1 --format='first bad: %s' refs/bisect/bad"#
    );
    let mut shell = sandbox.command("sh", "-c");
    shell
        .arg(script)
        .env("LOCKSTEP", env!("CARGO_BIN_EXE_lockstep"));
    Ended::of(&mut shell).exits(0).prints("first bad: bad.so");
}

#[test]
fn the_finding_in_the_readme_is_what_the_command_prints() {
    let Some(original) = outside("LOCKSTEP_ELFTOOLCHAIN", "the README's finding") else {
        return;
    };
    let readme = fs::read_to_string(repository().join("README.md")).unwrap();
    let (_, session) = readme.split_once("```console\n$ lockstep ").unwrap();
    let (command, shown) = session.split_once('\n').unwrap();
    let shown = shown.split("```").next().unwrap();
    let sandbox = Sandbox::new();
    sandbox.link("libdwarf.so", &original);
    let ended = sandbox.lockstep(command).exits(1);
    ended.prints(shown.trim_end().trim_end_matches("  ..."));
}

#[test]
fn the_commands_for_the_judges_run() {
    follow("docs/judges-dwarf.md");
    follow("docs/judges-uwx.md");
}

#[test]
fn every_link_leads_to_a_file_and_the_readme_to_every_page() {
    let pages = fs::read_dir(repository().join("docs"))
        .unwrap()
        .map(|page| page.unwrap().path());
    let readme = repository().join("README.md");
    let index = fs::read_to_string(&readme).unwrap();
    for page in pages.chain([readme.clone()]) {
        let name = page.file_name().unwrap().to_str().unwrap();
        assert!(
            page == readme || index.contains(&format!("(docs/{name})")),
            "{name}"
        );
        for link in fs::read_to_string(&page).unwrap().split("](").skip(1) {
            let target = link.split([')', '#']).next().unwrap();
            let exists =
                target.starts_with("https:") || page.parent().unwrap().join(target).exists();
            assert!(exists, "{name}: {target}");
        }
    }
}
