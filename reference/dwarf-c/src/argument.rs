//! Pointers to the caller's memory. Each is null, or valid for the length of the call.

use std::ffi::{CStr, c_char};
use std::ptr::NonNull;

use crate::error::{Code, Result};

/// A string with a NUL.
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    #[inline]
    pub fn terminated(&self) -> Result<&CStr> {
        // SAFETY: a `Text` that is not null points to a string that outlives the call.
        (!self.0.is_null())
            .then(|| unsafe { CStr::from_ptr(self.0) })
            .ok_or(Code::ARGUMENT)
    }

    #[inline]
    pub fn get(&self) -> Result<&[u8]> {
        self.terminated().map(CStr::to_bytes)
    }
}

/// Bytes whose number is another argument.
#[repr(transparent)]
pub struct Buffer(*const u8);

impl Buffer {
    /// The bytes; none if the pointer is null.
    ///
    /// # Safety
    ///
    /// `length` is the one that the caller gave for this buffer.
    pub unsafe fn get(&self, length: u64) -> Result<&[u8]> {
        if self.0.is_null() {
            return Ok(&[]);
        }
        let length = isize::try_from(length).map_err(|_| Code::ARGUMENT)?;
        // SAFETY: the caller has that many bytes there, and they are few enough for a slice.
        Ok(unsafe { std::slice::from_raw_parts(self.0, length as usize) })
    }
}

/// A place for a result. It may be uninitialised, and may be the same as another.
#[repr(transparent)]
pub struct Out<T>(Option<NonNull<T>>);

impl<T> Out<T> {
    /// A function that stores the result, so that a call can check all its places before it fills any.
    #[inline]
    pub fn setter(self) -> Result<impl FnOnce(T)> {
        let place = self.0.ok_or(Code::ARGUMENT)?;
        // SAFETY: an `Out` that is not null can be written to during the call.
        Ok(move |value| unsafe { place.write(value) })
    }
}
