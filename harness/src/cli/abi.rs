//! `lockstep abi`.

use std::path::PathBuf;

use lockstep::abi::{self, Preprocessor};
use lockstep::report::count;

use super::{Status, terminal};

/// Compare another implementation's header with ours
///
/// Reports the types, layouts, signatures and constants that differ or are missing. The header may
/// declare more than ours does. This needs libclang, which is loaded at run time.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lockstep abi libuwx/src/uwx.h
  lockstep abi libdwarf/libdwarf.h -I libelf -I common")]
pub struct Arguments {
    /// A libdwarf.h or a uwx.h
    header: PathBuf,
    /// A folder to search for included files, before the header's own
    #[arg(short = 'I', long, value_name = "DIR")]
    include: Vec<PathBuf>,
    /// A macro to define
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<Status> {
        let (include, define) = (self.include, self.define);
        let report = abi::compare(&self.header, &Preprocessor { include, define })?;
        if self.json {
            terminal::print_json(&report)?;
        } else {
            report.findings.iter().try_for_each(terminal::print)?;
            terminal::print(format_args!(
                "{}: {} of {} compared, {}\n",
                report.api,
                count(report.compared, "declaration"),
                report.header,
                count(report.findings.len(), "difference")
            ))?;
        }
        Ok(match report.findings.is_empty() {
            true => Status::Success,
            false => Status::Finding,
        })
    }
}
