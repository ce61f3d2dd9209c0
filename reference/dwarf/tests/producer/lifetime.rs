//! What a producer accepts before and after it finishes, and from whom.

use std::thread;

use crate::support::*;

/// A producer with one of each kind of id.
struct Stocked {
    producer: Producer,
    ids: Ids,
}

type Ids = (DieId, ExpressionId, CieId, FdeId);

fn stocked() -> Stocked {
    let (mut producer, root) = unit(X86);
    let expression = producer.new_expression().unwrap();
    producer.add_operation(expression, DW_OP_lit0, ()).unwrap();
    let ids = (
        root,
        expression,
        producer.add_cie(&Cie::default()).unwrap(),
        producer.new_fde().unwrap(),
    );
    Stocked { producer, ids }
}

const RANGE: Range = Range::new(TEXT.plus(0), 1);

#[test]
fn defect_foreign_handle() {
    let Stocked {
        producer: mut it,
        ids: (own, _, own_cie, own_fde),
    } = stocked();
    let (die, expression, cie, fde) = stocked().ids;
    let outcomes = [
        it.new_die(DW_TAG_member, Link::Parent(die)).map(drop),
        it.link(die, None),
        it.link(own, Link::Child(die)),
        it.set_root(die),
        it.add_attribute(die, DW_AT_external, true),
        it.add_attribute(own, DW_AT_type, die),
        it.add_attribute(own, DW_AT_location, expression),
        it.add_operation(expression, DW_OP_nop, ()).map(drop),
        it.add_address_operation(expression, TEXT.plus(0)).map(drop),
        it.expression_bytes(expression).map(drop),
        it.add_instruction(fde, DW_CFA_nop, ()),
        it.add_saved_register(fde, 0, 0),
        it.add_fde(fde, own_cie, RANGE).map(drop),
        it.add_fde(own_fde, cie, RANGE).map(drop),
        it.add_name(NameTable::Public, die, "a"),
    ];
    // Each is the first of its kind, so all have the same bits.
    assert_eq!(outcomes, [Err(Error::ForeignId(die.to_bits())); 15]);
    let unmade = DieId::from_bits(own.to_bits() + 1);
    assert_eq!(it.set_root(unmade), Err(Error::ForeignId(unmade.to_bits())));
}

#[test]
fn defect_call_after_transform() {
    let Stocked {
        producer: mut it,
        ids: (die, expression, cie, fde),
    } = stocked();
    it.finish().unwrap();
    let outcomes = [
        it.set_isa(Isa::Arm),
        it.new_die(DW_TAG_member, None).map(drop),
        it.link(die, None),
        it.set_root(die),
        it.add_attribute(die, DW_AT_name, "a"),
        it.add_directory("a").map(drop),
        it.add_file(File::new("a")).map(drop),
        it.set_line_address(TEXT.plus(0)),
        it.add_row(Row::new(0, FileId(1), 1)),
        it.end_sequence(1),
        it.add_cie(&Cie::default()).map(drop),
        it.new_fde().map(drop),
        it.add_instruction(fde, DwCfa(0x3f), ()),
        it.add_saved_register(fde, 0, 0),
        it.add_fde(fde, cie, RANGE).map(drop),
        it.add_range(RANGE),
        it.add_name(NameTable::Public, die, "a"),
        it.add_macro(Macro::EndFile),
        it.finish().map(drop),
    ];
    assert_eq!(outcomes, [Err(Error::Finished); 19]);
    assert_eq!(it.add_operation(expression, DW_OP_nop, ()), Ok(2));
    assert_eq!(it.new_expression().unwrap().index(), 1);
}

#[test]
fn errors_name_their_cause() {
    let (mut producer, _) = unit(X86);
    let die = producer.new_die(DW_TAG_member, None).unwrap();
    assert_eq!(
        Error::OutsideTree(die).to_string(),
        "Die(1) is referred to, but is not in the tree"
    );
    assert_eq!(
        Error::NoRoot(SectionId::Aranges).to_string(),
        ".debug_aranges needs a root DIE"
    );
}

#[test]
fn producers_work_side_by_side_and_move_between_threads() {
    let build = |name: usize| {
        let (mut producer, root) = unit(X86);
        for _ in 0..1000 {
            let die = producer
                .new_die(DW_TAG_variable, Link::Parent(root))
                .unwrap();
            producer
                .add_attribute(die, DW_AT_name, &*name.to_string())
                .unwrap();
        }
        producer
    };
    let output = |mut producer: Producer| format!("{:?}", producer.finish().unwrap());
    let threads: Vec<_> = (0..4)
        .map(|name| thread::spawn(move || build(name)))
        .collect();
    for (name, thread) in threads.into_iter().enumerate() {
        assert_eq!(output(thread.join().unwrap()), output(build(name)));
    }
}
