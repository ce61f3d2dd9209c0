//! The symbols of ELF files.

use crate::elf::{SEGMENT, file, two_functions};
use crate::support::cases;
use lockstep_uwx::{Error, SymbolTable};
use object::Endianness::{Big, Little};
use object::elf::*;
use proptest::prelude::*;

fn find(file: &[u8], offset: u64) -> Option<String> {
    let table = SymbolTable::parse(file).unwrap();
    let symbol = table.find(offset)?;
    Some(format!(
        "{}+{:#x}",
        symbol.name.to_str().unwrap(),
        symbol.distance
    ))
}

#[test]
fn the_nearest_symbol_of_the_text_is_found_in_every_format() {
    let text = SEGMENT.start;
    let symbols = [
        ("data", STT_OBJECT, text - 16),
        ("undefined", STT_FUNC, 0),
        ("stub", STT_HP_STUB, text + 0x300),
        ("function", STT_FUNC, text + 0x100),
        ("alias", STT_FUNC, text + 0x100),
        ("label", STT_NOTYPE, text + 0x180),
        ("object", STT_OBJECT, text + 0x200),
        ("beyond", STT_FUNC, SEGMENT.end),
    ];
    for (is_64, endian) in [(false, Little), (false, Big), (true, Little), (true, Big)] {
        let file = file(is_64, endian, &symbols, &[]);
        assert_eq!(find(&file, 0xff), None);
        for (offset, expected) in [
            (0x100, "function+0x0"),
            (0x1ff, "function+0xff"),
            (0x200, "object+0x0"),
            (0x5300, "stub+0x5000"),
        ] {
            assert_eq!(find(&file, offset).unwrap(), expected);
        }
    }
}

#[test]
fn dynamic_symbols_serve_only_without_the_full_table() {
    let (full, dynamic) = (
        [("full", STT_FUNC, SEGMENT.start)],
        [("dynamic", STT_FUNC, SEGMENT.start + 1)],
    );
    assert_eq!(
        find(&file(true, Little, &full, &dynamic), 1).unwrap(),
        "full+0x1"
    );
    assert_eq!(
        find(&file(true, Little, &[], &dynamic), 1).unwrap(),
        "dynamic+0x0"
    );
    assert_eq!(
        SymbolTable::parse(&file(true, Little, &[], &[])).err(),
        Some(Error::NoSymbols)
    );
}

proptest! {
    #![proptest_config(cases(2000))]

    #[test]
    fn a_damaged_file_has_symbols_of_its_own_or_none(
        changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..6),
        cut in prop::option::weighted(0.1, any::<prop::sample::Index>()),
    ) {
        let mut file = two_functions();
        changes.into_iter().for_each(|(position, byte)| *position.get_mut(&mut file) = byte);
        file.truncate(cut.map_or(usize::MAX, |cut| cut.index(file.len())));
        match SymbolTable::parse(&file) {
            Ok(table) => {
                let name = table.find(0x200).map_or(&[][..], |symbol| symbol.name.to_bytes());
                prop_assert!(name.is_empty() || file.windows(name.len()).any(|bytes| bytes == name));
            }
            Err(error) => prop_assert_eq!(error, Error::NoSymbols),
        }
    }
}
