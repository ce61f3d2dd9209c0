//! `.debug_info`, `.debug_abbrev` and `.debug_str`, byte by byte.

use crate::support::*;

/// The form and the bytes of a value, as the root's only attribute.
fn encode(config: Config, value: Value<'_>) -> (DwForm, String) {
    let (mut producer, root) = unit(config);
    producer
        .add_attribute(root, DW_AT_const_value, value)
        .unwrap();
    let sections = producer.finish().unwrap();
    let info = sections.get(SectionId::Info).unwrap().data();
    let form = sections.get(SectionId::Abbrev).unwrap().data()[4];
    (
        DwForm(form.into()),
        hex(&info[UNIT_HEADER + 1..info.len() - 1]),
    )
}

#[test]
fn a_small_unit() {
    let (mut producer, root) = unit(big(X86_64));
    producer.add_attribute(root, DW_AT_name, "u.c").unwrap();
    for name in ["x", "y"] {
        let variable = producer
            .new_die(DW_TAG_variable, Link::Parent(root))
            .unwrap();
        producer.add_attribute(variable, DW_AT_name, name).unwrap();
        producer
            .add_attribute(variable, DW_AT_GNU_vector, true)
            .unwrap();
    }
    let sections = producer.finish().unwrap();
    assert_eq!(
        hex_from(&sections, SectionId::Info, 0),
        "00 00 00 1a 00 02 00 00 00 00 08 01 00 00 00 00 02 00 00 00 04 01 02 00 00 00 06 01 00 00"
    );
    assert_eq!(
        hex_from(&sections, SectionId::Abbrev, 0),
        "01 11 01 03 0e 00 00 02 34 00 03 0e 87 42 0c 00 00 00"
    );
    let strings = [(12, 0), (17, 4), (23, 6)]
        .map(|(field, offset)| against(field, 4, SectionId::Str, offset));
    assert_eq!(
        relocations(&sections, SectionId::Info)[0],
        against(6, 4, SectionId::Abbrev, 0)
    );
    assert_eq!(relocations(&sections, SectionId::Info)[1..], strings);
}

#[test]
fn each_value_takes_its_smallest_form() {
    let address = Address::absolute(0x1234);
    for (value, form, bytes) in [
        (Value::Flag(false), DW_FORM_flag, "00"),
        (Value::Unsigned(0xff), DW_FORM_data1, "ff"),
        (Value::Unsigned(0x100), DW_FORM_data2, "00 01"),
        (Value::Unsigned(0xffff), DW_FORM_data2, "ff ff"),
        (Value::Unsigned(0x1_0000), DW_FORM_data4, "00 00 01 00"),
        (Value::Unsigned(0xffff_ffff), DW_FORM_data4, "ff ff ff ff"),
        (
            Value::Unsigned(1 << 32),
            DW_FORM_data8,
            "00 00 00 00 01 00 00 00",
        ),
        (Value::Signed(127), DW_FORM_data1, "7f"),
        (Value::Signed(128), DW_FORM_data2, "80 00"),
        (Value::Signed(-128), DW_FORM_data1, "80"),
        (Value::Signed(-129), DW_FORM_data2, "7f ff"),
        (Value::Signed(-0x8001), DW_FORM_data4, "ff 7f ff ff"),
        (
            Value::Signed(1 << 31),
            DW_FORM_data8,
            "00 00 00 80 00 00 00 00",
        ),
        (
            Value::Signed(i64::MIN),
            DW_FORM_data8,
            "00 00 00 00 00 00 00 80",
        ),
        (Value::Udata(127), DW_FORM_udata, "7f"),
        (Value::Udata(128), DW_FORM_udata, "80 01"),
        (Value::Sdata(63), DW_FORM_sdata, "3f"),
        (Value::Sdata(64), DW_FORM_sdata, "c0 00"),
        (Value::Sdata(-64), DW_FORM_sdata, "40"),
        (Value::Sdata(-65), DW_FORM_sdata, "bf 7f"),
        (address.into(), DW_FORM_addr, "34 12 00 00"),
        (Value::RefAddress(address), DW_FORM_ref_addr, "34 12 00 00"),
        (Value::DataRef(address), DW_FORM_data4, "34 12 00 00"),
    ] {
        assert_eq!(encode(X86, value), (form, bytes.into()), "{value:?}");
    }
    let wide = String::from("34 12 00 00 00 00 00 00");
    assert_eq!(
        encode(X86_64, Value::RefAddress(address)),
        (DW_FORM_ref_addr, wide.clone())
    );
    assert_eq!(
        encode(X86_64, Value::DataRef(address)),
        (DW_FORM_data8, wide)
    );
}

#[test]
fn quirk_signed_as_data() {
    assert_eq!(
        encode(X86, Value::Signed(-1)),
        encode(X86, Value::Unsigned(255))
    );
}

#[test]
fn defect_address_truncated() {
    let wide = 0x1_0000_0040;
    let (address, refused) = (TEXT.plus(wide), too_wide(wide, 4));
    let (mut producer, root) = unit(X86);
    for value in [Value::Address, Value::RefAddress, Value::DataRef] {
        assert_eq!(
            producer.add_attribute(root, DW_AT_low_pc, value(address)),
            refused
        );
    }
    let expression = producer.new_expression().unwrap();
    assert_eq!(
        producer
            .add_address_operation(expression, address)
            .map(drop),
        refused
    );
    assert_eq!(
        producer
            .add_operation(expression, DW_OP_addr, wide)
            .map(drop),
        refused
    );
    assert_eq!(producer.set_line_address(address), refused);
    producer.set_line_address(TEXT.plus(0)).unwrap();
    assert_eq!(producer.add_row(Row::new(wide, FileId(1), 1)), refused);
    assert_eq!(producer.end_sequence(wide), refused);
    let (cie, fde) = (
        producer.add_cie(&Cie::default()).unwrap(),
        producer.new_fde().unwrap(),
    );
    assert_eq!(producer.add_instruction(fde, DW_CFA_set_loc, wide), refused);
    assert_eq!(
        producer.add_fde(fde, cie, Range::new(address, 1)).map(drop),
        refused
    );
    assert_eq!(producer.add_range(Range::new(address, 1)), refused);
}

/// The DIEs of `r(a(b) c)`, where the first of `reference` refers to the second.
fn dies_with(config: Config, reference: Option<(usize, DwAt, usize)>) -> String {
    let (mut producer, root) = unit(config);
    let mut dies = vec![root];
    for parent in [0, 1, 0] {
        dies.push(
            producer
                .new_die(DW_TAG_variable, Link::Parent(dies[parent]))
                .unwrap(),
        );
    }
    if let Some((from, name, to)) = reference {
        producer.add_attribute(dies[from], name, dies[to]).unwrap();
    }
    hex_from(&producer.finish().unwrap(), SectionId::Info, UNIT_HEADER)
}

#[test]
fn quirk_trailing_nulls() {
    // The added sibling attribute points forwards, so the three lists are ended again.
    assert_eq!(
        dies_with(X86, None),
        "01 02 13 00 00 00 03 00 03 00 00 00 00 00"
    );
    // The caller's own sibling attribute replaces it, and points to itself or backwards.
    assert_eq!(
        dies_with(X86, Some((1, DW_AT_sibling, 1))),
        "01 02 0c 00 00 00 03 00 03 00 00"
    );
    assert_eq!(
        dies_with(X86, Some((1, DW_AT_sibling, 0))),
        "01 02 0b 00 00 00 03 00 03 00 00"
    );
}

#[test]
fn quirk_always_ref4() {
    let reference = Some((0, DW_AT_type, 2));
    assert_eq!(
        dies_with(X86_64, reference),
        "01 15 00 00 00 02 17 00 00 00 03 00 03 00 00 00 00 00"
    );
}

#[test]
fn defect_reference_outside_tree() {
    let (mut producer, root) = unit(X86);
    let loose = producer.new_die(DW_TAG_variable, None).unwrap();
    producer.add_attribute(root, DW_AT_type, loose).unwrap();
    assert_eq!(producer.finish().unwrap_err(), Error::OutsideTree(loose));
}

#[test]
fn abbreviations_differ_by_tag_children_names_forms_and_order() {
    let (flag, byte) = (
        (DW_AT_external, Value::Flag(true)),
        (DW_AT_external, Value::Unsigned(1)),
    );
    let other = (DW_AT_artificial, Value::Flag(true));
    let shapes: [(DwTag, &[_]); 7] = [
        (DW_TAG_compile_unit, &[]),
        (DW_TAG_member, &[]),
        (DW_TAG_member, &[flag]),
        (DW_TAG_member, &[byte]),
        (DW_TAG_member, &[other]),
        (DW_TAG_member, &[flag, other]),
        (DW_TAG_member, &[other, flag]),
    ];
    let (mut producer, root) = unit(X86);
    for (tag, attributes) in shapes.iter().chain(shapes.iter().rev()) {
        let die = producer.new_die(*tag, Link::Parent(root)).unwrap();
        for &(name, value) in *attributes {
            producer.add_attribute(die, name, value).unwrap();
        }
    }
    assert_eq!(
        hex_from(&producer.finish().unwrap(), SectionId::Info, UNIT_HEADER),
        "01 02 03 04 01 05 01 06 01 07 01 01 08 01 01 08 01 01 07 01 01 06 01 05 01 04 01 03 02 00 00"
    );
}

#[test]
fn quirk_strings_unshared() {
    let mut producer = Producer::new(X86);
    let loose = producer.new_die(DW_TAG_variable, None).unwrap();
    for text in [&b"a"[..], b"", b"a", b"\xff"] {
        producer
            .add_attribute(loose, DW_AT_name, Value::String(text))
            .unwrap();
    }
    producer.add_attribute(loose, DW_AT_name, c"c").unwrap();
    assert_eq!(
        producer.add_attribute(loose, DW_AT_name, "ab\0c"),
        Err(Error::NulInString(2))
    );
    assert_eq!(
        hex_from(&producer.finish().unwrap(), SectionId::Str, 0),
        "61 00 00 61 00 ff 00 63 00"
    );
    assert_eq!(ids(&Producer::new(X86).finish().unwrap()), [SectionId::Str]);
}

#[test]
fn quirk_stmt_list_data8() {
    for (config, form, size) in [(X86, "06", 4), (X86_64, "07", 8)] {
        let (mut producer, _) = unit(config);
        producer.end_sequence(1).unwrap();
        let sections = producer.finish().unwrap();
        assert_eq!(
            hex_from(&sections, SectionId::Abbrev, 3),
            format!("10 {form} 00 00 00")
        );
        assert_eq!(
            relocations(&sections, SectionId::Info)[1],
            against(12, size, SectionId::Line, 0)
        );
    }
}

#[test]
fn defect_stmt_list_duplicated() {
    let (mut producer, root) = unit(X86);
    producer
        .add_attribute(root, DW_AT_stmt_list, Value::DataRef(TEXT.plus(0)))
        .unwrap();
    producer.set_line_address(TEXT.plus(0)).unwrap();
    assert_eq!(
        hex_from(&producer.finish().unwrap(), SectionId::Abbrev, 3),
        "10 06 00 00 00"
    );
}

#[test]
fn quirk_unchecked_input() {
    let (mut producer, root) = unit(X86);
    let sibling = producer.new_die(Tag(u64::MAX), Link::Left(root)).unwrap();
    for _ in 0..2 {
        producer.add_attribute(sibling, DwAt(0xffff), true).unwrap();
    }
    assert_eq!(
        hex_from(&producer.finish().unwrap(), SectionId::Abbrev, 5),
        "02 ff ff ff ff ff ff ff ff ff 01 00 ff ff 03 0c ff ff 03 0c 00 00 00"
    );
}

#[test]
fn quirk_symbol_zero() {
    let nowhere = Address::absolute(8);
    let (mut producer, root) = unit(X86);
    let expression = producer.new_expression().unwrap();
    producer.add_address_operation(expression, nowhere).unwrap();
    producer
        .add_attribute(root, DW_AT_location, expression)
        .unwrap();
    producer.add_attribute(root, DW_AT_low_pc, nowhere).unwrap();
    assert_eq!(
        producer.set_line_address(nowhere),
        Err(Error::MissingSymbol(8))
    );
    producer.add_range(Range::new(nowhere, 1)).unwrap();
    let sections = producer.finish().unwrap();
    assert_eq!(relocations(&sections, SectionId::Info)[1..], []);
    assert_eq!(
        relocations(&sections, SectionId::Aranges)[1..],
        [absolute(16, 4, nowhere)]
    );
}
