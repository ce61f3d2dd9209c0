//! A DWARF 2 producer.

#![forbid(unsafe_code)]
