//! The unwinder through its Rust API.

mod cache;
mod corruption;
mod defects;
mod descriptors;
mod elf;
mod frames;
mod limits;
mod lookups;
mod program;
mod records;
mod support;
mod symbols;
mod tables;
