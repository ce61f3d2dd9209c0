//! Making a failing scenario as small as it will go.
//!
//! Shrinking knows no API. It drops statements, with all that depends on them, and simplifies the
//! words of those that stay. It keeps a change that still fails in the same way.

mod words;

use std::ops::Range;
use std::time::{Duration, Instant};

use self::words::Effort;
use crate::failure::{Failure, Symptom};
use crate::mutate::with_argument;
use crate::rig::{Care, Rig, Test};
use crate::text::{self, Role, Statement};
use crate::{Api, Scenario};

/// What a shrunk scenario must still do.
#[derive(Clone, Debug)]
pub struct Goal {
    /// The test that it must fail.
    pub test: Test,
    /// How it must fail, if not every failure will do.
    pub symptom: Option<Symptom>,
}

/// Shrinks a scenario for at most about `budget`, or until `stop` says so. The result has been
/// seen to fail in a fresh worker under the full time limit. There is none if the scenario itself
/// does not.
pub fn shrink<A: Api>(
    rig: &mut Rig<A>,
    scenario: &Scenario<A>,
    goal: &Goal,
    budget: Duration,
    stop: &dyn Fn() -> bool,
) -> anyhow::Result<Option<Failure<A>>> {
    let keeps_symptom =
        |failure: &Failure<A>| (goal.symptom).is_none_or(|symptom| symptom.is_kept_by(failure));
    let deadline = Instant::now() + budget;
    let stop = || stop() || Instant::now() > deadline;
    let mut fallback = None;
    // Used workers are far quicker, but may fail only because of what they ran before.
    for care in [Care::Quick, Care::Alone] {
        let mut fails = |scenario: &Scenario<A>| {
            anyhow::Ok(
                rig.examine(scenario, &goal.test, care)?
                    .filter(keeps_symptom),
            )
        };
        let smallest = minimise(scenario, &mut fails, &stop)?;
        match rig.examine(&smallest, &goal.test, Care::Confirm)? {
            Some(failure) if keeps_symptom(&failure) => return Ok(Some(failure)),
            // What seemed to hang may be slow, and wrong in another way.
            other => fallback = other.or(fallback),
        }
    }
    let whole = rig.examine(scenario, &goal.test, Care::Confirm)?;
    Ok(match whole {
        Some(failure) if keeps_symptom(&failure) => Some(failure),
        other => fallback.or(other),
    })
}

/// Shrinks a scenario, and then the start of it if that already fails on a closer look. What goes
/// wrong early has many effects later, and each would be a finding of its own.
pub fn shrink_to_root<A: Api>(
    rig: &mut Rig<A>,
    scenario: &Scenario<A>,
    goal: &Goal,
    budget: Duration,
    stop: &dyn Fn() -> bool,
) -> anyhow::Result<Option<Failure<A>>> {
    let shrunk = shrink(rig, scenario, goal, budget, stop)?;
    if let Some(start) = shrunk.as_ref().and_then(A::closer_look)
        && let Some(early) = rig.examine(&start, &goal.test, Care::Alone)?
    {
        let (test, symptom) = (goal.test.clone(), Some(early.symptom()));
        return Ok(shrink(rig, &start, &Goal { test, symptom }, budget, stop)?.or(shrunk));
    }
    Ok(shrunk)
}

/// Gives a scenario's failure, and nothing if it passed.
type Fails<'a, A> = &'a mut dyn FnMut(&Scenario<A>) -> anyhow::Result<Option<Failure<A>>>;

/// The smallest scenario that can be reached through scenarios that fail.
fn minimise<A: Api>(
    scenario: &Scenario<A>,
    fails: Fails<'_, A>,
    stop: &dyn Fn() -> bool,
) -> anyhow::Result<Scenario<A>> {
    let Some(failure) = fails(scenario)? else {
        return Ok(scenario.clone());
    };
    let mut shrinker = Shrinker {
        text: failure.scenario.to_string(),
        best: failure,
        fails,
        stop,
    };
    shrinker.drop_the_end()?;
    // Two numbers that must stay near each other could go on taking turns to get a little smaller.
    const MAX_ROUNDS: usize = 6;
    for _ in 0..MAX_ROUNDS {
        while shrinker.gains(Shrinker::drop_statements)?
            || shrinker.gains(Shrinker::move_addresses)?
        {}
        if !shrinker.gains(Shrinker::simplify_words)? {
            break;
        }
    }
    shrinker.observe_less()?;
    // Reading it again numbers its handles and lines afresh.
    Ok(shrinker.text.parse()?)
}

struct Shrinker<'a, A: Api> {
    best: Failure<A>,
    /// Its scenario, as printed.
    text: String,
    fails: Fails<'a, A>,
    stop: &'a dyn Fn() -> bool,
}

impl<A: Api> Shrinker<'_, A> {
    fn length(&self) -> usize {
        self.best.scenario.statements().len()
    }

    fn gains(&mut self, pass: fn(&mut Self) -> anyhow::Result<()>) -> anyhow::Result<bool> {
        let before = self.text.clone();
        pass(self)?;
        Ok(self.text != before)
    }

    fn drop(&mut self, run: Range<usize>) -> anyhow::Result<()> {
        let mut candidate = self.best.scenario.clone();
        candidate.retain(|index, _| !run.contains(&index));
        self.consider(&candidate).map(drop)
    }

    /// Drops all that comes after the failure.
    fn drop_the_end(&mut self) -> anyhow::Result<()> {
        self.drop(self.best.statement() + 1..self.length())
    }

    /// Drops runs of statements, from long runs to single ones, and each time from the end, where
    /// the least depends on them.
    fn drop_statements(&mut self) -> anyhow::Result<()> {
        let mut length = self.length().div_ceil(2);
        while length > 0 {
            let mut end = self.length();
            while end > 0 && !(self.stop)() {
                let start = end.saturating_sub(length);
                self.drop(start..end)?;
                end = start.min(self.length());
            }
            length /= 2;
        }
        Ok(())
    }

    /// Addresses that must stay near each other can only get smaller together.
    fn move_addresses(&mut self) -> anyhow::Result<()> {
        for text in words::with_addresses_moved(&self.text.clone()) {
            if (self.stop)() || self.consider_text(&text)? {
                break;
            }
        }
        Ok(())
    }

    fn simplify_words(&mut self) -> anyhow::Result<()> {
        // A candidate is read from text, which numbers its handles afresh.
        self.text = self.text.parse::<Scenario<A>>()?.to_string();
        let mut index = 0;
        while index < self.length() && !(self.stop)() {
            let (mut word, mut effort) = (0, Effort::Glance);
            while let Some(improved) = self.simplify_word(index, word, effort)? {
                (word, effort) = match improved {
                    true => (word, Effort::Search),
                    false => (word + 1, Effort::Glance),
                };
            }
            index += 1;
        }
        Ok(())
    }

    /// Whether one word of one statement could be made simpler. Nothing if there is no such word.
    fn simplify_word(
        &mut self,
        statement: usize,
        word: usize,
        effort: Effort,
    ) -> anyhow::Result<Option<bool>> {
        let text = self.text.clone();
        let lines: Vec<_> = text.lines().collect();
        let (before, rest) = lines.split_at((statement + 1).min(lines.len()));
        let Some((line, after)) = rest.split_first() else {
            return Ok(None);
        };
        let Some(simpler) = words::simpler_lines(line, word, before, effort) else {
            return Ok(None);
        };
        for line in simpler {
            if (self.stop)() {
                return Ok(None);
            }
            if self.consider_text(&[before, &[&line], after].concat().join("\n"))? {
                return Ok(Some(true));
            }
        }
        Ok(Some(false))
    }

    /// Gives a small number to an argument whose default makes more happen, as a count of steps does.
    fn observe_less(&mut self) -> anyhow::Result<()> {
        const TRIED: u64 = 16;
        let stop = self.stop;
        for index in (0..self.length()).take_while(|_| !stop()) {
            let mut defaults = Vec::new();
            self.best.scenario.statements()[index].fields(&mut |field| {
                let number = text::number::<u64>(&field.value.to_string());
                if let (Role::Default, Ok(number @ ..=TRIED)) = (field.role, number) {
                    defaults.push((field.name, number));
                }
            });
            for (name, default) in defaults {
                for value in (0..default).take_while(|_| !stop()) {
                    let candidate =
                        with_argument(&self.best.scenario, index, name, &value.to_string());
                    if let Some(failure) = candidate
                        .map(|candidate| (self.fails)(&candidate))
                        .transpose()?
                        .flatten()
                        && failure.scenario.statements().len() == self.length()
                    {
                        if failure.expected.events.len() < self.best.expected.events.len() {
                            (self.text, self.best) = (failure.scenario.to_string(), failure);
                        }
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    fn consider_text(&mut self, text: &str) -> anyhow::Result<bool> {
        match text.parse::<Scenario<A>>() {
            Ok(candidate) if self.is_smaller(&candidate, &candidate.to_string()) => {
                self.consider(&candidate)
            }
            _ => Ok(false),
        }
    }

    /// Keeps a candidate that fails and, as it ran, is smaller.
    fn consider(&mut self, candidate: &Scenario<A>) -> anyhow::Result<bool> {
        let Some(failure) = (self.fails)(candidate)? else {
            return Ok(false);
        };
        let text = failure.scenario.to_string();
        let smaller = self.is_smaller(&failure.scenario, &text);
        if smaller {
            (self.best, self.text) = (failure, text);
        }
        Ok(smaller)
    }

    /// An order with no endless descent, so shrinking ends. A minus sign weighs as much as the
    /// 64 bits that it stands for.
    fn is_smaller(&self, scenario: &Scenario<A>, text: &str) -> bool {
        let weight =
            |text: &str| text.len() + "0xffffffffffffffff".len() * text.matches('-').count();
        (scenario.statements().len(), weight(text), text)
            < (self.length(), weight(&self.text), &self.text)
    }
}
