//! An IA-64 stack unwinder for any host.

#![no_std]
#![forbid(unsafe_code)]
#![allow(dead_code, reason = "the stepping half of the crate is not here yet")]

mod place;
pub mod record;
mod register;

pub use place::{Location, Place};
pub use register::Register;
