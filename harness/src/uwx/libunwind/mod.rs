//! libunwind's remote IA-64 unwinder: a second oracle, with another ABI.
//!
//! It steps and reads registers on the same emulated target as a library with libuwx's ABI.

mod accessors;
pub mod bindings;
mod dialect;
mod driver;
mod faults;
mod registers;
mod rehearsal;

pub use accessors::ACCESSORS;
pub use bindings::Functions;
pub use dialect::project;
pub use driver::{open, run};

use super::Uwx;
use super::filter::trim;
use crate::filter::Filters;
use crate::{Scenario, symbols};

/// The name of the ABI.
pub const DIALECT: &str = "libunwind";

/// Whether the library is libunwind for IA-64 targets.
pub fn recognises(library: &libloading::Library) -> bool {
    symbols::exports(library, "_Uia64_init_remote")
}

/// Drops what the ABI cannot say, and what provokes the faults that apply.
pub fn filter(scenario: &mut Scenario<Uwx>, filters: &mut Filters) {
    scenario.retain(|_, statement| dialect::can_say(statement) || !filters.catch(DIALECT));
    let edits = rehearsal::edits(scenario.statements(), filters);
    trim::edit(scenario, edits);
}
