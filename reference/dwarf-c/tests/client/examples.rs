//! gdb steps through what the two toy compilers make.

#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

use crate::support::Workshop;

/// Links `compiled` and follows it line by line.
fn gdb_steps_through(workshop: &Workshop, compiled: &str) {
    workshop.run(&format!("cc {compiled} -o sum"));
    let step = "-ex 'print total' -ex next ".repeat(3);
    let session = workshop.run(&format!(
        "gdb -batch -nx sum -ex 'break sum.toy:3' -ex run {step} -ex continue"
    ));
    let expected = "3\tadd 20\n$1 = 30\n4\tsub 8\n$2 = 50\n5\tend\n$3 = 42\n";
    assert!(
        session.contains(expected) && session.contains("exited with code 052"),
        "{session}"
    );
}

#[test]
fn the_c_example() {
    let workshop = Workshop::new();
    workshop.compile("cc", "crate/examples/toy_compiler.c", "-Llib -ldwarf");
    workshop.run("valgrind --quiet --error-exitcode=1 --leak-check=full ./program crate/examples/sum.toy > sum.s");
    gdb_steps_through(&workshop, "sum.s");
}

/// Cargo builds the example when it tests the whole workspace, or both of the producer's crates.
#[test]
fn the_rust_example() {
    let workshop = Workshop::new();
    let example = "lib/../examples/toy_compiler";
    if !workshop.path(example).exists() {
        return eprintln!(
            "skipped: the Rust toy compiler (lockstep-dwarf's examples are not built)"
        );
    }
    workshop.run(&format!("{example} crate/examples/sum.toy > sum.o"));
    gdb_steps_through(&workshop, "sum.o");
}
