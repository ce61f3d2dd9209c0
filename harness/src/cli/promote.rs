//! `lockstep promote`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use clap::ValueEnum;
use lockstep::campaign::FINDING_SCENARIO;
use lockstep::corpus::{Kind, Source};
use lockstep::finding::Finding;
use lockstep::known::{self, Known, Notes, Pattern, Rule};
use lockstep::report::share;
use lockstep::rig::{Care, Test};
use lockstep::shrink::{Goal, shrink};
use lockstep::text::printable;
use lockstep::{Api, Scenario, with_api};

use super::Status;
use super::options::{Force, Sides};
use super::terminal;

const SHRINK_BUDGET: Duration = Duration::from_secs(20);

/// Keep a finding: as a scenario in a corpus, or as a known divergence
///
/// A known divergence gets its symptom from the oracle, and a filter that is worked out by
/// experiment. Commands filter it out when they are given its folder with --known. With
/// --force it replaces an earlier one of its name, whose filter it then ignores.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lockstep promote findings/dwarf/add_arange
  lockstep promote findings/dwarf/add_arange --as known --oracle build/libdwarf.so")]
pub struct Arguments {
    /// A finding's folder, or a scenario's file
    finding: PathBuf,
    /// What to make of it
    #[arg(
        long = "as",
        value_name = "FORM",
        ignore_case = true,
        default_value = "scenario",
        requires_if("known", "oracle")
    )]
    form: Form,
    /// The corpus to add it to
    #[arg(long, short, value_name = "DIR", default_value = "corpus")]
    out: PathBuf,
    /// The name of the new file, without an extension [default: that of the finding]
    #[arg(long)]
    name: Option<String>,
    /// What the library does wrong [default: the finding's summary]
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// The statements that the divergence drops, such as 'add_arange length>=256' [default: worked out]
    #[arg(long, value_name = "PATTERN")]
    drop: Vec<String>,
    #[command(flatten)]
    sides: Sides,
    #[command(flatten)]
    force: Force,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    /// DIR/API/NAME.scenario, which fails the gate until the fault is fixed
    Scenario,
    /// DIR/API/known/NAME.known, which is filtered out for any library that has the fault
    Known,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<Status> {
        let source = match self.finding.is_dir() {
            true => Source::read(&self.finding.join(FINDING_SCENARIO))?,
            false => Source::read(&self.finding)?,
        };
        let path = with_api!(source.api, A => self.promote::<A>(&source))?;
        terminal::print(printable(&format!("wrote {}\n", path.display())))?;
        Ok(Status::Success)
    }

    fn promote<A: Api>(&self, source: &Source) -> anyhow::Result<PathBuf> {
        let (scenario, name) = (source.scenario::<A>()?, self.name(source)?);
        let path = |folder, kind: Kind| {
            let file = format!("{name}.{}", kind.extension());
            self.out.join(A::NAME).join(folder).join(file)
        };
        let (path, text) = match self.form {
            Form::Scenario => {
                ensure!(self.drop.is_empty(), "--drop needs --as known");
                let reason = self.reason.iter().flat_map(|reason| reason.lines());
                let comment: String = reason
                    .map(|line| format!("# {}\n", printable(line)))
                    .collect();
                let text = comment + source.text()?.trim_start_matches('\u{feff}');
                (path("", Kind::Scenario), text)
            }
            Form::Known => {
                let path = path("known", Kind::Known);
                let text = self.describe(&name, &path, &scenario)?;
                (path, text)
            }
        };
        self.force.write(&path, text)?;
        Ok(path)
    }

    fn name(&self, source: &Source) -> anyhow::Result<String> {
        let path = std::path::absolute(&source.path)?;
        let folder = path
            .parent()
            .and_then(Path::file_name)
            .filter(|_| path.ends_with(FINDING_SCENARIO));
        let usual = folder.map_or_else(|| source.stem(), |folder| folder.to_string_lossy());
        let name = self.name.clone().unwrap_or(usual.into());
        let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
        ensure!(
            !name.is_empty() && name.chars().all(is_plain),
            "`{name}` cannot be a name: give --name with letters, digits, `-`, `_` and `.`"
        );
        Ok(name)
    }

    /// The text of the known divergence that goes in `path`.
    fn describe<A: Api>(
        &self,
        name: &str,
        path: &Path,
        scenario: &Scenario<A>,
    ) -> anyhow::Result<String> {
        let (mut pairing, catalogue) = self.sides.pair::<A>()?;
        if let Some(Known { source, .. }) = catalogue.get(name) {
            let is_replaced = !source.is_built_in()
                && path.canonicalize().ok() == Some(source.path.canonicalize()?);
            ensure!(
                is_replaced,
                "there is a known divergence named {name}; give another --name"
            );
            pairing.filters = pairing.filters.without(name);
        }
        let (mut rig, progress) = (
            pairing.rig(),
            terminal::progress("{spinner} experimenting for {elapsed}"),
        );
        let test = Test::Compare(pairing.filters.clone());
        let failure = rig.examine(scenario, &test, Care::Confirm)?;
        let failure =
            failure.context("the oracle does not differ on it, known divergences aside")?;
        let symptom = Some(failure.symptom());
        let failure = shrink(
            &mut rig,
            scenario,
            &Goal { test, symptom },
            SHRINK_BUDGET,
            &|| false,
        )?;
        let failure = failure.context("the scenario fails only now and then")?;

        let given = self
            .drop
            .iter()
            .map(|text| Pattern::parse::<A::Statement>(text).map(Rule::Drop));
        let mut rules: Vec<_> = given
            .collect::<Result<_, _>>()
            .map_err(|cause| anyhow!("--drop: {cause}"))?;
        let mut remark = String::new();
        if rules.is_empty() {
            let lesson = known::learn(&pairing, name, &failure)?;
            let tally = lesson.tally;
            _ = writeln!(
                remark,
                "  of {} generated cases, {} still fail; all known divergences drop {}",
                tally.cases,
                lesson.failing,
                share(tally.units_filtered, tally.units, A::UNITS)
            );
            rules = lesson.rules;
        }
        let mut filters = pairing.filters.clone();
        filters.add(name, &rules);
        let left = rig.examine(&failure.scenario, &Test::Compare(filters), Care::Confirm)?;
        ensure!(
            left.is_none(),
            "it still fails without the statements that --drop matches:\n{}",
            failure.scenario
        );
        drop(progress);
        rules
            .iter()
            .try_for_each(|rule| terminal::print(format_args!("{rule}\n")))?;
        terminal::print(remark)?;

        let finding = Finding::new(&failure, name, &pairing);
        let notes = Notes {
            reason: self.reason.clone().unwrap_or(finding.summary),
            evidence: finding
                .verdict
                .replace(&finding.oracle.unwrap_or_default(), "The library")
                .replace(
                    &format!(" at line {}", finding.line.unwrap_or_default()),
                    "",
                ),
            symptom: finding.symptom.unwrap_or_default(),
            dialect: pairing
                .oracle
                .as_ref()
                .and_then(|oracle| oracle.dialect())
                .map(String::from),
            rules,
        };
        Ok(notes.with_example(&failure.scenario))
    }
}
