//! The time and peak memory of each command of `lockstep`, on inputs of three sizes.

mod dwarf;
mod ia64;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use lockstep::corpus::Source;
use lockstep::{ApiName, with_api};

use crate::measure::{self, Cost};
use crate::{Options, peer, table};

/// A run that takes this many seconds is not repeated.
const LONG_RUN: f64 = 0.3;

/// Something of each size: small, the largest that is usual, and at least ten times that.
type Sizes = [usize; 3];

/// A command line and its exit status. Some read what an earlier one wrote.
type Line = (&'static str, i32);

/// With `--no-known`, the oracle differs on `unit.scenario`.
const SHARED: [Line; 12] = [
    ("import program --out imported --force", 0),
    ("check imported --oracle oracle.so", 0),
    ("check unit.scenario --oracle oracle.so", 0),
    (
        "check unit.scenario --oracle oracle.so --no-known --json --junit j --markdown m --html h",
        1,
    ),
    ("record unit.scenario --oracle oracle.so --force", 0),
    ("check unit.scenario oracle.recording", 0),
    ("show unit.scenario", 0),
    ("shrink unit.scenario --oracle oracle.so --no-known", 1),
    ("promote unit.scenario --force", 0),
    ("export unit.scenario --as c", 0),
    ("abi api.h", 0),
    (
        "check many --oracle oracle.so --no-known --junit j --markdown m --html h",
        1,
    ),
];

/// The declarations that `api.h` has beside ours.
const DECLARATIONS: Sizes = [0, 500, 5000];
/// The scenarios in `many`, each of which is a finding.
const FINDINGS: Sizes = [2, 100, 1000];

/// What is particular to one API.
struct Subject {
    api: ApiName,
    /// The variable that names its oracle.
    oracle: &'static str,
    lines: &'static [Line],
    /// A built-in scenario of a few lines on which the oracle differs.
    finding: &'static str,
    /// Writes `program`, `unit.scenario` and what `lines` need, in the size with this index, and
    /// describes them.
    make: fn(&Path, usize) -> Result<String>,
}

pub fn time(options: &Options) -> Result<()> {
    for subject in [dwarf::SUBJECT, ia64::SUBJECT] {
        if let Some(oracle) = peer(subject.oracle) {
            subject.print_table(&oracle.canonicalize()?, options.rounds)?;
        }
    }
    Ok(())
}

impl Subject {
    fn print_table(&self, oracle: &Path, rounds: u32) -> Result<()> {
        let columns = ["command", "small", "usual", "large"];
        let mut title = format!("Commands on {}: seconds (peak MiB)\n", self.api);
        let mut folders = Vec::new();
        for (size, name) in columns[1..].iter().enumerate() {
            let folder = tempfile::tempdir()?;
            let inputs = measure::in_child(|| self.make_inputs(folder.path(), size, oracle))?;
            title += &format!("\n- {name}: {}", inputs.context("cannot make the inputs")?);
            folders.push(folder);
        }
        table::header(&title, &columns);
        for &line in SHARED.iter().chain(self.lines) {
            let cell = |folder: &tempfile::TempDir| {
                let Cost { seconds, bytes } = least_cost(line, folder.path(), rounds)?;
                Ok(format!("{seconds:.2} ({:.0})", bytes / f64::from(1 << 20)))
            };
            let cells: Vec<_> = folders.iter().map(cell).collect::<Result<_>>()?;
            table::row(&format!("`{}`", line.0), cells);
        }
        Ok(())
    }

    fn make_inputs(&self, folder: &Path, size: usize, oracle: &Path) -> Result<String> {
        std::os::unix::fs::symlink(oracle, folder.join("oracle.so"))?;
        let (declarations, findings) = (DECLARATIONS[size], FINDINGS[size]);
        let mut header = with_api!(self.api, A => <A as lockstep::Api>::HEADER).to_owned();
        header.extend(
            (0..declarations)
                .map(|n| format!("struct s{n} {{ int x; }}; int f{n}(struct s{n} *);\n")),
        );
        fs::write(folder.join("api.h"), header)?;
        fs::create_dir(folder.join("many"))?;
        let finding = Source::read(self.finding.as_ref())?;
        for number in 0..findings {
            fs::write(
                folder.join(format!("many/{number}.scenario")),
                &*finding.text()?,
            )?;
        }
        let own = (self.make)(folder, size)?;
        Ok(format!(
            "{own}; {declarations} more declarations in `api.h`; {findings} findings in `many`"
        ))
    }
}

/// The `lockstep` that was built with this program.
fn lockstep() -> Result<Command> {
    let path = env::current_exe()?.with_file_name("lockstep");
    ensure!(path.is_file(), "{} has not been built", path.display());
    Ok(Command::new(path))
}

/// Runs a command in a folder, and fails unless it ends as it should.
fn run(mut command: Command, (arguments, status): Line, folder: &Path) -> Result<()> {
    command.args(arguments.split(' ')).current_dir(folder);
    let ended = command.stdout(Stdio::null()).output();
    let ended = ended.with_context(|| format!("cannot run {command:?}"))?;
    ensure!(
        ended.status.code() == Some(status),
        "{command:?} ends with {}: {}",
        ended.status,
        String::from_utf8_lossy(&ended.stderr)
    );
    Ok(())
}

/// The time on the clock, and the largest resident set of the command and its workers.
fn least_cost(line: Line, folder: &Path, rounds: u32) -> Result<Cost> {
    let once = || {
        let cost = measure::in_child(|| {
            let start = Instant::now();
            run(lockstep()?, line, folder)?;
            let (seconds, bytes) = (start.elapsed().as_secs_f64(), peak_memory_of_children());
            Ok(Cost { seconds, bytes })
        });
        cost?.context("the process that times a command died")
    };
    let mut best = once()?;
    for _ in 1..rounds {
        if best.seconds < LONG_RUN {
            best = best.least(once()?);
        }
    }
    Ok(best)
}

fn peak_memory_of_children() -> f64 {
    // SAFETY: the structure holds only numbers, and the call writes nothing else.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    usage.ru_maxrss as f64 * 1024.0
}
