//! The first look at a scenario, which only says whether it deserves a second.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Rig, Tally, judge};
use crate::api::Verdict;
use crate::filter::Filters;
use crate::transcript::Cause;
use crate::worker::Pace;
use crate::{Api, Scenario};

/// What the first look at one scenario has shown.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Screening {
    /// The work done. It names only the known divergences that acted.
    pub tally: Tally,
    /// Whether the reference seems to be wrong.
    pub convicted: bool,
    /// Whether the sides seem to differ.
    pub differs: bool,
    /// Whether a side ran out of time, which may only mean that the scenario is long.
    pub was_slow: bool,
    /// How often the oracle took each of its edges, if it counts that.
    #[serde(with = "serde_bytes")]
    pub counts: Vec<u8>,
}

impl Screening {
    /// Whether the scenario needs no second look.
    pub fn passed(&self) -> bool {
        !self.convicted && !self.differs
    }

    /// Whether a filter changed the scenario or corrected its transcript.
    pub fn filtered(&self) -> bool {
        !self.tally.known.is_empty()
    }
}

impl<A: Api> Rig<A> {
    /// Runs a scenario before the judge if `judging`, and on both sides if there are two. `limit`
    /// is for a whole run.
    pub fn screen(
        &mut self,
        mut scenario: Scenario<A>,
        filters: &mut Filters,
        judging: bool,
        limit: Duration,
    ) -> anyhow::Result<Screening> {
        let mut screening = Screening::default();
        let tally = &mut screening.tally;
        (tally.cases, tally.units) = (1, A::units(&scenario) as u64);
        if judging {
            let run = self.expected.run(&scenario, limit, Pace::Whole)?;
            let verdict = judge(&scenario, &run.transcript());
            screening.was_slow = run.cause_of_death() == Some(Cause::Hang);
            screening.convicted = matches!(verdict, Verdict::Wrong { .. });
            match verdict {
                Verdict::NotJudged(reason) => _ = tally.not_judged.insert(reason, 1),
                _ => tally.judged = 1,
            }
        }
        let Some(actual) = &mut self.actual else {
            return Ok(screening);
        };

        filters.steer(&mut scenario);
        let is_changed = filters.has_caught();
        if is_changed {
            tally.units_filtered = tally.units.saturating_sub(A::units(&scenario) as u64);
        }
        if is_changed || !judging {
            self.expected.run(&scenario, limit, Pace::Whole)?;
        }
        let actual = actual.run(&scenario, limit, Pace::Whole)?;
        screening.counts.clone_from(&actual.counts);
        // At this pace, a worker's death leaves no transcript to compare.
        let deaths = [self.expected.last.cause_of_death(), actual.cause_of_death()];
        screening.was_slow |= deaths.contains(&Some(Cause::Hang));
        screening.differs = deaths != [None; 2] || self.compare(scenario, filters).is_some();
        screening.tally.known = filters.take_catches();
        Ok(screening)
    }
}
