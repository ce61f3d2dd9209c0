//! The corpus is part of the program, so a file that is added to it calls for a new build.

fn main() {
    println!("cargo::rerun-if-changed=corpus");
}
