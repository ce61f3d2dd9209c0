//! One oracle or judge of a check, and its results so far.

use anyhow::Context;

use super::{Comparison, Coverage, Opponent, Outcome, Report, Status};
use crate::corpus::{Kind, Source};
use crate::finding::Finding;
use crate::known::{Catalogue, Expectations, Known};
use crate::pairing::Pairing;
use crate::rig::{Care, Oracle, Rig, Tally, Test};
use crate::{Api, ApiName, Scenario};

type Case<'a, A> = (&'a Source, &'a Scenario<A>);

pub struct Lane<A: Api> {
    pairing: Pairing,
    rig: Rig<A>,
    /// Its outcomes index `findings`, until the lane is finished.
    comparison: Comparison,
    findings: Vec<Finding>,
}

impl<A: Api> Lane<A> {
    pub fn new(pairing: Pairing) -> Self {
        let (name, opponent) = match &pairing.oracle {
            None => (A::JUDGE, Opponent::Judge),
            Some(oracle @ Oracle::Live(_)) => (oracle.name(), Opponent::Live),
            Some(oracle @ Oracle::Recorded(..)) => (oracle.name(), Opponent::Recording),
        };
        let comparison = Comparison {
            api: ApiName::of::<A>(),
            name: name.to_owned(),
            opponent,
            expected: pairing.expected_name().to_owned(),
            unit: A::UNITS,
            tally: Tally::under(&pairing.filters),
            fixed: Vec::new(),
            functions: Coverage::new::<A>(),
            scenarios: Vec::new(),
        };
        Self {
            rig: pairing.rig(),
            pairing,
            comparison,
            findings: Vec::new(),
        }
    }

    pub fn check(&mut self, cases: &[(&Source, Scenario<A>)]) -> anyhow::Result<()> {
        let mut runnable = Vec::new();
        for (source, scenario) in cases {
            match self.lacks(source, scenario) {
                Some(status) => self.note(source, scenario, status),
                None => runnable.push((*source, scenario)),
            }
        }
        self.run(&runnable)?;
        // Workers would hold on to their memory while the other lanes run.
        self.rig = self.pairing.rig();
        Ok(())
    }

    /// How the scenario lacks a recording, if it needs one and does.
    fn lacks(&self, source: &Source, scenario: &Scenario<A>) -> Option<Status> {
        let Some(Oracle::Recorded(_, recording)) = &self.pairing.oracle else {
            return None;
        };
        match recording.get(&self.filtered(scenario)) {
            Some(_) => None,
            None if recording.has_name(&source.stem()) => Some(Status::Stale),
            None => Some(Status::Unrecorded),
        }
    }

    fn filtered(&self, scenario: &Scenario<A>) -> Scenario<A> {
        self.pairing.filters.clone().apply(scenario)
    }

    fn run(&mut self, cases: &[Case<'_, A>]) -> anyhow::Result<()> {
        let (mut filters, judging) = (self.pairing.filters.clone(), self.pairing.oracle.is_none());
        let limit = self.pairing.settings.timeout;
        let test = match judging {
            true => Test::Judge,
            false => Test::Compare(filters.clone()),
        };
        // A second look takes a fresh worker, so it waits until all have run in the same one.
        let screen = |&(source, scenario): &Case<'_, A>| {
            self.rig
                .screen(scenario.clone(), &mut filters, judging, limit)
                .with_context(|| source.name())
        };
        let screenings: Vec<_> = cases.iter().map(screen).collect::<Result<_, _>>()?;
        for (index, (&(source, scenario), screening)) in cases.iter().zip(screenings).enumerate() {
            self.comparison.tally += screening.tally.clone();
            if !screening.passed() {
                let failure = self.rig.examine(scenario, &test, Care::Confirm);
                if let Some(failure) = failure.with_context(|| source.name())? {
                    let name = source.stem().into_owned();
                    let is_shown = self.shown().any(|shown| *shown == name);
                    let finding = Finding {
                        known: (source.kind == Kind::Known && is_shown).then_some(name),
                        ..Finding::new(&failure, &source.name(), &self.pairing)
                    };
                    self.fail(source, scenario, finding);
                    continue;
                }
                if !judging
                    && let Some(finding) = self.after_others(source, scenario, &cases[..index])?
                {
                    self.fail(source, scenario, finding);
                    continue;
                }
                self.comparison.tally.unrepeated += 1;
            }
            let status = match screening.filtered() {
                true => Status::Known,
                false if screening.tally.not_judged.is_empty() => Status::Agrees,
                false => Status::NotJudged,
            };
            self.note(source, scenario, status);
        }
        Ok(())
    }

    /// The finding for a scenario that passes alone, if it fails again after those before it.
    fn after_others(
        &mut self,
        source: &Source,
        scenario: &Scenario<A>,
        before: &[Case<'_, A>],
    ) -> anyhow::Result<Option<Finding>> {
        let (mut filters, limit) = (self.pairing.filters.clone(), self.pairing.settings.timeout);
        self.rig.refresh();
        for &(_, earlier) in before {
            (self.rig).screen(earlier.clone(), &mut filters, false, limit)?;
        }
        let failure = self
            .rig
            .examine(scenario, &Test::Compare(filters), Care::Used)?;
        Ok(failure.map(|failure| {
            let mut finding = Finding::new(&failure, &source.name(), &self.pairing);
            finding.summary += ", only after other scenarios in the same process";
            finding.replay = "this same check; `lockstep fuzz` may find one scenario for it".into();
            finding
        }))
    }

    /// The known divergences that either library shows.
    fn shown(&self) -> impl Iterator<Item = &String> {
        self.pairing.shown.iter().chain(&self.pairing.one_sided)
    }

    /// Enters a scenario that has no finding.
    fn note(&mut self, source: &Source, scenario: &Scenario<A>, status: Status) {
        let filtered = (status == Status::Known).then(|| self.filtered(scenario));
        let functions = &mut self.comparison.functions;
        match status {
            Status::Agrees | Status::Known => {
                functions.passed(scenario, filtered.as_ref().unwrap_or(scenario));
            }
            _ => functions.did_not_pass(scenario, None),
        }
        self.comparison.scenarios.push(Outcome {
            scenario: source.name(),
            status,
            finding: None,
        });
    }

    fn fail(&mut self, source: &Source, scenario: &Scenario<A>, finding: Finding) {
        let culprit = finding.function.as_deref();
        self.comparison.functions.did_not_pass(scenario, culprit);
        self.comparison.scenarios.push(Outcome {
            scenario: source.name(),
            status: Status::Fails,
            finding: Some(self.findings.len()),
        });
        self.findings.push(finding);
    }

    /// Reports each known divergence that should not be there, with its example.
    pub fn check_known(
        &mut self,
        catalogue: &Catalogue<A>,
        expected: Option<&Expectations>,
    ) -> anyhow::Result<()> {
        let Some(oracle) = self.pairing.oracle.clone() else {
            return Ok(());
        };
        for known in catalogue.iter() {
            let name = &known.name;
            let is_allowed = expected.map(|expected| expected.allows(name));
            if self.pairing.fixed.contains(name) {
                self.report_known(known, "only the baseline has this defect")?;
            } else if self.pairing.one_sided.contains(name) {
                self.report_known(known, "only the oracle has this defect")?;
            } else if self.pairing.shown.contains(name) {
                if is_allowed == Some(false) {
                    self.report_known(known, "this defect is not expected")?;
                }
            } else if is_allowed == Some(true) && known.notes.dialect.as_deref() == oracle.dialect()
            {
                self.comparison.fixed.push(name.clone());
            }
        }
        Ok(())
    }

    fn report_known(&mut self, known: &Known, why: &str) -> anyhow::Result<()> {
        let is_about = |finding: &Finding| finding.known.as_ref() == Some(&known.name);
        if !self.findings.iter().any(is_about) {
            let example = known.source.scenario()?;
            let finding = self.demonstrate(known, &example)?;
            let path = known.source.name();
            let outcomes = &mut self.comparison.scenarios;
            outcomes.retain(|outcome| outcome.scenario != path || outcome.finding.is_some());
            self.fail(&known.source, &example, finding);
        }
        for finding in self.findings.iter_mut().filter(|finding| is_about(finding)) {
            finding.summary = format!("{why}: {}", finding.summary);
        }
        Ok(())
    }

    /// Runs the example of a known divergence that a library shows, unfiltered.
    fn demonstrate(&mut self, known: &Known, example: &Scenario<A>) -> anyhow::Result<Finding> {
        let mut pairing = self.pairing.clone();
        pairing.settings.filtering = false;
        let test = Test::Compare(pairing.dialect_filters.clone());
        let mut failure = self.rig.examine(example, &test, Care::Confirm)?;
        if failure.is_none() {
            // Against the reference the example is sure to fail, even where a baseline fails alike.
            pairing.baseline = None;
            failure = pairing.rig().examine(example, &test, Care::Confirm)?;
        }
        let name = known.name.clone();
        let failure = failure
            .with_context(|| format!("the known divergence {name} shows only now and then"))?;
        Ok(Finding {
            known: Some(name),
            ..Finding::new(&failure, &known.source.name(), &pairing)
        })
    }

    /// Gives the results for [`Lane::absorb`].
    pub fn into_results(self) -> (Comparison, Vec<Finding>) {
        (self.comparison, self.findings)
    }

    /// Appends the results that a lane of the same pairing had on later scenarios.
    pub fn absorb(&mut self, (mut comparison, findings): (Comparison, Vec<Finding>)) {
        comparison.move_findings(findings, &mut self.findings);
        self.comparison.tally += comparison.tally;
        self.comparison.functions += comparison.functions;
        self.comparison.scenarios.extend(comparison.scenarios);
    }

    /// Adds the results to a report.
    pub fn finish(mut self, catalogue: &Catalogue<A>, report: &mut Report) {
        let shown = self.shown().filter_map(|name| catalogue.get(name));
        let reasons = shown.map(|known| (known.name.clone(), known.notes.reason.clone()));
        report.reasons.extend(reasons);
        if self.comparison.opponent != Opponent::Judge {
            report.cases += self.comparison.tally.cases;
        }
        self.comparison
            .move_findings(self.findings, &mut report.findings);
        report.comparisons.push(self.comparison);
    }
}
