//! The headers and the exported symbols.

use std::collections::BTreeSet;
use std::fs;

use crate::support::{STRICT, Workshop};

#[test]
fn each_header_stands_alone_in_c99_and_in_cpp() {
    let workshop = Workshop::new();
    for header in ["dwarf.h", "libdwarf.h"] {
        let source =
            format!("#include <{header}>\n#include <{header}>\nint main(void) {{ return 0; }}\n");
        fs::write(workshop.path("source"), source).unwrap();
        for compiler in ["cc -std=c99 -xc", "c++ -std=c++11 -xc++"] {
            workshop.run(&format!(
                "{compiler} {STRICT} -fsyntax-only -Icrate/include source"
            ));
        }
    }
}

#[test]
fn cpp_links_to_the_plain_names() {
    let workshop = Workshop::new();
    let source = "#include <libdwarf.h>\nint main() { return dwarf_errmsg_(nullptr) != nullptr; }";
    fs::write(workshop.path("main.cc"), source).unwrap();
    workshop.run("c++ -Icrate/include main.cc -Llib -ldwarf && ./a.out");
}

#[test]
fn the_library_exports_what_the_header_declares_and_no_more() {
    let workshop = Workshop::new();
    let header = workshop.run("cc -E -P crate/include/libdwarf.h");
    let called = header
        .split_inclusive('(')
        .filter_map(|text| text.strip_suffix('(')?.rsplit([' ', '*']).next());
    let declared: BTreeSet<_> = called.filter(|name| name.starts_with("dwarf_")).collect();
    let exported =
        workshop.run("nm --dynamic --defined-only --format=just-symbols lib/libdwarf.so");
    assert_eq!(exported.lines().collect::<BTreeSet<_>>(), declared);
    assert_eq!(declared.len(), 60);
}

/// A reference to an exported symbol could bind to another libdwarf in the process.
#[test]
fn the_library_never_calls_itself_by_name() {
    let relocations = Workshop::new().run("readelf --relocs --wide lib/libdwarf.so");
    assert!(
        relocations.contains(" malloc") && !relocations.contains(" dwarf_"),
        "{relocations}"
    );
}
