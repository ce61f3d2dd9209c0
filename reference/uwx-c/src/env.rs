//! Environments: making them, setting them up and freeing them.

use crate::allocator::ClientAllocator;
use crate::callbacks::Callbacks;
use crate::constants::*;
use crate::convert::Status;
use lockstep_uwx::allocator_api2::boxed::Box;
use lockstep_uwx::{ByteOrder, CachePolicy};
use std::cell::RefCell;
use std::ffi::c_int;
use std::ptr;

pub(crate) type Unwinder = lockstep_uwx::Unwinder<Callbacks, ClientAllocator>;

/// `struct uwx_env`.
pub struct Env {
    pub(crate) allocator: ClientAllocator,
    /// In a cell, since a callback can get hold of the environment that is calling it.
    unwinder: RefCell<Unwinder>,
}

impl Env {
    /// Runs `action`, unless this is a call from one of the environment's own callbacks.
    #[inline(always)]
    pub(crate) fn with<R>(
        &self,
        action: impl FnOnce(&mut Unwinder) -> Result<R, Status>,
    ) -> Result<R, Status> {
        action(
            &mut *self
                .unwinder
                .try_borrow_mut()
                .map_err(|_| Status(UWX_ERR_NOENV))?,
        )
    }
}

/// Runs `action` on `env`, and returns its status.
///
/// # Safety
///
/// `env` is [valid](crate#safety).
#[inline(always)]
pub(crate) unsafe fn share(
    env: *mut Env,
    action: impl FnOnce(&Env) -> Result<(), Status>,
) -> c_int {
    // SAFETY: the caller's promise. The reference is shared, so callbacks may make others.
    match unsafe { env.as_ref() }.map(action) {
        Some(Ok(())) => UWX_OK,
        Some(Err(Status(status))) => status,
        None => UWX_ERR_NOENV,
    }
}

/// Runs `action` on the unwinder of `env`, and returns its status.
///
/// # Safety
///
/// `env` is [valid](crate#safety).
#[inline(always)]
pub(crate) unsafe fn enter(
    env: *mut Env,
    action: impl FnOnce(&mut Unwinder) -> Result<(), Status>,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { share(env, |env| env.with(action)) }
}

/// Like [`enter`], for an action that cannot fail.
///
/// # Safety
///
/// `env` is [valid](crate#safety).
#[inline(always)]
pub(crate) unsafe fn change(env: *mut Env, action: impl FnOnce(&mut Unwinder)) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        enter(env, |unwinder| {
            action(unwinder);
            Ok(())
        })
    }
}

/// Sets the allocator of environments that are made from now on.
///
/// # Safety
///
/// Each function is null or behaves like `malloc` or `free`, and they belong together.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uwx_register_alloc_cb(
    alloc: Option<alloc_cb>,
    free: Option<free_cb>,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { ClientAllocator::register(alloc, free) };
    UWX_OK
}

/// Makes an environment, or returns null without memory.
#[unsafe(no_mangle)]
pub extern "C" fn uwx_init() -> *mut Env {
    let allocator = ClientAllocator::registered();
    let Ok(mut unwinder) = Callbacks::new(allocator)
        .and_then(|target| Unwinder::new_in(target, ByteOrder::NATIVE, allocator))
    else {
        return ptr::null_mut();
    };
    unwinder.allow_stale_scratch();
    let env = Env {
        allocator,
        unwinder: RefCell::new(unwinder),
    };
    Box::try_new_in(env, allocator).map_or(ptr::null_mut(), Box::into_raw)
}

/// Frees an environment, or does nothing with null.
///
/// # Safety
///
/// `env` is [valid](crate#safety), and is not used afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uwx_free(env: *mut Env) -> c_int {
    if env.is_null() {
        return UWX_OK;
    }
    // SAFETY: the caller's promise.
    let status = unsafe { change(env, |_| ()) };
    if status == UWX_OK {
        // SAFETY: `uwx_init` made this box, and no call is using it.
        drop(unsafe { Box::from_raw_in(env, (*env).allocator) });
    }
    status
}

/// Leaves local mode, and sets the byte order of the target.
///
/// # Safety
///
/// `env` is [valid](crate#safety).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uwx_set_remote(env: *mut Env, is_big_endian_target: c_int) -> c_int {
    let order = if is_big_endian_target == 0 {
        ByteOrder::Little
    } else {
        ByteOrder::Big
    };
    // SAFETY: the caller's promise.
    unsafe {
        change(env, |unwinder| {
            unwinder.target_mut().leave_local_mode();
            unwinder.set_byte_order(order);
            unwinder.flush_cache();
        })
    }
}

/// Makes steps ignore floating-point registers.
///
/// # Safety
///
/// `env` is [valid](crate#safety).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uwx_set_nofr(env: *mut Env) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { change(env, Unwinder::ignore_floats) }
}

/// Sets the callbacks, and the token that they are given.
///
/// # Safety
///
/// `env` is [valid](crate#safety). Each callback is null or does what `uwx.h` says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uwx_register_callbacks(
    env: *mut Env,
    tok: isize,
    copyin: Option<copyin_cb>,
    lookupip: Option<lookupip_cb>,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        change(env, |unwinder| {
            unwinder.target_mut().connect(tok, copyin, lookupip);
            unwinder.flush_cache();
        })
    }
}

/// Chooses whether cached results are trusted until the next flush. See `uwx_cache.h`.
///
/// # Safety
///
/// `env` is [valid](crate#safety).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uwx_trust_cache(env: *mut Env, trust: c_int) -> c_int {
    let policy = if trust == 0 {
        CachePolicy::CheckEachWalk
    } else {
        CachePolicy::TrustUntilFlush
    };
    // SAFETY: the caller's promise.
    unsafe { change(env, |unwinder| unwinder.set_cache_policy(policy)) }
}

/// Says that unwind data may have changed. See `uwx_cache.h`.
///
/// # Safety
///
/// `env` is [valid](crate#safety).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uwx_flush_cache(env: *mut Env) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { change(env, Unwinder::flush_cache) }
}
