//! `lockstep show`.

use std::path::PathBuf;

use lockstep::api::Verdict;
use lockstep::corpus::Source;
use lockstep::finding::Finding;
use lockstep::rig::{self, Care, Tally, Test};
use lockstep::text::printable;
use lockstep::{Api, with_api};

use super::options::Sides;
use super::{Status, terminal};

/// Show what a scenario gives, decoded, or how an oracle differs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lockstep show my.scenario
  lockstep show findings/dwarf/add_arange/shrunk.scenario --oracle build/libdwarf.so")]
pub struct Arguments {
    /// A scenario's file
    scenario: PathBuf,
    #[command(flatten)]
    sides: Sides,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<Status> {
        let source = Source::read(&self.scenario)?;
        with_api!(source.api, A => self.show::<A>(&source))
    }

    fn show<A: Api>(&self, source: &Source) -> anyhow::Result<Status> {
        let (scenario, (pairing, _)) = (source.scenario::<A>()?, self.sides.pair::<A>()?);
        let (mut rig, mut filters) = (pairing.rig::<A>(), pairing.filters.clone());
        let (listing, failure, mut remarks);
        if let Some(oracle) = &pairing.oracle {
            failure = rig.try_both_sides(&scenario, &mut filters, Care::Confirm)?;
            let scenario = pairing.filters.clone().apply(&scenario);
            let units = A::units(&scenario) as u64;
            if failure.is_none() {
                Tally {
                    units,
                    ..Tally::default()
                }
                .ensure_compared()?;
            }
            listing = match failure {
                Some(_) => String::new(),
                None => A::decode(&scenario, &rig.expected(&scenario)?).to_string(),
            };
            let caught = filters.catches().filter(|&(_, catches)| catches > 0);
            remarks = caught
                .map(|(name, catches)| format!("filtered: {name} ({catches})"))
                .collect::<Vec<_>>();
            remarks.extend(
                failure
                    .is_none()
                    .then(|| format!("{} agrees with {}", oracle.name(), pairing.expected_name())),
            );
        } else {
            let transcript = rig.expected(&scenario)?;
            listing = A::decode(&scenario, &transcript).to_string();
            (failure, remarks) = match rig::judge(&scenario, &transcript) {
                Verdict::Right => (None, vec![format!("verdict: right, says {}", A::JUDGE)]),
                Verdict::NotJudged(reason) => (None, vec![format!("not judged: {reason}")]),
                Verdict::Wrong { .. } => (
                    rig.examine(&scenario, &Test::Judge, Care::Confirm)?,
                    Vec::new(),
                ),
            };
        }

        let finding = failure.map(|failure| Finding::new(&failure, &source.name(), &pairing));
        if self.json {
            terminal::print_json(
                &serde_json::json!({ "listing": listing, "remarks": remarks, "findings": finding.as_slice() }),
            )?;
        } else {
            terminal::print(printable(&listing))?;
            if let Some(finding) = &finding {
                terminal::print(finding)?;
                remarks.extend(
                    finding
                        .symptom
                        .iter()
                        .map(|symptom| format!("@symptom {symptom}")),
                );
            }
            remarks
                .iter()
                .try_for_each(|remark| terminal::print(printable(remark) + "\n"))?;
        }
        Ok(finding.map_or(Status::Success, |_| Status::Finding))
    }
}
