//! Makes a scenario's calls on one library, and records what comes back.

mod arguments;
mod callbacks;
mod errors;
mod handles;
mod results;

use std::ptr;
use std::sync::{Mutex, PoisonError};

use super::bindings as c;
use super::library::Abi;
use super::prototypes::prototypes;
use super::sgi::abi as sgi;
use super::targets::Targets;
use super::{Breach, Call, Dwarf, Event, Library, Output, Pointer};
use crate::Scenario;
use crate::transcript::Recorder;
use arguments::Loans;
use callbacks::Notice;
pub(super) use callbacks::on_section;
use errors::{opaque, untouched_error};
use handles::{Handles, Producer};

/// A library has one global error handler, so only one scenario runs at a time.
static RUNNING: Mutex<()> = Mutex::new(());

pub(super) fn run(library: &Library, scenario: &Scenario<Dwarf>, out: &mut Recorder<'_, Event>) {
    let _alone = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
    let translated = matches!(library.abi, Abi::Sgi(_)).then(|| super::sgi::translate(scenario));
    if translated.is_some() {
        out.record(&Event::Sgi {});
    }
    let scenario = translated.as_ref().unwrap_or(scenario);
    let mut driver = Driver {
        abi: &library.abi,
        targets: Targets::survey(scenario),
        sgi_error: ptr::null_mut(),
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
    abi: &'a Abi,
    targets: Targets,
    out: &'a mut Recorder<'out, Event>,
    handles: Handles,
    loans: Loans<'a>,
    error: c::Dwarf_Error,
    /// Whether calls are given `error`.
    err: Output,
    /// What SGI's library is always given, since it aborts on an error that it cannot report.
    sgi_error: sgi::Error,
}

/// Calls a function whose last parameter is `err`, and records the errors and callbacks.
macro_rules! invoke {
    ($driver:expr, $function:ident($($argument:expr),*)) => {{
        // SAFETY: every handle is null or live, and every other pointer is null or points to
        // what the prototype asks for until `settle`.
        let result = unsafe {
            match $driver.abi {
                $crate::dwarf::library::Abi::Ours(ours) => (ours.$function)($($argument,)* $driver.err()),
                $crate::dwarf::library::Abi::Sgi(theirs) => $crate::dwarf::sgi::abi::Returned::in_our_abi(
                    (theirs.$function)($($argument,)* &raw mut $driver.sgi_error),
                ),
            }
        };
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
                let made = match (self.abi, call) {
                    (Abi::Sgi(theirs), _) => {
                        let isa = self.targets.isa(dbg, flags);
                        theirs.init(flags, isa, &mut self.sgi_error)
                    }
                    // SAFETY: the functions are ours, and the argument is only ever passed back.
                    (Abi::Ours(ours), Call::ProducerInit { .. }) => unsafe {
                        let callback = callbacks::NARROW.filter(|_| callback);
                        (ours.dwarf_producer_init)(flags.0, callback, handler, errarg, self.err())
                    },
                    // SAFETY: the same.
                    (Abi::Ours(ours), _) => unsafe {
                        let callback = callbacks::WIDE.filter(|_| callback);
                        (ours.dwarf_producer_init_b)(flags.0, callback, handler, errarg, self.err())
                    },
                };
                self.settle();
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
                let reenter = self
                    .ours()
                    .filter(|_| *reenter)
                    .map(|ours| (ours.dwarf_new_die, pointer));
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
                let reset = match self.abi {
                    Abi::Ours(ours) => ours.dwarf_reset_section_bytes,
                    Abi::Sgi(theirs) => theirs.dwarf_reset_section_bytes,
                };
                // SAFETY: the handle is null or live.
                unsafe { reset(self.pass(dbg)) };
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
            &Call::Seterrarg { dbg, errarg } => self.set_errarg(dbg, errarg),
            Call::PassErr { err } => self.err = *err,
            _ => self.make_plain(call),
        }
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
            } else if let Some(ours) = self.ours().filter(|_| linked) {
                // SAFETY: it is live. The reference may always be finished, so it never leaks.
                unsafe { (ours.dwarf_producer_finish)(producer.pointer, self.err()) };
            }
        }
        self.reset_global_handler();
    }

    /// The functions, unless the library has SGI's ABI.
    fn ours(&self) -> Option<&'a c::Functions> {
        match self.abi {
            Abi::Ours(ours) => Some(ours),
            Abi::Sgi(_) => None,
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
        self.collect_error();
        if !self.loans.reclaim() {
            self.breach(Breach::ChangedInput);
        }
    }

    fn breach(&mut self, breach: Breach) {
        self.out.record(&Event::Breach { breach });
    }
}
