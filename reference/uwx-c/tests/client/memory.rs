//! All memory comes from the client's allocator, and running out of it is an error like any other.

use crate::client::*;
use crate::heap::{self, Books};
use crate::program::*;
use lockstep_uwx::{ByteOrder, MAX_STATES, Width};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;
use uwx::constants::*;

/// Rust's allocator, which counts its blocks for each thread.
struct Counting;

thread_local! {
    static RUST_BLOCKS: Cell<usize> = const { Cell::new(0) };
}

// SAFETY: every request goes to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        RUST_BLOCKS.set(RUST_BLOCKS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Many nested prologues and labels, which need more room than an environment starts with.
fn demanding() -> Program {
    let regions: String = (0x80..0xa0)
        .map(|label| format!("00 00 20 {label:x} "))
        .collect();
    Program::new(&format!("00 b0 a1 {regions} 21 a0"))
}

/// Repeats a call that fails for want of memory, and counts that.
fn persist<T>(failures: &mut usize, mut call: impl FnMut() -> Status<T>) -> T {
    call().unwrap_or_else(|status| {
        assert_eq!(status, UWX_ERR_NOMEM);
        *failures += 1;
        call().unwrap()
    })
}

/// Makes every kind of call that allocates, and gives the number of them that failed.
fn use_everything(file: &SymbolFile) -> usize {
    let mut failures = 0;
    let client = persist(&mut failures, || Client::new(demanding()));
    let mut start = 0;
    client.start(context(FUNCTION, 0));
    persist(&mut failures, || {
        call!(uwx_get_funcstart(client.env, &raw mut start))
    });
    let names = [UWX_KEY_FUNC, name(c"function")];
    let symbol = persist(&mut failures, || {
        client.answer(UWX_LKUP_SYMINFO, &names).symbol()
    });
    let names = [UWX_KEY_MODULE, name(c"module")];
    let module = persist(&mut failures, || {
        client.answer(UWX_LKUP_SYMINFO, &names).module()
    });
    let mut cache = Cache(null_mut());
    let cached = persist(&mut failures, || {
        found(find_symbol(client.env, Some(&mut cache), &file.path, 0x100))
    });
    let uncached = persist(&mut failures, || {
        found(find_symbol(client.env, None, &file.path, 0x200))
    });

    assert_eq!(
        [symbol.1.read(), module.0.read()],
        [c"function", c"module"].map(|name| Some(name.into()))
    );
    assert_eq!((start, &*cached, &*uncached), (FUNCTION, "one+0", "two+0"));
    assert_eq!(client.callers_ip(), Ok(stacked(33).mark()));
    failures
}

#[test]
fn each_allocation_can_fail_with_one_error_and_no_leak() {
    let file = SymbolFile::new();
    assert_eq!(use_everything(&file), 0);
    let requests = heap::books(|books| books.requests);
    assert!(requests > 20);
    for request in 0..requests {
        heap::books(|books| {
            *books = Books {
                failing: request..request + 1,
                ..Books::default()
            }
        });
        assert_eq!(
            (use_everything(&file), heap::bytes_in_use()),
            (1, 0),
            "request {request}"
        );
    }
}

#[test]
fn ordinary_steps_allocate_nothing() {
    // Three nested prologues and a label, in more functions than the cache holds.
    let functions = vec![hex("00 b0 a1 00 00 21 81 c2 00 21 a1"); 1200];
    let client = Client::new(Program::of(
        &functions,
        TEXT,
        Width::Bits64,
        ByteOrder::Little,
    ))
    .unwrap();
    let requests = heap::books(|books| books.requests);
    for index in 0..1200 {
        client.start(context(FUNCTION + 2 * FUNCTION_SIZE * index, 1));
        assert_eq!(client.callers_ip(), Ok(stacked(33).mark()));
    }
    assert_eq!(heap::books(|books| books.requests), requests);
}

#[test]
fn the_names_of_one_frame_make_room_for_those_of_the_next() {
    let client = Client::at("", 0);
    let sizes = (0..50).map(|_| {
        client
            .answer(
                UWX_LKUP_FDESC,
                &[UWX_KEY_FUNC, name(c"f"), UWX_KEY_CONTEXT, 1],
            )
            .step()
            .unwrap_err();
        client
            .answer(UWX_LKUP_FDESC, &[UWX_KEY_FUNC, name(c"g")])
            .step()
            .unwrap();
        heap::bytes_in_use()
    });
    assert_eq!(sizes.collect::<std::collections::HashSet<_>>().len(), 1);
}

#[test]
fn a_block_of_zeros_is_refused_in_bounded_memory() {
    let client = Client::at(&"00 ".repeat(2 * MAX_STATES), 0);
    assert_eq!(client.step(), Err(UWX_ERR_NOMEM));
    assert!(heap::bytes_in_use() < 26 << 20);
}

#[test]
fn rusts_allocator_is_never_used() {
    let file = SymbolFile::new();
    let before = RUST_BLOCKS.get();
    let env = heap::init_with((None, None));
    let outcomes = [
        find_symbol(env, Some(&mut Cache(null_mut())), &file.path, 0x100),
        find_symbol(env, None, &file.path, 0x100),
    ];
    call!(uwx_free(env)).unwrap();
    assert_eq!(RUST_BLOCKS.get(), before);
    assert!(outcomes.iter().all(Result::is_ok));
}
