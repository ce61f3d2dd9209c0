//! One test case: a list of statements.

use std::collections::HashSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Api;
use crate::text::{self, Document, Line, Role, Scope, Statement, SyntaxError};

/// The first word of a scenario.
pub const FORMAT: &str = "lockstep";
/// The most statements in a scenario, with every `repeat` written out.
pub const MAX_STATEMENTS: usize = 20_000_000;
/// The most bytes in a text file, with every `repeat` written out.
pub const MAX_BYTES: usize = 1 << 30;
/// Starts a line that is about the scenario, and no part of it.
pub const ANNOTATION: char = '@';

/// One test case of the API `A`.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Scenario<A: Api> {
    statements: Vec<A::Statement>,
    /// The line of each statement in the text that it was read from. Empty if there was none.
    #[serde(skip)]
    lines: Vec<usize>,
}

impl<A: Api> Scenario<A> {
    /// A scenario that was not read from a text. Each handle is defined before it is used.
    pub fn new(statements: Vec<A::Statement>) -> Self {
        let lines = Vec::new();
        Self { statements, lines }
    }

    /// Several scenarios as one, one after the other.
    pub fn join(scenarios: &[Self]) -> Result<Self, SyntaxError> {
        // In a text, a handle's name means the newest that has it.
        let mut text = Document::header(FORMAT, A::NAME);
        text.extend(
            scenarios
                .iter()
                .flat_map(Self::statements)
                .map(|statement| format!("\n{statement}")),
        );
        text.parse()
    }

    /// The statements, in order.
    pub fn statements(&self) -> &[A::Statement] {
        &self.statements
    }

    /// The line of a statement: in the text that it was read from, or else in the one printed.
    pub fn line(&self, statement: usize) -> usize {
        self.lines.get(statement).copied().unwrap_or(statement + 2)
    }

    /// Drops the statements that `keep` refuses, and with them all that use their handles, which
    /// `keep` never sees. It is given each statement's index before the call, and may change the
    /// arguments.
    pub fn retain(&mut self, mut keep: impl FnMut(usize, &mut A::Statement) -> bool) {
        let (mut undefined, mut kept) = (HashSet::new(), 0);
        for index in 0..self.statements.len() {
            let statement = &mut self.statements[index];
            let mut orphaned = false;
            if !undefined.is_empty() {
                statement.fields(&mut |field| {
                    orphaned |= field
                        .value
                        .handle()
                        .is_some_and(|id| undefined.contains(&id));
                });
            }
            if orphaned || !keep(index, statement) {
                statement.fields(&mut |field| {
                    undefined.extend(field.value.handle().filter(|_| field.role == Role::Result));
                });
                continue;
            }
            if kept < index {
                self.statements.swap(kept, index);
                if !self.lines.is_empty() {
                    self.lines.swap(kept, index);
                }
            }
            kept += 1;
        }
        self.statements.truncate(kept);
        self.lines.truncate(kept);
    }
}

impl<A: Api> FromStr for Scenario<A> {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        Self::parse_up_to(MAX_BYTES, text)
    }
}

impl<A: Api> Scenario<A> {
    /// Reads a scenario of at most `limit` bytes, with every `repeat` written out.
    pub fn parse_up_to(limit: usize, text: &str) -> Result<Self, SyntaxError> {
        let document = Document::open(FORMAT, text)?;
        let body = || {
            let lines = document.body(A::NAME)?;
            Ok(lines.filter(|line| !line.text.starts_with(ANNOTATION)))
        };
        let count = count_statements(body()?, limit)?;
        let (mut statements, mut lines) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let mut scope = Scope::default();
        for line in body()? {
            let (times, text) = split_repeat(line)?;
            let words = text::split(text).map_err(|cause| line.error(cause))?;
            for _ in 0..times {
                statements
                    .push(text::parse(&words, &mut scope).map_err(|cause| line.error(cause))?);
                lines.push(line.number);
            }
        }
        Ok(Self { statements, lines })
    }
}

/// Counts statements before any is built, so that too many are refused at once.
fn count_statements<'a>(
    lines: impl Iterator<Item = Line<'a>>,
    limit: usize,
) -> Result<usize, SyntaxError> {
    let (mut statements, mut bytes) = (0usize, 0usize);
    for line in lines {
        let (times, text) = split_repeat(line)?;
        statements = statements.saturating_add(times);
        bytes = bytes.saturating_add(times.saturating_mul(text.len()));
        if statements > MAX_STATEMENTS || bytes > limit {
            return Err(line.error(format!(
                "too large: the limits are {MAX_STATEMENTS} statements and {}, repeats included",
                indicatif::BinaryBytes(limit as u64)
            )));
        }
    }
    Ok(statements)
}

/// Splits `repeat COUNT STATEMENT`. Any other line counts once.
fn split_repeat(line: Line<'_>) -> Result<(usize, &str), SyntaxError> {
    const REPEAT: &str = "repeat";
    match line.text.split_at_checked(REPEAT.len()) {
        Some((first, rest))
            if first.eq_ignore_ascii_case(REPEAT) && rest.starts_with(char::is_whitespace) =>
        {
            let rest = rest.trim_start();
            let (count, statement) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
            let count = text::number(count).map_err(|cause| line.error(format!("repeat: {cause}")));
            Ok((count?, statement))
        }
        _ => Ok((1, line.text)),
    }
}

impl<A: Api> fmt::Display for Scenario<A> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}", Document::header(FORMAT, A::NAME))?;
        self.statements
            .iter()
            .try_for_each(|statement| writeln!(out, "{statement}"))
    }
}

impl<A: Api> Clone for Scenario<A> {
    fn clone(&self) -> Self {
        let (statements, lines) = (self.statements.clone(), self.lines.clone());
        Self { statements, lines }
    }
}
