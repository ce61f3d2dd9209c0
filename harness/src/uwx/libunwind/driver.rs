//! Makes a scenario's steps and queries on libunwind.

use std::cell::RefCell;
use std::ffi::c_int;

use anyhow::{Context as _, ensure};

use super::accessors::{ACCESSORS, Shared};
use super::bindings::*;
use super::{dialect, registers};
use crate::transcript::Recorder;
use crate::uwx::client::Client;
use crate::uwx::driver::{Frames, Observer};
use crate::uwx::language::{Event, Location, Outcome, Reg, Statement, Status, Value};
use crate::uwx::target::Context;

/// Finds the entry points, or says why the library cannot be driven.
pub fn open(library: libloading::Library) -> anyhow::Result<Functions> {
    // SAFETY: a library that exports these names has the signatures of `libunwind-ia64.h`.
    let library = unsafe { Functions::from_library(library) };
    let library = library.context("it is only a part of libunwind")?;
    ensure!(
        [false, true].map(|big_endian| Space::new(&library, big_endian).is_some()) == [true; 2],
        "this libunwind refuses a byte order; build it with ci/build-libunwind"
    );
    Ok(library)
}

/// Runs the stops of a scenario, with their steps and their queries about registers.
pub fn run(library: &Functions, statements: &[Statement], recorder: &mut Recorder<'_, Event>) {
    let remote = Shared::new(Client::new(statements));
    let mut cursor = None;
    for (index, statement) in statements.iter().enumerate() {
        if let Some(context) = remote.client(|client| client.apply(index, statement)) {
            cursor = (Cursor::new(library, &remote, context))
                .inspect_err(|&status| recorder.record(&Event::Returned { status }))
                .ok();
        } else if let (Statement::Call(call), Some(cursor)) = (statement, &mut cursor) {
            cursor.visit(call, &mut |event| {
                if let Some(event) = dialect::reduce(event) {
                    recorder.record(&event);
                }
            });
        }
        recorder.end_statement();
    }
}

/// An address space of libunwind.
struct Space<'a> {
    library: &'a Functions,
    handle: unw_addr_space_t,
}

impl<'a> Space<'a> {
    fn new(library: &'a Functions, big_endian: bool) -> Option<Self> {
        // The numbers are those of `endian.h`.
        let (mut accessors, order) = (ACCESSORS, if big_endian { 4321 } else { 1234 });
        // SAFETY: libunwind copies the accessors.
        let handle = unsafe { library._Uia64_create_addr_space(&mut accessors, order) };
        (!handle.is_null()).then(|| Self { library, handle })
    }
}

impl Drop for Space<'_> {
    fn drop(&mut self) {
        // SAFETY: the space is live, and its one cursor goes with it.
        unsafe { self.library._Uia64_destroy_addr_space(self.handle) };
    }
}

/// One walk. Its space and the callbacks' argument live as long as it does.
struct Cursor<'a> {
    space: Space<'a>,
    state: Box<RefCell<unw_cursor_t>>,
}

impl<'a> Cursor<'a> {
    fn new(library: &'a Functions, remote: &'a Shared, context: Context) -> Result<Self, Status> {
        let big_endian = remote.client(|client| client.target.big_endian);
        let space = Space::new(library, big_endian).ok_or(Status::NOMEM)?;
        let state = Box::<RefCell<_>>::default();
        // SAFETY: the cursor is an output, the space is live, and the argument suits its accessors.
        let result = remote.start(context, |argument| unsafe {
            library._Uia64_init_remote(state.as_ptr(), space.handle, argument)
        });
        match status(result) {
            Status::OK => Ok(Self { space, state }),
            failure => Err(failure),
        }
    }

    /// Calls a function that fills an output for the register with this number.
    fn read<T: Default>(
        &self,
        function: unsafe extern "C" fn(*mut unw_cursor_t, c_int, *mut T) -> c_int,
        number: Option<unw_regnum_t>,
    ) -> (Status, T) {
        let mut output = T::default();
        // SAFETY: the cursor has been started, and the output has the function's type.
        let call = |number| unsafe { function(self.state.as_ptr(), number, &mut output) };
        (number.map(call).map_or(Status::BADREGID, status), output)
    }

    /// The kind of a register's place, and that place as an address and as a register's number.
    fn place(&self, number: Option<unw_regnum_t>) -> (Status, (unw_save_loc_type, u64, c_int)) {
        let (status, place) = self.read(self.space.library._Uia64_get_save_loc, number);
        // SAFETY: the output began as zeros, and any bytes are an address or a number.
        let (address, number) = unsafe { (place.u.addr, place.u.regnum) };
        (status, (place.type_, address, number))
    }
}

impl Frames for Cursor<'_> {
    fn step(&mut self, observe: Observer<'_>) -> Status {
        // libunwind moves even if it finds no caller. A cursor may be copied.
        let before = *self.state.get_mut();
        // SAFETY: the cursor has been started.
        let status = match unsafe { self.space.library._Uia64_step(self.state.as_ptr()) } {
            0 => Status::BOTTOM,
            result => status(result),
        };
        if status != Status::OK {
            *self.state.get_mut() = before;
        }
        observe(Event::Stepped { status });
        status
    }

    fn value(&self, register: Reg, _: Observer<'_>) -> Outcome<Value> {
        let (library, number) = (self.space.library, registers::number(register));
        if register.is_float() {
            let (status, value) = self.read(library._Uia64_get_fpreg, number);
            // SAFETY: any bytes are two words.
            Outcome::of(status, || Value(unsafe { value.raw.bits }))
        } else {
            let (status, value) = self.read(library._Uia64_get_reg, number);
            Outcome::of(status, || value.into())
        }
    }

    fn nat(&self, register: Reg, _: Observer<'_>) -> Outcome<i32> {
        let number = registers::nat_number(register);
        // The target does not say what the first frame's bits are, and libuwx's ABI refuses them.
        let (_, (kind, _, home)) = self.place(number);
        let number = number.filter(|_| kind != UNW_SLT_REG || !registers::is_nat(home));
        let (status, nat) = self.read(self.space.library._Uia64_get_reg, number);
        Outcome::of(status, || nat.try_into().unwrap_or(-1))
    }

    fn location(&self, register: Reg, _: Observer<'_>) -> Outcome<Location> {
        let (status, (kind, address, number)) = self.place(registers::number(register));
        Outcome::of(status, || match kind {
            UNW_SLT_NONE => Location::NONE,
            UNW_SLT_MEMORY => Location::stack(address),
            _ => Location::register(registers::register(number).unwrap_or(Reg(-1))),
        })
    }
}

/// The nearest status to what a function of libunwind returned.
fn status(result: c_int) -> Status {
    match result.unsigned_abs() {
        _ if result >= 0 => Status::OK,
        UNW_ENOINFO => Status::IPNOTFOUND,
        UNW_ENOMEM => Status::NOMEM,
        UNW_EBADREG => Status::BADREGID,
        _ => Status::CANTUNWIND,
    }
}
