//! The functions that a library calls back. The section callback is given no context, so they
//! reach the driver through its thread.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int};
use std::{mem, ptr};

use super::results::Lasting;
use crate::dwarf::bindings as c;
use crate::dwarf::{Breach, Event, Handler, Pointer, section_index, section_symbol};

/// The callback of `dwarf_producer_init`.
pub(super) const NARROW: c::Dwarf_Callback_Func = Some(on_section::<c_int>);
/// The callback of `dwarf_producer_init_b`.
pub(super) const WIDE: c::Dwarf_Callback_Func_b = Some(on_section::<u64>);

/// A static, so that each handler has one address to be known by.
static HANDLERS: [(Handler, unsafe extern "C" fn(c::Dwarf_Error, c::Dwarf_Ptr)); 2] = [
    (Handler::A, on_error::<true>),
    (Handler::B, on_error::<false>),
];

type NewDie = unsafe extern "C" fn(
    c::Dwarf_P_Debug,
    c::Dwarf_Tag,
    c::Dwarf_P_Die,
    c::Dwarf_P_Die,
    c::Dwarf_P_Die,
    c::Dwarf_P_Die,
    *mut c::Dwarf_Error,
) -> c::Dwarf_P_Die;

/// What a callback has for the driver.
pub(super) enum Notice {
    Event(Event),
    /// A handler got this error and this argument.
    Error(Box<c::Dwarf_Error>, Handler, u64),
}

#[derive(Default)]
struct Mailbox {
    indices: Vec<i32>,
    symbols: Vec<Option<u64>>,
    reenter: Option<(NewDie, c::Dwarf_P_Debug)>,
    /// The name of each section so far.
    names: Vec<Lasting>,
    notices: Vec<Notice>,
}

thread_local! {
    static MAILBOX: RefCell<Mailbox> = RefCell::default();
}

/// Tells the section callback what to answer, and what to call meanwhile.
pub(super) fn prepare(
    indices: &[i32],
    symbols: &[Option<u64>],
    reenter: Option<(NewDie, c::Dwarf_P_Debug)>,
) {
    let (indices, symbols) = (indices.to_vec(), symbols.to_vec());
    MAILBOX.set(Mailbox {
        indices,
        symbols,
        reenter,
        ..Mailbox::default()
    });
}

pub(super) fn take_notices() -> Vec<Notice> {
    MAILBOX.with_borrow_mut(|mailbox| mem::take(&mut mailbox.notices))
}

pub(super) fn take_names() -> Vec<Lasting> {
    MAILBOX.with_borrow_mut(|mailbox| mem::take(&mut mailbox.names))
}

pub(super) fn handler(wanted: Option<Handler>) -> c::Dwarf_Handler {
    let found = HANDLERS.iter().find(|(name, _)| Some(*name) == wanted);
    found.map(|&(_, function)| function)
}

pub(super) fn identify(handler: c::Dwarf_Handler) -> Result<Option<Handler>, Breach> {
    let name_of = |function| {
        let found = HANDLERS
            .iter()
            .find(|ours| ptr::fn_addr_eq(ours.1, function));
        found.map(|&(name, _)| name).ok_or(Breach::UnknownHandler)
    };
    handler.map(name_of).transpose()
}

fn notify(notice: Notice) {
    MAILBOX.with_borrow_mut(|mailbox| mailbox.notices.push(notice));
}

fn breach(breach: Breach) {
    notify(Notice::Event(Event::Breach { breach }));
}

extern "C" fn on_error<const A: bool>(error: c::Dwarf_Error, errarg: c::Dwarf_Ptr) {
    let handler = if A { Handler::A } else { Handler::B };
    notify(Notice::Error(
        Box::new(error),
        handler,
        errarg.addr() as u64,
    ));
}

/// The type in which a callback stores its symbol.
pub(in crate::dwarf) trait Symbol: Copy {
    fn from_bits(bits: u64) -> Self;
    fn bits(self) -> u64;
}

impl Symbol for c_int {
    fn from_bits(bits: u64) -> Self {
        bits as Self
    }

    fn bits(self) -> u64 {
        self as u64
    }
}

impl Symbol for u64 {
    fn from_bits(bits: u64) -> Self {
        bits
    }

    fn bits(self) -> u64 {
        self
    }
}

/// # Safety
///
/// `name` is null or a C string, and the other pointers are null or point to variables.
pub(in crate::dwarf) unsafe extern "C" fn on_section<S: Symbol>(
    name: *mut c_char,
    size: c_int,
    kind: u64,
    flags: u64,
    link: u64,
    info: u64,
    symbol: *mut S,
    error: *mut c_int,
) -> c_int {
    // SAFETY: by the contract above.
    let (false, Some(symbol), Some(error)) =
        (unsafe { (name.is_null(), symbol.as_mut(), error.as_mut()) })
    else {
        breach(Breach::NullPointer);
        return -1;
    };
    // SAFETY: by the contract above.
    let text: CString = unsafe { CStr::from_ptr(name) }.into();
    let (index, stored, reenter) = MAILBOX.with_borrow_mut(|mailbox| {
        let nth = mailbox.names.len();
        let index = section_index(&mailbox.indices, nth);
        let name = Lasting::Bytes(name.cast(), text.as_bytes_with_nul().into());
        mailbox.names.push(name);
        (
            index,
            section_symbol(&mailbox.symbols, nth),
            mailbox.reenter,
        )
    });
    *symbol = stored.map_or(*symbol, S::from_bits);
    // Only the result says whether the callback failed.
    *error = 1;
    notify(Notice::Event(Event::Callback {
        name: text,
        size,
        kind,
        index,
        symbol: symbol.bits(),
        flags,
        link,
        info,
    }));

    if let Some((new_die, dbg)) = reenter {
        let (tag, none) = (gimli::DW_TAG_base_type.0.into(), ptr::null_mut());
        // SAFETY: the producer that is calling back is live.
        let null = unsafe { new_die(dbg, tag, none, none, none, none, ptr::null_mut()) }.is_null();
        let pointer = if null { Pointer::Null } else { Pointer::New };
        notify(Notice::Event(Event::Pointer { pointer }));
    }
    index
}
