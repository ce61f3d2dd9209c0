//! An allocator that keeps books for each thread, and fails on request.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::Mutex;
use uwx::constants::{alloc_cb, free_cb};
use uwx::{Env, uwx_init, uwx_register_alloc_cb};

/// New and freed bytes have this value, and so do those past the end of a block.
const JUNK: u8 = 0xa5;
const GUARD: usize = 32;

#[derive(Default)]
pub struct Books {
    /// The size of each block that has not been freed.
    pub blocks: HashMap<*mut c_void, usize>,
    pub requests: usize,
    /// The requests, counted from zero, that fail.
    pub failing: std::ops::Range<usize>,
}

thread_local! {
    static BOOKS: RefCell<Books> = RefCell::default();
}

pub fn books<R>(action: impl FnOnce(&mut Books) -> R) -> R {
    BOOKS.with_borrow_mut(action)
}

pub fn exhaust() {
    books(|books| books.failing = 0..usize::MAX);
}

pub fn bytes_in_use() -> usize {
    books(|books| books.blocks.values().sum())
}

extern "C" fn allocate(size: usize) -> *mut c_void {
    books(|books| {
        books.requests += 1;
        if books.failing.contains(&(books.requests - 1)) {
            return std::ptr::null_mut();
        }
        let block = Box::into_raw(vec![JUNK; size + GUARD].into_boxed_slice()).cast();
        books.blocks.insert(block, size);
        block
    })
}

extern "C" fn free(block: *mut c_void) {
    let size = books(|books| books.blocks.remove(&block)).expect("the block is in use");
    // SAFETY: the books say that `allocate` made this box.
    let mut bytes = unsafe {
        Box::from_raw(std::ptr::slice_from_raw_parts_mut(
            block.cast::<u8>(),
            size + GUARD,
        ))
    };
    assert_eq!(bytes[size..], [JUNK; GUARD]);
    bytes.fill(JUNK);
}

pub type Pair = (Option<alloc_cb>, Option<free_cb>);
pub const BOOKED: Pair = (Some(allocate), Some(free));

/// Makes an environment with this allocator, whatever other threads register.
pub fn init_with((alloc, free): Pair) -> *mut Env {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap();
    // SAFETY: the pairs of these tests behave like `malloc` and `free`.
    unsafe { uwx_register_alloc_cb(alloc, free) };
    uwx_init()
}
