//! What joins the harness to libFuzzer.

use std::sync::atomic::{AtomicU8, Ordering};

use libfuzzer_sys::Corpus;

/// libFuzzer takes these counters for more of the target's own coverage.
// SAFETY: the section holds plain bytes, which libFuzzer clears before a run and reads after it.
#[unsafe(link_section = "__libfuzzer_extra_counters")]
static ORACLE_COUNTERS: [AtomicU8; 1 << 15] = [const { AtomicU8::new(0) }; _];

/// Passes on the oracle's coverage of one input. An input that has none was not a scenario.
pub fn report(counts: Option<Vec<u8>>) -> Corpus {
    let Some(counts) = counts else {
        return Corpus::Reject;
    };
    for (counter, count) in ORACLE_COUNTERS.iter().cycle().zip(counts) {
        if count != 0 {
            counter.store(count, Ordering::Relaxed);
        }
    }
    Corpus::Keep
}

/// Trouble is not a finding: it ends the target with a message, and leaves no artifact.
pub fn or_exit<T>(result: anyhow::Result<T>) -> T {
    result.unwrap_or_else(|error| {
        eprintln!("lockstep: {error:#}");
        std::process::exit(2)
    })
}

/// Puts a mutant into libFuzzer's buffer, and gives its length.
pub fn deliver(mutant: &str, buffer: &mut [u8]) -> usize {
    buffer[..mutant.len()].copy_from_slice(mutant.as_bytes());
    mutant.len()
}

/// Declares a target that runs scenarios of an API, with the structure-aware mutator and crossover
/// unless it is `bare`.
#[macro_export]
macro_rules! differential {
    (bare $api:ty) => {
        thread_local! {
            static TARGET: std::cell::RefCell<lockstep::fuzz_target::Differential<$api>> =
                $crate::or_exit(lockstep::fuzz_target::Differential::from_environment()).into();
        }
        libfuzzer_sys::fuzz_target!(
            init: {
                lockstep::worker::serve_if_asked();
                TARGET.with(|_| ());
            },
            |input: &[u8]| -> libfuzzer_sys::Corpus {
                $crate::report($crate::or_exit(TARGET.with_borrow_mut(|target| target.run(input))))
            }
        );
    };
    ($api:ty) => {
        $crate::differential!(bare $api);
        thread_local! {
            static MUTATOR: lockstep::fuzz_target::Mutator<$api> = $crate::or_exit(
                lockstep::fuzz_target::Mutator::new(TARGET.with_borrow(|target| target.focus())),
            );
        }
        libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], size: usize, limit: usize, seed: u32| {
            let mutant = MUTATOR.with(|mutator| mutator.mutate(&buffer[..size], limit, seed.into()));
            $crate::deliver(&mutant, buffer)
        });
        libfuzzer_sys::fuzz_crossover!(|first: &[u8], second: &[u8], out: &mut [u8], seed: u32| {
            let child = MUTATOR.with(|mutator| mutator.cross(first, second, out.len(), seed.into()));
            $crate::deliver(&child, out)
        });
    };
}
