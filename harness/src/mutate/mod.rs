//! Making new scenarios out of old ones, for searches that coverage guides.
//!
//! Mutation knows no API. It moves whole statements and changes single arguments, and takes its
//! vocabulary from a second scenario, the donor. What comes out always parses.

mod draft;
mod values;

use arbitrary::Unstructured;

use self::draft::{Draft, Line, Word};
use crate::{Api, Scenario};

/// The most changes in one mutation.
const MAX_CHANGES: usize = 4;
/// The most statements that one change moves.
const MAX_RUN: usize = 8;
/// How often to start again after a change that gives an argument a value that it cannot have.
const ATTEMPTS: usize = 8;
/// A scenario of this many statements grows no more.
const MAX_STATEMENTS: usize = 1000;
/// Nor does one of this many [`Api::rounds`], or a long run would be taken for a hang.
const MAX_ROUNDS: usize = 4096;

/// The scenario with a few changes.
pub fn mutate<A: Api>(
    scenario: &Scenario<A>,
    donor: &Scenario<A>,
    source: &mut Unstructured<'_>,
) -> arbitrary::Result<Scenario<A>> {
    let (original, donor) = Draft::pair(scenario, donor);
    for _ in 0..ATTEMPTS {
        let mut draft = original.clone();
        for _ in 0..source.int_in_range(1..=MAX_CHANGES)? {
            change(&mut draft.0, &donor.0, source)?;
        }
        if let Some(mutant) = draft.assemble(source)?
            && is_affordable(&mutant, scenario)
        {
            return Ok(mutant);
        }
    }
    Ok(scenario.clone())
}

/// The start of one scenario and the end of another, which goes on with the first one's handles.
pub fn cross<A: Api>(
    first: &Scenario<A>,
    second: &Scenario<A>,
    source: &mut Unstructured<'_>,
) -> arbitrary::Result<Scenario<A>> {
    let (Draft(mut lines), Draft(mut others)) = Draft::pair(first, second);
    lines.truncate(source.int_in_range(0..=lines.len().min(MAX_STATEMENTS / 2))?);
    let taken = source.int_in_range(0..=others.len().min(MAX_STATEMENTS / 2))?;
    lines.extend(others.drain(others.len() - taken..));
    let child = Draft(lines).assemble(source)?;
    let child = child.filter(|child| is_affordable(child, first));
    Ok(child.unwrap_or_else(|| first.clone()))
}

fn is_affordable<A: Api>(child: &Scenario<A>, parent: &Scenario<A>) -> bool {
    let rounds = |scenario: &Scenario<A>| scenario.statements().iter().map(A::rounds).sum();
    rounds(child) <= MAX_ROUNDS.max(rounds(parent))
}

/// The scenario with another value for one argument of one statement, if it can have that value
/// and did not before.
pub fn with_argument<A: Api>(
    scenario: &Scenario<A>,
    statement: usize,
    name: &str,
    value: &str,
) -> Option<Scenario<A>> {
    let mut draft = Draft::new(scenario, "");
    let mut arguments = draft.0.get_mut(statement)?.arguments.iter_mut();
    arguments.find(|(other, _)| *other == name)?.1 = Word::Value(value.into());
    let changed = draft.assemble(&mut Unstructured::new(&[])).ok()??;
    Some(changed).filter(|changed| changed.statements() != scenario.statements())
}

fn change(
    lines: &mut Vec<Line>,
    donor: &[Line],
    source: &mut Unstructured<'_>,
) -> arbitrary::Result<()> {
    let has_room = lines.len() < MAX_STATEMENTS;
    let moved = match source.int_in_range(0..=9)? {
        0 => {
            lines.drain(choose_run(lines, source)?);
            return Ok(());
        }
        1 => lines.drain(choose_run(lines, source)?).collect(),
        2 if has_room => lines[choose_run(lines, source)?].to_vec(),
        3 | 4 if has_room => donor[choose_run(donor, source)?].to_vec(),
        _ => return change_argument(lines, donor, source),
    };
    let at = source.int_in_range(0..=lines.len())?;
    lines.splice(at..at, moved);
    Ok(())
}

fn choose_run(
    lines: &[Line],
    source: &mut Unstructured<'_>,
) -> arbitrary::Result<std::ops::Range<usize>> {
    let start = source.int_in_range(0..=lines.len().saturating_sub(1))?;
    let longest = source.int_in_range(1..=MAX_RUN)?;
    Ok(start..lines.len().min(start + source.int_in_range(1..=longest)?))
}

/// Changes a value, or gives an argument what one of the same name has elsewhere.
fn change_argument(
    lines: &mut [Line],
    donor: &[Line],
    source: &mut Unstructured<'_>,
) -> arbitrary::Result<()> {
    let places = lines.iter().enumerate();
    let places = places.flat_map(|(at, line)| (0..line.arguments.len()).map(move |nth| (at, nth)));
    let places: Vec<_> = places.collect();
    let Ok(&(at, nth)) = source.choose(&places) else {
        return Ok(());
    };
    let (name, word) = &lines[at].arguments[nth];
    let changed = match word {
        Word::Value(value) if source.ratio(3, 4)? => values::change(value, source)?,
        _ => None,
    };
    let word = match changed {
        Some(value) => Word::Value(value),
        None => {
            let arguments = lines.iter().chain(donor).flat_map(|line| &line.arguments);
            let namesakes: Vec<_> = arguments.filter(|(other, _)| other == name).collect();
            source.choose(&namesakes)?.1.clone()
        }
    };
    lines[at].arguments[nth].1 = word;
    Ok(())
}
