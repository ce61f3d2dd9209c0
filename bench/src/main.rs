//! Times lockstep's references beside their peers, and prints Markdown tables of the ratios.

mod campaign;
mod commands;
mod measure;
mod producer;
mod table;
mod unwinder;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

#[derive(Clone, Copy, ValueEnum)]
enum Topic {
    /// The producer's time and peak memory, beside gimli and elftoolchain.
    Producer,
    /// The producer from 100,000 to 10 million items.
    Growth,
    /// The unwinder's time for a step, beside libunwind and libuwx.
    Unwinder,
    /// The rate of a campaign, beside the original alone and a fork for each case.
    Campaign,
    /// The time and peak memory of each command of the `lockstep` beside this program.
    Commands,
}

/// Times lockstep's references beside their peers.
///
/// A peer that is a C library takes part if its path is in the environment: LOCKSTEP_ELFTOOLCHAIN,
/// LOCKSTEP_LIBUNWIND, LOCKSTEP_LIBUWX.
#[derive(Parser)]
struct Options {
    /// The tables to print [default: all]
    topics: Vec<Topic>,
    /// How many times each contender runs, in turn with the others. Its best run counts.
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// An ELF file whose DWARF is a workload [default: the C compiler's libasan and Rust's libstd]
    #[arg(long, value_name = "FILE")]
    import: Vec<PathBuf>,
    /// An IA-64 ELF file whose unwind table is a workload [default: a made-up table]
    #[arg(long, value_name = "FILE")]
    table: Vec<PathBuf>,
}

/// The path of a peer's library. Without one, says that the peer is left out.
fn peer(variable: &str) -> Option<PathBuf> {
    let path = std::env::var_os(variable).map(PathBuf::from);
    if path.is_none() {
        eprintln!("skipped: a peer ({variable} is not set)");
    }
    path
}

fn main() -> anyhow::Result<()> {
    lockstep::worker::serve_if_asked();
    let options = Options::parse();
    let topics = match &options.topics[..] {
        [] => Topic::value_variants(),
        chosen => chosen,
    };
    topics.iter().try_for_each(|topic| match topic {
        Topic::Producer => producer::compare(&options),
        Topic::Growth => producer::growth(&options),
        Topic::Unwinder => unwinder::compare(&options),
        Topic::Campaign => campaign::compare(&options),
        Topic::Commands => commands::time(&options),
    })
}
