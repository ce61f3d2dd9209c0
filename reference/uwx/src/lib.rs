//! An IA-64 stack unwinder for any host.

#![no_std]
#![forbid(unsafe_code)]
