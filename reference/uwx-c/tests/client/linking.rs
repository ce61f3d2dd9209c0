//! The headers and the libraries, as C and C++ programs see them.

use crate::workshop::{STRICT, Workshop};
use std::collections::BTreeSet;
use std::fs;

#[test]
fn the_example_walks_its_stack_with_either_library_and_cleanly() {
    let workshop = Workshop::new();
    for (libraries, runner) in [
        (
            "-Llib -luwx",
            "valgrind -q --leak-check=full --error-exitcode=1",
        ),
        ("lib/libuwx.a -ldl -lm", ""),
    ] {
        workshop.compile("cc", "crate/examples/walk.c", libraries);
        assert_eq!(
            workshop.run(&format!("{runner} ./program")),
            include_str!("../../examples/walk.out")
        );
    }
}

#[test]
fn the_cpp_class_and_the_cache_header_link() {
    let workshop = Workshop::new();
    let source = "
        #include <uwx_cache.h>
        #include <uwx.h>
        int main() {
            UnwindExpress unwinder;
            uint64_t sp = 0;
            return unwinder.init_context(16, 32, 64, 0) || unwinder.get_reg(UWX_REG_GR(12), &sp)
                || sp != 32 || unwinder.step() != UWX_ERR_NOCALLBACKS
                || uwx_flush_cache(unwinder.get_env());
        }";
    fs::write(workshop.path("main.cc"), source).unwrap();
    for standard in ["c++98", "c++20"] {
        workshop.run(&format!(
            "c++ -std={standard} {STRICT} -Icrate/include main.cc -Llib -luwx && ./a.out"
        ));
    }
}

#[test]
fn the_headers_are_c99_and_have_the_librarys_constants() {
    let mut source = String::from("#include <uwx_cache.h>\n");
    for line in include_str!("../../src/constants.rs")
        .lines()
        .filter_map(|line| line.strip_prefix("pub const "))
    {
        let (name, value) = (
            line.split(':').next().unwrap(),
            line.rsplit("= ").next().unwrap().trim_end_matches(';'),
        );
        let takes_argument =
            name == "UWX_KEY_SPILL" || name.starts_with("UWX_DISP_") && name != "UWX_DISP_NONE";
        let argument = if takes_argument { "(0)" } else { "" };
        source += &format!("typedef char same_{name}[{name}{argument} == {value} ? 1 : -1];\n");
    }
    assert!(source.lines().count() > 50);
    let workshop = Workshop::new();
    fs::write(workshop.path("source.c"), source).unwrap();
    workshop.run(&format!(
        "cc -std=c99 {STRICT} -fsyntax-only -Icrate/include source.c"
    ));
}

#[test]
fn only_the_declared_functions_are_exported_and_none_is_called_by_name() {
    let workshop = Workshop::new();
    let header =
        workshop.run("cc -E -P crate/include/uwx_cache.h | grep -o 'uwx_[a-z_]*(' | tr -d '('");
    let exported = workshop.run("nm --dynamic --defined-only --format=just-symbols lib/libuwx.so");
    let declared: BTreeSet<_> = header.lines().collect();
    assert_eq!(
        (declared.len(), &declared),
        (23, &exported.lines().collect())
    );
    // Such a call could bind to HP's library in the same process.
    let relocations = workshop.run("readelf --relocs --wide lib/libuwx.so");
    assert!(
        relocations.contains(" malloc") && !relocations.contains(" uwx_"),
        "{relocations}"
    );
}
