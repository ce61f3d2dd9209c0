//! The client's allocator, which notices overruns, stray frees and leaks, and can run out.

use std::alloc::{self, Layout};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr::null_mut;

use crate::uwx::language::Breach;

/// How many bytes follow each block.
const GUARD: usize = 64;
/// Fills new blocks and their guards.
const FRESH: u8 = 0xa8;
/// Fills blocks as they are freed.
const FREED: u8 = 0xdd;
/// What `malloc` promises.
const ALIGNMENT: usize = 16;

/// The blocks that a library holds on this thread.
#[derive(Default)]
pub struct Heap {
    /// The layout of each block with its guard, by address.
    blocks: BTreeMap<*mut u8, Layout>,
    /// How many more allocations succeed, if that is limited.
    pub allowance: Option<u8>,
    /// What has gone wrong, and is not yet reported.
    pub breaches: Vec<Breach>,
}

thread_local! {
    /// The allocator's callbacks take no token, so their state is the thread's.
    pub static HEAP: RefCell<Heap> = RefCell::default();
}

impl Heap {
    /// Whether the library holds no block.
    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    /// Frees what the library should have freed.
    pub fn sweep(&mut self) {
        if !self.is_empty() {
            self.breaches.push(Breach::LEAKED);
        }
        while let Some((&block, _)) = self.blocks.first_key_value() {
            self.free(block);
        }
    }

    fn allocate(&mut self, size: usize) -> Option<*mut u8> {
        if let Some(allowance) = &mut self.allowance {
            *allowance = allowance.checked_sub(1)?;
        }
        let layout = Layout::from_size_align(size.checked_add(GUARD)?, ALIGNMENT).ok()?;
        // SAFETY: the guard makes the size positive.
        let block = std::ptr::NonNull::new(unsafe { alloc::alloc(layout) })?.as_ptr();
        // SAFETY: the block has just been allocated with this size.
        unsafe { block.write_bytes(FRESH, layout.size()) };
        self.blocks.insert(block, layout);
        Some(block)
    }

    fn free(&mut self, block: *mut u8) {
        let Some(layout) = self.blocks.remove(&block) else {
            return self.breaches.push(Breach::FREED_UNKNOWN_BLOCK);
        };
        // SAFETY: `allocate` made the block with this layout and filled it, and it was still held.
        unsafe {
            if block
                .add(layout.size() - GUARD)
                .cast::<[u8; GUARD]>()
                .read()
                != [FRESH; GUARD]
            {
                self.breaches.push(Breach::WROTE_PAST_ALLOCATION);
            }
            block.write_bytes(FREED, layout.size());
            alloc::dealloc(std::hint::black_box(block), layout);
        }
    }
}

pub extern "C" fn allocate(size: usize) -> *mut c_void {
    HEAP.with_borrow_mut(|heap| heap.allocate(size))
        .map_or(null_mut(), <*mut u8>::cast)
}

pub extern "C" fn free(block: *mut c_void) {
    if !block.is_null() {
        HEAP.with_borrow_mut(|heap| heap.free(block.cast()));
    }
}
