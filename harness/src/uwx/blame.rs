//! Which registers or calls a shrunk scenario's failure is put down to.

use super::Uwx;
use super::bindings::UWX_KEY_PREDS;
use super::language::{Call, Event, Outcome, Query, Reg, Show, Statement};
use crate::Scenario;
use crate::blame::{Blame, Trigger};
use crate::failure::Failure;
use crate::text::{Argument, Scope};

/// The readings that differ in the first frame where any does, or else the function that gave the
/// first wrong result. A `walk` or a `frame` stands for many calls, and is never a cause.
pub fn blame(failure: &Failure<Uwx>, culprit: usize) -> Vec<Blame> {
    let by_name = |cause: &str| {
        vec![Blame {
            cause: cause.into(),
            trigger: Trigger::Statement(culprit),
        }]
    };
    let reads_frames = matches!(
        failure.scenario.statements().get(culprit),
        Some(Statement::Call(
            Call::Walk { .. } | Call::Frame { .. } | Call::Step {}
        ))
    );
    if let Some(death) = failure.death() {
        return by_name(if reads_frames {
            death.cause.as_str()
        } else {
            failure.keyword(culprit)
        });
    }
    let [expected, actual] = failure.events_from_difference();
    let pairs = expected
        .iter()
        .zip(actual)
        .map(|((_, old), (_, new))| (old, new));
    let readings = pairs.map_while(differing_readings).flatten();
    let blamed: Vec<_> = readings.map(blame_query).collect();
    match [expected, actual].map(|events| events.first().map(|(_, event)| event)) {
        [Some(old), Some(new)] if is_refusal(old) && is_refusal(new) && !reads_frames => {
            by_name("get_reg")
        }
        _ if !blamed.is_empty() => blamed,
        [_, Some(Event::Broke { breach })] => by_name(&breach.to_string()),
        [
            Some(Event::Asked { ip: old, .. }),
            Some(Event::Asked { ip: new, .. }),
        ] if old != new => by_name("ip"),
        [
            Some(Event::Asked { vector: old, .. }),
            Some(Event::Asked { vector: new, .. }),
        ] if differs_in_predicates(old, new) => by_name("preds"),
        [Some(Event::Asked { .. }), _] | [_, Some(Event::Asked { .. })] => by_name("lookup"),
        [Some(Event::Stepped { .. }), _] => by_name("step"),
        [Some(Event::Symbol { .. }), _] if reads_frames => vec![blame_query(Query::Symbol)],
        _ => vec![Blame::statement(failure, culprit)],
    }
}

/// The scenario up to the failure, with a reading of the context after its last stop and each step
/// from there.
pub fn closer_look(failure: &Failure<Uwx>) -> Option<Scenario<Uwx>> {
    let before = failure.scenario.statements().get(..failure.statement())?;
    let (start, walk) = before.split_at(before.iter().rposition(Statement::is_stop)?);
    let mut statements = start.to_vec();
    for statement in walk {
        statements.push(statement.clone());
        if statement.is_stop() || *statement == Statement::Call(Call::Step {}) {
            let (show, skip) = (Show::CONTEXT, Vec::new());
            statements.push(Statement::Call(Call::Frame { show, skip }));
        }
    }
    Some(Scenario::new(statements))
}

/// Whether two vectors that were sent to the lookup callback differ in the predicates' value.
fn differs_in_predicates(old: &[u64], new: &[u64]) -> bool {
    let mut pairs = old.as_chunks().0.iter().zip(new.as_chunks().0);
    let key = UWX_KEY_PREDS as u64;
    pairs.any(|([old_key, old], [new_key, new])| [*old_key, *new_key] == [key; 2] && old != new)
}

fn is_refusal(event: &Event) -> bool {
    matches!(
        event,
        Event::Register {
            value: Some(Outcome::Failed(_)),
            ..
        }
    )
}

/// What differs between two readings of one register. Nothing if the events are not such.
fn differing_readings(events: (&Event, &Event)) -> Option<Vec<Query>> {
    let [old, new] = [events.0, events.1].map(|event| match *event {
        Event::Register {
            register,
            value,
            nat,
            at,
        } => Some((register, value, nat, at)),
        _ => None,
    });
    let (old, new) = old.zip(new).filter(|(old, new)| old.0 == new.0)?;
    let differing = [
        (old.1 != new.1).then_some(Query::Value(old.0)),
        (old.2 != new.2).then_some(Query::Nat(old.0)),
        (old.3 != new.3).then_some(Query::Location(old.0)),
    ];
    Some(differing.into_iter().flatten().collect())
}

/// One fault tends to hit a whole file of registers, so the file is the cause.
fn blame_query(query: Query) -> Blame {
    let cause = match query {
        // A step makes these the caller's ip, sp and cfm.
        Query::Value(Reg::RP) => "ip".into(),
        Query::Value(Reg::PSP) => "sp".into(),
        Query::Value(Reg::PFS) => "cfm".into(),
        Query::Value(register) => match register.0 >> 8 {
            0 if register.0 < 16 => register.to_string(),
            1 => "general registers".into(),
            2 => "floating-point registers".into(),
            3 => "branch registers".into(),
            _ => "get_reg".into(),
        },
        Query::Nat(_) => "get_nat".into(),
        Query::Location(_) => "get_spill_loc".into(),
        Query::Symbol => "get_sym_info".into(),
    };
    let trigger = Trigger::Query((&query as &dyn Argument).to_string());
    Blame { cause, trigger }
}

/// Keeps a scenario from asking a query, and counts the statements that this changes.
pub fn skip(scenario: &mut Scenario<Uwx>, query: &str) -> Result<u64, String> {
    let (query, mut changed) = (Query::parse(query, &Scope::default())?, 0);
    scenario.retain(|_, statement| {
        let asked = match statement {
            Statement::Call(Call::Walk { skip, .. } | Call::Frame { skip, .. })
                if !skip.contains(&query) =>
            {
                skip.push(query);
                changed += 1;
                return true;
            }
            Statement::Call(Call::GetReg { register }) => Query::Value(*register),
            Statement::Call(Call::GetNat { register }) => Query::Nat(*register),
            Statement::Call(Call::GetSpillLoc { register }) => Query::Location(*register),
            Statement::Call(Call::GetSymInfo { .. }) => Query::Symbol,
            _ => return true,
        };
        changed += u64::from(asked == query);
        asked != query
    });
    Ok(changed)
}
