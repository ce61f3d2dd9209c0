//! `Dwarf_Error`: its codes and their messages.

use std::collections::TryReserveError;
use std::ffi::{CStr, c_char, c_int};
use std::io::Write;
use std::panic::Location;

use lockstep_dwarf::Error;

pub type Result<T> = std::result::Result<T, Code>;

/// A `DW_DLE_` code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Code(usize);

impl Code {
    /// A panic, which is a bug in this library.
    pub const INTERNAL: Self = Self(1);
    pub const ARGUMENT: Self = Self(2);
    const DEBUG_INFO_NULL: Self = Self(3);
    pub const NO_ENTRY: Self = Self(4);
    pub const MEMORY: Self = Self(5);
    const LOC_EXPR_BAD: Self = Self(11);
    pub const EXPR_LENGTH_BAD: Self = Self(12);
    const FRAME_INSTR_EXEC_ERROR: Self = Self(21);
    const ELF_SECT_ERR: Self = Self(28);
}

impl From<Error> for Code {
    #[inline]
    fn from(error: Error) -> Self {
        match error {
            Error::NoRoot(_) => Self::DEBUG_INFO_NULL,
            Error::OutOfMemory => Self::MEMORY,
            Error::UnknownOperation(_) => Self::LOC_EXPR_BAD,
            Error::EmptyExpression => Self::EXPR_LENGTH_BAD,
            Error::UnknownInstruction(_) => Self::FRAME_INSTR_EXEC_ERROR,
            Error::NotPlaced(_) => Self::ELF_SECT_ERR,
            _ => Self::ARGUMENT,
        }
    }
}

impl From<TryReserveError> for Code {
    fn from(_: TryReserveError) -> Self {
        Self::MEMORY
    }
}

/// The text of each code. Programs match on these, so they are elftoolchain's.
const MESSAGES: [&CStr; 29] = [
    c"No Error",
    c"An error",
    c"Invalid argument",
    c"Debug info NULL",
    c"No entry found",
    c"Insufficient memory",
    c"ELF error",
    c"Invalid compilation unit data",
    c"Unsupported version",
    c"Abbrev not found",
    c"No current compilation unit",
    c"Invalid location expression",
    c"Invalid DWARF expression length",
    c"Loclist section too short",
    c"Invalid attribute form",
    c"Line info section too short",
    c"Invalid file number.",
    c"Invalid dir index.",
    c"Frame section too short",
    c"FDE without corresponding CIE",
    c"Unknown CIE augmentation",
    c"Frame instruction exec error",
    c"Unsupported frame section version",
    c"Invalid table column value",
    c"Register number too large",
    c"PC requested not in the FDE range",
    c"Invalid address range offset",
    c"Invalid macinfo data",
    c"Application callback failed",
];

/// `Dwarf_Error`.
#[repr(C)]
pub struct Report {
    code: c_int,
    elf_error: c_int,
    /// Null, or a string that outlives the report.
    function: *const c_char,
    line: c_int,
    message: [u8; 1024],
}

impl Report {
    pub fn new(code: Code, function: &'static CStr, place: &Location<'_>) -> Self {
        Self {
            code: code.0 as c_int,
            elf_error: 0,
            function: function.as_ptr(),
            line: place.line() as c_int,
            message: [0; _],
        }
    }

    /// The message as a C string, which is static or lies in the report.
    pub fn message(&mut self) -> *const c_char {
        let text = match usize::try_from(self.code)
            .ok()
            .and_then(|code| MESSAGES.get(code))
        {
            None => return c"Unknown DWARF error".as_ptr(),
            Some(text) if self.code == 0 => return text.as_ptr(),
            Some(text) => text,
        };
        // SAFETY: `function` is a string unless it is null.
        let function = (!self.function.is_null()).then(|| unsafe { CStr::from_ptr(self.function) });
        self.message.fill(0);
        let [room @ .., _nul] = &mut self.message;
        let mut room = room.as_mut_slice();
        // A write fails only when the room is used up, and then the message is cut there.
        for part in [text, c" [", function.unwrap_or(c"(null)")] {
            _ = room.write_all(part.to_bytes());
        }
        _ = write!(room, "({})]", self.line);
        self.message.as_ptr().cast()
    }
}
