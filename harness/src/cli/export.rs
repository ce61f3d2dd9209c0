//! `lockstep export`.

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{bail, ensure};
use clap::ValueEnum;
use lockstep::corpus::Source;
use lockstep::pairing::Settings;
use lockstep::rig::Rig;
use lockstep::{Api, with_api};

use super::Status;
use super::options::Output;

/// Write a scenario as a C program, or its DWARF as an object file
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lockstep export shrunk.scenario --as c --out bug.c
  lockstep export unit.scenario --as object --out unit.o")]
pub struct Arguments {
    /// A scenario's file
    scenario: PathBuf,
    /// What to write
    #[arg(long = "as", value_name = "FORM", ignore_case = true)]
    form: Form,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    /// A program that makes the calls, and fails unless they give what the reference gives
    C,
    /// A relocatable ELF object with the reference's sections
    Object,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<Status> {
        let source = Source::read(&self.scenario)?;
        with_api!(source.api, A => self.export::<A>(&source))?;
        Ok(Status::Success)
    }

    fn export<A: Api>(&self, source: &Source) -> anyhow::Result<()> {
        let scenario = source.scenario::<A>()?;
        let transcript = Rig::new(None, None, Settings::default().timeout).expected(&scenario)?;
        if let Some(death) = &transcript.death {
            bail!("the reference ends in a {}: {}", death.cause, death.report);
        }
        match self.form {
            Form::C => self.output.write(A::reproducer(&scenario, &transcript)),
            Form::Object => {
                let to_terminal = self.output.out.is_none() && std::io::stdout().is_terminal();
                ensure!(
                    !to_terminal,
                    "an object file is not for a terminal; give --out FILE"
                );
                self.output.write(A::object(&scenario, &transcript)?)
            }
        }
    }
}
