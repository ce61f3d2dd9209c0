//! The cases of a campaign. Each follows from the seed and its number.

use arbitrary::Unstructured;
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::api::Focus;
use crate::mutate::{cross, mutate};
use crate::{Api, Scenario};

/// The random bytes that one case may use.
const ENTROPY: usize = 16 << 10;

/// A scenario, or all that it takes to draw one.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub enum Case<A: Api> {
    /// The arguments of [`generate`].
    Drawn(u64, u64, Focus),
    /// Any other scenario.
    Given(Scenario<A>),
}

impl<A: Api> Case<A> {
    /// Its scenario.
    pub fn into_scenario(self) -> arbitrary::Result<Scenario<A>> {
        match self {
            Self::Drawn(seed, case, focus) => generate(seed, case, focus),
            Self::Given(scenario) => Ok(scenario),
        }
    }
}

impl<A: Api> Clone for Case<A> {
    fn clone(&self) -> Self {
        match self {
            &Self::Drawn(seed, case, focus) => Self::Drawn(seed, case, focus),
            Self::Given(scenario) => Self::Given(scenario.clone()),
        }
    }
}

/// Gives `draw` the random bytes of the case with this number in the campaign with this seed.
pub fn with_entropy<T>(seed: u64, case: u64, draw: impl FnOnce(&mut Unstructured<'_>) -> T) -> T {
    let stream = Xoshiro256PlusPlus::seed_from_u64(seed).next_u64();
    let mut bytes = [0; ENTROPY];
    Xoshiro256PlusPlus::seed_from_u64(stream.wrapping_add(case)).fill_bytes(&mut bytes);
    draw(&mut Unstructured::new(&bytes))
}

/// A case that is drawn afresh.
pub fn generate<A: Api>(seed: u64, case: u64, focus: Focus) -> arbitrary::Result<Scenario<A>> {
    with_entropy(seed, case, |source| A::generate(source, focus))
}

/// A case that descends from scenarios in the pool, which is not empty.
pub fn breed<A: Api>(
    seed: u64,
    case: u64,
    focus: Focus,
    pool: &[&Scenario<A>],
) -> arbitrary::Result<Scenario<A>> {
    // The choices here must not follow from those that make the fresh case.
    with_entropy(!seed, case, |source| {
        // The newest members have had the fewest tries, so they are favoured.
        let newest = (pool.len() >> source.int_in_range(0..=pool.len().ilog2())?).max(1);
        let (parent, other) = (
            *source.choose(&pool[pool.len() - newest..])?,
            *source.choose(pool)?,
        );
        match source.int_in_range(0..=7)? {
            0 => cross(parent, other, source),
            1..=3 => mutate(parent, other, source),
            _ => mutate(parent, &generate(seed, case, focus)?, source),
        }
    })
}
