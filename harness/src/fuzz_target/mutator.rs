//! Mutation of a fuzzing engine's inputs, which are scenarios as text.

use arbitrary::Unstructured;

use super::scenario_in;
use crate::api::Focus;
use crate::cases::{breed, generate, with_entropy};
use crate::corpus::{Corpus, Kind, Source};
use crate::text::{self, Argument, Bytes, Scope};
use crate::{Api, ApiName, Scenario, mutate};

/// Changes inputs in their structure, and brings in new ones from the generator and the corpus.
pub struct Mutator<A: Api> {
    focus: Focus,
    corpus: Vec<Scenario<A>>,
}

impl<A: Api> Mutator<A> {
    /// A mutator that is seeded from the built-in corpus.
    pub fn new(focus: Focus) -> anyhow::Result<Self> {
        let corpus = Corpus::built_in()?;
        let sources =
            [Kind::Scenario, Kind::Known].map(|kind| corpus.of_kind(kind, ApiName::of::<A>()));
        let texts = sources.into_iter().flatten().map(Source::text);
        let texts: Vec<_> = texts.collect::<Result<_, _>>()?;
        let corpus = texts.iter().filter_map(|text| scenario_in(text.as_bytes()));
        let corpus = corpus.collect();
        Ok(Self { focus, corpus })
    }

    /// Another scenario of at most `limit` bytes.
    pub fn mutate(&self, input: &[u8], limit: usize, seed: u64) -> String {
        within(limit, seed, |source| {
            match (scenario_in(input), source.int_in_range(0..=31)?) {
                (Some(parent), 4..) => breed(seed, 0, self.focus, &[&parent]),
                (_, 0) => source.choose(&self.corpus).cloned(),
                _ => generate(seed, 0, self.focus),
            }
        })
    }

    /// A scenario of at most `limit` bytes that is made from both inputs.
    pub fn cross(&self, first: &[u8], second: &[u8], limit: usize, seed: u64) -> String {
        match (scenario_in::<A>(first), scenario_in(second)) {
            (Some(first), Some(second)) => {
                within(limit, seed, |source| match source.arbitrary()? {
                    true => mutate::cross(&first, &second, source),
                    false => mutate::mutate(&first, &second, source),
                })
            }
            _ => self.mutate(first, limit, seed),
        }
    }
}

/// Draws a scenario, and drops statements from it until its text fits. If none fits, it is empty.
fn within<A: Api>(
    limit: usize,
    seed: u64,
    draw: impl FnOnce(&mut Unstructured<'_>) -> arbitrary::Result<Scenario<A>>,
) -> String {
    let text = with_entropy(seed, 1, |source| -> arbitrary::Result<String> {
        let mut scenario = draw(source)?;
        loop {
            let (text, count) = (scenario.to_string(), scenario.statements().len());
            if text.len() <= limit {
                return Ok(text);
            }
            let start = source.choose_index(count)?;
            let run = start..=start + count * (text.len() - limit) / text.len();
            scenario.retain(|index, _| !run.contains(&index));
        }
    });
    text.unwrap_or_default()
}

/// A uwx scenario that walks from several slots of one function, whose descriptors are what
/// `change` makes of those in the input. It is given a buffer and the length that is in use.
pub fn mutate_unwind_bytes(
    input: &[u8],
    limit: usize,
    change: impl FnOnce(&mut [u8], usize) -> usize,
) -> String {
    const BEFORE: &str = "lockstep uwx 1\nfunction 0x100\ndescriptors ";
    let walk = |ip| format!("\ninit_context {ip:#x}\nwalk steps=2");
    let after = [0x100, 0x101, 0x112, 0x140, 0x4f2].map(walk).concat() + "\n";

    let text = String::from_utf8_lossy(input);
    let word = text
        .strip_prefix(BEFORE)
        .and_then(|rest| rest.lines().next());
    let old = word.and_then(|word| Bytes::parse(word, &Scope::default()).ok());
    let mut bytes = old.unwrap_or_default().0;
    let Some(room @ 1..) = (limit.checked_sub(BEFORE.len() + after.len() + 2)).map(|room| room / 3)
    else {
        return String::new();
    };
    let length = bytes.len().min(room);
    bytes.resize(room, 0);
    let length = change(&mut bytes, length);
    format!("{BEFORE}[{}]{after}", text::hex(&bytes[..length]))
}
