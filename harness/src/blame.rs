//! What a shrunk failure is put down to.

use crate::Api;
use crate::failure::Failure;
use crate::text::{self, Role, Statement};

/// One thing that a failure is put down to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blame {
    /// Names a call or a register. Failures that share a cause are one finding.
    pub cause: String,
    /// What a filter would take away to avoid the failure.
    pub trigger: Trigger,
}

/// What brings a failure out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// The statement with this index.
    Statement(usize),
    /// One of the many things that a statement reads, as [`Api::skip`] takes it.
    Query(String),
}

impl Blame {
    /// Blames the statement with this index, under its keyword.
    pub fn statement<A: Api>(failure: &Failure<A>, index: usize) -> Self {
        let (cause, trigger) = (failure.keyword(index).into(), Trigger::Statement(index));
        Self { cause, trigger }
    }

    /// All that a shrunk failure is put down to, the most telling first. There is at least one.
    pub fn of<A: Api>(failure: &Failure<A>) -> Vec<Self> {
        failure.with_hunks(|hunks| A::blame(failure, failure.culprit(hunks)))
    }
}

/// The causes of a shrunk failure, each once.
pub fn causes<A: Api>(failure: &Failure<A>) -> Vec<String> {
    let mut causes = Vec::new();
    for Blame { cause, .. } in Blame::of(failure) {
        if !causes.contains(&cause) {
            causes.push(cause);
        }
    }
    causes
}

/// The numbers among a statement's arguments, after their names. Defaults are left out.
pub fn numbers(statement: &impl Statement) -> Vec<(&'static str, i128)> {
    let mut numbers = Vec::new();
    statement.fields(&mut |field| {
        let number = text::number(&field.value.to_string()).ok();
        let given = number.filter(|_| field.role != Role::Default);
        numbers.extend(given.map(|number| (field.name, number)));
    });
    numbers
}
