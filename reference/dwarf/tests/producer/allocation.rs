//! Each allocation fails in turn.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use crate::support::*;

thread_local! {
    /// How many of this thread's allocations succeed before one fails, if one is to.
    static UNTIL_FAILURE: Cell<Option<usize>> = const { Cell::new(None) };
}

struct Failing;

#[global_allocator]
static ALLOCATOR: Failing = Failing;

// SAFETY: every block comes from the system's allocator and goes back to it.
unsafe impl GlobalAlloc for Failing {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match UNTIL_FAILURE.replace(UNTIL_FAILURE.get().and_then(|count| count.checked_sub(1))) {
            Some(0) => std::ptr::null_mut(),
            // SAFETY: the caller's contract is the same.
            _ => unsafe { System.alloc(layout) },
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract is the same.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Makes a call again if it runs out of memory.
fn retry<T>(mut call: impl FnMut() -> Result<T>) -> T {
    call()
        .or_else(|error| {
            assert_eq!(error, Error::OutOfMemory);
            call()
        })
        .unwrap()
}

/// Makes every kind of call, often enough for every table to grow in the middle of one.
fn build(config: Config) -> Result<Placed> {
    let mut it = Producer::new(config);
    let root = retry(|| it.new_die(DW_TAG_compile_unit, None));
    it.set_root(root).unwrap();
    let (shared_expression, shared_fde) = (retry(|| it.new_expression()), retry(|| it.new_fde()));
    for round in 0..70 {
        let address = TEXT.plus(1000 * round);
        let die = retry(|| it.new_die(Tag(1 + round % 9), Link::Parent(root)));
        let expression = retry(|| it.new_expression());
        retry(|| it.add_operation(expression, DW_OP_bregx, (300, -300)));
        retry(|| it.add_address_operation(shared_expression, address));
        for value in [
            Value::from("name"),
            address.into(),
            expression.into(),
            shared_expression.into(),
        ] {
            retry(|| it.add_attribute(die, DW_AT_name, value));
        }
        retry(|| it.add_attribute(root, DW_AT_type, die));
        retry(|| it.add_directory("directory"));
        let file = retry(|| it.add_file(File::new("file")));
        retry(|| it.set_line_address(address));
        retry(|| it.end_sequence(address.offset + 201));
        retry(|| {
            it.add_row(Row {
                column: 200,
                ..Row::new(address.offset + 300, file, 500)
            })
        });
        let cie = retry(|| {
            it.add_cie(&Cie {
                augmentation: b"augmentation",
                ..Cie::default()
            })
        });
        let fde = retry(|| it.new_fde());
        retry(|| it.add_instruction(fde, DW_CFA_def_cfa, (300, 300)));
        retry(|| it.add_saved_register(shared_fde, 3, -300));
        retry(|| {
            it.add_fde(
                if round == 0 { shared_fde } else { fde },
                cie,
                Range::new(address, 4),
            )
        });
        retry(|| it.add_range(Range::new(address, 4)));
        retry(|| it.add_name(NameTable::ALL[round as usize % 5], die, "name"));
        retry(|| {
            it.add_macro(Macro::Define {
                line: 200,
                name: b"NAME",
                value: Some(b"value"),
            })
        });
    }
    it.set_isa(Isa::Arm).unwrap();
    place(it.finish()?)
}

fn same(a: &Placed, b: &Placed) -> bool {
    let entries = |placed: &Placed| {
        placed
            .relocations
            .iter()
            .flat_map(|list| list.iter())
            .collect::<Vec<_>>()
    };
    a.sections
        .iter()
        .map(|it| &it.data)
        .eq(b.sections.iter().map(|it| &it.data))
        && entries(a) == entries(b)
}

#[test]
fn a_failed_allocation_is_an_error_and_changes_nothing() {
    for config in [X86, symbolic(X86_64)] {
        let expected = build(config).unwrap();
        let (mut recovered, mut failed) = (0, 0);
        loop {
            UNTIL_FAILURE.set(Some(recovered + failed));
            let outcome = build(config);
            if UNTIL_FAILURE.take().is_some() {
                break;
            }
            match outcome {
                Ok(placed) => {
                    assert!(
                        same(&placed, &expected),
                        "allocation {} left a trace",
                        recovered + failed
                    );
                    recovered += 1;
                }
                Err(error) => {
                    assert_eq!(error, Error::OutOfMemory);
                    failed += 1;
                }
            }
        }
        assert!(recovered > 20 && failed > 20, "{recovered} {failed}");
    }
}
