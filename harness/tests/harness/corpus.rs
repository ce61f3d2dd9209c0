//! The corpus: what it reaches, and its recordings.

use std::collections::BTreeSet;

use lockstep::corpus::Corpus;
use lockstep::dwarf::Dwarf;
use lockstep::text::Statement;
use lockstep::{Api, ApiName, Scenario, Transcript, with_api};

use crate::support::{Sandbox, catalogue, filters, our_library, outside};

#[test]
fn the_default_check_passes_and_says_that_it_used_recordings() {
    let ended = Sandbox::new()
        .lockstep("check")
        .exits(0)
        .prints("These are recordings");
    ended
        .prints("elftoolchain.recording")
        .prints("libuwx.recording");
}

#[test]
fn our_shared_libraries_agree_with_the_linked_references() {
    let sandbox = Sandbox::new();
    ApiName::all().for_each(|api| sandbox.link(&format!("{api}.so"), &our_library(api)));
    let report = sandbox
        .lockstep("check --oracle dwarf.so --oracle uwx.so --json")
        .exits(0)
        .json();
    assert_eq!(report["skipped"], 0);
    for comparison in report["comparisons"].as_array().unwrap() {
        assert_eq!(
            comparison["known"],
            serde_json::json!({}),
            "no divergence applies to a reference"
        );
    }
}

#[test]
fn the_originals_show_every_known_divergence_and_no_other() {
    for (api, variable) in [
        (ApiName::Dwarf, "LOCKSTEP_ELFTOOLCHAIN"),
        (ApiName::Uwx, "LOCKSTEP_LIBUWX"),
    ] {
        let Some(original) = outside(
            variable,
            &format!("the corpus against the original {api} library"),
        ) else {
            continue;
        };
        let sandbox = Sandbox::new();
        sandbox.link("original.so", &original);
        let report = sandbox
            .lockstep("check --oracle original.so --json")
            .exits(0)
            .json();
        with_api!(api, A => {
            for known in catalogue::<A>().iter().filter(|known| known.notes.dialect.is_none()) {
                let catches = report["comparisons"][0]["known"][&known.name].as_u64();
                assert!(catches > Some(0), "{} did not act", known.name);
            }
        });
    }
}

#[test]
fn the_corpus_uses_every_statement() {
    let corpus = Corpus::built_in().unwrap();
    for api in ApiName::all() {
        with_api!(api, A => {
            let signatures = <A as Api>::Statement::SIGNATURES.iter();
            let mut unused: BTreeSet<_> = signatures.map(|signature| signature.keyword).collect();
            for source in corpus.scenarios(api) {
                for statement in source.scenario::<A>().unwrap().statements() {
                    unused.remove(statement.keyword());
                }
            }
            assert_eq!(unused, BTreeSet::new());
        });
    }
}

#[test]
fn each_known_divergence_catches_its_own_example() {
    // These correct a wrong field or event, which only the library gives. The live tests see them act.
    const CORRECTIONS: [&str; 5] = [
        "names-unit-size",
        "sgi-fde-relocation-misplaced",
        "sgi-line-address-half-relocated",
        "symbol-leak",
        "symbol-switch-leak",
    ];
    for api in ApiName::all() {
        with_api!(api, A => {
            let catalogue = catalogue::<A>();
            for known in catalogue.iter().filter(|known| !CORRECTIONS.contains(&&*known.name)) {
                let mut filters = catalogue.filters(known.notes.dialect.iter().chain([&known.name]));
                let filtered = filters.apply(&known.source.scenario::<A>().unwrap());
                A::correct(&filtered, &mut filters, &mut Transcript::of_reference(&filtered));
                let caught = filters.catches().any(|(name, catches)| name == known.name && catches > 0);
                assert!(caught, "{}", known.name);
            }
        });
    }
}

#[test]
fn a_narrow_filter_does_not_hide_behind_a_wide_one() {
    let catalogue = catalogue::<Dwarf>();
    for name in ["link-same-parent", "reloc-aarch64-ilp32"] {
        let example: Scenario<Dwarf> = catalogue.get(name).unwrap().source.scenario().unwrap();
        let mut others = filters::<Dwarf>(None).without(name);
        let filtered = others.apply(&example);
        let is_same =
            |index: usize| filtered.statements().get(index) == example.statements().get(index);
        // The default ISA's relocations have a filter of their own, which changes the first call.
        let first = usize::from(name == "link-same-parent");
        assert!((first..example.statements().len()).all(is_same), "{name}");
    }
}
