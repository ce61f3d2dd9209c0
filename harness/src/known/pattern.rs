//! A filter that is written in a `.known` file: `@drop KEYWORD [FIELD<VALUE]...`.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::{self, Statement, quote};

/// Each operator, and how a field may compare with the value. The longer ones come first.
const OPERATORS: [(&str, &[Ordering]); 6] = [
    ("<=", &[Ordering::Less, Ordering::Equal]),
    (">=", &[Ordering::Greater, Ordering::Equal]),
    ("!=", &[Ordering::Less, Ordering::Greater]),
    ("<", &[Ordering::Less]),
    (">", &[Ordering::Greater]),
    ("=", &[Ordering::Equal]),
];

/// Matches the statements of one kind whose fields meet all of some conditions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pattern {
    keyword: String,
    conditions: Vec<Condition>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Condition {
    field: String,
    /// An index into [`OPERATORS`].
    operator: usize,
    value: String,
}

impl Pattern {
    /// Reads a pattern for statements of the type `S`.
    pub fn parse<S: Statement>(text: &str) -> Result<Self, String> {
        let words = text::split(text)?;
        let (keyword, conditions) = words.split_first().ok_or("a statement is missing")?;
        let signature = text::signature::<S>(keyword)?;
        let fields = || signature.required.iter().chain(signature.optional).copied();
        let condition = |word: &&str| {
            let (name, rest) = word.split_at(word.find(['<', '>', '=', '!']).unwrap_or(word.len()));
            let field = fields().find(|field| field.eq_ignore_ascii_case(name));
            let field = field.ok_or_else(|| text::unknown("argument", name, fields()))?;
            let operator = (OPERATORS.iter()).position(|(sign, _)| rest.starts_with(sign));
            let operator = operator.filter(|&index| rest.len() > OPERATORS[index].0.len());
            let operator = operator.ok_or_else(|| {
                format!("{} is not a condition such as `{field}>=128`", quote(word))
            })?;
            let (sign, value) = rest.split_at(OPERATORS[operator].0.len());
            if sign.contains(['<', '>']) {
                text::number::<i128>(value)?;
            }
            Ok(Condition {
                field: field.into(),
                operator,
                value: value.into(),
            })
        };
        Ok(Self {
            keyword: signature.keyword.into(),
            conditions: conditions
                .iter()
                .map(condition)
                .collect::<Result<_, String>>()?,
        })
    }

    /// The keyword of the statements that it matches.
    pub fn keyword(&self) -> &str {
        &self.keyword
    }

    /// Whether the statement matches.
    pub fn matches(&self, statement: &impl Statement) -> bool {
        let mut matches = statement.keyword() == self.keyword;
        if matches {
            statement.fields(&mut |field| {
                let mut conditions = self.conditions.iter().filter(|c| c.field == field.name);
                matches &= conditions.all(|condition| condition.holds(&field.value.to_string()));
            });
        }
        matches
    }
}

impl Condition {
    /// Numbers compare as unsigned 64-bit words, or as signed ones if the bound is negative.
    fn holds(&self, found: &str) -> bool {
        let (sign, allowed) = OPERATORS[self.operator];
        match (
            text::number::<i128>(found),
            text::number::<i128>(&self.value),
        ) {
            (Ok(found), Ok(bound @ ..0)) => allowed.contains(&(found as i64).cmp(&(bound as i64))),
            (Ok(found), Ok(bound)) => allowed.contains(&(found as u64).cmp(&(bound as u64))),
            _ if sign.contains(['<', '>']) => false,
            _ if found.starts_with('"') => (found == self.value) == (sign == "="),
            _ => found.eq_ignore_ascii_case(&self.value) == (sign == "="),
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.keyword)?;
        let mut conditions = self.conditions.iter();
        conditions
            .try_for_each(|c| write!(out, " {}{}{}", c.field, OPERATORS[c.operator].0, c.value))
    }
}
