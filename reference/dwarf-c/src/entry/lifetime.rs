//! Starting and finishing.

use std::ffi::{CStr, c_int, c_uint};

use lockstep_dwarf::{AddressSize, Config, Endian, Isa, RelocationStyle};

use super::output::{Callback, CallbackFunction, Transform};
use super::{NO_COUNT, status};
use crate::error::{Code, Result};
use crate::instance::Dbg;
use crate::report::{ErrorOut, Handler, HandlerArgument, HandlerFunction, call, guard};

// The `DW_DLC_` flags.
const WRITE: u64 = 0x2;
/// `READ`, `WRITE` and `RDWR`.
const ACCESS: u64 = 0x7;
const ADDRESS_SIZES: Pair<AddressSize> = [
    (0x2000_0000, AddressSize::Bits32),
    (0x4000_0000, AddressSize::Bits64),
];
const ENDIANS: Pair<Endian> = [(0x0010_0000, Endian::Little), (0x0800_0000, Endian::Big)];
const FLAG_ISAS: Pair<Isa> = [(0x8000_0000, Isa::Mips), (0x0100_0000, Isa::Ia64)];
const STYLES: Pair<RelocationStyle> = [
    (0x0200_0000, RelocationStyle::Stream),
    (0x0400_0000, RelocationStyle::Symbolic),
];

/// `enum Dwarf_ISA`.
const ISAS: [Isa; 9] = [
    Isa::Arm,
    Isa::Ia64,
    Isa::Mips,
    Isa::PowerPc,
    Isa::Sparc,
    Isa::X86,
    Isa::X86_64,
    Isa::Aarch64,
    Isa::RiscV,
];

/// Two flags that exclude each other, and what each chooses.
type Pair<T> = [(u64, T); 2];

fn choose<T>(flags: u64, pair: Pair<T>, default: T) -> Result<T> {
    match pair.map(|(flag, choice)| (flags & flag != 0).then_some(choice)) {
        [Some(_), Some(_)] => Err(Code::ARGUMENT),
        [first, second] => Ok(first.or(second).unwrap_or(default)),
    }
}

fn config(flags: u64) -> Result<Config> {
    Ok(Config {
        address_size: choose(flags, ADDRESS_SIZES, AddressSize::Bits32)?,
        endian: choose(flags, ENDIANS, Endian::NATIVE)?,
        isa: choose(flags, FLAG_ISAS, Isa::Mips)?,
        relocations: choose(flags, STYLES, RelocationStyle::Stream)?,
    })
}

#[track_caller]
fn init(
    function: &'static CStr,
    flags: u64,
    callback: Option<Callback>,
    handler: Handler,
    error: ErrorOut,
) -> Dbg {
    let (result, handler) = match callback {
        Some(callback) if flags & ACCESS == WRITE => (
            config(flags).and_then(|config| Dbg::new(config, callback, handler)),
            handler,
        ),
        // As in elftoolchain, these refusals pass over the handler that was given.
        _ => (Err(Code::ARGUMENT), Handler::default()),
    };
    if let Err(code) = result {
        handler.report(code, function, error);
    }
    result.unwrap_or(Dbg::NULL)
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_producer_init(
    flags: u64,
    callback: Option<CallbackFunction<c_int>>,
    function: HandlerFunction,
    argument: HandlerArgument,
    error: ErrorOut,
) -> Dbg {
    let (callback, handler) = (
        callback.map(Callback::Narrow),
        Handler { function, argument },
    );
    init(c"dwarf_producer_init", flags, callback, handler, error)
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_producer_init_b(
    flags: u64,
    callback: Option<CallbackFunction<u64>>,
    function: HandlerFunction,
    argument: HandlerArgument,
    error: ErrorOut,
) -> Dbg {
    let (callback, handler) = (callback.map(Callback::Wide), Handler { function, argument });
    init(c"dwarf_producer_init_b", flags, callback, handler, error)
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_producer_set_isa(dbg: Dbg, isa: c_uint, error: ErrorOut) -> c_int {
    status(call(c"dwarf_producer_set_isa", dbg, error, |it| {
        let isa = ISAS.get(isa as usize).ok_or(Code::ARGUMENT)?;
        Ok(it.producer.set_isa(*isa)?)
    }))
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_producer_finish(dbg: Dbg, error: ErrorOut) -> u64 {
    guard(c"dwarf_producer_finish", dbg, error, || {
        dbg.with(|it| match it.transform {
            // This is the section callback, and the transform will come back to the instance.
            Transform::Running => Err(Code::ARGUMENT),
            _ => Ok(()),
        })?;
        // SAFETY: the caller is done with the instance and its handles, and no transform is using it.
        unsafe { dbg.free() };
        Ok(1)
    })
    .unwrap_or(NO_COUNT)
}
