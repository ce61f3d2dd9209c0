//! The callbacks through which libunwind reads the emulated target.
//!
//! Each is given a [`Remote`] that outlives the call, and an output of its type. libunwind writes
//! to a target only when it is told to set a register, which the driver never does.

use std::cell::RefCell;
use std::ffi::{c_int, c_void};

use super::bindings::*;
use super::registers;
use crate::uwx::client::Client;
use crate::uwx::language::Reg;
use crate::uwx::target::Context;

/// More bytes than the registers of any frame take up in the backing store.
pub const FRAME_ROOM: u64 = 0x1000;

/// The callbacks.
pub const ACCESSORS: unw_accessors_t = unw_accessors_t {
    find_proc_info: Some(find_proc_info),
    put_unwind_info: Some(put_unwind_info),
    get_dyn_info_list_addr: Some(get_dyn_info_list_addr),
    access_mem: Some(access_mem),
    access_reg: Some(access_reg),
    access_fpreg: Some(access_fpreg),
    resume: None,
    get_proc_name: None,
};

/// What the callbacks work on.
pub struct Remote {
    client: Client,
    context: Context,
    /// Whether a cursor is being made.
    starting: bool,
    /// The descriptors that were last handed over.
    area: Vec<u8>,
}

/// A [`Remote`] that the driver and the callbacks take turns with.
pub struct Shared(Box<RefCell<Remote>>);

impl Shared {
    pub fn new(client: Client) -> Self {
        Self(Box::new(RefCell::new(Remote {
            client,
            context: Context {
                ip: 0,
                sp: 0,
                bsp: 0,
                cfm: 0,
            },
            starting: false,
            area: Vec::new(),
        })))
    }

    /// Lends the client, between calls of the library.
    pub fn client<T>(&self, lend: impl FnOnce(&mut Client) -> T) -> T {
        lend(&mut self.0.borrow_mut().client)
    }

    /// Gives `start` the argument for callbacks that serve a new first frame.
    pub fn start<T>(&self, context: Context, start: impl FnOnce(*mut c_void) -> T) -> T {
        self.0.borrow_mut().context = context;
        self.0.borrow_mut().starting = true;
        let result = start((&raw const *self.0).cast_mut().cast());
        self.0.borrow_mut().starting = false;
        result
    }
}

impl Remote {
    fn register(&self, register: Reg) -> [u64; 2] {
        let word = match register {
            Reg::IP => self.context.ip,
            Reg::SP => self.context.sp,
            Reg::BSP => self.context.bsp,
            Reg::CFM => self.context.cfm,
            // libunwind takes this for the end of what is in memory. The target has flushed all.
            Reg::BSPSTORE if self.starting => self.context.bsp.wrapping_add(FRAME_ROOM),
            _ if register == Reg::gr(0) => 0,
            _ => return self.client.target.register(register).0,
        };
        [word, 0]
    }

    /// libunwind's own search knows neither 32-bit tables nor the other byte order, so it is given
    /// the function. An address that has no entry gets no descriptors, which makes it a leaf.
    fn procedure(&mut self, ip: u64) -> Option<unw_proc_info_t> {
        self.client.target.module_at(ip)?;
        let Some(place) = self.client.place(ip) else {
            return Some(unw_proc_info_t::default());
        };
        let start_ip = ip.wrapping_sub(place.module.offset_of(ip) - place.function.start);
        self.area = place.area();
        Some(unw_proc_info_t {
            start_ip,
            end_ip: start_ip.wrapping_add(place.function.end - place.function.start),
            format: UNW_INFO_FORMAT_TABLE as c_int,
            unwind_info_size: self.area.len().try_into().ok()?,
            unwind_info: self.area.as_mut_ptr().cast(),
            ..unw_proc_info_t::default()
        })
    }
}

/// Fills an output with what `read` finds, or else returns the error.
///
/// # Safety
///
/// `remote` comes from a [`Shared`] that is alive, and `output` can be written.
unsafe fn serve<T>(
    remote: *mut c_void,
    output: *mut T,
    error: unw_error_t,
    read: impl FnOnce(&mut Remote) -> Option<T>,
) -> c_int {
    // SAFETY: by the contract above.
    let remote = unsafe { &*remote.cast::<RefCell<Remote>>() };
    let Some(value) = read(&mut remote.borrow_mut()) else {
        return -(error as c_int);
    };
    // SAFETY: by the contract above.
    unsafe { output.write(value) };
    0
}

unsafe extern "C" fn find_proc_info(
    _: unw_addr_space_t,
    ip: unw_word_t,
    info: *mut unw_proc_info_t,
    _need_descriptors: c_int,
    remote: *mut c_void,
) -> c_int {
    // SAFETY: libunwind passes the cursor's argument, and an output.
    unsafe { serve(remote, info, UNW_ENOINFO, |remote| remote.procedure(ip)) }
}

extern "C" fn put_unwind_info(_: unw_addr_space_t, _: *mut unw_proc_info_t, _: *mut c_void) {}

extern "C" fn get_dyn_info_list_addr(
    _: unw_addr_space_t,
    _: *mut unw_word_t,
    _: *mut c_void,
) -> c_int {
    -(UNW_ENOINFO as c_int)
}

unsafe extern "C" fn access_mem(
    _: unw_addr_space_t,
    address: unw_word_t,
    value: *mut unw_word_t,
    _write: c_int,
    remote: *mut c_void,
) -> c_int {
    let read = |remote: &mut Remote| Some(remote.client.target.word(address));
    // SAFETY: libunwind passes the cursor's argument, and an output.
    unsafe { serve(remote, value, UNW_EINVAL, read) }
}

unsafe extern "C" fn access_reg(
    _: unw_addr_space_t,
    number: unw_regnum_t,
    value: *mut unw_word_t,
    _write: c_int,
    remote: *mut c_void,
) -> c_int {
    let read = |remote: &mut Remote| match registers::is_nat(number) {
        true => Some(0),
        false => Some(remote.register(registers::register(number)?)[0]),
    };
    // SAFETY: libunwind passes the cursor's argument, and an output.
    unsafe { serve(remote, value, UNW_EBADREG, read) }
}

unsafe extern "C" fn access_fpreg(
    _: unw_addr_space_t,
    number: unw_regnum_t,
    value: *mut unw_fpreg_t,
    _write: c_int,
    remote: *mut c_void,
) -> c_int {
    let read = |remote: &mut Remote| Some(remote.register(registers::register(number)?));
    // SAFETY: libunwind passes the cursor's argument, and an output of two words.
    unsafe { serve(remote, value.cast(), UNW_EBADREG, read) }
}
