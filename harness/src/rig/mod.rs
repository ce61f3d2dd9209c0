//! Runs scenarios on the two sides of a comparison, and before the judge.

mod oracle;
mod screen;
mod seat;
mod sweep;
mod tally;

use std::time::Duration;

use anyhow::Context;

pub use oracle::Oracle;
pub use screen::Screening;
pub use sweep::Sweep;
pub use tally::Tally;

use self::seat::{Seat, Source};
use crate::api::Verdict;
use crate::difference::Difference;
use crate::failure::{Failure, Fault};
use crate::filter::Filters;
use crate::transcript::Cause;
use crate::worker::{Counters, PATIENT_LIMIT, Pace, SHORT_LIMIT, Worker};
use crate::{Api, ApiName, Implementation, Scenario, Transcript};

/// What a scenario can fail.
#[derive(Clone, Debug)]
pub enum Test {
    /// The judge, on what the reference makes of the whole scenario.
    Judge,
    /// The comparison of the two sides, on what these filters leave.
    Compare(Filters),
}

/// How far a second look at a scenario can be trusted, from the cheapest up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Care {
    /// In the workers as they are, under the short limit.
    Quick,
    /// In the workers as they are, under the full limit.
    Used,
    /// In fresh workers, under the short limit.
    Alone,
    /// In fresh workers, under ten times that.
    Patient,
    /// In fresh workers, under the full limit.
    Confirm,
}

impl Care {
    fn needs_fresh_workers(self) -> bool {
        !matches!(self, Self::Quick | Self::Used)
    }
}

/// The workers of one comparison. A rig stays on the thread that first uses it.
pub struct Rig<A: Api> {
    /// The reference, or the baseline.
    expected: Seat<A>,
    has_baseline: bool,
    actual: Option<Seat<A>>,
    dialects: Vec<String>,
    timeout: Duration,
}

impl<A: Api> Rig<A> {
    /// With no baseline the reference gives what is expected. With no oracle there is only the
    /// judge. A statement that takes longer than `timeout` is a hang.
    pub fn new(
        baseline: Option<&Implementation>,
        oracle: Option<Oracle>,
        timeout: Duration,
    ) -> Self {
        let dialects = [
            baseline.and_then(|library| library.dialect.as_deref()),
            oracle.as_ref().and_then(Oracle::dialect),
        ];
        let mut dialects: Vec<_> = dialects.into_iter().flatten().map(String::from).collect();
        dialects.dedup();
        let reference = Implementation::reference(ApiName::of::<A>());
        let actual = oracle.map(|oracle| match oracle {
            Oracle::Live(library) => Source::Worker(Worker::new(&library)),
            Oracle::Recorded(_, recording) => Source::Recording(recording),
        });
        Self {
            expected: Source::Worker(Worker::new(baseline.unwrap_or(&reference))).into(),
            has_baseline: baseline.is_some(),
            actual: actual.map(Seat::from),
            dialects,
            timeout,
        }
    }

    /// Runs the reference in this process from now on, where a fuzzing engine sees its coverage
    /// and its crashes. There must be no baseline.
    pub fn stop_isolating_reference(&mut self) {
        self.expected = Source::Here(A::reference(), Counters::NONE).into();
    }

    /// Gives the libraries fresh workers for the next scenario.
    pub fn refresh(&mut self) {
        if self.has_baseline {
            self.expected.refresh();
        }
        self.actual.iter_mut().for_each(Seat::refresh);
    }

    /// What the reference, or the baseline, gives.
    pub fn expected(&mut self, scenario: &Scenario<A>) -> anyhow::Result<Transcript<A>> {
        let run = self.expected.run(scenario, self.timeout, Pace::Statement)?;
        Ok(run.transcript())
    }

    /// Puts one scenario to one test.
    pub fn examine(
        &mut self,
        scenario: &Scenario<A>,
        test: &Test,
        care: Care,
    ) -> anyhow::Result<Option<Failure<A>>> {
        match test {
            Test::Judge => self.try_before_judge(scenario, care),
            Test::Compare(filters) => self.try_both_sides(scenario, &mut filters.clone(), care),
        }
    }

    fn try_before_judge(
        &mut self,
        scenario: &Scenario<A>,
        care: Care,
    ) -> anyhow::Result<Option<Failure<A>>> {
        if care.needs_fresh_workers() {
            self.expected.refresh();
        }
        let limit = self.limit(care);
        let expected = (self.expected.run(scenario, limit, Pace::Statement)?).transcript();
        let Verdict::Wrong { statement, reason } = judge(scenario, &expected) else {
            return Ok(None);
        };
        let (scenario, fault) = (scenario.clone(), Fault::Convicted { statement, reason });
        Ok(Some(Failure {
            scenario,
            expected,
            fault,
        }))
    }

    /// Compares the sides on one scenario, and counts the catches in `filters`.
    pub fn try_both_sides(
        &mut self,
        scenario: &Scenario<A>,
        filters: &mut Filters,
        care: Care,
    ) -> anyhow::Result<Option<Failure<A>>> {
        if care.needs_fresh_workers() {
            self.refresh();
        }
        let (scenario, limit) = (filters.apply(scenario), self.limit(care));
        let expected_limit = if self.has_baseline {
            limit
        } else {
            self.timeout
        };
        (self.expected).run(&scenario, expected_limit, Pace::Statement)?;
        self.oracle()?.run(&scenario, limit, Pace::Statement)?;
        Ok(self.compare(scenario, filters))
    }

    /// What ends a fresh worker of the oracle on a scenario, if anything does.
    pub fn oracle_death(
        &mut self,
        scenario: &Scenario<A>,
        care: Care,
    ) -> anyhow::Result<Option<Cause>> {
        let (limit, oracle) = (self.limit(care), self.oracle()?);
        oracle.refresh();
        Ok(oracle.run(scenario, limit, Pace::Whole)?.cause_of_death())
    }

    fn oracle(&mut self) -> anyhow::Result<&mut Seat<A>> {
        (self.actual.as_mut()).context("there is no oracle to compare with")
    }

    fn limit(&self, care: Care) -> Duration {
        match care {
            Care::Quick | Care::Alone => SHORT_LIMIT.min(self.timeout),
            Care::Patient => PATIENT_LIMIT.min(self.timeout),
            Care::Used | Care::Confirm => self.timeout,
        }
    }

    /// Compares what the sides last gave.
    fn compare(&self, scenario: Scenario<A>, filters: &mut Filters) -> Option<Failure<A>> {
        let (expected, actual) = (&self.expected.last, &self.actual.as_ref()?.last);
        if expected.equals(actual) {
            return None;
        }
        let (mut expected, mut actual) = (expected.transcript(), actual.transcript());
        if self.has_baseline {
            A::correct(&scenario, &mut filters.clone(), &mut expected);
        }
        A::correct(&scenario, filters, &mut actual);
        let projected = (!self.dialects.is_empty()).then(|| {
            [&expected, &actual].map(|transcript| {
                let mut transcript = transcript.clone();
                (self.dialects.iter())
                    .for_each(|dialect| A::project(dialect, &scenario, &mut transcript));
                transcript
            })
        });
        let [old, new] = projected
            .as_ref()
            .map_or([&expected, &actual], <[_; 2]>::each_ref);
        let difference = Difference::between(old, new)?;
        let fault = Fault::Differs {
            actual,
            projected,
            difference,
        };
        Some(Failure {
            scenario,
            expected,
            fault,
        })
    }
}

/// The API's judge, and a rule that needs none: no scenario asks for a crash or a hang.
pub fn judge<A: Api>(scenario: &Scenario<A>, transcript: &Transcript<A>) -> Verdict {
    match &transcript.death {
        Some(death) => Verdict::Wrong {
            statement: death.statement,
            reason: format!("a {} is never the right result", death.cause),
        },
        None => A::judge(scenario, transcript),
    }
}
