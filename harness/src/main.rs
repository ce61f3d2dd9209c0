//! The `lockstep` command.

mod cli;

use std::process::ExitCode;

fn main() -> ExitCode {
    lockstep::worker::serve_if_asked();
    cli::main()
}
