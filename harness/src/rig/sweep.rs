//! Screening many cases at once.
//!
//! The oracle's worker does it all: it draws each case, filters it, runs both sides and compares.
//! So no scenario and no transcript has to cross between processes. Whatever goes wrong in there
//! only makes a case suspect, and a suspect is looked at again with each side on its own.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::seat::Source;
use super::{Oracle, Rig, Screening};
use crate::cases::Case;
use crate::filter::Filters;
use crate::transcript::Cause;
use crate::worker::{self, Counters};
use crate::{Api, ApiName, Implementation};

/// How cases are screened.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sweep {
    /// What steers them round the known divergences.
    pub filters: Filters,
    /// If the judge is asked, it sees each case whose index is a multiple of this.
    pub judging: Option<usize>,
    /// The time after which a case is given up as a suspect.
    pub limit: Duration,
}

/// What a worker is told. `cases` is a slice when it is sent, and a vector when it has arrived.
#[derive(Serialize, Deserialize)]
struct Order<Cases> {
    sweep: Sweep,
    compares: bool,
    /// The index of the first case.
    first: usize,
    cases: Cases,
}

impl Sweep {
    /// Screens the cases in order, in fresh workers. Gives nothing if `stop` says so first.
    pub fn run<A: Api>(
        &self,
        baseline: Option<&Implementation>,
        oracle: Option<&Oracle>,
        cases: &[Case<A>],
        stop: &dyn Fn() -> bool,
    ) -> anyhow::Result<Option<Vec<Screening>>> {
        let reference = Implementation::reference(ApiName::of::<A>());
        let host = match (baseline, oracle) {
            (None, None) => &reference,
            (None, Some(Oracle::Live(library))) => library,
            // Two libraries in one process could bind to each other's dependencies.
            _ => {
                let rig = Rig::new(baseline, oracle.cloned(), self.limit);
                let screenings = self.clone().screen(rig, 0, cases.iter().cloned());
                let screenings = screenings.map(|screening| (!stop()).then_some(screening));
                return screenings.collect::<Option<_>>().transpose();
            }
        };
        let mut screenings = Vec::with_capacity(cases.len());
        while screenings.len() < cases.len() {
            let first = screenings.len();
            let order = Order {
                sweep: self.clone(),
                compares: oracle.is_some(),
                first,
                cases: &cases[first..],
            };
            let (done, death) = worker::sweep(host, &order, self.limit, stop)?;
            if stop() {
                return Ok(None);
            }
            screenings.extend(done);
            if let Some(fatal) = cases.get(screenings.len()) {
                screenings.push(self.of_fatal(fatal, death)?);
            }
        }
        Ok(Some(screenings))
    }

    /// Whether the judge sees the case with this index.
    pub fn judges(&self, index: usize) -> bool {
        self.judging.is_some_and(|step| index.is_multiple_of(step))
    }

    /// Either side may have ended the worker.
    fn of_fatal<A: Api>(&self, case: &Case<A>, death: Option<Cause>) -> anyhow::Result<Screening> {
        let mut screening = Screening {
            convicted: self.judging.is_some(),
            differs: true,
            was_slow: death == Some(Cause::Hang),
            ..Screening::default()
        };
        screening.tally.cases = 1;
        screening.tally.units = A::units(&case.clone().into_scenario()?) as u64;
        Ok(screening)
    }

    fn screen<A: Api>(
        mut self,
        mut rig: Rig<A>,
        first: usize,
        cases: impl IntoIterator<Item = Case<A>>,
    ) -> impl Iterator<Item = anyhow::Result<Screening>> {
        (first..).zip(cases).map(move |(index, case)| {
            let judging = self.judges(index);
            rig.screen(
                case.into_scenario()?,
                &mut self.filters,
                judging,
                self.limit,
            )
        })
    }

    /// The worker's part: screens the cases of an order with the library that it has loaded.
    pub(crate) fn carry_out<A: Api>(
        order: &[u8],
        library: A::Library,
        counters: Counters,
    ) -> anyhow::Result<impl Iterator<Item = anyhow::Result<Screening>>> {
        let order: Order<Vec<Case<A>>> = postcard::from_bytes(order)?;
        let mut rig = Rig::new(None, None, order.sweep.limit);
        rig.stop_isolating_reference();
        if order.compares {
            rig.dialects.extend(A::dialect(&library).map(String::from));
            rig.actual = Some(Source::Here(library, counters).into());
        }
        Ok(order.sweep.screen(rig, order.first, order.cases))
    }
}
