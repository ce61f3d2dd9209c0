//! Address ranges, name tables and macros, byte by byte.

use crate::support::*;

fn until(start: u64, end: Address) -> Range {
    Range {
        start: TEXT.plus(start),
        extent: Extent::Until(end),
    }
}

#[test]
fn ranges_are_written_in_order_and_terminated() {
    let (mut producer, _) = unit(X86);
    producer.add_range(Range::new(TEXT.plus(0x20), 3)).unwrap();
    producer
        .add_range(Range::new(Symbol(6).plus(0x10), 4))
        .unwrap();
    let sections = producer.finish().unwrap();
    assert_eq!(
        hex_from(&sections, SectionId::Aranges, 0),
        "24 00 00 00 02 00 00 00 00 00 04 00 00 00 00 00 \
         20 00 00 00 03 00 00 00 10 00 00 00 04 00 00 00 00 00 00 00 00 00 00 00"
    );
    assert_eq!(
        relocations(&sections, SectionId::Aranges),
        [
            against(6, 4, SectionId::Info, 0),
            absolute(16, 4, TEXT.plus(0x20)),
            absolute(24, 4, Symbol(6).plus(0x10))
        ]
    );
}

#[test]
fn defect_length_pair_abort() {
    let (mut producer, _) = unit(symbolic(X86));
    let end = Symbol(6).plus(0x30);
    producer.add_range(until(0x10, end)).unwrap();
    let sections = producer.finish().unwrap();
    assert!(hex_from(&sections, SectionId::Aranges, 16).starts_with("10 00 00 00 20 00 00 00"));
    let pair = [
        (RelocationKind::LengthStart, TEXT.plus(0x10)),
        (RelocationKind::LengthEnd, end),
    ];
    assert_eq!(
        relocations(&sections, SectionId::Aranges)[2..],
        pair.map(|(kind, address)| Relocation {
            kind,
            ..absolute(20, 4, address)
        })
    );
}

#[test]
fn an_end_needs_a_symbol_and_symbolic_relocations() {
    assert_eq!(
        Producer::new(X86).add_range(until(0, TEXT.plus(4))),
        Err(Error::EndSymbolInStream(TEXT))
    );
    assert_eq!(
        Producer::new(symbolic(X86)).add_range(until(0, Address::absolute(4))),
        Err(Error::MissingSymbol(4))
    );
}

#[test]
fn defect_length_truncated() {
    let (mut producer, wide) = (Producer::new(symbolic(X86)), 0x1_0000_0010);
    assert_eq!(
        producer.add_range(Range::new(TEXT.plus(0), wide)),
        too_wide(wide, 4)
    );
    assert_eq!(
        producer.add_range(until(0, TEXT.plus(wide))),
        too_wide(wide, 4)
    );
    // It is enough that the length fits, or that the end does.
    producer.add_range(until(0x20, TEXT.plus(wide))).unwrap();
    producer
        .add_range(until(0xffff_ffff, TEXT.plus(0)))
        .unwrap();
}

#[test]
fn defect_aranges_without_unit() {
    let mut producer = Producer::new(X86);
    producer.add_range(Range::new(TEXT.plus(0), 1)).unwrap();
    assert_eq!(
        producer.finish().unwrap_err(),
        Error::NoRoot(SectionId::Aranges)
    );
}

#[test]
fn defect_names_unit_size() {
    let (mut producer, root) = unit(X86);
    let child = producer
        .new_die(DW_TAG_variable, Link::Parent(root))
        .unwrap();
    producer.add_name(NameTable::Public, child, "a").unwrap();
    assert_eq!(
        producer.add_name(NameTable::Public, child, "b\0"),
        Err(Error::NulInString(1))
    );
    producer.add_name(NameTable::Public, root, "").unwrap();
    let sections = producer.finish().unwrap();
    assert_eq!(sections.get(SectionId::Info).unwrap().data().len(), 0x0f);
    assert_eq!(
        hex_from(&sections, SectionId::Pubnames, 0),
        "19 00 00 00 02 00 00 00 00 00 0f 00 00 00 0c 00 00 00 61 00 0b 00 00 00 00 00 00 00 00"
    );
    assert_eq!(
        relocations(&sections, SectionId::Pubnames),
        [against(6, 4, SectionId::Info, 0)]
    );
}

#[test]
fn each_name_goes_to_its_own_table() {
    use NameTable::*;
    let tables = [
        (Variable, ".debug_varnames"),
        (Type, ".debug_typenames"),
        (Function, ".debug_funcnames"),
        (Weak, ".debug_weaknames"),
        (Public, ".debug_pubnames"),
    ];
    let (mut producer, root) = unit(X86);
    for (table, name) in tables {
        producer.add_name(table, root, name).unwrap();
    }
    let sections = producer.finish().unwrap();
    for (_, name) in tables {
        assert_eq!(
            reader(&sections, name)[18..],
            *format!("{name}\0\0\0\0\0").as_bytes()
        );
    }
}

/// What comes of naming a DIE that has no link.
fn name_loose_die(mut producer: Producer) -> (Error, DieId) {
    let loose = producer.new_die(DW_TAG_variable, None).unwrap();
    producer.add_name(NameTable::Weak, loose, "a").unwrap();
    (producer.finish().unwrap_err(), loose)
}

#[test]
fn defect_names_outside_tree() {
    let (error, loose) = name_loose_die(unit(X86).0);
    assert_eq!(error, Error::OutsideTree(loose));
}

#[test]
fn defect_names_without_unit() {
    assert_eq!(
        name_loose_die(Producer::new(X86)).0,
        Error::NoRoot(SectionId::Weaknames)
    );
}

#[test]
fn defect_macro_heap_overflow() {
    let mut producer = Producer::new(X86);
    for entry in [
        Macro::StartFile {
            line: 128,
            file: FileId(2),
        },
        Macro::Define {
            line: 3,
            name: b"A",
            value: Some(b"1"),
        },
        Macro::Define {
            line: 4,
            name: b"B",
            value: Some(b""),
        },
        Macro::Define {
            line: 5,
            name: b"C",
            value: None,
        },
        Macro::Undefine {
            line: 6,
            name: b"A",
        },
        Macro::Vendor {
            constant: 7,
            text: b"v",
        },
        Macro::EndFile,
    ] {
        producer.add_macro(entry).unwrap();
    }
    let broken = Macro::Define {
        line: 8,
        name: b"D",
        value: Some(b"\0"),
    };
    assert_eq!(producer.add_macro(broken), Err(Error::NulInString(0)));
    assert_eq!(
        hex_from(&producer.finish().unwrap(), SectionId::Macinfo, 0),
        "03 80 01 02 01 03 41 20 31 00 01 04 42 20 00 01 05 43 00 02 06 41 00 ff 07 76 00 04 00"
    );
}

#[test]
fn quirk_no_macro_attribute() {
    let (mut producer, _) = unit(X86);
    producer.add_macro(Macro::EndFile).unwrap();
    assert!(entries(&producer.finish().unwrap())[0].attrs().is_empty());
}
