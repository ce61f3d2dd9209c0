//! The client's allocator.

use crate::constants::{alloc_cb, free_cb};
use lockstep_uwx::allocator_api2::alloc::{AllocError, Allocator, Layout};
use std::ptr::NonNull;
use std::sync::{Mutex, PoisonError};

/// A pair of functions that behave like `malloc` and `free`.
#[derive(Clone, Copy)]
pub(crate) struct ClientAllocator {
    alloc: alloc_cb,
    free: free_cb,
}

static REGISTERED: Mutex<(Option<alloc_cb>, Option<free_cb>)> = Mutex::new((None, None));

impl ClientAllocator {
    /// Chooses the allocator of later environments.
    ///
    /// # Safety
    ///
    /// The pair behaves like `malloc` and `free` for as long as any of those lives.
    pub unsafe fn register(alloc: Option<alloc_cb>, free: Option<free_cb>) {
        *REGISTERED.lock().unwrap_or_else(PoisonError::into_inner) = (alloc, free);
    }

    pub fn registered() -> Self {
        let (alloc, free) = *REGISTERED.lock().unwrap_or_else(PoisonError::into_inner);
        Self {
            alloc: alloc.unwrap_or(libc::malloc),
            free: free.unwrap_or(libc::free),
        }
    }
}

// SAFETY: a block from `alloc` stays valid until it goes to `free`, whichever copy of the pair
// does that. An empty block is a dangling pointer that neither function sees.
unsafe impl Allocator for ClientAllocator {
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        // Nothing here needs more alignment than any `malloc` gives.
        if layout.align() > align_of::<u64>() {
            return Err(AllocError);
        }
        let block = match layout.size() {
            0 => NonNull::<u64>::dangling().cast(),
            // SAFETY: `alloc` behaves like `malloc`.
            size => NonNull::new(unsafe { (self.alloc)(size) })
                .ok_or(AllocError)?
                .cast(),
        };
        Ok(NonNull::slice_from_raw_parts(block, layout.size()))
    }

    unsafe fn deallocate(&self, block: NonNull<u8>, layout: Layout) {
        if layout.size() != 0 {
            // SAFETY: the block came from `alloc`, and `free` is its counterpart.
            unsafe { (self.free)(block.as_ptr().cast()) };
        }
    }
}
