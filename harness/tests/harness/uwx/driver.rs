//! What the driver and the generator reach.

use std::collections::BTreeSet;

use lockstep::api::Focus;
use lockstep::cases::generate;
use lockstep::corpus::Corpus;
use lockstep::text::Statement as _;
use lockstep::uwx::Uwx;
use lockstep::uwx::language::{Call, Event, Outcome, Record, Setup, Status};
use lockstep::{ApiName, Scenario, Transcript};

use super::{FAULTS, FUNCTION};
use crate::support::Sandbox;

#[test]
fn each_kind_of_fault_is_a_finding_that_the_diff_explains() {
    let sandbox = Sandbox::new();
    sandbox.write("f.scenario", FUNCTION);
    for (diff, _, source) in FAULTS {
        sandbox.plant("faulty.so", ApiName::Uwx, source);
        sandbox
            .lockstep("show f.scenario --oracle faulty.so --no-known")
            .exits(1)
            .prints(diff);
    }
}

/// The statuses that the reference gives in none of the scenarios. It must break no promise.
fn statuses_missed(scenarios: impl Iterator<Item = Scenario<Uwx>>) -> Vec<&'static str> {
    let mut seen = Vec::new();
    for scenario in scenarios {
        for (_, event) in Transcript::of_reference(&scenario).events {
            let status = match event {
                Event::Returned { status }
                | Event::Stepped { status }
                | Event::Symbol { status, .. } => status,
                Event::Register {
                    value: Some(Outcome::Failed(status)),
                    ..
                } => status,
                Event::Broke { breach } => panic!("{breach} in\n{scenario}"),
                _ => continue,
            };
            if !seen.contains(&status) {
                seen.push(status);
            }
        }
    }
    let missed = Status::NAMES
        .iter()
        .filter(|(_, status)| !seen.contains(status));
    missed.map(|&(name, _)| name).collect()
}

/// No portable function returns these.
const NEVER_RETURNED: [&str; 2] = ["NOUDESC", "UCACCESS"];

fn generated() -> impl Iterator<Item = Scenario<Uwx>> {
    (0..1500).map(|number| generate(0, number, Focus::Everything).unwrap())
}

#[test]
fn the_corpus_reaches_every_status() {
    let corpus = Corpus::built_in().unwrap();
    let scenarios = corpus
        .scenarios(ApiName::Uwx)
        .map(|source| source.scenario().unwrap());
    assert_eq!(statuses_missed(scenarios), NEVER_RETURNED);
}

#[test]
fn the_generator_reaches_every_statement_and_status() {
    let signatures = [Setup::SIGNATURES, Record::SIGNATURES, Call::SIGNATURES];
    let mut unused: BTreeSet<_> = signatures
        .into_iter()
        .flatten()
        .map(|signature| signature.keyword)
        .collect();
    let scenarios = generated().inspect(|scenario| {
        for statement in scenario.statements() {
            unused.remove(statement.keyword());
        }
    });
    assert_eq!(statuses_missed(scenarios), NEVER_RETURNED);
    assert_eq!(unused, BTreeSet::new());
}
