//! A library with the ABI of libuwx: ours or HP's.

use std::ffi::{c_char, c_int};

use lockstep::uwx::bindings::*;
use lockstep_uwx::{ByteOrder, Context, Width};

use super::Walker;
use super::program::{FILLER, Memory, Program};

pub struct Env<'a> {
    library: &'a Functions,
    env: *mut uwx_env,
}

impl<'a> Env<'a> {
    pub fn new(library: &'a Functions, program: &'a Program) -> Self {
        let token = (&raw const program.memory).expose_provenance() as isize;
        // SAFETY: the token suits the callbacks, and outlives the environment.
        unsafe {
            let env = library.uwx_init();
            library.uwx_set_remote(env, (program.memory.order == ByteOrder::Big).into());
            library.uwx_register_callbacks(env, token, Some(copy_in), Some(look_up));
            Self { library, env }
        }
    }

    /// Has the cache trusted. The library must be ours.
    pub fn trusting(self) -> Self {
        // SAFETY: our library made the environment.
        let status = unsafe { uwx_c::uwx_trust_cache(self.env.cast(), 1) };
        assert_eq!(status, UWX_OK);
        self
    }
}

impl Drop for Env<'_> {
    fn drop(&mut self) {
        // SAFETY: the environment is live.
        unsafe { self.library.uwx_free(self.env) };
    }
}

impl Walker for Env<'_> {
    fn start(&mut self, Context { ip, sp, bsp, cfm }: Context) {
        // SAFETY: the environment is live.
        unsafe { self.library.uwx_init_context(self.env, ip, sp, bsp, cfm) };
    }

    #[inline]
    fn step(&mut self) -> Option<u64> {
        let mut ip = 0;
        // SAFETY: the environment is live, and IP is one word.
        unsafe {
            match (self.library.uwx_step)(self.env) {
                UWX_OK => (self.library.uwx_get_reg)(self.env, UWX_REG_IP, &mut ip),
                UWX_BOTTOM => return None,
                status => panic!("a step gave the status {status}"),
            }
        };
        Some(ip)
    }
}

/// # Safety
///
/// `token` comes from [`Env::new`].
unsafe fn memory<'a>(token: isize) -> &'a Memory {
    // SAFETY: by the contract above.
    unsafe { &*std::ptr::with_exposed_provenance(token as usize) }
}

unsafe extern "C" fn copy_in(
    request: c_int,
    to: *mut c_char,
    from: u64,
    length: c_int,
    token: isize,
) -> c_int {
    // SAFETY: the library passes its token, and room for `length` bytes.
    unsafe {
        let memory = memory(token);
        let copied = match (request, length) {
            (UWX_COPYIN_UINFO, 8) => memory.bytes::<8>(from).map(|bytes| *to.cast() = bytes),
            (UWX_COPYIN_UINFO, 4) => memory.bytes::<4>(from).map(|bytes| *to.cast() = bytes),
            (_, 8) => Some(memory.word(from).to_ne_bytes()).map(|bytes| *to.cast() = bytes),
            (_, 16) => Some([FILLER.to_ne_bytes(); 2]).map(|bytes| *to.cast() = bytes),
            _ => None,
        };
        copied.map_or(0, |()| length)
    }
}

unsafe extern "C" fn look_up(request: c_int, _: u64, token: isize, vector: *mut *mut u64) -> c_int {
    if request != UWX_LKUP_LOOKUP {
        return UWX_LKUP_NOTFOUND;
    }
    // SAFETY: the library passes its token, and a vector with room for 20 words.
    unsafe {
        let table = memory(token).table;
        *(*vector).cast() = [
            [UWX_KEY_TBASE as u64, table.text_base],
            [
                UWX_KEY_UFLAGS as u64,
                u64::from(table.width == Width::Bits32) << 63,
            ],
            [UWX_KEY_USTART as u64, table.start],
            [UWX_KEY_UEND as u64, table.end],
            [UWX_KEY_END as u64, 0],
        ];
    }
    UWX_LKUP_UTABLE
}
