//! Running the body of an entry point, and telling the caller if it fails.

use std::ffi::{CStr, c_void};
use std::panic::{AssertUnwindSafe, Location, catch_unwind};
use std::sync::{Mutex, PoisonError};

use crate::argument::Out;
use crate::error::{Code, Report, Result};
use crate::instance::{Dbg, Instance};

/// `Dwarf_Error *`.
pub type ErrorOut = Out<Report>;

/// `Dwarf_Handler`.
pub type HandlerFunction = Option<extern "C" fn(Report, HandlerArgument)>;

/// The caller's pointer for its handler.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct HandlerArgument(*mut c_void);

// SAFETY: the pointer is only ever handed back to the caller.
unsafe impl Send for HandlerArgument {}

/// Where failures go when a call has no `Dwarf_Error *`.
#[derive(Clone, Copy, Default)]
pub struct Handler {
    pub function: HandlerFunction,
    pub argument: HandlerArgument,
}

impl Handler {
    /// Gives `access` the handler of `dbg`, or the global one if `dbg` is null.
    pub fn of<T>(dbg: Dbg, access: impl Fn(&mut Self) -> T) -> T {
        static GLOBAL: Mutex<Option<Handler>> = Mutex::new(None);
        dbg.with(|instance| Ok(access(&mut instance.handler)))
            .unwrap_or_else(|_| {
                access(
                    GLOBAL
                        .lock()
                        .unwrap_or_else(PoisonError::into_inner)
                        .get_or_insert_default(),
                )
            })
    }

    /// Reports once: in `error`, else to this handler, else to the global one.
    ///
    /// Nothing is borrowed or locked while a handler runs, so it may call any function.
    #[cold]
    #[track_caller]
    pub fn report(self, code: Code, function: &'static CStr, error: ErrorOut) {
        let report = Report::new(code, function, Location::caller());
        if let Ok(store) = error.setter() {
            return store(report);
        }
        let handler = if self.function.is_some() {
            self
        } else {
            Self::of(Dbg::NULL, |global| *global)
        };
        if let Some(function) = handler.function {
            function(report, handler.argument);
        }
    }
}

/// Runs the body of the entry point `function` on the instance of `dbg`, and reports its failure.
#[inline(always)]
#[track_caller]
pub fn call<T>(
    function: &'static CStr,
    dbg: Dbg,
    error: ErrorOut,
    body: impl FnOnce(&mut Instance) -> Result<T>,
) -> Result<T> {
    guard(function, dbg, error, || dbg.with(body))
}

/// [`call`] for a body that must not hold the instance all along.
#[inline(always)]
#[track_caller]
pub fn guard<T>(
    function: &'static CStr,
    dbg: Dbg,
    error: ErrorOut,
    body: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let result = catch_panic(body);
    if let Err(code) = result {
        fail(code, function, dbg, error);
    }
    result
}

#[inline(always)]
pub fn catch_panic<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(Code::INTERNAL))
}

#[cold]
#[inline(never)]
#[track_caller]
fn fail(code: Code, function: &'static CStr, dbg: Dbg, error: ErrorOut) {
    let handler = dbg.with(|instance| Ok(instance.handler));
    handler.unwrap_or_default().report(code, function, error);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_code() {
        assert!(catch_panic::<()>(|| panic!("a planted bug")) == Err(Code::INTERNAL));
    }
}
