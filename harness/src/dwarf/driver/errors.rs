//! Errors, their messages and their handlers. SGI's ABI has only the first.

use std::ffi::{CStr, CString, c_void};
use std::{mem, ptr};

use super::{Driver, callbacks};
use crate::dwarf::bindings as c;
use crate::dwarf::library::Abi;
use crate::dwarf::{Breach, Dbg, ErrorCode, Event, Handler, Output, Ref};

/// Stands in the numbers of `*err` until the library writes there.
const UNTOUCHED: i32 = 0x5eed_5eed;

impl Driver<'_, '_> {
    pub(super) fn err(&mut self) -> *mut c::Dwarf_Error {
        match self.err {
            Output::Given => &raw mut self.error,
            Output::Null => ptr::null_mut(),
        }
    }

    /// Records the error that the last call stored, if it stored one.
    pub(super) fn collect_error(&mut self) {
        let c::Dwarf_Error {
            err_error,
            err_elferror,
            err_line,
            ..
        } = self.error;
        if [err_error, err_elferror, err_line] != [UNTOUCHED; 3] {
            let mut error = mem::replace(&mut self.error, untouched_error());
            self.report(&mut error, None, 0);
        }
        if let Abi::Sgi(theirs) = self.abi
            && !self.sgi_error.is_null()
        {
            // SAFETY: the last call stored it.
            self.out
                .record(&unsafe { theirs.describe(mem::take(&mut self.sgi_error)) });
        }
    }

    pub(super) fn set_handler(&mut self, dbg: Ref<Dbg>, handler: Option<Handler>) {
        let Some(ours) = self.ours() else { return };
        let (dbg, handler) = (self.handles.get(dbg).cast(), callbacks::handler(handler));
        // SAFETY: the handle is null or live.
        let previous = unsafe { (ours.dwarf_seterrhand)(dbg, handler) };
        match callbacks::identify(previous) {
            Ok(handler) => self.out.record(&Event::Previous { handler }),
            Err(breach) => self.breach(breach),
        }
    }

    pub(super) fn set_errarg(&mut self, dbg: Ref<Dbg>, errarg: u64) {
        let Some(ours) = self.ours() else { return };
        // SAFETY: the handle is null or live, and the argument is only ever passed back.
        let previous =
            unsafe { (ours.dwarf_seterrarg)(self.handles.get(dbg).cast(), opaque(errarg)) };
        let value = previous.addr() as u64;
        self.out.record(&Event::Returned { value });
    }

    pub(super) fn reset_global_handler(&self) {
        let Some(ours) = self.ours() else { return };
        // SAFETY: a null producer stands for the global state.
        unsafe {
            (ours.dwarf_seterrhand)(ptr::null_mut(), None);
            (ours.dwarf_seterrarg)(ptr::null_mut(), ptr::null_mut());
        }
    }

    pub(super) fn errmsg(&mut self, code: Option<ErrorCode>, function: &CStr, line: i32) {
        let mut error = code.map(|code| c::Dwarf_Error {
            err_error: code.0,
            err_elferror: 0,
            err_func: function.as_ptr(),
            err_line: line,
            ..untouched_error()
        });
        let (text, in_buffer) = self.message(error.as_mut());
        self.out.record(&Event::Message { text, in_buffer });
    }

    /// Records an error that a handler got, or else one that was stored in `*err`.
    pub(super) fn report(
        &mut self,
        error: &mut c::Dwarf_Error,
        handler: Option<Handler>,
        errarg: u64,
    ) {
        let code = ErrorCode(error.err_error);
        if error.err_func.is_null() || error.err_elferror != 0 || error.err_msg[0] != 0 {
            self.breach(Breach::MalformedError);
            (error.err_func, error.err_elferror) = (c"".as_ptr(), 0);
        }
        let message = self.message(Some(error)).0.map(without_place);
        self.out.record(&Event::Error {
            code,
            message,
            handler,
            errarg,
        });
    }

    /// The text that `dwarf_errmsg_` gives, and whether it is in the error's own buffer.
    fn message(&self, error: Option<&mut c::Dwarf_Error>) -> (Option<CString>, bool) {
        let Some(ours) = self.ours() else {
            return (None, false);
        };
        let buffer = error.as_ref().map(|error| error.err_msg.as_ptr());
        let error = error.map_or(ptr::null_mut(), ptr::from_mut);
        // SAFETY: the error is null or names a function, and the result is null or a C string.
        unsafe {
            let text = (ours.dwarf_errmsg_)(error);
            let copy = (!text.is_null()).then(|| CStr::from_ptr(text).into());
            (copy, buffer == Some(text))
        }
    }
}

/// Cuts ` [FUNCTION(LINE)]` off a message: each library has places of its own.
fn without_place(message: CString) -> CString {
    let mut bytes = message.into_bytes();
    if let Some(end) = bytes.windows(2).position(|pair| pair == b" [") {
        bytes.truncate(end);
    }
    CString::new(bytes).expect("a part of a C string has no NUL")
}

/// An error that shows whichever field a library leaves unwritten.
pub(super) fn untouched_error() -> c::Dwarf_Error {
    let mut err_msg = [b'?' as _; _];
    err_msg[err_msg.len() - 1] = 0;
    c::Dwarf_Error {
        err_error: UNTOUCHED,
        err_elferror: UNTOUCHED,
        err_func: ptr::null(),
        err_line: UNTOUCHED,
        err_msg,
    }
}

/// A number as a pointer that is never followed.
pub(super) fn opaque(number: u64) -> *mut c_void {
    ptr::without_provenance_mut(number as usize)
}
