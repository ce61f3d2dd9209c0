//! What a comparison has got through.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::filter::Filters;

/// Counts of the work done.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// Scenarios.
    pub cases: u64,
    /// Their calls or stops.
    pub units: u64,
    /// The calls or stops that filters dropped.
    pub units_filtered: u64,
    /// Scenarios on which the judge could decide.
    pub judged: u64,
    /// The others, by the judge's reason.
    pub not_judged: BTreeMap<String, u64>,
    /// How often each known divergence that applies dropped or corrected something.
    pub known: BTreeMap<String, u64>,
    /// Scenarios that failed among others, and passed alone in a fresh worker.
    pub unrepeated: u64,
}

impl Tally {
    /// No work yet, under these filters.
    pub fn under(filters: &Filters) -> Self {
        let known = filters.catches().map(|(name, _)| (name.to_owned(), 0));
        Self {
            known: known.collect(),
            ..Self::default()
        }
    }

    /// Fails unless some call or stop came through the filters.
    pub fn ensure_compared(&self) -> anyhow::Result<()> {
        anyhow::ensure!(
            self.units > self.units_filtered,
            "nothing was compared: no call was made, or all are filtered out"
        );
        Ok(())
    }
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, more: Self) {
        self.cases += more.cases;
        self.units += more.units;
        self.units_filtered += more.units_filtered;
        self.judged += more.judged;
        self.unrepeated += more.unrepeated;
        for (counts, more) in [
            (&mut self.not_judged, more.not_judged),
            (&mut self.known, more.known),
        ] {
            for (name, count) in more {
                *counts.entry(name).or_default() += count;
            }
        }
    }
}
