//! How each function of an API fared against one oracle or judge.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::AddAssign;

use foldhash::fast::RandomState;
use serde::Serialize;

use crate::text::Statement;
use crate::{Api, Scenario};

/// The results of every function of an API, by name.
#[derive(Clone, Debug, Serialize)]
pub struct Coverage(pub BTreeMap<&'static str, Usage>);

/// The scenarios that call one function, by how it fared in them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Usage {
    /// All its calls were compared, and agree.
    pub agrees: usize,
    /// A known divergence dropped or changed some of its calls, and the rest agree.
    pub known: usize,
    /// The finding is put down to it.
    pub fails: usize,
    /// The scenario fails elsewhere, or was not compared or judged.
    pub undecided: usize,
}

/// The weightiest thing that can be said of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// See [`Usage::fails`].
    Fails,
    /// See [`Usage::known`].
    Known,
    /// See [`Usage::agrees`].
    Agrees,
    /// See [`Usage::undecided`].
    Undecided,
    /// No scenario calls it.
    NotExercised,
}

impl Usage {
    /// The function's standing.
    pub fn standing(self) -> Standing {
        match self {
            Self { fails: 1.., .. } => Standing::Fails,
            Self { known: 1.., .. } => Standing::Known,
            Self { agrees: 1.., .. } => Standing::Agrees,
            Self { undecided: 1.., .. } => Standing::Undecided,
            _ => Standing::NotExercised,
        }
    }
}

impl Coverage {
    pub(super) fn new<A: Api>() -> Self {
        let unused = A::FUNCTIONS.iter().map(|&name| (name, Usage::default()));
        Self(unused.collect())
    }

    /// Counts a scenario that passes as `filtered`, which is what the known divergences leave of it.
    pub(super) fn passed<A: Api>(&mut self, whole: &Scenario<A>, filtered: &Scenario<A>) {
        let (whole, filtered) = (by_keyword(whole), by_keyword(filtered));
        let changed = (whole.iter())
            .filter(|&(keyword, statements)| filtered.get(keyword) != Some(statements))
            .map(|(keyword, _)| keyword);
        let changed = functions::<A>(changed);
        for name in functions::<A>(whole.keys()) {
            let usage = self.0.entry(name).or_default();
            match changed.contains(name) {
                true => usage.known += 1,
                false => usage.agrees += 1,
            }
        }
    }

    /// Counts a scenario that does not pass, with the function that a finding is put down to.
    pub(super) fn did_not_pass<A: Api>(&mut self, scenario: &Scenario<A>, culprit: Option<&str>) {
        let called = functions::<A>(by_keyword(scenario).keys());
        for (&name, usage) in &mut self.0 {
            if culprit == Some(name) {
                usage.fails += 1;
            } else if called.contains(name) {
                usage.undecided += 1;
            }
        }
    }
}

impl AddAssign for Coverage {
    fn add_assign(&mut self, more: Self) {
        for (name, more) in more.0 {
            let usage = self.0.entry(name).or_default();
            usage.agrees += more.agrees;
            usage.known += more.known;
            usage.fails += more.fails;
            usage.undecided += more.undecided;
        }
    }
}

fn by_keyword<A: Api>(
    scenario: &Scenario<A>,
) -> HashMap<&'static str, Vec<&A::Statement>, RandomState> {
    let mut groups = HashMap::<_, Vec<_>, _>::default();
    for statement in scenario.statements() {
        groups
            .entry(statement.keyword())
            .or_default()
            .push(statement);
    }
    groups
}

fn functions<'a, A: Api>(
    keywords: impl Iterator<Item = &'a &'static str>,
) -> BTreeSet<&'static str> {
    keywords.flat_map(|keyword| A::functions(keyword)).collect()
}
