//! libunwind's remote unwinder, set up as well as it can be: the client searches a table in its
//! own memory and lends the descriptors, where libuwx's ABI has every word copied in.

use std::cell::Cell;
use std::ffi::{c_int, c_uint, c_void};
use std::path::Path;

use anyhow::Result;
use lockstep::uwx::libunwind::ACCESSORS;
use lockstep::uwx::libunwind::bindings::*;
use lockstep_uwx::Context;

use super::Walker;
use super::program::{FILLER, Program, context};

const UNW_CACHE_GLOBAL: c_uint = 1;
/// The program's words are served in the order of the host, which has this number in `endian.h`.
const BYTE_ORDER: c_int = if cfg!(target_endian = "big") {
    4321
} else {
    1234
};

pub struct Library {
    functions: Functions,
    set_caching_policy: unsafe extern "C" fn(unw_addr_space_t, c_uint) -> c_int,
}

impl Library {
    /// # Safety
    ///
    /// The file is libunwind for IA-64 targets.
    pub unsafe fn open(path: &Path) -> Result<Self> {
        // SAFETY: by the contract above. `functions` keeps the library loaded.
        unsafe {
            let library = libloading::Library::new(path)?;
            let set_caching_policy = *library.get("_Uia64_set_caching_policy")?;
            Ok(Self {
                set_caching_policy,
                functions: Functions::from_library(library)?,
            })
        }
    }
}

/// The argument of the accessors.
struct Remote<'a> {
    program: &'a Program,
    context: Cell<Context>,
}

pub struct Cursor<'a> {
    library: &'a Functions,
    space: unw_addr_space_t,
    remote: std::rc::Rc<Remote<'a>>,
    cursor: unw_cursor_t,
}

impl<'a> Cursor<'a> {
    pub fn new(library: &'a Library, program: &'a Program, cached: bool) -> Self {
        let mut accessors = unw_accessors_t {
            find_proc_info: Some(find_proc_info),
            access_mem: Some(access_mem),
            access_reg: Some(access_reg),
            access_fpreg: None,
            ..ACCESSORS
        };
        // SAFETY: libunwind copies the accessors, and the space is checked before it is used.
        let space = unsafe {
            let space = library
                .functions
                ._Uia64_create_addr_space(&mut accessors, BYTE_ORDER);
            assert!(!space.is_null());
            assert_eq!(
                (library.set_caching_policy)(space, if cached { UNW_CACHE_GLOBAL } else { 0 }),
                0
            );
            space
        };
        let remote = Remote {
            program,
            context: Cell::new(context(0)),
        };
        Self {
            library: &library.functions,
            space,
            remote: remote.into(),
            cursor: unw_cursor_t::default(),
        }
    }
}

impl Drop for Cursor<'_> {
    fn drop(&mut self) {
        // SAFETY: the space is live.
        unsafe { self.library._Uia64_destroy_addr_space(self.space) };
    }
}

impl Walker for Cursor<'_> {
    fn start(&mut self, context: Context) {
        self.remote.context.set(context);
        let remote = std::rc::Rc::as_ptr(&self.remote).cast_mut().cast();
        // SAFETY: the space is live, and the argument suits its accessors.
        let status = unsafe {
            self.library
                ._Uia64_init_remote(&mut self.cursor, self.space, remote)
        };
        assert_eq!(status, 0);
    }

    #[inline]
    fn step(&mut self) -> Option<u64> {
        let mut ip = 0;
        // SAFETY: the cursor has been started, and IP is one word.
        unsafe {
            match (self.library._Uia64_step)(&mut self.cursor) {
                1.. => {
                    (self.library._Uia64_get_reg)(&mut self.cursor, UNW_IA64_IP as c_int, &mut ip)
                }
                0 => return None,
                status => panic!("a step gave the status {status}"),
            }
        };
        Some(ip)
    }
}

unsafe extern "C" fn find_proc_info(
    _: unw_addr_space_t,
    ip: u64,
    info: *mut unw_proc_info_t,
    _: c_int,
    remote: *mut c_void,
) -> c_int {
    // SAFETY: libunwind passes the cursor's argument.
    let program = unsafe { (*remote.cast::<Remote<'_>>()).program };
    let index = program
        .functions
        .partition_point(|function| function.addresses.end <= ip);
    let Some(function) = program.functions.get(index) else {
        return -(UNW_ENOINFO as c_int);
    };
    let descriptors = &program.memory.text[function.descriptors.clone()];
    let found = unw_proc_info_t {
        start_ip: function.addresses.start,
        end_ip: function.addresses.end,
        format: UNW_INFO_FORMAT_TABLE as c_int,
        unwind_info_size: descriptors.len() as c_int,
        unwind_info: descriptors.as_ptr().cast_mut().cast(),
        ..unw_proc_info_t::default()
    };
    // SAFETY: libunwind passes an output, and only reads the descriptors.
    unsafe { *info = found };
    0
}

unsafe extern "C" fn access_mem(
    _: unw_addr_space_t,
    address: u64,
    value: *mut u64,
    _: c_int,
    remote: *mut c_void,
) -> c_int {
    // SAFETY: libunwind passes the cursor's argument, and an output.
    unsafe { *value = (*remote.cast::<Remote<'_>>()).program.memory.word(address) };
    0
}

unsafe extern "C" fn access_reg(
    _: unw_addr_space_t,
    number: unw_regnum_t,
    value: *mut u64,
    _: c_int,
    remote: *mut c_void,
) -> c_int {
    // SAFETY: libunwind passes the cursor's argument, and an output.
    unsafe {
        let context = (*remote.cast::<Remote<'_>>()).context.get();
        *value = match number as ia64_regnum_t {
            UNW_IA64_IP => context.ip,
            UNW_IA64_SP | 12 => context.sp,
            UNW_IA64_AR_BSP => context.bsp,
            // The whole frame is in memory.
            UNW_IA64_AR_BSPSTORE => context.bsp + 0x1000,
            UNW_IA64_CFM => context.cfm,
            _ => FILLER,
        };
    }
    0
}
