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
mod gate;
mod gate_script;
mod libunwind;
mod machine;
mod oracles;
mod probes;
mod properties;
mod reports;
mod sgi;
mod snapshots;
mod support;
mod terminal;
mod uwx;
