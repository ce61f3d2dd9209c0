//! The filters that are written in a `.known` file.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Pattern;
use crate::scenario::ANNOTATION;
use crate::{Api, Scenario};

/// One way to steer scenarios round a divergence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rule {
    /// `@drop PATTERN`: the statements that match go, with all that depends on them.
    Drop(Pattern),
    /// `@skip QUERY`: this is not read.
    Skip(String),
}

impl Rule {
    /// Reads what follows `@skip`.
    pub fn skip<A: Api>(query: &str) -> Result<Self, String> {
        A::skip(&mut Scenario::new(Vec::new()), query).map(|_| Self::Skip(query.into()))
    }

    /// Applies the rule, and counts the statements that it catches.
    pub fn apply<A: Api>(&self, scenario: &mut Scenario<A>) -> u64 {
        match self {
            Self::Skip(query) => A::skip(scenario, query).expect("the query has been read before"),
            Self::Drop(pattern) => {
                let mut caught = 0;
                scenario.retain(|_, statement| {
                    let matches = pattern.matches(statement);
                    caught += u64::from(matches);
                    !matches
                });
                caught
            }
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Drop(pattern) => write!(out, "{ANNOTATION}drop {pattern}"),
            Self::Skip(query) => write!(out, "{ANNOTATION}skip {query}"),
        }
    }
}
