//! The known divergences that apply to a library, as an API's filter sees them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::known::Rule;
use crate::{Api, Scenario};

/// The names of the divergences that apply, each with the number of times that it has acted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Filters {
    catches: BTreeMap<String, u64>,
    /// The filters that are data, each after the name of its divergence.
    rules: Vec<(String, Rule)>,
}

impl Filters {
    /// Filters for the named divergences.
    pub fn new(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let catches = names.into_iter().map(|name| (name.into(), 0)).collect();
        let rules = Vec::new();
        Self { catches, rules }
    }

    /// Adds a divergence, with the rules that its file gives.
    pub fn add(&mut self, name: &str, rules: &[Rule]) {
        self.catches.insert(name.to_owned(), 0);
        let named = rules.iter().map(|rule| (name.to_owned(), rule.clone()));
        self.rules.extend(named);
    }

    /// The same filters, but for one.
    pub fn without(&self, name: &str) -> Self {
        let mut others = self.clone();
        others.catches.remove(name);
        others.rules.retain(|(owner, _)| owner != name);
        others
    }

    /// A scenario as it runs: steered round each of the divergences.
    pub fn apply<A: Api>(&mut self, scenario: &Scenario<A>) -> Scenario<A> {
        let mut scenario = scenario.clone();
        self.steer(&mut scenario);
        scenario
    }

    /// Steers a scenario round each of the divergences. Any change counts as a catch.
    pub fn steer<A: Api>(&mut self, scenario: &mut Scenario<A>) {
        for (name, rule) in &self.rules {
            *self.catches.get_mut(name).expect("a rule has a divergence") += rule.apply(scenario);
        }
        if !self.catches.is_empty() {
            A::filter(scenario, self);
        }
    }

    /// Whether the divergence applies.
    pub fn applies(&self, name: &str) -> bool {
        self.catches.contains_key(name)
    }

    /// Reports a statement that triggers the divergence. If that applies, this counts the catch
    /// and returns true, and the caller must drop or correct the statement.
    pub fn catch(&mut self, name: &str) -> bool {
        self.catches
            .get_mut(name)
            .map(|count| *count += 1)
            .is_some()
    }

    /// Whether any divergence has acted.
    pub fn has_caught(&self) -> bool {
        self.catches.values().any(|&count| count > 0)
    }

    /// The catches of the divergences that have acted. Counting starts again.
    pub fn take_catches(&mut self) -> BTreeMap<String, u64> {
        let acted = self.catches.iter_mut().filter(|(_, count)| **count > 0);
        (acted.map(|(name, count)| (name.clone(), std::mem::take(count)))).collect()
    }

    /// Each divergence with its catches, in order of name.
    pub fn catches(&self) -> impl Iterator<Item = (&str, u64)> {
        self.catches
            .iter()
            .map(|(name, &count)| (name.as_str(), count))
    }
}
