//! The command line: one module for each command.

mod abi;
mod backtrace;
mod check;
mod completions;
mod export;
mod fuzz;
mod import;
mod options;
mod promote;
mod record;
mod show;
mod shrink;
mod terminal;

use std::process::ExitCode;
use std::sync::Arc;

use clap::{Parser, Subcommand};
use lockstep::text::printable;
use signal_hook::consts::SIGABRT;
use signal_hook::flag::register_conditional_shutdown;

/// A differential tester for elftoolchain's DWARF producer and HP's IA-64 unwinder.
///
/// Exit status: 0 if all agrees, known divergences aside; 1 if there is a finding; 2 if the
/// command could not do its job.
#[derive(Parser)]
#[command(version, max_term_width = 100)]
#[command(after_help = "Examples:
  lockstep check                             the built-in corpus against its recordings
  lockstep check --oracle ./libdwarf.so      the same against a live library
  lockstep fuzz uwx --oracle ./libuwx.so     a campaign of one minute")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Arguments),
    Fuzz(fuzz::Arguments),
    Show(show::Arguments),
    Shrink(shrink::Arguments),
    Promote(promote::Arguments),
    Import(import::Arguments),
    Record(record::Arguments),
    Export(export::Arguments),
    Backtrace(backtrace::Arguments),
    Abi(abi::Arguments),
    Completions(completions::Arguments),
}

/// How a command that did its job ends.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Success = 0,
    Finding = 1,
}

/// The exit status of a command that could not do its job.
const TROUBLE: u8 = 2;

pub fn main() -> ExitCode {
    // Rust reports a failed allocation and aborts. That too is a job not done, and no finding.
    _ = register_conditional_shutdown(SIGABRT, TROUBLE.into(), Arc::new(true.into()));
    let outcome = match Arguments::parse().command {
        Command::Check(arguments) => arguments.run(),
        Command::Fuzz(arguments) => arguments.run(),
        Command::Show(arguments) => arguments.run(),
        Command::Shrink(arguments) => arguments.run(),
        Command::Promote(arguments) => arguments.run(),
        Command::Import(arguments) => arguments.run(),
        Command::Record(arguments) => arguments.run(),
        Command::Export(arguments) => arguments.run(),
        Command::Backtrace(arguments) => arguments.run(),
        Command::Abi(arguments) => arguments.run(),
        Command::Completions(arguments) => arguments.run(),
    };
    ExitCode::from(outcome.map_or_else(
        |error| {
            terminal::note(format_args!(
                "lockstep: {}",
                printable(&format!("{error:#}"))
            ));
            TROUBLE
        },
        |status| status as u8,
    ))
}
