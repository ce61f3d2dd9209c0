//! Detection power: how soon a campaign on one core finds a planted fault, and how well it
//! reports it.
//!
//! `cargo bench --bench detection -- [--seconds N] [--seed N] [PART OF A NAME]...`

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use anyhow::{Context, ensure};
use clap::Parser;
use lockstep::ApiName;
use serde_json::Value;

const LOCKSTEP: &str = env!("CARGO_BIN_EXE_lockstep");
const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");

#[derive(Parser)]
struct Arguments {
    /// Plant only the faults whose names contain one of these
    names: Vec<String>,
    /// How long each campaign searches
    #[arg(long, default_value_t = 10.0)]
    seconds: f64,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Keep the campaigns' folders here
    #[arg(long)]
    out: Option<PathBuf>,
    /// What cargo passes
    #[arg(long, hide = true)]
    bench: bool,
}

/// What came of one fault.
struct Outcome {
    /// From the start of the program until it announced a shrunk finding.
    seconds: Option<f64>,
    findings: usize,
    /// That of the first finding.
    size: usize,
}

/// What the size of a scenario is counted in, and the most that a shrunk one may have. Every fault
/// of the unwinder needs a frame, and may have three more.
fn size_limit(api: ApiName) -> (&'static str, usize) {
    match api {
        ApiName::Dwarf => ("calls", 10),
        ApiName::Uwx => ("frames", 4),
    }
}

fn main() -> anyhow::Result<ExitCode> {
    let (arguments, scratch) = (Arguments::parse(), tempfile::tempdir()?);
    let out = std::path::absolute(arguments.out.as_deref().unwrap_or(scratch.path()))?;
    std::fs::create_dir_all(&out)?;
    let (mut times, mut planted, mut good) = (Vec::new(), 0, 0);
    for api in ApiName::all() {
        let source = Path::new(PACKAGE).join(format!("benches/detection/{api}.c"));
        let text = std::fs::read_to_string(&source)?;
        let faults = text
            .split("PLANTED(")
            .skip(1)
            .filter_map(|rest| rest.split(')').next());
        let names = &arguments.names;
        for fault in
            faults.filter(|fault| names.is_empty() || names.iter().any(|name| fault.contains(name)))
        {
            let library = out.join(format!("{fault}.so"));
            plant(api, &source, fault, &library)?;
            let Outcome {
                seconds,
                findings,
                size,
            } = campaign(api, &library, &out.join(fault), &arguments)?;
            let (unit, limit) = size_limit(api);
            let is_good =
                seconds.is_some_and(|seconds| seconds <= 10.0) && findings == 1 && size <= limit;
            let seconds = seconds.unwrap_or(f64::INFINITY);
            let mark = if is_good {
                ""
            } else {
                "  <- short of the goal"
            };
            println!("{api:5} {fault:40} {seconds:6.2} s {findings:2} found {size:3} {unit}{mark}");
            (planted, good) = (planted + 1, good + usize::from(is_good));
            times.push(seconds);
        }
    }
    times.sort_by(f64::total_cmp);
    let (worst, median) = (
        times.last().context("no fault has such a name")?,
        times[planted / 2],
    );
    println!(
        "{good} of {planted} faults became one small finding within 10 s: median {median:.2} s, worst {worst:.2} s"
    );
    Ok(ExitCode::from(u8::from(good < planted)))
}

/// Builds a wrapper round the reference, which cargo has put beside this program.
fn plant(api: ApiName, source: &Path, fault: &str, library: &Path) -> anyhow::Result<()> {
    let reference = std::env::current_exe()?.with_file_name(format!("lib{api}.so"));
    let mut cc = Command::new("cc");
    cc.args([
        "-O2",
        "-shared",
        "-fPIC",
        "-D_GNU_SOURCE",
        "-Wl,--no-as-needed",
    ]);
    cc.arg(format!("-DFAULT=\"{fault}\""))
        .arg(format!("-I{PACKAGE}/include"));
    cc.arg(source).arg(reference).arg("-o").arg(library);
    ensure!(cc.status()?.success(), "cannot build {fault}");
    Ok(())
}

fn campaign(
    api: ApiName,
    library: &Path,
    out: &Path,
    arguments: &Arguments,
) -> anyhow::Result<Outcome> {
    let mut command = Command::new("taskset");
    command.args(["--cpu-list", "0", LOCKSTEP, "fuzz", api.as_str(), "--json"]);
    command
        .arg(format!("--seed={}", arguments.seed))
        .arg(format!("--seconds={}", arguments.seconds));
    command.arg("--oracle").arg(library).arg("--out").arg(out);
    let start = Instant::now();
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let mut progress = BufReader::new(child.stderr.take().context("no pipe")?).lines();
    let (seconds, output) = std::thread::scope(|scope| {
        let output = scope.spawn(|| child.wait_with_output());
        let found = progress.any(|line| line.is_ok_and(|line| line.starts_with("found after")));
        let seconds = found.then(|| start.elapsed().as_secs_f64());
        progress.for_each(drop);
        (seconds, output.join().expect("waiting does not panic"))
    });
    let summary: Value = serde_json::from_slice(&output?.stdout).context("the campaign failed")?;
    let findings = summary["findings"].as_array().context("no findings")?;
    let scenario = summary["findings"][0]["scenario"].as_str();
    let size = scenario
        .map(|path| size(api, path))
        .transpose()?
        .unwrap_or_default();
    Ok(Outcome {
        seconds,
        findings: findings.len(),
        size,
    })
}

fn size(api: ApiName, scenario: &str) -> anyhow::Result<usize> {
    Ok(match api {
        ApiName::Dwarf => std::fs::read_to_string(scenario)?.lines().count() - 1,
        ApiName::Uwx => {
            let listing = Command::new(LOCKSTEP)
                .args(["show", scenario])
                .output()?
                .stdout;
            str::from_utf8(&listing)?
                .lines()
                .filter(|line| line.starts_with("stop "))
                .count()
        }
    })
}
