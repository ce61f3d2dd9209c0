//! Any bytes as an ELF file to import.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| lockstep::fuzz_target::import(input));
