//! The symbols of the file that was last searched.

use crate::allocator::ClientAllocator;
use lockstep_uwx::allocator_api2::{boxed::Box, vec::Vec};
use lockstep_uwx::{Error, Symbol, SymbolTable};
use memmap2::Mmap;
use std::ffi::CStr;
use std::fs::File;
use std::os::fd::FromRawFd;

/// `struct uwx_symbol_cache`.
pub struct SymbolCache {
    /// The file's name with its terminator, so empty only if there is no file.
    path: Vec<u8, ClientAllocator>,
    table: Option<SymbolTable<ClientAllocator>>,
}

impl SymbolCache {
    pub(crate) fn new(allocator: ClientAllocator) -> Self {
        Self {
            path: Vec::new_in(allocator),
            table: None,
        }
    }

    pub(crate) fn into_raw(self) -> Result<*mut Self, Error> {
        let allocator = *self.path.allocator();
        Box::try_new_in(self, allocator)
            .map(Box::into_raw)
            .map_err(|_| Error::OutOfMemory)
    }

    /// # Safety
    ///
    /// `cache` came from [`into_raw`](Self::into_raw), and is not used afterwards.
    pub(crate) unsafe fn free(cache: *mut Self) {
        // SAFETY: the box was made with this allocator.
        drop(unsafe { Box::from_raw_in(cache, *(*cache).path.allocator()) });
    }

    pub(crate) fn find(&mut self, path: &CStr, offset: u64) -> Result<Symbol<'_>, Error> {
        let name = path.to_bytes_with_nul();
        if self.path != name {
            self.path.clear();
            self.table = None;
            self.path.try_reserve(name.len())?;
            self.table =
                match map(path).map(|file| SymbolTable::parse_in(&file, *self.path.allocator())) {
                    None | Some(Err(Error::NoSymbols)) => None,
                    Some(table) => Some(table?),
                };
            self.path.extend_from_slice(name);
        }
        self.table
            .as_ref()
            .and_then(|table| table.find(offset))
            .ok_or(Error::NoSymbols)
    }
}

/// Maps a file without using Rust's allocator, and without waiting for a pipe's writer.
fn map(path: &CStr) -> Option<Mmap> {
    // SAFETY: `path` is a string, and the new descriptor has no other owner. As with any
    // loaded module, the file must not be rewritten during the moment that it is mapped.
    unsafe {
        let descriptor = libc::open(
            path.as_ptr(),
            libc::O_RDONLY | libc::O_NONBLOCK | libc::O_CLOEXEC,
        );
        let file = (descriptor >= 0).then(|| File::from_raw_fd(descriptor))?;
        Mmap::map(&file).ok()
    }
}
