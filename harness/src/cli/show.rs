//! `lockstep show`.

use std::path::PathBuf;

use anyhow::ensure;
use lockstep::api::Verdict;
use lockstep::corpus::Source;
use lockstep::failure::Failure;
use lockstep::finding::Finding;
use lockstep::listing::Listing;
use lockstep::pairing::Pairing;
use lockstep::rig::{self, Care, Test};
use lockstep::text::printable;
use lockstep::{Api, Scenario, with_api};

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
        let Shown {
            listing,
            failure,
            mut remarks,
        } = match &pairing.oracle {
            Some(oracle) => compared(&scenario, &pairing, oracle.name())?,
            None => judged(&scenario, &pairing)?,
        };
        let finding = failure.map(|failure| Finding::new(&failure, &source.name(), &pairing));
        if self.json {
            terminal::print_json(&serde_json::json!({
                "listing": listing.to_string(),
                "remarks": remarks,
                "findings": finding.as_slice(),
            }))?;
        } else {
            terminal::print_plain(listing)?;
            if let Some(finding) = &finding {
                terminal::print(finding)?;
                let symptom = finding.symptom.iter();
                remarks.extend(symptom.map(|symptom| format!("@symptom {symptom}")));
            }
            for remark in remarks {
                terminal::print(printable(&remark) + "\n")?;
            }
        }
        Ok(finding.map_or(Status::Success, |_| Status::Finding))
    }
}

struct Shown<A: Api> {
    listing: Listing,
    failure: Option<Failure<A>>,
    remarks: Vec<String>,
}

/// How the oracle differs, or else what both sides give.
fn compared<A: Api>(
    scenario: &Scenario<A>,
    pairing: &Pairing,
    oracle: &str,
) -> anyhow::Result<Shown<A>> {
    let (mut rig, mut filters) = (pairing.rig(), pairing.filters.clone());
    let failure = rig.try_both_sides(scenario, &mut filters, Care::Confirm)?;
    let caught = filters.catches().filter(|&(_, catches)| catches > 0);
    let mut remarks: Vec<_> = caught
        .map(|(name, catches)| format!("filtered: {name} ({catches})"))
        .collect();
    let mut listing = Listing::default();
    if failure.is_none() {
        let scenario = filters.apply(scenario);
        ensure!(
            A::units(&scenario) > 0,
            "nothing was compared: it has no {}, or all are filtered out",
            A::UNITS
        );
        listing = A::decode(&scenario, &rig.expected(&scenario)?);
        remarks.push(format!("{oracle} agrees with {}", pairing.expected_name()));
    }
    Ok(Shown {
        listing,
        failure,
        remarks,
    })
}

/// What the reference gives, and the judge's verdict on that.
fn judged<A: Api>(scenario: &Scenario<A>, pairing: &Pairing) -> anyhow::Result<Shown<A>> {
    let mut rig = pairing.rig();
    let transcript = rig.expected(scenario)?;
    let (failure, remarks) = match rig::judge(scenario, &transcript) {
        Verdict::Right => (None, vec![format!("verdict: right, says {}", A::JUDGE)]),
        Verdict::NotJudged(reason) => (None, vec![format!("not judged: {reason}")]),
        Verdict::Wrong { .. } => (
            rig.examine(scenario, &Test::Judge, Care::Confirm)?,
            Vec::new(),
        ),
    };
    let listing = A::decode(scenario, &transcript);
    Ok(Shown {
        listing,
        failure,
        remarks,
    })
}
