//! What is compared with what, and which known divergences stand between them.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{bail, ensure};

use crate::api::Focus;
use crate::corpus::{Corpus, Kind};
use crate::filter::Filters;
use crate::known::Catalogue;
use crate::rig::{Oracle, Rig};
use crate::{Api, ApiName, Implementation};

/// The settings that every comparison takes.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Whether to filter out the known divergences that apply.
    pub filtering: bool,
    /// Files and folders with more known divergences.
    pub known: Vec<PathBuf>,
    /// The time after which a statement counts as a hang.
    pub timeout: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            filtering: true,
            known: Vec::new(),
            timeout: Duration::from_secs(2),
        }
    }
}

impl Settings {
    /// The known divergences that are built in, in `corpus`, or named by these settings.
    pub fn catalogue<A: Api>(&self, corpus: &Corpus) -> anyhow::Result<Catalogue<A>> {
        if let Some(path) = self
            .known
            .iter()
            .find(|path| path.is_file() && Kind::of(path) != Some(Kind::Known))
        {
            bail!(
                "--known {}: the name of a known divergence ends in .known",
                path.display()
            );
        }
        Catalogue::read(&[&Corpus::built_in()?, corpus, &Corpus::read(&self.known)?])
    }
}

/// The sides of a comparison.
#[derive(Clone, Debug)]
pub struct Pairing {
    /// The library in the reference's place.
    pub baseline: Option<Implementation>,
    /// The side under test. With none, the reference stands before the judge.
    pub oracle: Option<Oracle>,
    /// The known divergences that every library here shows.
    pub shown: Vec<String>,
    /// Those that only one of the baseline and the oracle shows.
    pub one_sided: Vec<String>,
    /// Those of `one_sided` that the baseline shows.
    pub fixed: Vec<String>,
    /// The filters of `shown`, even if the settings turn filtering off, and of the dialects.
    pub known_filters: Filters,
    /// The filters that scenarios go through.
    pub filters: Filters,
    /// The filters of the dialects, which nothing can run without.
    pub dialect_filters: Filters,
    /// The settings that it was made with.
    pub settings: Settings,
}

impl Pairing {
    /// Tries the example of each known divergence on each library.
    pub fn new<A: Api>(
        baseline: Option<Implementation>,
        oracle: Option<Oracle>,
        catalogue: &Catalogue<A>,
        settings: &Settings,
    ) -> anyhow::Result<Self> {
        let baseline = baseline
            .map(|library| library.require(ApiName::of::<A>()))
            .transpose()?;
        ensure!(
            baseline.is_none() || oracle.is_some(),
            "--baseline needs an --oracle of the {} API",
            A::NAME
        );
        let mut shown = match &oracle {
            None => Vec::new(),
            Some(Oracle::Live(library)) => catalogue.probe(
                &library.clone().require(ApiName::of::<A>())?,
                settings.timeout,
            )?,
            Some(Oracle::Recorded(_, recording)) => {
                ensure!(
                    settings.filtering,
                    "--no-known needs a live --oracle: a recording is of filtered scenarios"
                );
                recording.known.clone()
            }
        };
        let (mut one_sided, mut fixed) = (Vec::new(), Vec::new());
        if let Some(baseline) = &baseline {
            let theirs = catalogue.probe(baseline, settings.timeout)?;
            (shown, one_sided) = shown.into_iter().partition(|name| theirs.contains(name));
            fixed.extend(theirs.into_iter().filter(|name| !shown.contains(name)));
            one_sided.extend_from_slice(&fixed);
        }
        let dialects = baseline
            .iter()
            .filter_map(|library| library.dialect.as_deref());
        let dialects = dialects.chain(oracle.iter().filter_map(Oracle::dialect));
        let dialect_filters = Filters::new(dialects.clone());
        let known_filters = catalogue.filters(dialects.chain(shown.iter().map(String::as_str)));
        let filters = if settings.filtering {
            &known_filters
        } else {
            &dialect_filters
        }
        .clone();
        // A command that replays a finding has to be told of the user's divergences that applied.
        let mut settings = settings.clone();
        let sources = shown
            .iter()
            .filter_map(|name| Some(&catalogue.get(name)?.source));
        for source in sources.filter(|source| !source.is_built_in()) {
            if !settings
                .known
                .iter()
                .any(|given| source.path.starts_with(given))
            {
                settings.known.push(source.path.clone());
            }
        }
        Ok(Self {
            baseline,
            oracle,
            shown,
            one_sided,
            fixed,
            known_filters,
            filters,
            dialect_filters,
            settings,
        })
    }

    /// New workers for both sides.
    pub fn rig<A: Api>(&self) -> Rig<A> {
        Rig::new(
            self.baseline.as_ref(),
            self.oracle.clone(),
            self.settings.timeout,
        )
    }

    /// The scenarios that suit it.
    pub fn focus(&self) -> Focus {
        match self.oracle {
            Some(_) => Focus::Everything,
            None => Focus::Judgeable,
        }
    }

    /// What reports call the side that gives what is expected.
    pub fn expected_name(&self) -> &str {
        self.baseline
            .as_ref()
            .map_or(Implementation::REFERENCE, |library| &library.name)
    }

    /// The command that shows a scenario's failure again: of the comparison, or before the judge.
    pub fn replay(&self, scenario: &str, compared: bool) -> String {
        let known: Vec<_> = self
            .settings
            .known
            .iter()
            .map(|path| path.to_string_lossy())
            .collect();
        let timeout = self.settings.timeout.as_secs_f64().to_string();
        let mut words = match self.oracle.as_ref().filter(|_| compared) {
            None => vec!["show", scenario],
            Some(Oracle::Live(library)) => vec!["show", scenario, "--oracle", &library.name],
            Some(Oracle::Recorded(name, _)) => vec!["check", scenario, name],
        };
        if compared {
            words.extend(
                self.baseline
                    .iter()
                    .flat_map(|library| ["--baseline", &library.name]),
            );
            words.extend(known.iter().flat_map(|path| ["--known", path]));
            words.extend((!self.settings.filtering).then_some("--no-known"));
        }
        if self.settings.timeout != Settings::default().timeout {
            words.extend(["--timeout", &timeout]);
        }
        format!(
            "lockstep {}",
            shlex::try_join(words).expect("a path holds no NUL")
        )
    }
}
