//! `import` from compiled programs and `export --as object`, held against other tools.

use std::collections::BTreeSet;

use lockstep::api::Verdict;
use lockstep::dwarf::Dwarf;
use lockstep::{Api, Scenario, Transcript};
use proptest::prelude::*;

use crate::support::{Sandbox, config, import, repository};

/// A folder that has the corpus's C program.
fn with_program() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["calculator.c", "stack.c", "stack.h"] {
        sandbox.link(
            name,
            &repository().join("corpus/dwarf/imports/program").join(name),
        );
    }
    sandbox
}

/// The output of a command, which must succeed without a warning.
#[track_caller]
fn run(sandbox: &Sandbox, command: &str) -> String {
    let (program, arguments) = command.split_once(' ').unwrap();
    let ended = sandbox.run(program, arguments);
    assert_eq!(ended.stderr, "", "{command}");
    ended.stdout
}

fn gdb(sandbox: &Sandbox, file: &str, commands: &str) -> String {
    sandbox.write("commands", commands);
    run(sandbox, &format!("gdb -nx -batch -x commands {file}"))
}

fn bytes(sandbox: &Sandbox, name: &str) -> Vec<u8> {
    std::fs::read(sandbox.path(name)).unwrap()
}

fn export(sandbox: &Sandbox, scenario: &Scenario<Dwarf>) {
    let transcript = Transcript::of_reference(scenario);
    assert_eq!(Dwarf::judge(scenario, &transcript), Verdict::Right);
    sandbox.write("exported.o", Dwarf::object(scenario, &transcript).unwrap());
}

/// What LLVM finds in a file that has one unit, in terms that do not depend on the DWARF version.
fn content(sandbox: &Sandbox, file: &str) -> [Vec<String>; 3] {
    let dump = |section| run(sandbox, &format!("llvm-dwarfdump --debug-{section} {file}"));
    let (info, line, frame) = (dump("info"), dump("line"), dump("frame"));
    let kept = [
        "DW_TAG_",
        "DW_AT_name",
        "DW_AT_type",
        "DW_AT_decl_line",
        "DW_AT_decl_file",
    ];
    let entries = info.lines().filter_map(|line| {
        let text = &line[kept.iter().find_map(|name| line.find(name))?..];
        // A reference's offset, and the folder of a file, differ.
        let words = text
            .split(['(', ' ', '\t'])
            .filter(|word| !word.starts_with("0x"));
        Some(
            words
                .map(|word| word.rsplit('/').next().unwrap())
                .collect::<String>(),
        )
    });
    let rows = line
        .lines()
        .filter(|line| line.starts_with("0x") && !line.contains("end_sequence"));
    let mut rows: Vec<_> = rows
        .map(|row| Vec::from_iter(row.split_whitespace().take(3)).join(" "))
        .collect();
    rows.dedup();
    let rules = frame.lines().filter(|line| line.contains(": CFA="));
    let rules = rules.map(|rule| rule.trim().to_owned());
    [entries.collect(), rows, rules.collect()]
}

#[test]
fn an_imported_object_says_what_the_compiler_said() {
    let sandbox = with_program();
    for compiler in [
        "gcc -gdwarf-2",
        "gcc -gdwarf-3 -m32 -fno-pic -fno-asynchronous-unwind-tables",
        "gcc -gdwarf-4 -gz=zlib-gnu",
        "gcc -gdwarf-5 -gz=zlib -O2",
        "clang -gdwarf-5 -gdwarf64",
        "clang -gdwarf-4 --target=aarch64_be-linux -O1",
        "clang -gdwarf-4 --target=armv7-linux-eabi",
        "clang -gdwarf-5 --target=mips64el-linux",
        "clang -gdwarf-4 --target=riscv64-linux",
    ] {
        run(&sandbox, &format!("{compiler} -c stack.c -o compiled.o"));
        let (scenarios, _) = import::<Dwarf>(&bytes(&sandbox, "compiled.o")).unwrap();
        assert_eq!(scenarios.len(), 1, "{compiler}");
        export(&sandbox, &scenarios[0]);
        let expected = content(&sandbox, "compiled.o");
        assert!(expected.iter().all(|list| list.len() > 1), "{compiler}");
        assert_eq!(content(&sandbox, "exported.o"), expected, "{compiler}");
    }
}

#[test]
fn sections_compressed_with_zstd_give_the_same_scenario() {
    let sandbox = with_program();
    run(&sandbox, "gcc -g -c stack.c -o plain.o");
    run(
        &sandbox,
        "objcopy --compress-debug-sections=zstd plain.o packed.o",
    );
    let [plain, packed] = ["plain.o", "packed.o"].map(|name| bytes(&sandbox, name));
    assert!(packed.len() < plain.len());
    let [plain, packed] =
        [plain, packed].map(|file| import::<Dwarf>(&file).unwrap().0[0].to_string());
    assert_eq!(plain, packed);
}

#[test]
fn a_linked_file_gives_a_scenario_for_each_unit() {
    let sandbox = with_program();
    for (kind, options) in [("program", "-g"), ("library", "-gdwarf-2 -shared -fPIC")] {
        run(
            &sandbox,
            &format!("gcc {options} calculator.c stack.c -o {kind}"),
        );
        sandbox
            .lockstep(&format!("import {kind} --out ."))
            .exits(0)
            .prints("wrote 3 scenarios");
        let export = format!("export {kind}-2-stack-c.scenario --as object --out {kind}.o");
        sandbox.lockstep(&export).exits(0);
        run(&sandbox, &format!("ld {kind}.o -e 0 -o linked"));
        run(&sandbox, "llvm-dwarfdump --verify linked");
        let questions = "ptype operands\nptype number\nwhatis push\nprint (int)FULL\n";
        assert_eq!(
            gdb(&sandbox, "linked", questions),
            gdb(&sandbox, kind, questions)
        );
    }
}

#[test]
fn what_the_api_cannot_say_is_counted() {
    let sandbox = with_program();
    for version in [2, 5] {
        run(
            &sandbox,
            &format!("gcc -O2 -g3 -gdwarf-{version} -c stack.c"),
        );
        let (scenarios, omissions) = import::<Dwarf>(&bytes(&sandbox, "stack.o")).unwrap();
        let dump = run(&sandbox, "readelf --debug-dump=info stack.o");
        assert_eq!(
            omissions["location lists"],
            dump.matches("(location list)").count()
        );
        let views = omissions["other offsets into sections, such as location views"];
        assert_eq!(views, dump.matches("DW_AT_GNU_locviews").count());
        assert!(
            scenarios[0]
                .to_string()
                .contains(r#" 2 "STACK_DEPTH" value="16""#)
        );
    }
}

/// The error of importing an object with these abbreviations, entries and strings.
fn refusal(abbreviations: &str, entries: &str, strings: &str) -> String {
    let sandbox = Sandbox::new();
    let unit = format!(".long 2f - 1f\n1: .short 4\n.long 0\n.byte 8\n{entries}\n2:");
    let sections = [("abbrev", abbreviations), ("info", &unit), ("str", strings)];
    let source = sections.map(|(name, content)| format!(".section .debug_{name}\n{content}\n"));
    sandbox.write("made.s", source.concat());
    run(&sandbox, "clang --target=x86_64-linux -c made.s");
    format!(
        "{:#}",
        import::<Dwarf>(&bytes(&sandbox, "made.o")).err().unwrap()
    )
}

#[test]
fn a_corrupt_unit_is_refused_with_its_place() {
    let error = refusal(
        ".byte 1, 0x11, 0, 3, 0x0e, 0, 0, 0",
        ".byte 1\n.long 0\n.byte 7",
        ".byte 0",
    );
    assert!(
        error.contains("unit at .debug_info+0x0") && error.contains("abbreviation"),
        "{error}"
    );
}

#[test]
fn a_small_file_that_stands_for_a_huge_scenario_is_refused() {
    let one_long_name = refusal(
        ".byte 1, 0x34, 0, 3, 0x0e, 0, 0, 0",
        ".rept 20000\n.byte 1\n.long 0\n.endr",
        ".fill 100000, 1, 65\n.byte 0",
    );
    let flags_without_bytes = refusal(
        ".byte 1, 0x34, 0\n.fill 20000, 2, 0x193f\n.byte 0, 0, 0",
        ".fill 100000, 1, 1",
        "",
    );
    for error in [one_long_name, flags_without_bytes] {
        assert!(error.contains("too large"), "{error}");
    }
}

#[test]
fn a_compressed_section_that_claims_far_more_than_the_file_is_refused() {
    use object::{Object, ObjectSection};
    let sandbox = with_program();
    run(
        &sandbox,
        "clang --target=x86_64-linux -g -gz=zlib -c stack.c",
    );
    let mut file = bytes(&sandbox, "stack.o");
    let parsed = object::File::parse(&file[..]).unwrap();
    let (header, _) = parsed
        .section_by_name(".debug_info")
        .unwrap()
        .file_range()
        .unwrap();
    file[header as usize + 8..][..8].copy_from_slice(&(1u64 << 30).to_le_bytes());
    let error = import::<Dwarf>(&file).err().unwrap().to_string();
    assert!(
        error.contains("too large") && error.contains(".debug_info"),
        "{error}"
    );
}

#[test]
fn a_damaged_file_is_refused_or_gives_scenarios_that_read_back() {
    let sandbox = with_program();
    run(
        &sandbox,
        "gcc -O2 -g3 -undef -nostdinc -gpubnames -c stack.c",
    );
    let file = bytes(&sandbox, "stack.o");
    let damage = prop::collection::vec((0..file.len(), any::<u8>()), 1..6);
    proptest!(config(400), |(damage in damage)| {
        let mut file = file.clone();
        damage.into_iter().for_each(|(place, byte)| file[place] = byte);
        for scenario in import::<Dwarf>(&file).map_or(Vec::new(), |(scenarios, _)| scenarios) {
            let read: Scenario<Dwarf> = scenario.to_string().parse().unwrap();
            prop_assert_eq!(read.statements(), scenario.statements());
        }
    });
}

fn hello() -> String {
    std::fs::read_to_string(repository().join("corpus/dwarf/hello.scenario")).unwrap()
}

#[test]
fn other_tools_read_an_exported_object_and_link_it() {
    let sandbox = Sandbox::new();
    sandbox.write("hello.scenario", hello());
    sandbox
        .lockstep("export hello.scenario --as object --out hello.o")
        .exits(0);
    // The scenario's symbol 3 is its variable. A real definition replaces the object's weak one.
    sandbox.write("rest.c", "int symbol_3 = 42; int main(void) { return 0; }");
    run(&sandbox, "cc rest.c hello.o -o program");
    for file in ["hello.o", "program"] {
        run(&sandbox, &format!("llvm-dwarfdump --verify {file}"));
        let dump = run(&sandbox, &format!("readelf --relocs --debug-dump {file}"));
        assert!(
            dump.contains("argc") && dump.contains("DW_CFA_offset: r6"),
            "{dump}"
        );
    }
    let answers = gdb(
        &sandbox,
        "program",
        "info line *((char *)&symbol_2 + 7)\nwhatis counter\nprint counter\n",
    );
    for answer in ["Line 3 of \"hello.c\"", "<main+7>", "type = int", "$1 = 42"] {
        assert!(answers.contains(answer), "{answers}");
    }
}

#[test]
fn every_target_exports_the_same_content() {
    let sandbox = Sandbox::new();
    let mut seen = BTreeSet::new();
    for (isa, flags) in [
        ("X86_64", "SIZE_64 TARGET_LITTLEENDIAN SYMBOLIC_RELOCATIONS"),
        ("X86", "SIZE_32 TARGET_LITTLEENDIAN"),
        ("ARM", "SIZE_32 TARGET_BIGENDIAN"),
        ("AARCH64", "SIZE_64 TARGET_LITTLEENDIAN"),
        ("MIPS", "SIZE_32 TARGET_BIGENDIAN"),
        ("MIPS", "SIZE_64 TARGET_LITTLEENDIAN"),
        ("PPC", "SIZE_32 TARGET_BIGENDIAN"),
        ("PPC", "SIZE_64 TARGET_BIGENDIAN"),
        ("SPARC", "SIZE_64 TARGET_BIGENDIAN"),
        ("RISCV", "SIZE_64 TARGET_LITTLEENDIAN"),
        ("IA64", "SIZE_64 TARGET_LITTLEENDIAN"),
    ] {
        let text = hello()
            .replace("SIZE_64 TARGET_LITTLEENDIAN STREAM_RELOCATIONS", flags)
            .replace("DW_ISA_X86_64", isa);
        export(&sandbox, &text.parse().unwrap());
        // readelf applies the relocations, so a wrong type, symbol or addend shows in the values.
        let dump = run(&sandbox, "readelf --debug-dump=info exported.o");
        let values = dump
            .lines()
            .filter(|line| line.contains("DW_AT_name") || line.contains("_pc"));
        seen.insert(
            Vec::from_iter(values.map(|line| line.rsplit(' ').next().unwrap().to_owned()))
                .join(" "),
        );
    }
    assert_eq!(
        Vec::from_iter(seen),
        ["hello.c 0 0x14 int main 0 0x14 argc counter"]
    );
}

#[test]
fn a_length_between_two_symbols_is_worked_out() {
    let sandbox = Sandbox::new();
    let text = hello()
        .replace("STREAM_RELOCATIONS", "SYMBOLIC_RELOCATIONS")
        .replace(
            "add_arange dbg 0 20 symbol=2",
            "add_arange_b dbg 4 0 symbol=2 end_symbol=3 end_offset=1",
        );
    export(&sandbox, &text.parse().unwrap());
    assert!(run(&sandbox, "nm exported.o").contains("20 W symbol_3"));
    run(&sandbox, "ld exported.o -e 0 -Ttext=0x1000 -o linked");
    let ranges = run(&sandbox, "llvm-dwarfdump --debug-aranges linked");
    assert!(
        ranges.contains("[0x0000000000001004, 0x0000000000001021)"),
        "{ranges}"
    );
}

#[test]
fn a_scenario_without_sections_is_not_exported() {
    let sandbox = Sandbox::new();
    sandbox.write("empty.scenario", "lockstep dwarf 1\nproducer_init\n");
    sandbox
        .lockstep("export empty.scenario --as object --out empty.o")
        .refuses("no sections to export");
}
