//! The stack of states, against a plain model and at its limits.

use crate::program::*;
use crate::support::*;
use lockstep_uwx::*;
use proptest::prelude::*;
use std::collections::HashMap;

/// What a function restores after regions of no slots.
fn after(regions: &[u8]) -> Result<String, Error> {
    let descriptors = [regions, &[0x21]].concat();
    restored_by(&mut stop(
        Program::of(&[descriptors], TEXT, Width::Bits64, ByteOrder::Little),
        0,
    ))
}

#[test]
fn prologues_nest_up_to_the_limit() {
    let nest = |depth: usize| [hex("00 b0 a1"), vec![0; depth - 1]].concat();
    assert_eq!(after(&nest(MAX_STATES)).unwrap(), "ip=r33");
    assert_eq!(after(&nest(MAX_STATES + 1)), Err(Error::TooComplex));
}

#[test]
fn descriptors_are_read_up_to_the_limit() {
    let empty_bodies = |count| vec![0x20; count as usize];
    assert_eq!(after(&empty_bodies(MAX_DESCRIPTOR_BYTES - 1)).unwrap(), "");
    assert_eq!(
        after(&empty_bodies(MAX_DESCRIPTOR_BYTES)),
        Err(Error::TooComplex)
    );
}

#[test]
fn states_that_are_popped_or_relabelled_do_not_count() {
    let regions = hex("00 b0 a1 20 81 c0 00").repeat(3 * MAX_STATES);
    assert_eq!(after(&[regions, hex("20 a1")].concat()).unwrap(), "ip=r33");
}

/// Copying or popping state by state would take a billion steps.
#[test]
fn a_deep_stack_is_copied_and_popped_quickly() {
    let deep = [hex("00 b0 a1"), vec![0; 16_000], hex("20 81")].concat();
    let copy_and_pop_16000 = hex("20 a1 e0 00 ff 7c").repeat(60_000);
    assert_eq!(
        after(&[deep, copy_and_pop_16000].concat()).unwrap(),
        "ip=r33"
    );
}

proptest! {
    #![proptest_config(cases(500))]

    #[test]
    fn labels_and_epilogues_agree_with_a_model_that_copies_whole_stacks(
        actions in prop::collection::vec((0..6u8, 0..60u8), 0..120),
    ) {
        // The top of a stack is the current state: where the return address is.
        let mut stack = vec![String::new()];
        let (mut labels, mut regions) = (HashMap::new(), Vec::new());
        for (kind, number) in actions {
            let label = number % 8;
            match kind {
                0 => {
                    labels.insert(label, stack.clone());
                    regions.extend([0x20, 0x80 + label]);
                }
                1 if labels.contains_key(&label) => {
                    stack = labels[&label].clone();
                    regions.extend([0x20, 0xa0 + label]);
                }
                2 if stack.len() > 1 => {
                    let skipped = usize::from(number) % (stack.len() - 1);
                    stack.truncate(stack.len() - skipped - 1);
                    regions.extend([0x20, 0xe0, 0, skipped as u8]);
                }
                _ => {
                    stack.push(format!("ip=r{}", 32 + number));
                    regions.extend([0x00, 0xb0, 0xa0 + number]);
                }
            }
        }
        prop_assert_eq!(after(&regions).ok(), stack.pop());
    }
}
