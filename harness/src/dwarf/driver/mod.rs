//! Makes a scenario's calls on one library, and records what comes back.

mod arguments;
mod callbacks;
mod handles;
mod results;

use std::ffi::{CStr, c_void};
use std::ptr;
use std::sync::{Mutex, PoisonError};

use super::bindings::{self as c, Functions};
use super::prototypes::prototypes;
use super::{Breach, Call, Dbg, Dwarf, ErrorCode, Event, Handler, Library, Output, Pointer, Ref};
use crate::Scenario;
use crate::transcript::Recorder;
use arguments::Loans;
use callbacks::Notice;
use handles::{Handles, Producer};

/// A library has one global error handler, so only one scenario runs at a time.
static RUNNING: Mutex<()> = Mutex::new(());

/// Stands in the numbers of `*err` until the library writes there.
const UNTOUCHED: i32 = 0x5eed_5eed;

pub(super) fn run(library: &Library, scenario: &Scenario<Dwarf>, out: &mut Recorder<'_, Event>) {
    let _alone = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
    let mut driver = Driver {
        functions: &library.functions,
        out,
        handles: Handles::default(),
        loans: Loans::default(),
        error: untouched_error(),
        err: Output::Given,
    };
    for call in scenario.statements() {
        driver.make(call);
        driver.out.end_statement();
    }
    driver.clean_up(library.linked);
}

struct Driver<'a, 'out> {
    functions: &'a Functions,
    out: &'a mut Recorder<'out, Event>,
    handles: Handles,
    loans: Loans<'a>,
    error: c::Dwarf_Error,
    /// Whether calls are given `error`.
    err: Output,
}

/// Calls a function whose last parameter is `err`, and records the errors and callbacks.
macro_rules! invoke {
    ($driver:expr, $function:ident($($argument:expr),*)) => {{
        // SAFETY: every handle is null or live, and every other pointer is null or points to
        // what the prototype asks for until `settle`.
        let result = unsafe { ($driver.functions.$function)($($argument,)* $driver.err()) };
        $driver.settle();
        result
    }};
}
use invoke;

macro_rules! make_plain {
    (
        numbers { $($number:ident: $n:ident($($n_argument:ident),*);)* }
        attributes { $($attribute:ident: $a:ident($($a_argument:ident),*);)* }
        constructors { $($constructor:ident: $made:ident = $c:ident($dbg:ident $(, $c_argument:ident)*);)* }
        chains { $($chain:ident: $h:ident($first:ident $(, $h_argument:ident)*);)* }
    ) => {
        fn make_plain(&mut self, call: &'a Call) {
            let event = match call {
                $(Call::$number { $($n_argument),* } => {
                    let value = invoke!(self, $n($(self.pass($n_argument)),*)) as u64;
                    Event::Returned { value }
                })*
                $(Call::$attribute { $($a_argument),* } => {
                    let null = invoke!(self, $a($(self.pass($a_argument)),*)).is_null();
                    Event::Pointer { pointer: if null { Pointer::Null } else { Pointer::New } }
                })*
                $(Call::$constructor { $dbg, $($c_argument,)* $made } => {
                    let made = invoke!(self, $c(self.pass($dbg) $(, self.pass($c_argument))*));
                    Event::Pointer { pointer: self.handles.define(*$made, made.cast(), *$dbg) }
                })*
                $(Call::$chain { $first, $($h_argument),* } => {
                    let given = self.pass($first);
                    let back = invoke!(self, $h(given $(, self.pass($h_argument))*));
                    let same = back == given && !back.is_null();
                    let pointer = if same { Pointer::Same } else { self.handles.classify(back.cast()) };
                    Event::Pointer { pointer }
                })*
                _ => unreachable!("`make` has an arm for every call that is not plain"),
            };
            self.out.record(&event);
        }
    };
}

impl<'a> Driver<'a, '_> {
    prototypes!(make_plain);

    fn make(&mut self, call: &'a Call) {
        match call {
            &(Call::ProducerInit {
                flags,
                handler,
                errarg,
                callback,
                dbg,
            }
            | Call::ProducerInitB {
                flags,
                handler,
                errarg,
                callback,
                dbg,
            }) => {
                let (handler, errarg) = (callbacks::handler(handler), opaque(errarg));
                let made = if matches!(call, Call::ProducerInit { .. }) {
                    let callback = callbacks::NARROW.filter(|_| callback);
                    invoke!(
                        self,
                        dwarf_producer_init(flags.0, callback, handler, errarg)
                    )
                } else {
                    let callback = callbacks::WIDE.filter(|_| callback);
                    invoke!(
                        self,
                        dwarf_producer_init_b(flags.0, callback, handler, errarg)
                    )
                };
                let pointer = self.handles.define_producer(dbg, made, flags);
                self.out.record(&Event::Pointer { pointer });
            }
            Call::ProducerFinish { dbg } => {
                let producer = self.handles.take_producer(*dbg);
                self.finish(producer);
            }
            Call::Transform {
                dbg,
                read,
                indices,
                symbols,
                reenter,
                finish,
            } => {
                let pointer = self.pass(dbg);
                let reenter = reenter.then_some((self.functions.dwarf_new_die, pointer));
                callbacks::prepare(indices, symbols, reenter);
                self.transform(*dbg, *read, *finish);
                callbacks::prepare(&[], &[], None);
            }
            &Call::GetSectionBytes {
                dbg,
                ignored,
                index,
                length,
            } => {
                self.section(dbg, ignored, [index, length]);
            }
            Call::ResetSectionBytes { dbg } => {
                // SAFETY: the handle is null or live.
                unsafe { (self.functions.dwarf_reset_section_bytes)(self.pass(dbg)) };
                self.settle();
            }
            &Call::GetRelocationInfoCount {
                dbg,
                count,
                version,
            } => {
                self.relocation_count(dbg, [count, version]);
            }
            &Call::GetRelocationInfo {
                dbg,
                index,
                link,
                count,
                entries,
            } => {
                self.relocations(dbg, [index, link, count, entries]);
            }
            &Call::ExprIntoBlock { expr, length } => self.block(expr, length),
            Call::AddFrameCie {
                dbg,
                code_align,
                data_align,
                return_register,
                augmentation,
                instructions,
                stray_length,
            } => {
                let (code, length) = match instructions {
                    Some(code) => (self.loans.lend(&code.0), code.0.len() as u64),
                    None => (ptr::null_mut(), *stray_length),
                };
                let value = invoke!(
                    self,
                    dwarf_add_frame_cie(
                        self.pass(dbg),
                        self.pass(augmentation),
                        *code_align,
                        *data_align as u8,
                        *return_register,
                        code.cast(),
                        length
                    )
                );
                self.out.record(&Event::Returned { value });
            }
            Call::Errmsg {
                code,
                function,
                line,
            } => self.errmsg(*code, function, *line),
            &Call::Seterrhand { dbg, handler } => self.set_handler(dbg, handler),
            Call::Seterrarg { dbg, errarg } => {
                // SAFETY: the handle is null or live, and the argument is only ever passed back.
                let previous =
                    unsafe { (self.functions.dwarf_seterrarg)(self.pass(dbg), opaque(*errarg)) };
                let value = previous.addr() as u64;
                self.out.record(&Event::Returned { value });
            }
            Call::PassErr { err } => self.err = *err,
            _ => self.make_plain(call),
        }
    }

    fn set_handler(&mut self, dbg: Ref<Dbg>, handler: Option<Handler>) {
        let (dbg, handler) = (self.handles.get(dbg).cast(), callbacks::handler(handler));
        // SAFETY: the handle is null or live.
        let previous = unsafe { (self.functions.dwarf_seterrhand)(dbg, handler) };
        match callbacks::identify(previous) {
            Ok(handler) => self.out.record(&Event::Previous { handler }),
            Err(breach) => self.breach(breach),
        }
    }

    fn errmsg(&mut self, code: Option<ErrorCode>, function: &CStr, line: i32) {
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

    fn finish(&mut self, producer: Option<Producer>) {
        if producer.as_ref().is_some_and(Producer::results_changed) {
            self.breach(Breach::ChangedResult);
        }
        let dbg = producer.map_or(ptr::null_mut(), |producer| producer.pointer);
        let value = invoke!(self, dwarf_producer_finish(dbg));
        self.out.record(&Event::Returned { value });
    }

    /// Finishes the producers that are left, and takes back the global handler.
    fn clean_up(mut self, linked: bool) {
        for producer in self.handles.take_producers() {
            if producer.finish {
                self.finish(Some(producer));
            } else if linked {
                // SAFETY: it is live. The reference may always be finished, so it never leaks.
                unsafe { (self.functions.dwarf_producer_finish)(producer.pointer, self.err()) };
            }
        }
        // SAFETY: a null producer stands for the global state.
        unsafe {
            (self.functions.dwarf_seterrhand)(ptr::null_mut(), None);
            (self.functions.dwarf_seterrarg)(ptr::null_mut(), ptr::null_mut());
        }
    }

    fn err(&mut self) -> *mut c::Dwarf_Error {
        match self.err {
            Output::Given => &raw mut self.error,
            Output::Null => ptr::null_mut(),
        }
    }

    /// Records what a call did besides returning, and takes back what it was lent.
    fn settle(&mut self) {
        for notice in callbacks::take_notices() {
            match notice {
                Notice::Event(event) => self.out.record(&event),
                Notice::Error(mut error, handler, errarg) => {
                    self.report(&mut error, Some(handler), errarg)
                }
            }
        }
        let c::Dwarf_Error {
            err_error,
            err_elferror,
            err_line,
            ..
        } = self.error;
        if [err_error, err_elferror, err_line] != [UNTOUCHED; 3] {
            let mut error = std::mem::replace(&mut self.error, untouched_error());
            self.report(&mut error, None, 0);
        }
        if !self.loans.reclaim() {
            self.breach(Breach::ChangedInput);
        }
    }

    fn breach(&mut self, breach: Breach) {
        self.out.record(&Event::Breach { breach });
    }
}

/// An error that shows whichever field a library leaves unwritten.
fn untouched_error() -> c::Dwarf_Error {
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
fn opaque(number: u64) -> *mut c_void {
    ptr::without_provenance_mut(number as usize)
}
