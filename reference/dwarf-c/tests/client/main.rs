//! The libraries and headers, as C programs meet them.

mod constants;
mod examples;
mod linking;
mod support;

use support::Workshop;

/// Runs one of the C programs beside this file under AddressSanitizer, and under Valgrind.
fn passes(program: &str) {
    let workshop = Workshop::new();
    let source = format!("crate/tests/client/{program}.c");
    workshop.compile("clang -fsanitize=address", &source, "-Llib -ldwarf");
    workshop.run("./program");
    workshop.compile("cc", &source, "-Llib -ldwarf");
    workshop.run("valgrind --quiet --error-exitcode=1 --leak-check=full ./program");
}

#[test]
fn arguments() {
    passes("arguments");
}

#[test]
fn errors() {
    passes("errors");
}

#[test]
fn manual() {
    passes("manual");
}

#[test]
fn output() {
    passes("output");
}

#[test]
fn refusals() {
    passes("refusals");
}

#[test]
fn threads() {
    passes("threads");
}

#[test]
fn memory() {
    let workshop = Workshop::new();
    let libraries = "lib/libdwarf.a -Wl,--wrap=malloc,--wrap=realloc";
    workshop.compile(
        "clang -fsanitize=address",
        "crate/tests/client/memory.c",
        libraries,
    );
    workshop.run("./program");
}
