//! Large units. Quadratic work on these would take minutes, and recursion would overflow the stack.

use std::thread;

use crate::support::*;

const COUNT: usize = 200_000;

/// Builds and finishes a unit on a small stack, and returns the size of one section.
fn size_of(id: SectionId, build: fn(&mut Producer, DieId) -> Result<()>) -> usize {
    let work = move || {
        let (mut producer, root) = unit(X86);
        build(&mut producer, root).unwrap();
        producer.finish().unwrap().get(id).unwrap().data().len()
    };
    thread::Builder::new()
        .stack_size(128 << 10)
        .spawn(work)
        .unwrap()
        .join()
        .unwrap()
}

/// Adds a chain of DIEs, each linked to the one before.
fn chain(producer: &mut Producer, first: DieId, link: fn(DieId) -> Link) -> Result<DieId> {
    (0..COUNT).try_fold(first, |previous, _| {
        producer.new_die(DW_TAG_member, link(previous))
    })
}

#[test]
fn defect_sibling_stack_overflow() {
    let size = size_of(SectionId::Info, |producer, root| {
        chain(producer, root, Link::Left).map(drop)
    });
    assert_eq!(size, UNIT_HEADER + COUNT + 2);
}

#[test]
fn defect_depth_stack_overflow() {
    let size = size_of(SectionId::Info, |producer, root| {
        chain(producer, root, Link::Parent).map(drop)
    });
    assert_eq!(size, UNIT_HEADER + 2 * COUNT + 2);
}

#[test]
fn defect_quadratic_append() {
    let size = size_of(SectionId::Info, |producer, root| {
        (0..COUNT).try_for_each(|_| {
            producer
                .new_die(DW_TAG_member, Link::Parent(root))
                .map(drop)
        })
    });
    assert_eq!(size, UNIT_HEADER + COUNT + 3);
}

#[test]
fn linking_afterwards_is_linear_from_the_top_and_from_the_bottom() {
    let size = size_of(SectionId::Info, |producer, root| {
        let (mut lowest, mut highest) = (root, producer.new_die(DW_TAG_member, None)?);
        for _ in 0..COUNT / 2 {
            let (below, above) = (
                producer.new_die(DW_TAG_member, None)?,
                producer.new_die(DW_TAG_member, None)?,
            );
            producer.link(below, Link::Parent(lowest))?;
            producer.link(highest, Link::Parent(above))?;
            (lowest, highest) = (below, above);
        }
        producer.link(highest, Link::Parent(lowest))
    });
    assert_eq!(size, UNIT_HEADER + 2 * COUNT + 4);
}

#[test]
fn defect_quadratic_abbrev() {
    let size = size_of(SectionId::Abbrev, |producer, root| {
        (0..COUNT as u64).try_for_each(|tag| {
            producer
                .new_die(Tag((1 << 14) + tag), Link::Parent(root))
                .map(drop)
        })
    });
    // Nine bytes each, less what the codes below 2^7 and 2^14 save.
    assert_eq!(size, 6 + 9 * COUNT - 126 - 16382);
}

#[test]
fn defect_quadratic_cie() {
    let size = size_of(SectionId::Frame, |producer, _| {
        (0..COUNT).try_for_each(|_| {
            let (cie, fde) = (producer.add_cie(&Cie::default())?, producer.new_fde()?);
            producer
                .add_fde(fde, cie, Range::new(TEXT.plus(0), 1))
                .map(drop)
        })
    });
    assert_eq!(size, 32 * COUNT);
}

#[test]
fn taking_turns_between_two_dies_is_linear() {
    let size = size_of(SectionId::Info, |producer, root| {
        let dies = [root, producer.new_die(DW_TAG_member, Link::Parent(root))?];
        (0..COUNT).try_for_each(|turn| producer.add_attribute(dies[turn % 2], DW_AT_external, true))
    });
    assert_eq!(size, UNIT_HEADER + COUNT + 4);
}
