//! The DWARF producer of elftoolchain's libdwarf.

pub mod bindings;
mod blame;
mod call;
mod choices;
mod clues;
mod constants;
mod decode;
mod driver;
mod event;
mod filter;
mod generate;
mod import;
mod judge;
mod library;
pub mod meaning;
mod object;
mod operands;
mod prototypes;
mod reproducer;
mod sgi;
mod targets;
pub mod tree;

use std::collections::BTreeSet;

use arbitrary::Unstructured;

pub use call::{Call, Dbg, Die, Expr, Fde, Ref, Text, section_index, section_symbol};
pub use choices::{Breach, Handler, Output, Pointer};
pub use constants::{At, Cfa, ErrorCode, Flags, Isa, Op, Tag};
pub use event::{Event, Relocation};
pub use library::Library;
pub use meaning::Operand;
pub use operands::fits;

use crate::api::{Focus, Omissions, Verdict};
use crate::blame::Blame;
use crate::failure::Failure;
use crate::filter::Filters;
use crate::listing::Listing;
use crate::transcript::Recorder;
use crate::{Api, Scenario, Transcript};

/// The producer API.
pub enum Dwarf {}

impl Api for Dwarf {
    const NAME: &'static str = "dwarf";
    const UNITS: &'static str = "calls";
    const JUDGE: &'static str = "gimli";
    const HEADER: &'static str = include_str!("../../include/libdwarf.h");
    const FUNCTIONS: &'static [&'static str] = bindings::Functions::NAMES;

    type Statement = Call;
    type Event = Event;
    type Library = Library;

    fn reference() -> Library {
        Library::reference()
    }

    fn recognises(library: &libloading::Library) -> bool {
        library::is_libdwarf(library)
    }

    fn open(library: libloading::Library) -> anyhow::Result<Library> {
        Library::open(library)
    }

    fn dialect(library: &Library) -> Option<&'static str> {
        library.dialect()
    }

    fn run(library: &Library, scenario: &Scenario<Self>, recorder: &mut Recorder<'_, Event>) {
        driver::run(library, scenario, recorder);
    }

    fn functions(keyword: &str) -> Vec<&'static str> {
        let names = match keyword {
            "transform_to_disk_form" => &[keyword, "get_section_bytes"][..],
            _ => &[keyword],
        };
        crate::symbols::with_prefix("dwarf_", names, Self::FUNCTIONS)
    }

    fn generate(source: &mut Unstructured<'_>, focus: Focus) -> arbitrary::Result<Scenario<Self>> {
        Ok(generate::generate(source, focus))
    }

    fn units(scenario: &Scenario<Self>) -> usize {
        scenario.statements().len()
    }

    fn filter(scenario: &mut Scenario<Self>, filters: &mut Filters) {
        filter::filter(scenario, filters);
    }

    fn correct(
        scenario: &Scenario<Self>,
        filters: &mut Filters,
        transcript: &mut Transcript<Self>,
    ) {
        filter::correct(scenario, filters, transcript);
    }

    fn project(_: &str, scenario: &Scenario<Self>, transcript: &mut Transcript<Self>) {
        sgi::project(scenario, transcript);
    }

    fn decode(scenario: &Scenario<Self>, transcript: &Transcript<Self>) -> Listing {
        sgi::listing(transcript).unwrap_or_else(|| decode::decode(scenario, transcript))
    }

    fn judge(scenario: &Scenario<Self>, transcript: &Transcript<Self>) -> Verdict {
        judge::judge(scenario, transcript)
    }

    fn reproducer(scenario: &Scenario<Self>, expected: &Transcript<Self>) -> String {
        reproducer::reproducer(scenario, expected)
    }

    fn blame(failure: &Failure<Self>, culprit: usize) -> Vec<Blame> {
        blame::blame(failure, culprit)
    }

    fn clues(failure: &Failure<Self>) -> BTreeSet<String> {
        clues::clues(failure)
    }

    fn import(
        file: &[u8],
        save: &mut dyn FnMut(&str, Scenario<Self>) -> anyhow::Result<()>,
    ) -> anyhow::Result<Omissions> {
        import::import(file, save)
    }

    fn object(scenario: &Scenario<Self>, transcript: &Transcript<Self>) -> anyhow::Result<Vec<u8>> {
        object::object(scenario, transcript)
    }
}
