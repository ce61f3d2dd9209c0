//! GNU as and ld check the machine's descriptors and tables.
//!
//! Each function is written again as no-ops and unwind directives. The assembler works out the
//! times, lengths and masks from where the directives stand, and chooses the formats.

mod directives;

use std::collections::{BTreeMap, BTreeSet};

use lockstep::uwx::language::Record;
use lockstep::uwx::machine::Machine;
use lockstep::uwx::target::{Function, Module};
use object::{Object, ObjectSection, ObjectSegment};

use self::directives::{Source, assembly, sources};
use super::{all_kinds, cases, kind};
use crate::support::Sandbox;

/// The assembler is slow on long functions.
const MOST_BYTES: u64 = 2000;

fn encoded(record: &Record) -> Vec<u8> {
    let mut bytes = Vec::new();
    record.encode(&mut bytes);
    bytes
}

/// Requires the area to hold each region's records, in any order after the header, and then only
/// padding. Gives its bytes without the padding.
fn matched<'a>(area: &'a [u8], regions: &[Source], source: &str) -> &'a [u8] {
    let mut rest = area;
    for region in regions {
        let mut wanted: Vec<_> = region.records.iter().collect();
        while !wanted.is_empty() {
            let found = wanted
                .iter()
                .position(|record| rest.starts_with(&encoded(record)));
            let found = found.unwrap_or_else(|| {
                panic!(
                    "none of {wanted:?} is {:02x?} in\n{source}",
                    &rest[..rest.len().min(8)]
                )
            });
            rest = &rest[encoded(wanted.remove(found)).len()..];
        }
    }
    assert!(
        rest.len() < 8 && rest.iter().all(|&byte| byte == 0),
        "{rest:02x?} is left of\n{source}"
    );
    &area[..area.len() - rest.len()]
}

/// A generated function, with its assembly.
struct Kept {
    size: u64,
    source: String,
    regions: Vec<Source>,
}

fn functions_of_every_kind() -> Vec<Kept> {
    // A function is kept if it brings a record of a kind that is still rare.
    const OF_EACH_KIND: usize = 8;
    let (mut functions, mut kinds) = (Vec::new(), BTreeMap::<String, usize>::new());
    for case in cases(1500) {
        let machine = Machine::new(case.statements());
        for entry in machine.entries().filter(|entry| entry.size <= MOST_BYTES) {
            let regions = sources(entry.records);
            let own: BTreeSet<_> = regions
                .iter()
                .flat_map(|region| &region.records)
                .map(kind)
                .collect();
            // The assembler gives no entry to a function that has only headers.
            if regions.iter().any(|region| region.records.len() > 1)
                && own.iter().any(|kind| kinds.get(kind) < Some(&OF_EACH_KIND))
            {
                own.into_iter()
                    .for_each(|kind| *kinds.entry(kind).or_default() += 1);
                let (size, source) = (entry.size, assembly(functions.len(), &regions));
                functions.push(Kept {
                    size,
                    source,
                    regions,
                });
            }
        }
    }
    assert_eq!(kinds.into_keys().collect::<BTreeSet<_>>(), all_kinds());
    functions
}

/// Holds the table and the info blocks of a linked file against those of the emulated target.
fn assert_same_tables(bytes: &[u8], big_endian: bool, functions: &[Kept]) {
    let file = object::File::parse(bytes).unwrap();
    let segment = file.segments().next().unwrap();
    let (text, base) = (segment.data().unwrap(), segment.address());
    let table = file
        .section_by_name(".IA_64.unwind")
        .unwrap()
        .data()
        .unwrap();
    let from_bytes = if big_endian {
        u64::from_be_bytes
    } else {
        u64::from_le_bytes
    };
    let word = |bytes: &[u8]| from_bytes(*bytes.first_chunk().unwrap());
    assert_eq!(table.len(), 24 * functions.len());

    let mut start = file.section_by_name(".text").unwrap().address() - base;
    for (
        entry,
        Kept {
            size,
            source,
            regions,
        },
    ) in table.chunks(24).zip(functions)
    {
        let block = &text[word(&entry[16..]) as usize..];
        let block = &block[..8 + 8 * (word(block) as u32 as usize)];
        let mut module = Module::new(base, false);
        module.add(Function::new(
            start,
            *size,
            matched(&block[8..], regions, source).to_vec(),
        ));
        let read = |range: std::ops::Range<u64>| -> Vec<u8> {
            range
                .step_by(4)
                .flat_map(|at| module.read(at, big_endian).unwrap().1)
                .collect()
        };
        assert_eq!(read(module.table_range())[..16], entry[..16], "{source}");
        assert_eq!(read(module.info_range()), block, "{source}");
        start += size;
    }
}

#[test]
fn gnu_as_and_ld_write_the_same_descriptors_and_tables() {
    let functions = functions_of_every_kind();
    let sandbox = Sandbox::new();
    let code: String = functions
        .iter()
        .map(|function| function.source.as_str())
        .collect();
    sandbox.write("all.s", format!(".text\n.explicit\n{code}"));
    for (big_endian, for_as, for_ld) in [(false, "-mle", "-EL"), (true, "-mbe", "-EB")] {
        let arguments = format!("--fatal-warnings {for_as} all.s -o all.o");
        sandbox.run("ia64-linux-gnu-as", &arguments);
        sandbox.run("ia64-linux-gnu-ld", &format!("{for_ld} -e 0 all.o -o all"));

        let file = std::fs::read(sandbox.path("all")).unwrap();
        assert_same_tables(&file, big_endian, &functions);
    }
}
