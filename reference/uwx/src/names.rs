//! Copies of the names that the target gives, which stay in place for the life of a frame.

use crate::Error;
use allocator_api2::{alloc::Allocator, vec::Vec};
use core::ffi::CStr;

/// The name of a function or module.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Name {
    Unknown,
    /// The target gave one, but there was no memory for it. Only asking for it is an error.
    Lost,
    Stored(u32),
}

pub(crate) struct Names<A: Allocator> {
    /// One buffer for each name, so that adding a name moves no other.
    buffers: Vec<Vec<u8, A>, A>,
    /// The buffers from here on are spare. Lowering it forgets the latest names.
    pub used: u32,
}

impl<A: Allocator + Clone> Names<A> {
    pub fn new(allocator: A) -> Self {
        Self {
            buffers: Vec::new_in(allocator),
            used: 0,
        }
    }

    /// The name that replaces `old` once the target has said `new`.
    #[inline(always)]
    pub fn update(&mut self, old: Name, new: Option<&CStr>) -> Name {
        new.map_or(old, |new| self.replace(old, new))
    }

    #[cold]
    fn replace(&mut self, old: Name, new: &CStr) -> Name {
        if self.get(old) == Ok(Some(new)) {
            return old;
        }
        self.store(new).map_or(Name::Lost, Name::Stored)
    }

    pub fn get(&self, name: Name) -> Result<Option<&CStr>, Error> {
        match name {
            Name::Unknown => Ok(None),
            Name::Lost => Err(Error::OutOfMemory),
            Name::Stored(index) => Ok(Some(self.stored(index))),
        }
    }

    pub fn stored(&self, index: u32) -> &CStr {
        CStr::from_bytes_with_nul(&self.buffers[index as usize]).unwrap_or_default()
    }

    pub fn store(&mut self, name: &CStr) -> Result<u32, Error> {
        let index = self.used;
        if index as usize == self.buffers.len() {
            self.buffers.try_reserve(1)?;
            self.buffers
                .push(Vec::new_in(self.buffers.allocator().clone()));
        }
        let (buffer, bytes) = (&mut self.buffers[index as usize], name.to_bytes_with_nul());
        buffer.clear();
        buffer.try_reserve(bytes.len())?;
        buffer.extend_from_slice(bytes);
        self.used = index.checked_add(1).ok_or(Error::OutOfMemory)?;
        Ok(index)
    }
}
