//! Imports of unwind tables.

use std::fs;

use lockstep::api::Omissions;
use lockstep::uwx::Uwx;
use lockstep::uwx::language::{Record, Statement};
use lockstep::uwx::table::UnwindTable;
use lockstep::{Api, Scenario, Transcript};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::support::{Ended, Sandbox, config, import, outside, repository};

/// Links the corpus's program as `sample`, with these flags for the assembler and the linker.
fn build(sandbox: &Sandbox, assembler: &str, linker: &str) -> Vec<u8> {
    let mut assemble = sandbox.command("ia64-linux-gnu-as", &format!("{assembler} -o sample.o"));
    Ended::of(assemble.arg(repository().join("corpus/uwx/imports/sample.s"))).exits(0);
    sandbox.run("ia64-linux-gnu-ld", &format!("{linker} -o sample sample.o"));
    fs::read(sandbox.path("sample")).unwrap()
}

fn descriptors(scenario: &Scenario<Uwx>) -> Vec<&Statement> {
    let statements = scenario.statements().iter();
    statements
        .filter(|statement| matches!(statement, Statement::Record(Record::Raw { .. })))
        .collect()
}

#[test]
fn both_byte_orders_give_the_functions_that_the_corpus_holds() {
    let stored =
        fs::read_to_string(repository().join("corpus/uwx/imports/sample-unwind-000.scenario"));
    let stored: Scenario<Uwx> = stored.unwrap().parse().unwrap();
    assert_eq!(descriptors(&stored).len(), 7);
    for (assembler, linker, big_endian) in [("", "", false), ("-mbe", "-EB", true)] {
        let (scenarios, omissions) =
            import::<Uwx>(&build(&Sandbox::new(), assembler, linker)).unwrap();
        assert_eq!((scenarios.len(), omissions), (1, Omissions::new()));
        assert_eq!(descriptors(&scenarios[0]), descriptors(&stored));
        assert_eq!(Uwx::units(&scenarios[0]), Uwx::units(&stored));
        assert_eq!(
            scenarios[0].to_string().contains("big_endian=true"),
            big_endian
        );
    }
}

#[test]
fn what_cannot_be_expressed_is_counted() {
    let sandbox = Sandbox::new();
    let mut file = build(&sandbox, "", "");
    let table = UnwindTable::find(&file).unwrap().unwrap().range.start;
    // The text segment starts the file. Spoil the second entry's start, and the third's block.
    file[table + 24..][..8].fill(0);
    file[table + 64..][..8].fill(0xff);
    let (scenarios, omissions) = import::<Uwx>(&file).unwrap();
    assert_eq!(descriptors(&scenarios[0]).len(), 5);
    let expected = [
        "unwind entries that are empty, unsorted or overlapping",
        "unwind entries whose info block lies outside the text segment",
    ];
    assert_eq!(omissions, expected.map(|what| (what.to_owned(), 1)).into());

    sandbox
        .lockstep("import sample.o --out out")
        .refuses("unwind tables that have not been linked");
    sandbox.write("cut", &file[..table]);
    assert_eq!(
        import::<Uwx>(&file[..table]).err().unwrap().to_string(),
        "the file ends within its text segment"
    );
    sandbox
        .lockstep("import cut --out out")
        .refuses("cannot import cut");
}

#[test]
fn unreadable_dwarf_does_not_stop_the_import_of_the_table() {
    let sandbox = Sandbox::new();
    build(&sandbox, "", "");
    sandbox.write("junk", [0x55; 64]);
    let arguments = "--add-section .debug_info=junk sample";
    sandbox.run("ia64-linux-gnu-objcopy", arguments);
    let ended = sandbox.lockstep("import sample --out out").exits(0);
    ended.prints("1 scenario").prints("everything for dwarf");
}

#[test]
fn a_damaged_file_is_refused_or_gives_scenarios_that_run() {
    let file = build(&Sandbox::new(), "", "");
    let end = UnwindTable::find(&file).unwrap().unwrap().range.end;
    let damage = prop::collection::vec(
        (0..end, prop_oneof![Just(0xffu8), any::<u8>()], 1..9usize),
        1..6,
    );
    let outcome = TestRunner::new(config(100)).run(&damage, |damage| {
        let mut file = file.clone();
        for (at, byte, length) in damage {
            file[at..][..length].fill(byte);
        }
        for scenario in import::<Uwx>(&file).unwrap_or_default().0 {
            let read: Scenario<Uwx> = scenario.to_string().parse().unwrap();
            Uwx::decode(&read, &Transcript::of_reference(&read));
        }
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn libuwx_agrees_on_real_tables_of_each_kind() {
    let test = "imports of real unwind tables";
    let (Some(material), Some(original)) = (
        outside("LOCKSTEP_MATERIAL", test),
        outside("LOCKSTEP_LIBUWX", test),
    ) else {
        return;
    };
    let sandbox = Sandbox::new();
    sandbox.link("original.so", &original);
    for name in ["hpux-hello", "hpux-lzmadec", "linux-jnidispatch"] {
        sandbox.unpack_table(&material, name);
        sandbox
            .lockstep(&format!("import {name} --out imported"))
            .exits(0);
    }
    sandbox
        .lockstep("check imported --oracle original.so")
        .exits(0);
}
