//! Any bytes as a function's unwind descriptors, inside a scenario that walks from it.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzzer_mutate};
use lockstep::fuzz_target::mutate_unwind_bytes;

lockstep_fuzz::differential!(bare lockstep::uwx::Uwx);

fuzz_mutator!(|buffer: &mut [u8], size: usize, limit: usize, _seed: u32| {
    let change = |bytes: &mut [u8], used| fuzzer_mutate(bytes, used, bytes.len());
    lockstep_fuzz::deliver(&mutate_unwind_bytes(&buffer[..size], limit, change), buffer)
});
