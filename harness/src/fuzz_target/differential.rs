//! One scenario at a time, before the judge and against an oracle.

use std::env;
use std::path::PathBuf;

use crate::api::Focus;
use crate::corpus::Corpus;
use crate::finding::Finding;
use crate::pairing::{Pairing, Settings};
use crate::rig::{Care, Rig, Test};
use crate::worker::SHORT_LIMIT;
use crate::{Api, Implementation};

/// Names the oracle's file. Without one there is only the judge.
const ORACLE: &str = "LOCKSTEP_ORACLE";
/// Names files and folders with more known divergences, separated as in `PATH`.
const KNOWN: &str = "LOCKSTEP_KNOWN";

/// Runs the reference in this process, where the engine sees its coverage, and the oracle in a
/// worker.
pub struct Differential<A: Api> {
    pairing: Pairing,
    rig: Rig<A>,
}

impl<A: Api> Differential<A> {
    /// Sets up the comparison that `LOCKSTEP_ORACLE` and `LOCKSTEP_KNOWN` ask for.
    pub fn from_environment() -> anyhow::Result<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let oracle = variable(ORACLE).map(|path| Implementation::load(&PathBuf::from(path)));
        let settings = Settings {
            known: variable(KNOWN).iter().flat_map(env::split_paths).collect(),
            ..Settings::default()
        };
        let catalogue = settings.catalogue::<A>(&Corpus::default())?;
        let oracle = oracle.transpose()?.map(Into::into);
        let pairing = Pairing::new(None, oracle, &catalogue, &settings)?;
        let mut rig = pairing.rig();
        rig.stop_isolating_reference();
        Ok(Self { pairing, rig })
    }

    /// The scenarios that suit it.
    pub fn focus(&self) -> Focus {
        self.pairing.focus()
    }

    /// Runs an input, and gives the oracle's coverage counts. Gives nothing for an input that is
    /// not a scenario.
    ///
    /// # Panics
    ///
    /// With the report of a finding.
    pub fn run(&mut self, input: &[u8]) -> anyhow::Result<Option<Vec<u8>>> {
        let Some(scenario) = super::scenario_in::<A>(input) else {
            return Ok(None);
        };
        let filters = &mut self.pairing.filters;
        let screening = (self.rig).screen(scenario.clone(), filters, true, SHORT_LIMIT)?;
        let test = match screening.convicted {
            true => Test::Judge,
            false if screening.differs => Test::Compare(filters.clone()),
            false => return Ok(Some(screening.counts)),
        };
        if let Some(failure) = self.rig.examine(&scenario, &test, Care::Confirm)? {
            let report = Finding::new(&failure, "ARTIFACT", &self.pairing).to_string();
            panic!("\n{}", anstream::adapter::strip_str(&report));
        }
        Ok(Some(screening.counts))
    }
}
