//! `lockstep fuzz`.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::ensure;
use lockstep::campaign::{Campaign, Summary};
use lockstep::finding::Finding;
use lockstep::pairing::Pairing;
use lockstep::report::{DIFF_LINES, count, describe_filtering, share};
use lockstep::text::printable;
use lockstep::{Api, ApiName, with_api};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::options::{Jobs, Sides, seconds};
use super::terminal;
use super::{Status, TROUBLE};

const USUAL_DURATION: Duration = Duration::from_secs(60);
/// The seconds between two lines of progress, where there is no terminal for a bar.
const LOG_INTERVAL: f64 = 30.0;

/// Run a fuzz campaign against an oracle, or else against the built-in judge
///
/// The campaign goes on after a finding, and leaves one folder for each distinct fault. Ctrl-C loses
/// nothing, and a second campaign with the same --out goes on from where the first one stopped.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lockstep fuzz dwarf
  lockstep fuzz uwx --oracle build/libuwx.so --seconds 600
  lockstep fuzz dwarf --oracle build/libdwarf.so --seed 1 --cases 100000 --out nightly")]
pub struct Arguments {
    /// The API to fuzz
    #[arg(ignore_case = true)]
    api: ApiName,
    #[command(flatten)]
    sides: Sides,
    /// How long to search [default: 60, unless --cases is given]
    #[arg(long, value_name = "N", value_parser = seconds)]
    seconds: Option<Duration>,
    /// How many cases to run
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    cases: Option<u64>,
    /// What the cases follow from [default: that of the last campaign in --out, or a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    jobs: Jobs,
    /// The folder for findings [default: findings/API]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How long to shrink each finding, on top of --seconds
    #[arg(long, value_name = "N", value_parser = seconds, default_value = "20")]
    shrink_seconds: Duration,
    /// List what each known divergence dropped, and why cases were not judged
    #[arg(long, short)]
    verbose: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<Status> {
        with_api!(self.api, A => self.fuzz::<A>())
    }

    fn fuzz<A: Api>(&self) -> anyhow::Result<Status> {
        let (pairing, catalogue) = self.sides.pair::<A>()?;
        let campaign = Campaign {
            out: self
                .out
                .clone()
                .unwrap_or_else(|| PathBuf::from("findings").join(A::NAME)),
            seed: self.seed,
            cases: self.cases,
            duration: self
                .seconds
                .or(self.cases.is_none().then_some(USUAL_DURATION)),
            shrink_budget: self.shrink_seconds,
            jobs: self.jobs.count()?,
        };
        // The first signal ends the campaign in order, and a second one at once.
        let interrupted = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_shutdown(
                signal,
                TROUBLE.into(),
                interrupted.clone(),
            )?;
            signal_hook::flag::register(signal, interrupted.clone())?;
        }
        let summary = campaign.run(
            &pairing,
            &catalogue,
            &interrupted,
            &mut show_progress(&campaign),
        )?;
        match self.json {
            true => terminal::print_json(&summary)?,
            false => terminal::print(self.describe::<A>(&summary, &pairing))?,
        }
        if !summary.findings.is_empty() || !summary.pending.is_empty() {
            return Ok(Status::Finding);
        }
        ensure!(
            !summary.interrupted || self.cases.is_none_or(|cases| summary.tally.cases == cases),
            "interrupted before all the cases had run"
        );
        summary.tally.ensure_compared()?;
        Ok(Status::Success)
    }

    fn describe<A: Api>(&self, summary: &Summary, pairing: &Pairing) -> String {
        let (mut text, tally) = (String::new(), &summary.tally);
        for finding in &summary.findings {
            _ = writeln!(text, "{finding:.DIFF_LINES$}");
        }
        let opponent = pairing
            .oracle
            .as_ref()
            .map_or(A::JUDGE, |oracle| oracle.name());
        _ = writeln!(
            text,
            "{}: {} against {opponent}, seed {} from case {}",
            A::NAME,
            pairing.expected_name(),
            summary.seed,
            summary.first_case
        );
        text += &describe_filtering(tally, summary.unit, self.verbose);
        if pairing.baseline.is_none() {
            _ = writeln!(
                text,
                "  {} judged {}",
                A::JUDGE,
                share(tally.judged, tally.cases, "cases")
            );
        }
        if let Some((reached, all)) = summary.edges {
            _ = writeln!(
                text,
                "  guided by coverage, which reached {}",
                share(reached as u64, all as u64, "edges")
            );
        }
        for (reason, cases) in tally.not_judged.iter().filter(|_| self.verbose) {
            _ = writeln!(text, "    {cases:>8}  not judged: {reason}");
        }
        for (paths, words) in [
            (
                &summary.gone,
                "left by an earlier campaign, and does not fail in this one",
            ),
            (
                &summary.pending,
                "fails, and is shrunk by the next campaign",
            ),
            (&summary.set_aside, "failed once, and not again"),
        ] {
            for path in paths {
                _ = writeln!(text, "  {words}: {}", printable(&path.to_string_lossy()));
            }
        }
        let how = if summary.interrupted {
            ", interrupted"
        } else {
            ""
        };
        _ = writeln!(text, "{} in {:.1} s{how}", totals(summary), summary.seconds);
        text
    }
}

fn totals(summary: &Summary) -> String {
    let (cases, findings) = (
        count(summary.tally.cases, "case"),
        count(summary.findings.len(), "finding"),
    );
    let [units, failures] = [summary.tally.units, summary.failures].map(indicatif::HumanCount);
    format!(
        "{cases} ({units} {}), {failures} failing, {findings}",
        summary.unit
    )
}

/// Keeps a bar up to date and names each new finding.
fn show_progress(campaign: &Campaign) -> impl FnMut(&Summary) {
    const STEPS: f64 = 1000.0;
    let bar = terminal::progress("{elapsed:>4} {bar:20} {wide_msg}");
    bar.set_length(STEPS as u64);
    let (mut named, mut logged) = (HashSet::new(), 0.0);
    move |summary| {
        let is_new = |finding: &&Finding| named.insert(finding.scenario.clone());
        for finding in summary.findings.iter().filter(is_new) {
            bar.suspend(|| {
                terminal::note(format_args!(
                    "found after {:.1} s: {}: {}",
                    summary.seconds, finding.scenario, finding.summary
                ))
            });
        }
        let cases = summary.tally.cases as f64;
        let by_cases = campaign.cases.map_or(0.0, |all| cases / all as f64);
        let by_time = campaign
            .duration
            .map_or(0.0, |all| summary.seconds / all.as_secs_f64());
        bar.set_position((STEPS * by_cases.max(by_time)) as u64);
        let message = format!(
            "{}, {:.0} cases/s",
            totals(summary),
            cases / summary.seconds
        );
        if bar.is_hidden() && summary.seconds >= logged + LOG_INTERVAL {
            logged = summary.seconds;
            terminal::note(format_args!("{logged:.0} s: {message}"));
        }
        bar.set_message(message);
    }
}
