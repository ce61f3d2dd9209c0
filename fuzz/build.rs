//! A target is its own worker, so an instrumented oracle has to find its hooks in the target.

fn main() {
    for prefix in ["__asan_", "__sancov_", "__sanitizer_"] {
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol={prefix}*");
    }
}
