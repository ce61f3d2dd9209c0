//! Tells cargo what the compiler cannot see.

fn main() {
    // The corpus is part of the program, so a file that is added to it calls for a new build.
    println!("cargo::rerun-if-changed=corpus");
    // An instrumented oracle looks for its coverage hooks in the program.
    for pattern in ["__sanitizer_cov_*", "__sancov_*"] {
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol={pattern}");
    }
}
