//! Statements as loose words, which can be moved about and need not make sense until assembled.

use std::collections::HashMap;

use arbitrary::Unstructured;

use crate::text::{self, Role, Scope, Statement};
use crate::{Api, Scenario};

#[derive(Clone)]
pub struct Draft(pub Vec<Line>);

#[derive(Clone)]
pub struct Line {
    result: Option<String>,
    keyword: &'static str,
    /// Every argument after its name, those that have their default too.
    pub arguments: Vec<(&'static str, Word)>,
}

#[derive(Clone)]
pub enum Word {
    Value(String),
    Handle(String),
}

impl Draft {
    /// Takes two scenarios apart, and gives the handles of the second names of their own.
    pub fn pair<A: Api>(first: &Scenario<A>, second: &Scenario<A>) -> (Self, Self) {
        (Self::new(first, ""), Self::new(second, "_"))
    }

    /// Takes a scenario apart, and adds the suffix to the names of its handles.
    pub fn new<A: Api>(scenario: &Scenario<A>, suffix: &str) -> Self {
        let take_apart = |statement: &A::Statement| {
            let (mut result, mut arguments) = (None, Vec::new());
            statement.fields(&mut |field| {
                let word = field.value.to_string();
                match (field.role, field.value.handle()) {
                    (Role::Result, _) => result = Some(word + suffix),
                    (_, Some(_)) => arguments.push((field.name, Word::Handle(word + suffix))),
                    (_, None) => arguments.push((field.name, Word::Value(word))),
                }
            });
            Line {
                result,
                keyword: statement.keyword(),
                arguments,
            }
        };
        Self(scenario.statements().iter().map(take_apart).collect())
    }

    /// Reads the lines as a scenario, unless an argument has a value that it cannot have.
    ///
    /// Another of its kind stands in for a handle that has not been defined. A line is left out
    /// if there is none.
    pub fn assemble<A: Api>(
        &self,
        source: &mut Unstructured<'_>,
    ) -> arbitrary::Result<Option<Scenario<A>>> {
        let (mut scope, mut statements) = (Scope::default(), Vec::new());
        let mut of_kind = HashMap::<&str, Vec<&str>>::new();
        let mut meanings = HashMap::<&str, &str>::new();
        'lines: for line in &self.0 {
            let mut words = vec![match &line.result {
                Some(result) => format!("{result}={}", line.keyword),
                None => line.keyword.to_owned(),
            }];
            for (name, word) in &line.arguments {
                let value = match word {
                    Word::Value(value) => value.as_str(),
                    Word::Handle(handle) => match of_kind.get(text::kind_of_handle(handle)) {
                        Some(alike) => *meanings.entry(handle).or_insert(source.choose(alike)?),
                        None => continue 'lines,
                    },
                };
                words.push(format!("{name}={value}"));
            }
            let words: Vec<_> = words.iter().map(String::as_str).collect();
            let Ok(statement) = text::parse(&words, &mut scope) else {
                return Ok(None);
            };
            statements.push(statement);
            if let Some(result) = &line.result {
                let kind = text::kind_of_handle(result);
                of_kind.entry(kind).or_default().push(result);
                meanings.insert(result, result);
            }
        }
        Ok(Some(Scenario::new(statements)))
    }
}
