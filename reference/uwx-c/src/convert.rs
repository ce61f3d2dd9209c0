//! Statuses, register ids and dispositions in their C forms.

use crate::constants::*;
use lockstep_uwx::{Error, Location, Place, Register};
use std::ffi::{CStr, c_char, c_int};

/// Any status but `UWX_OK`.
pub(crate) struct Status(pub c_int);

impl From<Error> for Status {
    #[cold]
    fn from(error: Error) -> Self {
        Self(match error {
            Error::AbiFrame(_) => UWX_ABI_FRAME,
            Error::IpNotFound(_) => UWX_ERR_IPNOTFOUND,
            Error::LookupFailed(_) => UWX_ERR_LOOKUPERR,
            Error::BadAnswer => UWX_ERR_BADKEY,
            Error::BadLayout => UWX_ERR_CANTUNWIND,
            Error::UnreadableTable(_) => UWX_ERR_COPYIN_UTBL,
            Error::UnreadableInfo(_) => UWX_ERR_COPYIN_UINFO,
            Error::UnreadableStack(_) => UWX_ERR_COPYIN_MSTK,
            Error::UnreadableBackingStore(_) => UWX_ERR_COPYIN_RSTK,
            Error::UnreadableRegister(_) => UWX_ERR_COPYIN_REG,
            Error::BadDescriptor { .. } => UWX_ERR_BADUDESC,
            Error::PrologueUnderflow => UWX_ERR_PROLOG_UF,
            Error::UndefinedLabel(_) => UWX_ERR_UNDEFLABEL,
            Error::TooComplex | Error::OutOfMemory => UWX_ERR_NOMEM,
            Error::BadRegister(_) | Error::Scratch(_) => UWX_ERR_BADREGID,
            Error::NotConnected => UWX_ERR_NOCALLBACKS,
            Error::NoContext => UWX_ERR_NOCONTEXT,
            Error::NoFunctionStart => UWX_ERR_NOUENTRY,
            Error::NoSymbols => UWX_ERR_NOSYM,
        })
    }
}

#[inline]
pub(crate) fn register(id: c_int) -> Result<Register, Status> {
    Register::from_id(id).ok_or(Status(UWX_ERR_BADREGID))
}

/// Splits a key or disposition into its low four bits and the register above them.
pub(crate) fn split_register(word: u64) -> (u64, Option<Register>) {
    (
        word & 15,
        c_int::try_from(word >> 4).ok().and_then(Register::from_id),
    )
}

/// The place that a disposition in a frame description stands for.
pub(crate) fn place(disposition: u64) -> Result<Option<Place>, Error> {
    let offset = disposition & !7;
    Ok(match disposition & 7 {
        UWX_DISP_NONE => None,
        UWX_DISP_SPPLUS => Some(Place::SpPlus(offset)),
        UWX_DISP_SPREL => Some(Place::SpRelative(offset)),
        UWX_DISP_PSPREL => Some(Place::PspRelative(offset)),
        UWX_DISP_REG => Some(Place::Register(
            split_register(disposition).1.ok_or(Error::BadLayout)?,
        )),
        _ => return Err(Error::BadLayout),
    })
}

pub(crate) fn disposition(location: Location) -> u64 {
    match location {
        Location::Nowhere => UWX_DISP_NONE,
        Location::Register(register) => UWX_DISP_REG + (u64::from(register.id()) << 4),
        Location::MemoryStack(address) => UWX_DISP_MSTK | address,
        Location::BackingStore(address) => UWX_DISP_RSTK | address,
    }
}

/// The header says `char *`, but the client must not write to a name.
pub(crate) fn string(name: Option<&CStr>) -> *mut c_char {
    name.map_or(std::ptr::null(), CStr::as_ptr).cast_mut()
}

/// Stores an output, unless the client does not want it.
///
/// # Safety
///
/// `output` is null or valid for a write.
#[inline]
pub(crate) unsafe fn store<T>(output: *mut T, value: T) {
    if !output.is_null() {
        // SAFETY: the caller's promise.
        unsafe { output.write_unaligned(value) };
    }
}
