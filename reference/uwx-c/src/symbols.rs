//! The names of functions and modules.

use crate::convert::{store, string};
use crate::env::{Env, enter, share};
use crate::symbol_cache::SymbolCache;
use lockstep_uwx::Error;
use std::ffi::{CStr, c_char, c_int};

/// Finds the address of the current frame's function.
///
/// # Safety
///
/// `env` and the output are [valid](crate#safety).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uwx_get_funcstart(env: *mut Env, funcstart: *mut u64) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        enter(env, |unwinder| {
            store(funcstart, unwinder.function_start()?);
            Ok(())
        })
    }
}

/// Finds the name and text base of the current frame's module.
///
/// # Safety
///
/// `env` and the outputs are [valid](crate#safety).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uwx_get_module_info(
    env: *mut Env,
    modp: *mut *mut c_char,
    text_base: *mut u64,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        enter(env, |unwinder| {
            let module = unwinder.module()?;
            store(modp, string(module.name));
            store(text_base, module.text_base);
            Ok(())
        })
    }
}

/// Finds the names of the current frame's module and function, and the offset of IP.
///
/// # Safety
///
/// `env` and the outputs are [valid](crate#safety).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uwx_get_sym_info(
    env: *mut Env,
    modp: *mut *mut c_char,
    symp: *mut *mut c_char,
    offsetp: *mut u64,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        enter(env, |unwinder| {
            let symbol = unwinder.symbol()?;
            store(modp, string(symbol.module));
            store(symp, string(symbol.function));
            store(offsetp, symbol.offset.unwrap_or(u64::MAX));
            Ok(())
        })
    }
}

/// Finds the symbol at or before an offset in the text segment of an ELF file.
///
/// # Safety
///
/// `env` and the outputs are [valid](crate#safety). `module` is null or a string. `cachep` is
/// null, or points to null or to a cache from this function that nothing else is using.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uwx_find_symbol(
    env: *mut Env,
    cachep: *mut *mut SymbolCache,
    module: *mut c_char,
    relip: u64,
    symp: *mut *mut c_char,
    offsetp: *mut u64,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        share(env, |env| {
            let mut temporary = SymbolCache::new(env.allocator);
            let cache = match cachep.as_mut() {
                Some(cache) => {
                    if cache.is_null() {
                        *cache = temporary.into_raw()?;
                    }
                    &mut **cache
                }
                None => &mut temporary,
            };
            if module.is_null() {
                return Err(Error::NoSymbols.into());
            }
            let symbol = cache.find(CStr::from_ptr(module), relip)?;
            let name = if cachep.is_null() {
                env.with(|unwinder| Ok(string(Some(unwinder.keep_name(symbol.name)?))))?
            } else {
                string(Some(symbol.name))
            };
            store(symp, name);
            store(offsetp, symbol.distance);
            Ok(())
        })
    }
}

/// Frees a symbol cache, or does nothing with null.
///
/// # Safety
///
/// `symbol_cache` is null or came from [`uwx_find_symbol`], and is not used afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uwx_release_symbol_cache(_env: *mut Env, symbol_cache: *mut SymbolCache) {
    if !symbol_cache.is_null() {
        // SAFETY: the caller's promise.
        unsafe { SymbolCache::free(symbol_cache) };
    }
}
