//! Any bytes as a scenario and as a recording.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| lockstep::fuzz_target::parse(input));
