//! Tests of the harness and the `lockstep` command.

mod bindings;
mod campaigns;
mod corpus;
mod gate;
mod machine;
mod oracles;
mod probes;
mod properties;
mod support;
