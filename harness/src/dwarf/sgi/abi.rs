//! Where SGI's ABI is not ours: initialisation, errors and failure values.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ops::Deref;
use std::ptr;

use anyhow::{Context, ensure};
use libloading::Library;

use super::bindings as sgi;
use crate::dwarf::bindings as c;
use crate::dwarf::driver::on_section;
use crate::dwarf::{ErrorCode, Event, Flags, Isa};
use crate::symbols::{self, exports};

/// The release that the bindings were made from.
const RELEASE: &str = "20210528";

/// A pointer to an error, which the library allocates.
pub(in crate::dwarf) type Error = sgi::Dwarf_Error;

/// Whether the library descends from SGI's. There an error is a pointer, and so `dwarf_errno` is a
/// function; in our ABI it is a macro. Later releases keep the producer in a library of its own.
pub(in crate::dwarf) fn recognises(library: &Library) -> bool {
    let reader = exports(library, "dwarf_errno") && exports(library, "dwarf_finish");
    reader || exports(library, "dwarf_transform_to_disk_form_a")
}

/// The entry points of such a library.
pub(in crate::dwarf) struct Functions {
    loaded: sgi::Functions,
    /// Does nothing: the ISA has been given to [`Functions::init`].
    pub(in crate::dwarf) dwarf_producer_set_isa:
        unsafe extern "C" fn(c::Dwarf_P_Debug, c::Dwarf_ISA, *mut Error) -> c_int,
}

impl Deref for Functions {
    type Target = sgi::Functions;

    fn deref(&self) -> &Self::Target {
        &self.loaded
    }
}

impl Functions {
    pub(in crate::dwarf) fn open(library: Library) -> anyhow::Result<Self> {
        extern "C" fn keep_isa(_: c::Dwarf_P_Debug, _: c::Dwarf_ISA, _: *mut Error) -> c_int {
            c::DW_DLV_OK
        }

        require_release(&library).with_context(|| {
            format!("of libdwarfs of the SGI lineage, only release {RELEASE} can be driven")
        })?;
        Ok(Self {
            // SAFETY: it is the release whose header the bindings were made from.
            loaded: unsafe { sgi::Functions::from_library(library) }?,
            dwarf_producer_set_isa: keep_isa,
        })
    }

    /// Makes a producer of DWARF 2, or gives null.
    pub(in crate::dwarf) fn init(
        &self,
        flags: Flags,
        isa: Isa,
        error: &mut Error,
    ) -> c::Dwarf_P_Debug {
        // These flags have our values.
        let shared = Flags::SIZE_64 | Flags::TARGET_BIGENDIAN | Flags::TARGET_LITTLEENDIAN;
        let relocations = if flags.symbolic() {
            Flags::SYMBOLIC_RELOCATIONS
        } else {
            Flags::STREAM_RELOCATIONS
        };
        // Symbolic relocations are the same on every ISA, but it makes none that ELF has no type for.
        let isa = isa_name(isa, flags).filter(|_| !flags.symbolic());
        let (isa, none) = (isa.unwrap_or(c"mips"), ptr::null_mut());
        let mut dbg = ptr::null_mut();
        // SAFETY: the strings are static, and the outputs are variables.
        unsafe {
            (self.dwarf_producer_init)(
                sgi::DW_DLC_WRITE as u64 | flags.0 & shared.0 | relocations.0,
                Some(on_section_with_data),
                None,
                none,
                none,
                isa.as_ptr(),
                c"V2".as_ptr(),
                ptr::null(),
                &mut dbg,
                error,
            )
        };
        dbg
    }

    /// # Safety
    ///
    /// The library has just stored this error.
    pub(in crate::dwarf) unsafe fn describe(&self, error: Error) -> Event {
        // SAFETY: by the contract above, and a message is null or a C string.
        let (code, message) = unsafe {
            // `dwarf_errmsg` crashes on the error of a producer.
            let code = (self.dwarf_errno)(error);
            let text = (self.dwarf_errmsg_by_number)(code);
            (
                code,
                (!text.is_null()).then(|| CString::from(CStr::from_ptr(text))),
            )
        };
        Event::Error {
            code: ErrorCode(code as i32),
            message,
            handler: None,
            errarg: 0,
        }
    }
}

/// Fails unless the library is the release of the bindings, with its producer.
fn require_release(library: &Library) -> anyhow::Result<()> {
    ensure!(
        exports(library, "dwarf_producer_init"),
        "this one only reads DWARF, and has no producer"
    );
    // SAFETY: in every release that has the function, it takes nothing and gives a static string.
    let version = unsafe {
        let version =
            library.get::<unsafe extern "C" fn() -> *const c_char>("dwarf_package_version");
        CStr::from_ptr(version
            .ok()
            .context("this one does not give its version")?(
        ))
    };
    let version = version.to_bytes();
    ensure!(
        version == RELEASE.as_bytes(),
        "this one is release {}",
        version.escape_ascii()
    );
    symbols::require(library, sgi::Functions::NAMES)
}

/// The name that chooses an ISA's ELF relocations, if the library has one.
pub(in crate::dwarf) fn isa_name(isa: Isa, flags: Flags) -> Option<&'static CStr> {
    Some(match isa.0 {
        c::DW_ISA_ARM => c"arm",
        c::DW_ISA_AARCH64 => c"arm64",
        c::DW_ISA_IA64 => c"ia64",
        c::DW_ISA_MIPS => c"mips",
        c::DW_ISA_PPC if flags.address_size() == 8 => c"ppc64",
        c::DW_ISA_PPC => c"ppc",
        c::DW_ISA_SPARC => c"sparc",
        c::DW_ISA_X86 => c"x86",
        c::DW_ISA_X86_64 => c"x86_64",
        _ => return None,
    })
}

/// # Safety
///
/// As for [`on_section`].
unsafe extern "C" fn on_section_with_data(
    name: *const c_char,
    size: c_int,
    kind: u64,
    flags: u64,
    link: u64,
    info: u64,
    symbol: *mut u64,
    _: *mut c_void,
    error: *mut c_int,
) -> c_int {
    // SAFETY: by the contract above.
    unsafe {
        on_section(
            name.cast_mut(),
            size,
            kind,
            flags,
            link,
            info,
            symbol,
            error,
        )
    }
}

/// A function's result.
pub(in crate::dwarf) trait Returned: Sized {
    /// The same result in our ABI, where a pointer that stands for failure is null.
    fn in_our_abi(self) -> Self {
        self
    }
}

impl Returned for c_int {}
impl Returned for i64 {}
impl Returned for u64 {}

impl<T> Returned for *mut T {
    fn in_our_abi(self) -> Self {
        if self.addr() == usize::MAX {
            ptr::null_mut()
        } else {
            self
        }
    }
}
