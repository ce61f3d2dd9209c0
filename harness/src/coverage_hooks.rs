//! What a library that clang has instrumented for coverage expects of the program that loads it.
//!
//! The worker reads the counts from the library's own memory, so nearly every hook is idle. They
//! belong to the program and not to the `lockstep` library, since a fuzz target has libFuzzer's.

/// Counts an edge of a library built with `trace-pc-guard` in the first byte of its own guard.
///
/// # Safety
///
/// `guard` points to one of the library's guards.
#[unsafe(no_mangle)]
unsafe extern "C" fn __sanitizer_cov_trace_pc_guard(guard: *mut u8) {
    // SAFETY: a guard is writable, and a worker has one thread.
    unsafe { *guard = (*guard).wrapping_add(1) };
}

/// C lets a function ignore the arguments that it is given.
macro_rules! idle {
    ($($name:literal)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("__sanitizer_cov_", $name))]
            extern "C" fn idle() {}
        };
    )*};
}

idle! {
    "8bit_counters_init" "pcs_init" "trace_pc_guard_init" "trace_pc_indir" "trace_switch"
    "trace_cmp1" "trace_cmp2" "trace_cmp4" "trace_cmp8" "trace_div4" "trace_div8" "trace_gep"
    "trace_const_cmp1" "trace_const_cmp2" "trace_const_cmp4" "trace_const_cmp8"
}

// The library notes its deepest stack in this thread-local word, which stable Rust cannot export.
std::arch::global_asm!(
    ".pushsection .tbss,\"awT\",%nobits",
    ".globl __sancov_lowest_stack",
    ".balign 8",
    "__sancov_lowest_stack: .zero 8",
    ".popsection",
);
