//! The unwinder through its C ABI.

mod callbacks;
mod client;
mod defects;
mod heap;
mod linking;
mod manual;
mod memory;

// Links to what the tests of other crates have too.
mod elf;
#[allow(dead_code)]
mod program;
#[allow(dead_code)]
mod workshop;
