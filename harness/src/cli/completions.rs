//! `lockstep completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Status, terminal};

/// Print a script that completes lockstep's commands in a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lockstep completions bash > ~/.local/share/bash-completion/completions/lockstep
  lockstep completions zsh > ~/.zfunc/_lockstep
  lockstep completions fish > ~/.config/fish/completions/lockstep.fish")]
pub struct Arguments {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<Status> {
        let (mut command, mut script) = (super::Arguments::command(), Vec::new());
        clap_complete::generate(self.shell, &mut command, "lockstep", &mut script);
        terminal::print_bytes(&script)?;
        Ok(Status::Success)
    }
}
