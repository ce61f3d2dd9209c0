//! The libraries and headers, as C programs meet them.

mod constants;
mod examples;
mod linking;
mod support;

use support::Workshop;

/// Runs the C programs beside this file.
fn clients_pass(compiler: &str, runner: &str) {
    let workshop = Workshop::new();
    for client in [
        "arguments",
        "errors",
        "handles",
        "manual",
        "output",
        "refusals",
        "threads",
    ] {
        let source = format!("crate/tests/client/{client}.c");
        workshop.compile(compiler, &source, "-Llib -ldwarf");
        workshop.run(&format!("{runner} ./program # {client}"));
    }
}

#[test]
fn the_clients_pass_under_address_sanitizer() {
    clients_pass("clang -fsanitize=address", "");
}

#[test]
fn the_clients_pass_under_valgrind() {
    clients_pass(
        "cc",
        "valgrind --quiet --error-exitcode=1 --leak-check=full",
    );
}

#[test]
fn each_allocation_can_fail_under_address_sanitizer() {
    let workshop = Workshop::new();
    let libraries = "lib/libdwarf.a -Wl,--wrap=malloc,--wrap=realloc";
    workshop.compile(
        "clang -fsanitize=address",
        "crate/tests/client/memory.c",
        libraries,
    );
    workshop.run("./program");
}
