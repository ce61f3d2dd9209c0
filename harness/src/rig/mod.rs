//! Runs scenarios on the two sides of a comparison, and before the judge.

mod oracle;
mod tally;

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;

pub use oracle::Oracle;
pub use tally::Tally;

use crate::api::Verdict;
use crate::difference::Difference;
use crate::failure::{Failure, Fault};
use crate::filter::Filters;
use crate::recording::Recording;
use crate::transcript::Cause;
use crate::worker::{Program, Run, SHORT_LIMIT, Worker};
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

/// The first look at one scenario.
#[derive(Clone, Debug)]
pub struct Screening {
    /// What the judge made of the reference, if it was asked.
    pub verdict: Option<Verdict>,
    /// Whether the sides seem to differ.
    pub differs: bool,
    /// Whether a side ran out of time, which may only mean that the scenario is long.
    pub was_slow: bool,
    /// Whether a filter changed the scenario or corrected its transcript.
    pub filtered: bool,
    /// How often the oracle took each of its edges, if it counts that.
    pub counts: Vec<u8>,
}

/// The workers of one comparison. A rig stays on the thread that first uses it.
pub struct Rig<A> {
    /// The reference, or the baseline.
    expected: Worker,
    has_baseline: bool,
    actual: Option<Seat>,
    dialects: Vec<String>,
    timeout: Duration,
    api: PhantomData<fn() -> A>,
}

enum Seat {
    Live(Worker),
    Recorded(Arc<Recording>),
}

/// A filtered scenario, ready to run.
struct Case<A: Api> {
    scenario: Scenario<A>,
    program: Program,
}

impl<A: Api> Case<A> {
    fn new(scenario: Scenario<A>) -> Self {
        let program = Program::new(&scenario);
        Self { scenario, program }
    }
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
        Self {
            expected: Worker::new(
                baseline.unwrap_or(&Implementation::reference(ApiName::of::<A>())),
            ),
            has_baseline: baseline.is_some(),
            actual: oracle.map(|oracle| match oracle {
                Oracle::Live(library) => Seat::Live(Worker::new(&library)),
                Oracle::Recorded(_, recording) => Seat::Recorded(recording),
            }),
            dialects,
            timeout,
            api: PhantomData,
        }
    }

    /// Runs the reference in this process, for a fuzzing engine.
    pub fn stop_isolating_reference(&mut self) {
        self.expected.stop_isolating_reference();
    }

    /// Gives the libraries fresh workers for the next scenario.
    pub fn refresh(&mut self) {
        if self.has_baseline {
            self.expected.retire();
        }
        if let Some(Seat::Live(worker)) = &mut self.actual {
            worker.retire();
        }
    }

    /// What the reference, or the baseline, gives.
    pub fn expected(&mut self, scenario: &Scenario<A>) -> anyhow::Result<Transcript<A>> {
        Ok(self
            .expected
            .run(&Program::new(scenario), self.timeout)?
            .transcript())
    }

    /// Runs many scenarios, each under `limit`, before the judge if `judging`, and on both sides
    /// if there are two. Gives nothing if `stop` says so first.
    pub fn screen(
        &mut self,
        scenarios: &[Scenario<A>],
        filters: &Filters,
        judging: bool,
        limit: Duration,
        stop: &dyn Fn() -> bool,
    ) -> anyhow::Result<Option<(Vec<Screening>, Tally)>> {
        let (mut filters, mut tally) = (filters.clone(), Tally::default());
        let programs: Vec<_> = scenarios.iter().map(Program::new).collect();
        let (mut cases, mut screenings) = (Vec::new(), Vec::new());
        for (scenario, program) in scenarios.iter().zip(&programs) {
            let (units, mut filtered) = (A::units(scenario), false);
            if self.actual.is_some() {
                let case = Case::new(filters.apply(scenario));
                filtered = case.program != *program;
                if filtered {
                    tally.units_filtered += units.saturating_sub(A::units(&case.scenario)) as u64;
                }
                cases.push(case);
            }
            tally.cases += 1;
            tally.units += units as u64;
            screenings.push(Screening {
                verdict: None,
                differs: false,
                was_slow: false,
                filtered,
                counts: Vec::new(),
            });
        }

        // The reference runs once on a scenario that the filters left alone.
        let whole = programs.iter().filter(|_| judging);
        let rest = cases
            .iter()
            .zip(&screenings)
            .filter(|(_, screening)| !judging || screening.filtered);
        let wanted: Vec<_> = whole.chain(rest.map(|(case, _)| &case.program)).collect();
        let Some(runs) = self.expected.run_all(&wanted, limit, stop)? else {
            return Ok(None);
        };
        let (whole, rest) = runs.split_at(if judging { scenarios.len() } else { 0 });
        for ((scenario, run), screening) in scenarios.iter().zip(whole).zip(&mut screenings) {
            let verdict = judge(scenario, &run.transcript());
            match &verdict {
                Verdict::NotJudged(reason) => {
                    *tally.not_judged.entry(reason.clone()).or_default() += 1
                }
                _ => tally.judged += 1,
            }
            screening.verdict = Some(verdict);
            screening.was_slow = run.cause_of_death() == Some(Cause::Hang);
        }

        let actual = match &mut self.actual {
            None => Some(Vec::new()),
            Some(Seat::Live(worker)) => {
                let programs: Vec<_> = cases.iter().map(|case| &case.program).collect();
                worker.run_all(&programs, limit, stop)?
            }
            Some(Seat::Recorded(recording)) => Some(
                cases
                    .iter()
                    .map(|case| recorded(recording, case))
                    .collect::<Result<_, _>>()?,
            ),
        };
        let Some(actual) = actual else {
            return Ok(None);
        };
        let mut rest = rest.iter();
        for (index, (case, actual)) in cases.into_iter().zip(actual).enumerate() {
            let screening = &mut screenings[index];
            let expected = whole
                .get(index)
                .filter(|_| !screening.filtered)
                .or_else(|| rest.next());
            let expected = expected.expect("each case has been run");
            // In a batch, a worker's death leaves no transcript to compare.
            let deaths = [expected, &actual].map(Run::cause_of_death);
            let died = deaths != [None; 2];
            screening.was_slow |= deaths.contains(&Some(Cause::Hang));
            let catches = filters.total();
            screening.differs = died
                || self
                    .compare(case.scenario, &mut filters, expected, &actual)
                    .is_some();
            screening.counts = actual.counts;
            screening.filtered |= filters.total() > catches;
        }
        tally.known = (filters.catches())
            .map(|(name, count)| (name.to_owned(), count))
            .collect();
        Ok(Some((screenings, tally)))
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
        if !matches!(care, Care::Quick | Care::Used) {
            self.expected.retire();
        }
        let limit = self.limit(care);
        let expected = self
            .expected
            .run(&Program::new(scenario), limit)?
            .transcript();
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
        if !matches!(care, Care::Quick | Care::Used) {
            self.refresh();
        }
        let (case, limit) = (Case::new(filters.apply(scenario)), self.limit(care));
        let expected_limit = if self.has_baseline {
            limit
        } else {
            self.timeout
        };
        let expected = self.expected.run(&case.program, expected_limit)?;
        let actual = match self
            .actual
            .as_mut()
            .context("there is no oracle to compare with")?
        {
            Seat::Live(worker) => worker.run(&case.program, limit)?,
            Seat::Recorded(recording) => recorded(recording, &case)?,
        };
        Ok(self.compare(case.scenario, filters, &expected, &actual))
    }

    /// What ends a fresh worker of a live oracle on a scenario, if anything does.
    pub fn oracle_death(
        &mut self,
        scenario: &Scenario<A>,
        care: Care,
    ) -> anyhow::Result<Option<Cause>> {
        let limit = self.limit(care);
        let Some(Seat::Live(worker)) = &mut self.actual else {
            anyhow::bail!("there is no live oracle");
        };
        worker.retire();
        worker.death(&Program::new(scenario), limit)
    }

    fn limit(&self, care: Care) -> Duration {
        match care {
            Care::Quick | Care::Alone => SHORT_LIMIT.min(self.timeout),
            Care::Patient => (10 * SHORT_LIMIT).min(self.timeout),
            Care::Used | Care::Confirm => self.timeout,
        }
    }

    fn compare(
        &self,
        scenario: Scenario<A>,
        filters: &mut Filters,
        expected: &Run,
        actual: &Run,
    ) -> Option<Failure<A>> {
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

fn recorded<A: Api>(recording: &Recording, case: &Case<A>) -> anyhow::Result<Run> {
    recording
        .get(&case.scenario)
        .cloned()
        .context("the scenario has not been recorded")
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
