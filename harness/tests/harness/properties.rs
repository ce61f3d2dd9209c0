//! What must hold for every API, on generated scenarios.

use lockstep::api::{Focus, Verdict};
use lockstep::cases::{breed, generate};
use lockstep::text::{self, Scope};
use lockstep::{Api, ApiName, Scenario, Transcript, with_api};
use proptest::prelude::*;

use crate::support::{config, filters};

fn case<A: Api>(number: u64) -> Scenario<A> {
    generate(0, number, Focus::Everything).unwrap()
}

fn any_api() -> impl Strategy<Value = ApiName> {
    prop::sample::select(ApiName::all().collect::<Vec<_>>())
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn a_printed_scenario_reads_back(api in any_api(), number: u64) {
        with_api!(api, A => {
            let scenario = case::<A>(number);
            let read: Scenario<A> = scenario.to_string().parse().unwrap();
            assert_eq!(read.statements(), scenario.statements());
        });
    }

    #[test]
    fn a_scenario_reads_the_same_as_windows_saves_it(api in any_api(), number: u64) {
        with_api!(api, A => {
            let scenario = case::<A>(number);
            let saved = format!("\u{feff}{}", scenario.to_string().replace('\n', " \r\n\r\n\t"));
            assert_eq!(saved.parse::<Scenario<A>>().unwrap().statements(), scenario.statements());
        });
    }

    #[test]
    fn a_printed_event_reads_back(api in any_api(), number: u64) {
        with_api!(api, A => {
            for (_, event) in Transcript::of_reference(&case::<A>(number)).events.into_iter().take(500) {
                let line = event.to_string();
                assert_eq!(text::parse(&text::split(&line).unwrap(), &mut Scope::default()), Ok(event));
            }
        });
    }

    #[test]
    fn dropping_any_statements_leaves_the_reference_right(api in any_api(), number: u64, dropped: u64, more: u64) {
        with_api!(api, A => {
            let mut scenario = generate::<A>(0, number, Focus::Judgeable).unwrap();
            scenario.retain(|index, _| (dropped & more) >> (index % 64) & 1 == 0);
            let transcript = Transcript::of_reference(&scenario);
            A::decode(&scenario, &transcript);
            let verdict = A::judge(&scenario, &transcript);
            assert!(!matches!(verdict, Verdict::Wrong { .. }), "{verdict:?}\n{scenario}");
        });
    }

    #[test]
    fn a_mutant_parses_and_leaves_the_reference_right(api in any_api(), number: u64) {
        with_api!(api, A => {
            let mut scenario = generate::<A>(0, number, Focus::Judgeable).unwrap();
            for generation in 1..4 {
                scenario = breed(generation, number, Focus::Everything, &[&scenario]).unwrap();
            }
            assert_eq!(scenario.to_string().parse::<Scenario<A>>().unwrap().statements(), scenario.statements());
            let verdict = A::judge(&scenario, &Transcript::of_reference(&scenario));
            assert!(!matches!(verdict, Verdict::Wrong { .. }), "{verdict:?}\n{scenario}");
        });
    }

    #[test]
    fn a_generator_copes_with_few_bytes(api in any_api(), bytes: Vec<u8>) {
        with_api!(api, A => {
            let scenario = A::generate(&mut arbitrary::Unstructured::new(&bytes), Focus::Everything).unwrap();
            assert!(scenario.to_string().parse::<Scenario<A>>().is_ok());
        });
    }
}

#[test]
fn filtering_twice_changes_nothing() {
    for api in ApiName::all() {
        with_api!(api, A => {
            let mut filters = filters::<A>(None);
            for number in 0..300 {
                let once = filters.apply(&case::<A>(number));
                assert_eq!(filters.apply(&once).statements(), once.statements(), "{api} case {number}");
            }
        });
    }
}
