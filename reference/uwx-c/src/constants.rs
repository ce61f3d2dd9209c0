//! The constants and callback types of `uwx.h`, which documents them.

#![allow(missing_docs, non_camel_case_types)]

use std::ffi::{c_char, c_int, c_void};

pub type alloc_cb = unsafe extern "C" fn(size: usize) -> *mut c_void;
pub type free_cb = unsafe extern "C" fn(ptr: *mut c_void);
pub type copyin_cb = unsafe extern "C" fn(
    request: c_int,
    loc: *mut c_char,
    rem: u64,
    len: c_int,
    tok: isize,
) -> c_int;
pub type lookupip_cb =
    unsafe extern "C" fn(request: c_int, ip: u64, tok: isize, vecp: *mut *mut u64) -> c_int;

pub const UWX_VERSION: u64 = 3;

pub const UWX_OK: c_int = 0;
pub const UWX_BOTTOM: c_int = 1;
pub const UWX_ABI_FRAME: c_int = 2;
pub const UWX_ERR_NOENV: c_int = -1;
pub const UWX_ERR_IPNOTFOUND: c_int = -2;
pub const UWX_ERR_LOOKUPERR: c_int = -3;
pub const UWX_ERR_BADKEY: c_int = -4;
pub const UWX_ERR_COPYIN_UTBL: c_int = -5;
pub const UWX_ERR_COPYIN_UINFO: c_int = -6;
pub const UWX_ERR_COPYIN_MSTK: c_int = -7;
pub const UWX_ERR_COPYIN_RSTK: c_int = -8;
pub const UWX_ERR_COPYIN_REG: c_int = -9;
pub const UWX_ERR_NOUENTRY: c_int = -10;
pub const UWX_ERR_BADUDESC: c_int = -12;
pub const UWX_ERR_NOMEM: c_int = -13;
pub const UWX_ERR_PROLOG_UF: c_int = -14;
pub const UWX_ERR_UNDEFLABEL: c_int = -15;
pub const UWX_ERR_BADREGID: c_int = -16;
pub const UWX_ERR_CANTUNWIND: c_int = -17;
pub const UWX_ERR_NOCALLBACKS: c_int = -18;
pub const UWX_ERR_NOCONTEXT: c_int = -19;
pub const UWX_ERR_NOSYM: c_int = -21;

pub const UWX_COPYIN_UINFO: c_int = 1;
pub const UWX_COPYIN_MSTACK: c_int = 2;
pub const UWX_COPYIN_RSTACK: c_int = 3;
pub const UWX_COPYIN_REG: c_int = 4;

pub const UWX_LKUP_LOOKUP: c_int = 1;
pub const UWX_LKUP_FREE: c_int = 2;
pub const UWX_LKUP_SYMBOLS: c_int = 3;
pub const UWX_LKUP_MODULE: c_int = 4;
pub const UWX_LKUP_NOTFOUND: c_int = 0;
pub const UWX_LKUP_ERR: c_int = 1;
pub const UWX_LKUP_UTABLE: c_int = 2;
pub const UWX_LKUP_FDESC: c_int = 3;
pub const UWX_LKUP_SYMINFO: c_int = 4;
pub const UWX_LKUP_REMAP: c_int = 5;
pub const UWX_LKUP_UINFO: c_int = 6;

pub const UWX_KEY_END: u64 = 0;
pub const UWX_KEY_PREDS: u64 = 1;
pub const UWX_KEY_VERSION: u64 = 2;
pub const UWX_KEY_TBASE: u64 = 1;
pub const UWX_KEY_UFLAGS: u64 = 2;
pub const UWX_KEY_USTART: u64 = 3;
pub const UWX_KEY_UEND: u64 = 4;
pub const UWX_KEY_NEWIP: u64 = 5;
pub const UWX_KEY_UINFO: u64 = 6;
pub const UWX_KEY_GP: u64 = 7;
pub const UWX_KEY_MODULE: u64 = 17;
pub const UWX_KEY_FUNC: u64 = 18;
pub const UWX_KEY_FUNCSTART: u64 = 19;
pub const UWX_KEY_FSIZE: u64 = 1;
pub const UWX_KEY_CONTEXT: u64 = 3;
/// The low four bits of `UWX_KEY_SPILL(regid)`.
pub const UWX_KEY_SPILL: u64 = 2;

pub const UWX_DISP_NONE: u64 = 0;
pub const UWX_DISP_SPPLUS: u64 = 1;
pub const UWX_DISP_SPREL: u64 = 2;
pub const UWX_DISP_PSPREL: u64 = 3;
pub const UWX_DISP_REG: u64 = 4;
pub const UWX_DISP_MSTK: u64 = 5;
pub const UWX_DISP_RSTK: u64 = 6;
