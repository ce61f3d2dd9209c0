//! `lockstep shrink`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use lockstep::corpus::Source;
use lockstep::report::count;
use lockstep::rig::{Care, Test};
use lockstep::shrink::{Goal, shrink};
use lockstep::{Api, with_api};

use super::Status;
use super::options::{Output, Sides, seconds};
use super::terminal;

/// Print the smallest scenario that fails in the same way
///
/// Like the other commands it exits with 1 for a scenario that fails, and with 0 for one that does not.
#[derive(clap::Args)]
#[command(after_help = "Example:
  lockstep shrink big.scenario --oracle build/libdwarf.so --out small.scenario")]
pub struct Arguments {
    /// A scenario that differs from the oracle or, with no oracle, fails before the judge
    scenario: PathBuf,
    #[command(flatten)]
    sides: Sides,
    /// How long to try
    #[arg(long, value_name = "N", value_parser = seconds, default_value = "60")]
    seconds: Duration,
    #[command(flatten)]
    output: Output,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<Status> {
        self.output.ensure_free()?;
        let source = Source::read(&self.scenario)?;
        with_api!(source.api, A => self.shrink::<A>(&source))
    }

    fn shrink<A: Api>(&self, source: &Source) -> anyhow::Result<Status> {
        let (scenario, (pairing, _)) = (source.scenario::<A>()?, self.sides.pair::<A>()?);
        let test = pairing
            .oracle
            .as_ref()
            .map_or(Test::Judge, |_| Test::Compare(pairing.filters.clone()));
        let mut rig = pairing.rig();
        let Some(failure) = rig.examine(&scenario, &test, Care::Confirm)? else {
            terminal::note(format_args!(
                "{} does not fail, so there is nothing to shrink",
                source.name()
            ));
            return Ok(Status::Success);
        };
        let goal = Goal {
            test,
            symptom: Some(failure.symptom()),
        };
        let progress = terminal::progress("{spinner} shrinking for {elapsed}");
        let shrunk = shrink(&mut rig, &failure.scenario, &goal, self.seconds, &|| false)?;
        drop(progress);
        let shrunk = shrunk
            .context("the scenario fails only now and then")?
            .scenario;
        self.output.write(shrunk.to_string())?;
        let (before, after) = (scenario.statements().len(), shrunk.statements().len());
        terminal::note(format_args!(
            "shrunk from {} to {after}",
            count(before, "statement")
        ));
        Ok(Status::Finding)
    }
}
