//! Tests of the harness and the `lockstep` command.

mod bindings;
