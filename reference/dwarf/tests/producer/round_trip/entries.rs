use gimli::{AttributeValue as Read, Operation};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use super::{config, number, seeded, signed};
use crate::support::*;

/// An attribute's value, with `Die` for the way in which DIEs are named.
#[derive(Clone, Debug, PartialEq)]
enum Asked<Die> {
    String(Vec<u8>),
    Flag(bool),
    Unsigned(u64),
    Signed(i64),
    Address(u64),
    Reference(Die),
    /// The offsets of `DW_OP_fbreg` operations.
    Expression(Vec<i64>),
}

fn asked() -> impl Strategy<Value = Asked<Index>> {
    prop_oneof![
        vec(1..=u8::MAX, 0..40).prop_map(Asked::String),
        any::<bool>().prop_map(Asked::Flag),
        number(64).prop_map(Asked::Unsigned),
        signed().prop_map(Asked::Signed),
        number(32).prop_map(Asked::Address),
        any::<Index>().prop_map(Asked::Reference),
        vec(signed(), 1..70).prop_map(Asked::Expression),
    ]
}

/// Adds an attribute whose name says how to read it, and returns what should be read.
fn add(
    producer: &mut Producer,
    dies: &[DieId],
    die: usize,
    asked: &Asked<Index>,
    leb: bool,
) -> Result<Asked<usize>> {
    let (name, value, expected) = match *asked {
        Asked::String(ref text) => (DW_AT_name, Value::String(text), Asked::String(text.clone())),
        Asked::Flag(flag) => (DW_AT_external, flag.into(), Asked::Flag(flag)),
        Asked::Unsigned(number) if leb => {
            (DW_AT_count, Value::Udata(number), Asked::Unsigned(number))
        }
        Asked::Unsigned(number) => (
            DW_AT_count,
            Value::Unsigned(number),
            Asked::Unsigned(number),
        ),
        Asked::Signed(number) if leb => (
            DW_AT_const_value,
            Value::Sdata(number),
            Asked::Signed(number),
        ),
        Asked::Signed(number) => (
            DW_AT_const_value,
            Value::Signed(number),
            Asked::Signed(number),
        ),
        Asked::Address(offset) => (
            DW_AT_low_pc,
            TEXT.plus(offset).into(),
            Asked::Address(offset),
        ),
        Asked::Reference(target) => (
            DW_AT_type,
            (*target.get(dies)).into(),
            Asked::Reference(target.index(dies.len())),
        ),
        Asked::Expression(ref offsets) => {
            let expression = producer.new_expression()?;
            for &offset in offsets {
                producer.add_operation(expression, DW_OP_fbreg, offset)?;
            }
            (
                DW_AT_location,
                expression.into(),
                Asked::Expression(offsets.clone()),
            )
        }
    };
    producer
        .add_attribute(dies[die], name, value)
        .map(|()| expected)
}

fn read(
    attribute: &gimli::Attribute<Reader<'_>>,
    sections: &Sections,
    die_at: impl Fn(gimli::UnitOffset) -> usize,
) -> Asked<usize> {
    match attribute.raw_value() {
        Read::DebugStrRef(offset) => {
            let strings = gimli::DebugStr::from(reader(sections, ".debug_str"));
            Asked::String(strings.get_str(offset).unwrap().to_vec())
        }
        Read::Flag(flag) => Asked::Flag(flag),
        Read::Addr(address) => Asked::Address(address),
        Read::UnitRef(offset) => Asked::Reference(die_at(offset)),
        Read::Block(mut bytes) => {
            let address_size = sections.config().address_size.bytes();
            let encoding = gimli::Encoding {
                address_size,
                format: gimli::Format::Dwarf32,
                version: 2,
            };
            let mut offsets = Vec::new();
            while !bytes.is_empty() {
                match Operation::parse(&mut bytes, encoding).unwrap() {
                    Operation::FrameOffset { offset } => offsets.push(offset),
                    other => panic!("{other:?}"),
                }
            }
            Asked::Expression(offsets)
        }
        number if attribute.name() == DW_AT_count => Asked::Unsigned(number.udata_value().unwrap()),
        number => Asked::Signed(number.sdata_value().unwrap()),
    }
}

proptest! {
    #![proptest_config(seeded(128))]

    /// A DIE's tag is one more than its index. Attributes arrive in any order.
    #[test]
    fn entries_read_back(config in config(), parents in vec(any::<Index>(), 0..20), attributes in vec((any::<Index>(), asked(), any::<bool>()), 0..60)) {
        let mut producer = Producer::new(config);
        let mut dies = vec![producer.new_die(Tag(1), None)?];
        producer.set_root(dies[0])?;
        let mut expected = vec![(None, Vec::new())];
        for parent in parents {
            expected.push((Some(parent.index(dies.len())), Vec::new()));
            dies.push(producer.new_die(Tag(dies.len() as u64 + 1), Link::Parent(*parent.get(&dies)))?);
        }
        for (die, asked, leb) in attributes {
            let die = die.index(dies.len());
            expected[die].1.push(add(&mut producer, &dies, die, &asked, leb)?);
        }

        let sections = producer.finish()?;
        let entries = entries(&sections);
        prop_assert_eq!(entries.len(), dies.len());
        let die_at = |offset| usize::from(entries.iter().find(|entry| entry.offset() == offset).unwrap().tag().0) - 1;
        let mut ancestors = Vec::new();
        for entry in &entries {
            let die = die_at(entry.offset());
            ancestors.truncate(entry.depth() as usize);
            let mut values: Vec<_> = entry.attrs().iter().map(|attribute| read(attribute, &sections, die_at)).collect();
            let right = (die + 1..dies.len()).find(|&other| expected[other].0 == expected[die].0);
            if let Some(right) = right.filter(|_| entry.has_children()) {
                prop_assert_eq!(values.pop(), Some(Asked::Reference(right)));
            }
            prop_assert_eq!(&(ancestors.last().copied(), values), &expected[die]);
            ancestors.push(die);
        }
    }
}
