//! Making a failing scenario as small as it will go.
//!
//! Shrinking knows no API. It drops statements, with all that depends on them, and simplifies the
//! words of those that stay. It keeps a change that still fails in the same way.

mod words;

use std::time::{Duration, Instant};

use crate::failure::{Failure, Symptom};
use crate::rig::{Care, Rig, Test};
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
    let mut attempt = |scenario: &Scenario<A>, care| {
        let failure = rig.examine(scenario, &goal.test, care)?;
        anyhow::Ok(failure.filter(|failure| {
            goal.symptom
                .is_none_or(|symptom| symptom == failure.symptom())
        }))
    };
    let deadline = Instant::now() + budget;
    let stop = || stop() || Instant::now() > deadline;
    // Used workers are far quicker, but may fail only because of what they ran before.
    for care in [Care::Quick, Care::Alone] {
        let mut fails =
            |scenario: &Scenario<A>| Ok(attempt(scenario, care)?.map(|failure| failure.scenario));
        let smallest = minimise(scenario, &mut fails, &stop)?;
        if let Some(failure) = attempt(&smallest, Care::Confirm)? {
            return Ok(Some(failure));
        }
    }
    attempt(scenario, Care::Confirm)
}

/// Gives a scenario as it ran if it failed, and nothing if it passed.
type Fails<'a, A> = &'a mut dyn FnMut(&Scenario<A>) -> anyhow::Result<Option<Scenario<A>>>;

/// The smallest scenario that can be reached through scenarios that fail.
pub fn minimise<A: Api>(
    scenario: &Scenario<A>,
    fails: Fails<'_, A>,
    stop: &dyn Fn() -> bool,
) -> anyhow::Result<Scenario<A>> {
    let best = Scenario::new(scenario.statements().to_vec());
    let mut shrinker = Shrinker {
        text: best.to_string(),
        best,
        fails,
        stop,
    };
    loop {
        let before = shrinker.text.clone();
        shrinker.drop_statements()?;
        shrinker.simplify_words()?;
        if shrinker.text == before || stop() {
            // Reading it again numbers its handles and lines afresh.
            return Ok(shrinker.text.parse()?);
        }
    }
}

struct Shrinker<'a, A: Api> {
    best: Scenario<A>,
    /// `best` as printed.
    text: String,
    fails: Fails<'a, A>,
    stop: &'a dyn Fn() -> bool,
}

impl<A: Api> Shrinker<'_, A> {
    /// Drops runs of statements, from long runs to single ones, and each time from the end, where
    /// the least depends on them.
    fn drop_statements(&mut self) -> anyhow::Result<()> {
        let mut length = self.best.statements().len().div_ceil(2);
        while length > 0 {
            let mut end = self.best.statements().len();
            while end > 0 && !(self.stop)() {
                let run = end.saturating_sub(length)..end;
                let mut candidate = self.best.clone();
                candidate.retain(|index, _| !run.contains(&index));
                self.consider(&candidate)?;
                end = run.start.min(self.best.statements().len());
            }
            length /= 2;
        }
        Ok(())
    }

    fn simplify_words(&mut self) -> anyhow::Result<()> {
        if let Ok(renumbered) = self.text.parse::<Scenario<A>>() {
            (self.text, self.best) = (renumbered.to_string(), renumbered);
        }
        let mut index = 0;
        while index < self.best.statements().len() && !(self.stop)() {
            let mut word = 0;
            while let Some(improved) = self.simplify_word(index, word)? {
                word += usize::from(!improved);
            }
            index += 1;
        }
        Ok(())
    }

    /// Whether one word of one statement could be made simpler. Nothing if there is no such word.
    fn simplify_word(&mut self, statement: usize, word: usize) -> anyhow::Result<Option<bool>> {
        let text = self.text.clone();
        let lines: Vec<_> = text.lines().collect();
        let (before, rest) = lines.split_at((statement + 1).min(lines.len()));
        let Some((line, after)) = rest.split_first() else {
            return Ok(None);
        };
        let Some(simpler) = words::simpler_lines(line, word, before) else {
            return Ok(None);
        };
        for line in simpler {
            if (self.stop)() {
                return Ok(None);
            }
            let text = [before, &[&line], after].concat().join("\n");
            if let Ok(candidate) = text.parse::<Scenario<A>>()
                && self.is_smaller(&candidate, &candidate.to_string())
                && self.consider(&candidate)?
            {
                return Ok(Some(true));
            }
        }
        Ok(Some(false))
    }

    /// Keeps a candidate that fails and, as it ran, is smaller.
    fn consider(&mut self, candidate: &Scenario<A>) -> anyhow::Result<bool> {
        let Some(ran) = (self.fails)(candidate)? else {
            return Ok(false);
        };
        let text = ran.to_string();
        let smaller = self.is_smaller(&ran, &text);
        if smaller {
            (self.best, self.text) = (ran, text);
        }
        Ok(smaller)
    }

    /// An order with no endless descent, so shrinking ends.
    fn is_smaller(&self, scenario: &Scenario<A>, text: &str) -> bool {
        (scenario.statements().len(), text.len(), text)
            < (self.best.statements().len(), self.text.len(), &self.text)
    }
}
