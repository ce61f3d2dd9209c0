//! Tests of the harness and the `lockstep` command.

mod abi;
mod backtrace;
mod bindings;
mod campaigns;
mod corpus;
mod dwarf_judge;
mod dwarf_objects;
mod dwarf_reproducers;
mod dwarf_scenarios;
mod fuzz_targets;
mod gate;
mod gate_script;
mod generated_pages;
mod instrumented;
mod libunwind;
mod machine;
mod oracles;
mod probes;
mod promotion;
mod properties;
mod reports;
mod sgi;
mod snapshots;
mod support;
mod terminal;
mod uwx;
