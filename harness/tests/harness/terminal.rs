//! The command's habits on a terminal and in a pipe.

use std::process::Stdio;

use lockstep::ApiName::Dwarf;

use crate::support::{Ended, Sandbox, UNIT, WRONG_CONSTANT};

const LOCKSTEP: &str = env!("CARGO_BIN_EXE_lockstep");
const CHECK: &str = "check unit.scenario --oracle bad.so";
const RED: &str = "\x1b[31m";

fn with_a_finding() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("unit.scenario", UNIT);
    sandbox.plant("bad.so", Dwarf, WRONG_CONSTANT);
    sandbox
}

#[test]
fn colour_and_a_bar_are_for_terminals_only() {
    let sandbox = with_a_finding();
    let piped = sandbox.lockstep(CHECK).exits(1);
    assert!(
        !piped.stdout.contains('\x1b') && piped.stderr.is_empty(),
        "{piped:?}"
    );

    let on_terminal = |no_color| {
        let mut script = sandbox.command("script", "--quiet --return /dev/null --command");
        script
            .arg(format!("\"$LOCKSTEP\" {CHECK}"))
            .env("LOCKSTEP", LOCKSTEP);
        script.env("TERM", "xterm").env("NO_COLOR", no_color);
        Ended::of(&mut script).exits(1)
    };
    on_terminal("").prints(RED).prints("/1 scenarios");
    assert!(
        !on_terminal("1")
            .prints("DW_AT_byte_size 257")
            .stdout
            .contains(RED)
    );
}

#[test]
fn a_closed_pipe_ends_quietly_and_keeps_the_status() {
    let sandbox = with_a_finding();
    for (arguments, status) in [
        (CHECK, 1),
        ("show unit.scenario", 0),
        ("completions zsh", 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = sandbox.command(LOCKSTEP, arguments);
        let ended = Ended::of(command.stdout(Stdio::from(writer))).exits(status);
        assert_eq!(ended.stderr, "");
    }
}

#[test]
fn the_help_of_every_command_has_examples() {
    let sandbox = Sandbox::new();
    let help = sandbox
        .lockstep("--help")
        .exits(0)
        .prints("Examples:")
        .stdout;
    let list = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let list = list
        .take_while(|line| !line.is_empty())
        .filter(|line| !line.starts_with("   "));
    let commands: Vec<_> = list
        .filter_map(|line| line.split_whitespace().next())
        .collect();
    assert!(commands.contains(&"check"), "{help}");
    for command in commands.into_iter().filter(|&command| command != "help") {
        let ended = sandbox.lockstep(&format!("{command} --help")).exits(0);
        ended
            .prints("Example")
            .prints(&format!(":\n  lockstep {command}"));
    }
}

#[test]
fn bash_completes_an_option() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "completions",
        sandbox.lockstep("completions bash").exits(0).stdout,
    );
    let mut bash = sandbox.command("bash", "-c");
    bash.arg(
        "source ./completions; COMP_WORDS=(lockstep check --ju); COMP_CWORD=2
        _lockstep lockstep --ju check; echo \"${COMPREPLY[@]}\"",
    );
    assert_eq!(Ended::of(&mut bash).exits(0).stdout, "--junit\n");
}
