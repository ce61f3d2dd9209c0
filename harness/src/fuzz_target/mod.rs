//! The bodies of the fuzz targets, which know no fuzzing engine. A fault is a panic.

mod differential;
mod mutator;

pub use differential::Differential;
pub use mutator::{Mutator, mutate_unwind_bytes};

use crate::recording::Recording;
use crate::{Api, ApiName, Scenario, with_api};

/// An input may stand for this much text, with its repeats and ranges written out.
const MAX_BYTES: usize = 1 << 18;

fn scenario_in<A: Api>(input: &[u8]) -> Option<Scenario<A>> {
    Scenario::parse_up_to(MAX_BYTES, str::from_utf8(input).ok()?).ok()
}

/// Reads any bytes as a scenario and as a recording. What parses must print and read back.
pub fn parse(input: &[u8]) {
    for api in ApiName::all() {
        with_api!(api, A => {
            if let Some(scenario) = scenario_in::<A>(input) {
                assert_reads_back(&scenario);
            }
            let text = String::from_utf8_lossy(input);
            if let Ok(recording) = Recording::parse_up_to::<A>(MAX_BYTES, &text) {
                let printed = recording.print::<A>();
                let again = Recording::parse::<A>(&printed).expect("a printed recording parses");
                assert_eq!(again.print::<A>(), printed);
            }
        });
    }
}

/// Imports any bytes as an ELF file. Each scenario that comes of it must print and read back.
pub fn import(input: &[u8]) {
    for api in ApiName::all() {
        with_api!(api, A => {
            _ = A::import(input, &mut |_, scenario| {
                assert_reads_back(&scenario);
                Ok(())
            })
        });
    }
}

fn assert_reads_back<A: Api>(scenario: &Scenario<A>) {
    let read = |text: &str| {
        text.parse::<Scenario<A>>()
            .expect("a printed scenario parses")
    };
    // The first reading numbers the handles afresh.
    let once = read(&scenario.to_string());
    assert_eq!(once.statements().len(), scenario.statements().len());
    assert_eq!(read(&once.to_string()).statements(), once.statements());
}
