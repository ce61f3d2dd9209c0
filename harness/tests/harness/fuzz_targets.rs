//! The bodies of the fuzz targets, without an engine.

use lockstep::api::Focus;
use lockstep::fuzz_target::{Differential, Mutator, mutate_unwind_bytes};
use lockstep::uwx::Uwx;
use lockstep::{Api, ApiName, Scenario, with_api};

#[test]
fn every_mutant_is_a_new_scenario_that_fits_and_passes() {
    const LIMIT: usize = 2000;
    for api in ApiName::all() {
        with_api!(api, A => {
            let (mutator, mut target) = (Mutator::<A>::new(Focus::Judgeable).unwrap(), Differential::<A>::from_environment().unwrap());
            assert!(target.run(b"no scenario").unwrap().is_none());
            let mut inputs = vec![String::new()];
            for seed in 0..100 {
                let (last, other) = (inputs.last().unwrap().as_bytes(), inputs[inputs.len() / 2].as_bytes());
                let mutant = match seed % 4 {
                    3 => mutator.cross(last, other, LIMIT, seed),
                    _ => mutator.mutate(last, LIMIT, seed),
                };
                assert!(mutant.len() <= LIMIT && target.run(mutant.as_bytes()).unwrap().is_some(), "{mutant}");
                lockstep::fuzz_target::parse(mutant.as_bytes());
                inputs.push(mutant);
            }
            inputs.dedup();
            assert!(inputs.len() > 75, "{api}: {}", inputs.len());
        });
    }
}

#[test]
fn unwind_bytes_pass_from_one_mutant_to_the_next() {
    let append = |bytes: &mut [u8], used: usize| {
        bytes[used] = 0xe0 + used as u8;
        used + 1
    };
    let first = mutate_unwind_bytes(b"", 4096, append);
    let second = mutate_unwind_bytes(first.as_bytes(), 4096, append);
    assert!(
        second.contains("\ndescriptors [e0 e1]\n") && second.parse::<Scenario<Uwx>>().is_ok(),
        "{second}"
    );
    assert_eq!(mutate_unwind_bytes(second.as_bytes(), 10, append), "");
}

#[test]
fn mutants_do_not_walk_for_ever_longer() {
    let mutator = Mutator::<Uwx>::new(Focus::Judgeable).unwrap();
    let parent = b"lockstep uwx 1\ninit_context 0x12345\nwalk steps=3000\n";
    let mutants = (0..200).map(|seed| mutator.cross(parent, parent, 4096, seed));
    let rounds = mutants.map(|mutant| {
        let scenario: Scenario<Uwx> = mutant.parse().unwrap();
        scenario.statements().iter().map(Uwx::rounds).sum::<usize>()
    });
    let most = rounds.max().unwrap();
    assert!((3002..=4096).contains(&most), "{most}");
}
