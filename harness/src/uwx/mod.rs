//! HP's IA-64 unwinder, libuwx.

pub mod bindings;
mod blame;
mod causes;
pub mod client;
mod clues;
mod decode;
mod driver;
mod filter;
mod generate;
mod import;
pub mod language;
mod library;
pub mod libunwind;
pub mod machine;
mod nesting;
pub mod regions;
mod reproducer;
pub mod table;
pub mod target;

use std::collections::BTreeSet;

use arbitrary::Unstructured;

use self::bindings::Functions;
use self::language::{Call, Event, Statement};
use self::library::Library;
use crate::api::{Focus, Omissions, Verdict};
use crate::blame::Blame;
use crate::failure::Failure;
use crate::filter::Filters;
use crate::listing::Listing;
use crate::transcript::Recorder;
use crate::{Api, Scenario, Transcript, symbols};

/// The API of `uwx.h`.
pub enum Uwx {}

impl Api for Uwx {
    const NAME: &'static str = "uwx";
    const UNITS: &'static str = "stops";
    const JUDGE: &'static str = "the IA-64 machine model";
    const HEADER: &'static str = include_str!("../../include/uwx.h");
    const FUNCTIONS: &'static [&'static str] = Functions::NAMES;

    type Statement = Statement;
    type Event = Event;
    type Library = Library;

    fn reference() -> Library {
        Library::Uwx(Functions::linked())
    }

    fn recognises(library: &libloading::Library) -> bool {
        Library::recognises(library)
    }

    fn open(library: libloading::Library) -> anyhow::Result<Library> {
        Library::open(library)
    }

    fn dialect(library: &Library) -> Option<&'static str> {
        matches!(library, Library::Libunwind(_)).then_some(libunwind::DIALECT)
    }

    fn run(library: &Library, scenario: &Scenario<Self>, recorder: &mut Recorder<'_, Event>) {
        library.run(scenario.statements(), recorder);
    }

    fn functions(keyword: &str) -> Vec<&'static str> {
        let names = match keyword {
            "init" => &["init", "register_alloc_cb"][..],
            "stop" => &["init_context"],
            "walk" => &["step", "get_reg", "get_nat", "get_spill_loc"],
            "frame" => &["get_reg", "get_nat", "get_spill_loc"],
            _ => &[keyword],
        };
        symbols::with_prefix("uwx_", names, Self::FUNCTIONS)
    }

    fn generate(source: &mut Unstructured<'_>, focus: Focus) -> arbitrary::Result<Scenario<Self>> {
        let runs_machine = focus == Focus::Judgeable || source.ratio(1u8, 4)?;
        Ok(Scenario::new(match runs_machine {
            true => machine::generate(generate::Dice::new(source), focus),
            false => generate::statements(source),
        }))
    }

    fn rounds(statement: &Statement) -> usize {
        match *statement {
            Statement::Call(Call::Walk { steps, .. }) => steps.into(),
            _ => 1,
        }
    }

    /// A stop counts if something is asked there. So does the start, before any stop.
    fn units(scenario: &Scenario<Self>) -> usize {
        let asks = |statement: &Statement| match statement {
            Statement::Call(Call::FindSymbol { .. } | Call::AddToBsp { .. }) => true,
            Statement::Call(call) => call.is_about_frame(),
            _ => false,
        };
        let stops = scenario.statements().split(Statement::is_stop);
        stops
            .filter(|statements| statements.iter().any(asks))
            .count()
    }

    fn filter(scenario: &mut Scenario<Self>, filters: &mut Filters) {
        match filters.applies(libunwind::DIALECT) {
            true => libunwind::filter(scenario, filters),
            false => filter::apply(scenario, filters),
        }
    }

    fn correct(
        scenario: &Scenario<Self>,
        filters: &mut Filters,
        transcript: &mut Transcript<Self>,
    ) {
        filter::leaks::excuse(scenario.statements(), filters, transcript);
    }

    fn project(_: &str, _: &Scenario<Self>, transcript: &mut Transcript<Self>) {
        libunwind::project(transcript);
    }

    fn decode(scenario: &Scenario<Self>, transcript: &Transcript<Self>) -> Listing {
        decode::listing(scenario, transcript)
    }

    fn judge(scenario: &Scenario<Self>, transcript: &Transcript<Self>) -> Verdict {
        machine::judge(scenario, transcript)
    }

    fn blame(failure: &Failure<Self>, culprit: usize) -> Vec<Blame> {
        blame::blame(failure, culprit)
    }

    fn clues(failure: &Failure<Self>) -> BTreeSet<String> {
        clues::clues(failure)
    }

    fn closer_look(failure: &Failure<Self>) -> Option<Scenario<Self>> {
        blame::closer_look(failure)
    }

    fn skip(scenario: &mut Scenario<Self>, query: &str) -> Result<u64, String> {
        blame::skip(scenario, query)
    }

    fn reproducer(scenario: &Scenario<Self>, expected: &Transcript<Self>) -> String {
        reproducer::program(scenario, expected)
    }

    fn import(
        file: &[u8],
        save: &mut dyn FnMut(&str, Scenario<Self>) -> anyhow::Result<()>,
    ) -> anyhow::Result<Omissions> {
        import::scenarios(file, save)
    }
}
