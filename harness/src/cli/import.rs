//! `lockstep import`.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use lockstep::api::Omissions;
use lockstep::corpus::Kind;
use lockstep::files;
use lockstep::report::count;
use lockstep::scenario::MAX_BYTES;
use lockstep::text::printable;
use lockstep::{Api, ApiName, Scenario, with_api};
use serde::Serialize;

use super::Status;
use super::options::Force;
use super::terminal;

/// Make scenarios from the DWARF or the IA-64 unwind table of an ELF file
#[derive(clap::Args)]
#[command(after_help = "Example:
  lockstep import program.o --out imported && lockstep check imported --oracle build/libdwarf.so")]
pub struct Arguments {
    /// An object file, executable or shared library
    file: PathBuf,
    /// The folder for the scenarios
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    force: Force,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Imported {
    scenarios: Vec<String>,
    statements: usize,
    omitted: Omissions,
    #[serde(skip)]
    stems: HashSet<String>,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<Status> {
        let (bytes, mut imported) = (files::read_elf(&self.file)?, Imported::default());
        let progress = terminal::progress("{spinner} {pos} scenarios");
        let mut import = || {
            let mut unreadable = None;
            for api in ApiName::all() {
                let before = progress.position();
                let omitted = with_api!(api, A => A::import(&bytes, &mut |name, scenario| {
                    progress.inc(1);
                    self.save(name, &scenario, &mut imported)
                }));
                match omitted {
                    // What is unreadable for one API need not stop the import for another.
                    Err(error) if progress.position() == before => {
                        let what = format!("everything for {api}: {error:#}");
                        imported.omitted.insert(what, 1);
                        unreadable.get_or_insert(error);
                    }
                    omitted => imported.omitted.extend(omitted?),
                }
            }
            if imported.scenarios.is_empty() {
                unreadable.map_or(Ok(()), Err)?;
                let kinds: Vec<_> = imported.omitted.keys().map(String::as_str).collect();
                ensure!(kinds.is_empty(), "it has only {}", kinds.join("; "));
                bail!("it has neither DWARF nor an IA-64 unwind table");
            }
            Ok(())
        };
        import().with_context(|| format!("cannot import {}", self.file.display()))?;
        drop(progress);

        if self.json {
            terminal::print_json(&imported)?;
            return Ok(Status::Success);
        }
        let (scenarios, statements) = (
            count(imported.scenarios.len(), "scenario"),
            count(imported.statements, "statement"),
        );
        let mut text = format!(
            "wrote {scenarios} with {statements} to {}\n",
            self.out.display()
        );
        if !imported.omitted.is_empty() {
            text += "left out or changed, as the API cannot express them:\n";
        }
        for (what, count) in &imported.omitted {
            text += &format!("  {count:>8}  {what}\n");
        }
        terminal::print(printable(&text))?;
        Ok(Status::Success)
    }

    fn save<A: Api>(
        &self,
        name: &str,
        scenario: &Scenario<A>,
        imported: &mut Imported,
    ) -> anyhow::Result<()> {
        /// Leaves room in a file's name for a number and the extension.
        const LONGEST_STEM: usize = 120;
        // The name comes from the file, so it must not be able to lead out of the folder.
        let name = format!(
            "{}-{name}",
            self.file.file_name().unwrap_or_default().to_string_lossy()
        );
        let tame = |c: char| {
            if c.is_ascii_alphanumeric() || c == '_' {
                c
            } else {
                '-'
            }
        };
        let base: String = name
            .trim_matches(['-', '.'])
            .chars()
            .map(tame)
            .take(LONGEST_STEM)
            .collect();
        let mut stem = base.clone();
        if imported.stems.contains(&stem) {
            stem = format!("{base}.{}", imported.scenarios.len());
        }
        let path = self
            .out
            .join(format!("{stem}.{}", Kind::Scenario.extension()));
        let text = scenario.to_string();
        ensure!(
            text.len() <= MAX_BYTES,
            "too large: {stem} would be over a scenario's limit of {} MiB",
            MAX_BYTES >> 20
        );
        self.force.write(&path, text)?;
        imported.stems.insert(stem);
        imported.scenarios.push(path.to_string_lossy().into_owned());
        imported.statements += scenario.statements().len();
        Ok(())
    }
}
