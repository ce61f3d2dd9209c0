//! The `lockstep` command.

mod cli;
mod coverage_hooks;

use std::process::ExitCode;

fn main() -> ExitCode {
    lockstep::worker::serve_if_asked();
    cli::main()
}
