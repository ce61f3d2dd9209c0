//! gimli reads back what was asked for, in both byte orders and address sizes.

mod entries;
mod frames;
mod lines;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// One instruction set for each instruction length.
fn isa() -> impl Strategy<Value = Isa> {
    prop::sample::select(&[Isa::X86_64, Isa::Arm, Isa::Sparc][..])
}

fn config() -> impl Strategy<Value = Config> {
    let layouts = vec![X86, X86_64, big(X86), big(X86_64)];
    (isa(), prop::sample::select(layouts)).prop_map(|(isa, config)| on(isa, config))
}

/// Numbers of every length, below 2^`bits`.
fn number(bits: u32) -> impl Strategy<Value = u64> {
    (any::<u64>(), 64 - bits..64).prop_map(|(number, shift)| number >> shift)
}

fn signed() -> impl Strategy<Value = i64> {
    (any::<i64>(), 0..64).prop_map(|(number, shift)| number >> shift)
}
