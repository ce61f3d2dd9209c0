//! What the harness needs to know about one C API.

use std::collections::{BTreeMap, BTreeSet};

use arbitrary::Unstructured;
use serde::{Deserialize, Serialize};

use crate::blame::Blame;
use crate::failure::Failure;
use crate::filter::Filters;
use crate::listing::Listing;
use crate::text::Statement;
use crate::transcript::Recorder;
use crate::{Scenario, Transcript};

/// One C API under test.
pub trait Api: Sized + 'static {
    /// The API's name on the command line and in the first line of its files.
    const NAME: &'static str;
    /// What [`Api::units`] counts, in the plural.
    const UNITS: &'static str;
    /// Who gives the verdicts of [`Api::judge`].
    const JUDGE: &'static str;
    /// The text of our C header.
    const HEADER: &'static str;
    /// The names of the functions that it declares.
    const FUNCTIONS: &'static [&'static str];

    /// One line of a scenario.
    type Statement: Statement;
    /// One thing that a caller observes. Events hold no handles and no host addresses.
    type Event: Statement;
    /// The entry points of one implementation.
    type Library;

    /// The entry points of our reference, which is linked into the harness.
    fn reference() -> Self::Library;

    /// Whether the library exports functions that mark it as an implementation of this API.
    fn recognises(library: &libloading::Library) -> bool;

    /// Finds the entry points of a recognised library, or says why it cannot be driven.
    fn open(library: libloading::Library) -> anyhow::Result<Self::Library>;

    /// The name of the library's ABI, if it does the same job through another one than ours.
    ///
    /// The name applies as a filter does, so [`Api::filter`] drops what that ABI cannot say.
    fn dialect(_library: &Self::Library) -> Option<&'static str> {
        None
    }

    /// Makes the scenario's calls and records what they give.
    ///
    /// Any scenario that parses can be run: the driver keeps the API's contract (no dangling
    /// handle, no wild pointer) whatever the statements say, and leaves no state behind.
    fn run(
        library: &Self::Library,
        scenario: &Scenario<Self>,
        recorder: &mut Recorder<'_, Self::Event>,
    );

    /// The functions that statements with this keyword call. A finding there is put down to the
    /// first.
    fn functions(keyword: &str) -> Vec<&'static str>;

    /// Draws a scenario.
    fn generate(source: &mut Unstructured<'_>, focus: Focus) -> arbitrary::Result<Scenario<Self>>;

    /// The amount of work that a scenario compares, in [`Api::UNITS`].
    fn units(scenario: &Scenario<Self>) -> usize;

    /// How many times a statement may do its work, which mutation keeps in bounds.
    fn rounds(_statement: &Self::Statement) -> usize {
        1
    }

    /// Steers a scenario round the known divergences that apply. A second pass changes nothing.
    fn filter(scenario: &mut Scenario<Self>, filters: &mut Filters);

    /// Corrects single fields of a library's transcript, for defects that no scenario can avoid.
    fn correct(
        _scenario: &Scenario<Self>,
        _filters: &mut Filters,
        _transcript: &mut Transcript<Self>,
    ) {
    }

    /// Reduces a transcript of either side to what can be compared with a library of `dialect`.
    fn project(_dialect: &str, _scenario: &Scenario<Self>, _transcript: &mut Transcript<Self>) {}

    /// Explains a transcript. Malformed output is decoded as far as it goes, then shown as bytes.
    fn decode(scenario: &Scenario<Self>, transcript: &Transcript<Self>) -> Listing;

    /// Holds a transcript against what the scenario asked for, without help from the reference.
    fn judge(scenario: &Scenario<Self>, transcript: &Transcript<Self>) -> Verdict;

    /// What a shrunk failure is put down to, the most telling first. `culprit` is the statement
    /// that its diff points to, and takes the blame if nothing else does.
    fn blame(failure: &Failure<Self>, culprit: usize) -> Vec<Blame>;

    /// What a shrunk failure needs or shows, apart from where. A fault in code that many calls
    /// share has many causes, but the same clue.
    fn clues(failure: &Failure<Self>) -> BTreeSet<String>;

    /// The start of a shrunk failure's scenario, which then reads the state that the rest follows from.
    fn closer_look(_failure: &Failure<Self>) -> Option<Scenario<Self>> {
        None
    }

    /// Keeps a scenario from reading one thing, for `@skip`. Counts the statements that it changes.
    fn skip(_scenario: &mut Scenario<Self>, _query: &str) -> Result<u64, String> {
        Err(format!("the {} API has no queries to skip", Self::NAME))
    }

    /// A C program that makes the scenario's calls, and fails unless they give what is expected.
    fn reproducer(scenario: &Scenario<Self>, expected: &Transcript<Self>) -> String;

    /// The output as a relocatable ELF object.
    fn object(
        _scenario: &Scenario<Self>,
        _transcript: &Transcript<Self>,
    ) -> anyhow::Result<Vec<u8>> {
        anyhow::bail!("the {} API makes no object files", Self::NAME)
    }

    /// Lifts what an ELF file holds for this API into scenarios, each given to `save` with a name.
    ///
    /// A file that holds nothing for this API is no error, and saves nothing.
    fn import(
        file: &[u8],
        save: &mut dyn FnMut(&str, Scenario<Self>) -> anyhow::Result<()>,
    ) -> anyhow::Result<Omissions>;
}

/// Which scenarios a generator draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Focus {
    /// Any, malformed ones too: there is a second library to compare with.
    Everything,
    /// Mostly those that the judge can decide.
    Judgeable,
}

/// What a judge makes of one transcript.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It means what the scenario asked for.
    Right,
    /// It does not.
    Wrong {
        /// The index of the statement that got a wrong result.
        statement: usize,
        /// What was asked for, and what was found.
        reason: String,
    },
    /// The judge cannot tell, for this reason.
    NotJudged(String),
}

/// How many things of each kind an import could not express, by a description of the kind.
pub type Omissions = BTreeMap<String, usize>;
