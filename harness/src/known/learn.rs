//! Working out the rules that steer scenarios round a new divergence.

use std::time::Duration;

use anyhow::{anyhow, ensure};

use super::{Pattern, Rule};
use crate::blame::{self, Blame, Trigger};
use crate::cases::Case;
use crate::failure::Failure;
use crate::filter::Filters;
use crate::mutate::with_argument;
use crate::pairing::Pairing;
use crate::rig::{Care, Rig, Sweep, Tally, Test};
use crate::shrink::{Goal, shrink};
use crate::text::{self, Role, Statement};
use crate::worker::SHORT_LIMIT;
use crate::{Api, Scenario};

/// The generated cases that the rules are tried on.
const SAMPLE: u64 = 4000;
/// The most failures among them that are shrunk, and the time for each.
const SHRINKS: (usize, Duration) = (100, Duration::from_secs(1));
/// Past this many patterns for one keyword, the conditions are plainly not what matters.
const MAX_PATTERNS: usize = 4;
/// Other values to try for an argument that is not a number.
const OTHER_WORDS: [&str; 7] = ["1", "2", "3", "false", "\"\"", "\"b\"", "[]"];

/// Rules, and what they cost on the sample.
pub struct Lesson {
    /// The rules.
    pub rules: Vec<Rule>,
    /// What they and the other known divergences dropped.
    pub tally: Tally,
    /// The cases of the sample that still fail, for this cause or another.
    pub failing: usize,
}

struct Learner<'a, A: Api> {
    rig: &'a mut Rig<A>,
    pairing: &'a Pairing,
    name: &'a str,
    rules: Vec<Rule>,
}

/// Finds narrow rules that avoid a shrunk failure, and adds more for each generated case that
/// still fails for the same cause. `name` is that of the new divergence.
pub fn learn<A: Api>(
    pairing: &Pairing,
    name: &str,
    example: &Failure<A>,
) -> anyhow::Result<Lesson> {
    let (rig, rules) = (&mut pairing.rig(), Vec::new());
    let mut learner = Learner {
        rig,
        pairing,
        name,
        rules,
    };
    let causes = blame::causes(example);
    learner.avoid(example, &causes)?;
    ensure!(
        !learner.fails(&example.scenario)?,
        "no rule was found that avoids it; give one with --drop"
    );

    let sample = (0..SAMPLE).map(|case| Case::Drawn(0, case, pairing.focus()));
    let sample: Vec<Case<A>> = sample.collect();
    let mut shrinks = 0;
    for index in learner.screen(&sample)?.0 {
        let scenario = sample[index].clone().into_scenario()?;
        if shrinks == SHRINKS.0 || !learner.fails(&scenario)? {
            continue;
        }
        shrinks += 1;
        let goal = Goal {
            test: Test::Compare(learner.filters()),
            symptom: None,
        };
        if let Some(failure) = shrink(learner.rig, &scenario, &goal, SHRINKS.1, &|| false)? {
            learner.avoid(&failure, &causes)?;
        }
    }
    let (failing, tally) = learner.screen(&sample)?;
    Ok(Lesson {
        rules: learner.rules,
        tally,
        failing: failing.len(),
    })
}

impl<A: Api> Learner<'_, A> {
    fn filters(&self) -> Filters {
        let mut filters = self.pairing.filters.clone();
        filters.add(self.name, &self.rules);
        filters
    }

    fn fails(&mut self, scenario: &Scenario<A>) -> anyhow::Result<bool> {
        let test = Test::Compare(self.filters());
        Ok(self.rig.examine(scenario, &test, Care::Alone)?.is_some())
    }

    /// The indices of the cases that seem to fail.
    fn screen(&self, sample: &[Case<A>]) -> anyhow::Result<(Vec<usize>, Tally)> {
        let sweep = Sweep {
            filters: self.filters(),
            judging: None,
            limit: SHORT_LIMIT,
        };
        let (mut failing, mut tally) = (Vec::new(), Tally::under(&sweep.filters));
        let (baseline, oracle) = (self.pairing.baseline.as_ref(), self.pairing.oracle.as_ref());
        let screenings = sweep.run(baseline, oracle, sample, &|| false)?;
        for (index, screening) in screenings.into_iter().flatten().enumerate() {
            failing.extend(screening.differs.then_some(index));
            tally += screening.tally;
        }
        Ok((failing, tally))
    }

    /// Adds rules for what is blamed under one of `causes`, until the scenario passes.
    fn avoid(&mut self, failure: &Failure<A>, causes: &[String]) -> anyhow::Result<()> {
        for Blame { cause, trigger } in Blame::of(failure) {
            if !causes.contains(&cause) || !self.fails(&failure.scenario)? {
                continue;
            }
            match trigger {
                Trigger::Query(query) => self.rules.push(Rule::Skip(query)),
                Trigger::Statement(index) => self.drop_the_like(&failure.scenario, index)?,
            }
        }
        Ok(())
    }

    fn drop_the_like(&mut self, scenario: &Scenario<A>, index: usize) -> anyhow::Result<()> {
        let Some(statement) = scenario.statements().get(index) else {
            return Ok(());
        };
        let mut words = vec![statement.keyword().to_owned()];
        let is_alike = |rule: &Rule| matches!(rule, Rule::Drop(pattern) if pattern.keyword() == statement.keyword());
        if self.rules.iter().filter(|rule| is_alike(rule)).count() < MAX_PATTERNS {
            let mut arguments = Vec::new();
            statement.fields(&mut |field| {
                if field.role != Role::Result && field.value.handle().is_none() {
                    arguments.push((field.name, field.value.to_string()));
                }
            });
            for (name, value) in arguments {
                let condition =
                    self.condition(&value, |other| with_argument(scenario, index, name, other))?;
                words.extend(condition.map(|sign| format!("{name}{sign}{value}")));
            }
        } else {
            self.rules.retain(|rule| !is_alike(rule));
        }
        let pattern = Pattern::parse::<A::Statement>(&words.join(" "));
        self.rules
            .push(Rule::Drop(pattern.map_err(|cause| anyhow!(cause))?));
        Ok(())
    }

    /// How other values must compare with an argument's for the failure to stay, if that matters.
    fn condition(
        &mut self,
        value: &str,
        with: impl Fn(&str) -> Option<Scenario<A>>,
    ) -> anyhow::Result<Option<&'static str>> {
        let mut any_fails = |others: &[String]| {
            let mut variants = others.iter().filter_map(|other| with(other));
            variants.try_fold(false, |any, variant| {
                anyhow::Ok(any || self.fails(&variant)?)
            })
        };
        let Ok(number) = text::number::<i128>(value) else {
            return Ok((!any_fails(&OTHER_WORDS.map(String::from))?).then_some("="));
        };
        // Shrinking has brought the number as near to zero as it will go.
        let (step, sign) = if number < 0 { (-1, "<=") } else { (1, ">=") };
        let below = number != 0 && any_fails(&[(number - step).to_string()])?;
        let above = any_fails(&[number + step, 2 * number + step].map(|other| other.to_string()))?;
        Ok(match (below, above) {
            (false, false) => Some("="),
            (false, true) if number != 0 => Some(sign),
            _ => None,
        })
    }
}
