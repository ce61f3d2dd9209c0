//! The IA-64 machine, and the judge that it makes.

mod binutils;
mod conventions;
mod defects;
mod reach;

use std::collections::BTreeSet;

use lockstep::api::{Focus, Verdict};
use lockstep::cases::generate;
use lockstep::text::Statement as _;
use lockstep::uwx::Uwx;
use lockstep::uwx::language::*;
use lockstep::{Api, Scenario, Transcript};

/// Generated programs, the same on every run.
fn cases(count: u64) -> impl Iterator<Item = Scenario<Uwx>> {
    (0..count).map(|number| generate(1, number, Focus::Judgeable).unwrap())
}

fn verdict_on_reference(scenario: &Scenario<Uwx>) -> Verdict {
    Uwx::judge(scenario, &Transcript::of_reference(scenario))
}

fn convicts(scenario: &Scenario<Uwx>, transcript: &Transcript<Uwx>) -> bool {
    matches!(Uwx::judge(scenario, transcript), Verdict::Wrong { .. })
}

/// The format of a record, and its variety if it has several.
fn kind(record: &Record) -> String {
    let variety = match *record {
        Record::R1 { region, .. } | Record::R3 { region, .. } => region.to_string(),
        Record::P3 { kind, .. } => kind.to_string(),
        Record::P6 { kind, .. } => kind.to_string(),
        Record::P7 { kind, .. } => kind.to_string(),
        Record::P8 { kind, .. } => kind.to_string(),
        Record::B1 { action, .. } | Record::B4 { action, .. } => action.to_string(),
        Record::X1 { base, .. } | Record::X3 { base, .. } => base.to_string(),
        Record::X2 { target, .. } | Record::X4 { target, .. } => match target.split() {
            Some(('r', 0)) | None => "home".into(),
            Some((file, _)) => file.into(),
        },
        _ => String::new(),
    };
    format!("{} {variety}", record.keyword())
}

/// Every value of [`kind`].
fn all_kinds() -> BTreeSet<String> {
    fn names<T>(named: &[(&str, T)]) -> Vec<String> {
        named.iter().map(|(name, _)| name.to_lowercase()).collect()
    }
    let formats = [
        ("R2 P1 P2 P4 P5 P9 P10 B2 B3", vec![String::new()]),
        ("R1 R3", names(Region::NAMES)),
        ("P3", names(P3Kind::NAMES)),
        ("P6", names(P6Kind::NAMES)),
        ("P7", names(P7Kind::NAMES)),
        ("P8", names(P8Kind::NAMES)),
        ("B1 B4", names(StateAction::NAMES)),
        ("X1 X3", names(Base::NAMES)),
        ("X2 X4", ["home", "r", "f", "b"].map(String::from).into()),
    ];
    let mut kinds = BTreeSet::new();
    for (formats, varieties) in formats {
        for format in formats.split(' ') {
            kinds.extend(
                varieties
                    .iter()
                    .map(|variety| format!("{format} {variety}")),
            );
        }
    }
    kinds
}
