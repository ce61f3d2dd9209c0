//! Walking a stack, and the registers of the current frame.

use crate::constants::*;
use crate::convert::{Status, disposition, register, store};
use crate::env::{Env, Unwinder, change, enter};
use lockstep_uwx::{Context, Register, Step};
use std::ffi::c_int;

/// Starts a walk.
///
/// # Safety
///
/// `env` is [valid](crate#safety).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uwx_init_context(
    env: *mut Env,
    ip: u64,
    sp: u64,
    bsp: u64,
    cfm: u64,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { change(env, |unwinder| unwinder.start(Context { ip, sp, bsp, cfm })) }
}

/// Sets a register of the current frame.
///
/// # Safety
///
/// `env` is [valid](crate#safety).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uwx_set_reg(env: *mut Env, regid: c_int, val: u64) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        enter(env, |unwinder| {
            Ok(unwinder.set_register(register(regid)?, val)?)
        })
    }
}

/// Sets a floating-point register of the current frame.
///
/// # Safety
///
/// `env` is [valid](crate#safety), and `val` is null or points to 16 bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uwx_set_fr(env: *mut Env, regid: c_int, val: *mut u64) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        enter(env, |unwinder| {
            if val.is_null() {
                return Err(Status(UWX_ERR_BADREGID));
            }
            Ok(unwinder
                .set_float_register(register(regid)?, val.cast::<[u64; 2]>().read_unaligned())?)
        })
    }
}

/// Makes every register its own spill location.
///
/// # Safety
///
/// `env` is [valid](crate#safety).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uwx_init_history(env: *mut Env) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { change(env, Unwinder::reset_locations) }
}

/// Moves to the caller's frame.
///
/// # Safety
///
/// `env` is [valid](crate#safety).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uwx_step(env: *mut Env) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        enter(env, |unwinder| match unwinder.step()? {
            Step::Caller => Ok(()),
            Step::Bottom => Err(Status(UWX_BOTTOM)),
        })
    }
}

/// Reads a register of the current frame: 16 bytes for a floating-point one, otherwise 8.
///
/// # Safety
///
/// `env` and the output are [valid](crate#safety).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uwx_get_reg(env: *mut Env, regid: c_int, valp: *mut u64) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        enter(env, |unwinder| {
            let register = register(regid)?;
            match unwinder.known_register(register) {
                Some(value) => store(valp, value),
                None => read_register(unwinder, register, valp)?,
            }
            Ok(())
        })
    }
}

/// The rest of [`uwx_get_reg`], kept apart so that reading IP takes no stack frame to speak of.
///
/// # Safety
///
/// The output is [valid](crate#safety).
#[cold]
#[inline(never)]
unsafe fn read_register(
    unwinder: &mut Unwinder,
    register: Register,
    valp: *mut u64,
) -> Result<(), Status> {
    // SAFETY: the caller's promise.
    unsafe {
        if register.is_float() {
            store(valp.cast(), unwinder.float_register(register)?);
        } else {
            store(valp, unwinder.register(register)?);
        }
    }
    Ok(())
}

/// Reads the NaT bit of a general register of the current frame.
///
/// # Safety
///
/// `env` and the output are [valid](crate#safety).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uwx_get_nat(env: *mut Env, regid: c_int, natp: *mut c_int) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        enter(env, |unwinder| {
            store(natp, unwinder.nat(register(regid)?)?.into());
            Ok(())
        })
    }
}

/// Finds where the current frame's value of a register lives.
///
/// # Safety
///
/// `env` and the output are [valid](crate#safety).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uwx_get_spill_loc(env: *mut Env, regid: c_int, dispp: *mut u64) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        enter(env, |unwinder| {
            store(dispp, disposition(unwinder.location(register(regid)?)?));
            Ok(())
        })
    }
}

/// Returns the code of the ABI frame that was last met, or 0 after an ordinary frame.
///
/// # Safety
///
/// `env` is [valid](crate#safety).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uwx_get_abi_context_code(env: *mut Env) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { enter(env, |unwinder| Err(Status(unwinder.abi_code() as c_int))) }
}

/// Moves a backing store address by `nslots` registers.
#[unsafe(no_mangle)]
pub extern "C" fn uwx_add_to_bsp(bsp: u64, nslots: c_int) -> u64 {
    lockstep_uwx::add_to_bsp(bsp, nslots)
}
