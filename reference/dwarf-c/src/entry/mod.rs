//! The exported functions, grouped as in the header.
//!
//! None calls another: in a process that has loaded a second libdwarf, such a call could bind to that one.

mod attribute;
mod die;
mod errors;
mod expression;
mod frame;
mod lifetime;
mod line;
mod macinfo;
mod names;
pub mod output;

use std::ffi::c_int;

use crate::error::{Code, Result};

/// `DW_DLV_NOCOUNT`, as an unsigned result.
const NO_COUNT: u64 = u64::MAX;

/// `DW_DLV_OK`, `DW_DLV_NO_ENTRY` or `DW_DLV_ERROR`.
fn status(result: Result<()>) -> c_int {
    match result {
        Ok(()) => 0,
        Err(Code::NO_ENTRY) => -1,
        Err(_) => 1,
    }
}

/// 0, or `DW_DLV_NOCOUNT`.
fn zero_or_no_count(result: Result<()>) -> u64 {
    result.map_or(NO_COUNT, |()| 0)
}
