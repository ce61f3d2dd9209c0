//! The producer's generator, its filters and the page about its scenarios.

use lockstep::api::{Focus, Verdict};
use lockstep::cases::generate;
use lockstep::dwarf::{Call, Dwarf, Event};
use lockstep::text::Statement;
use lockstep::{Api, Scenario, Transcript};

use crate::support::{filters, repository};

fn cases(count: u64) -> impl Iterator<Item = Scenario<Dwarf>> {
    (0..count).map(|number| generate(0, number, Focus::Everything).unwrap())
}

#[test]
fn the_generator_reaches_the_defects_and_loses_under_a_fifth_of_its_calls_to_them() {
    let (mut filters, mut drawn, mut kept) = (filters::<Dwarf>(None), 0, 0);
    for case in cases(8000) {
        drawn += Dwarf::units(&case);
        kept += Dwarf::units(&filters.apply(&case));
    }
    assert!(
        5 * (drawn - kept) < drawn,
        "{kept} of {drawn} calls are kept"
    );
    let missed = filters.catches().filter(|&(_, catches)| catches == 0);
    // The second is corrected in transcripts. The others need 50,000 entries.
    assert_eq!(
        missed.map(|(name, _)| name).collect::<Vec<_>>(),
        [
            "depth-stack-overflow",
            "names-unit-size",
            "sibling-stack-overflow"
        ]
    );
}

#[test]
fn what_is_left_for_sgis_abi_succeeds_and_needs_no_second_pass() {
    let mut filters = filters::<Dwarf>(Some("sgi"));
    for case in cases(600) {
        let once = filters.apply(&case);
        let mut events = Transcript::of_reference(&once).events.into_iter();
        assert_eq!(
            events.find(|(_, event)| matches!(event, Event::Error { .. })),
            None,
            "{once}"
        );
        assert_eq!(
            filters.apply(&once).statements(),
            once.statements(),
            "{case}"
        );
    }
}

#[test]
fn the_page_has_every_call_and_a_valid_example() {
    let page = std::fs::read_to_string(repository().join("docs/scenarios-dwarf.md")).unwrap();
    for signature in Call::SIGNATURES {
        assert!(
            page.contains(&format!("`{}`", signature.keyword)),
            "{signature}"
        );
    }
    let example = page
        .split("```")
        .nth(1)
        .unwrap()
        .strip_prefix("text\n")
        .unwrap();
    let scenario: Scenario<Dwarf> = example.parse().unwrap();
    let transcript = Transcript::of_reference(&scenario);
    assert!(
        !transcript
            .events
            .iter()
            .any(|(_, event)| matches!(event, Event::Error { .. }))
    );
    assert_eq!(Dwarf::judge(&scenario, &transcript), Verdict::Right);
}
