//! The producer through its Rust API.
//!
//! A test named `defect_*` pins the right result where elftoolchain gives a wrong one. A test named
//! `quirk_*` pins an oddity that the two share.

#![allow(non_upper_case_globals)]

mod allocation;
mod attributes;
mod expressions;
mod frames;
mod lifetime;
mod lines;
mod relocations;
mod round_trip;
mod scale;
mod support;
mod tables;
mod tree;
