//! Walks the stack of a small IA-64 program that was stopped in `leaf`, called from `work`,
//! called from `main`. A debugger would read the same things from a process or a core file.

use lockstep_uwx::*;
use std::ffi::CStr;

const TEXT: u64 = 0x4000_0000_0000_0000;
const STACK: u64 = 0x6000_0fff_0000_0000;
const BACKING_STORE: u64 = 0x6000_0800_0000_0000;

const FUNCTIONS: [(&CStr, u64); 3] = [(c"main", 0x1000), (c"work", 0x1100), (c"leaf", 0x1200)];

/// The start of the text segment, as little-endian words. `leaf` saves nothing and needs no entry.
#[rustfmt::skip]
const UNWIND_DATA: [u64; 10] = [
    0x1000, 0x1100, 48,
    0x1100, 0x1200, 64,
    // main: the return address is r0, which marks the outermost frame.
    1 << 48 | 1, u64::from_le_bytes([0x00, 0xb0, 0x80, 0x61, 0x30, 0, 0, 0]),
    // work: b0 is in r33, ar.pfs in r34 and r4 in the spill area of a 32-byte frame.
    1 << 48 | 1, u64::from_le_bytes([0x46, 0x21, 0x03, 0xe0, 0x00, 0x02, 0xd1, 0x3f]),
];

/// A frame marker: all the registers, and those of them that are not outputs.
const fn frame(registers: u64, locals: u64) -> u64 {
    registers + (locals << 7)
}

struct Snapshot;

fn word(words: &[u64], base: u64, address: u64) -> Option<u64> {
    words
        .get(usize::try_from(address.checked_sub(base)? / 8).ok()?)
        .copied()
}

impl Target for Snapshot {
    fn look_up(&mut self, query: Query) -> Result<Answer<'_>, Error> {
        if !(TEXT..TEXT + 0x1300).contains(&query.ip) {
            return Err(Error::IpNotFound(query.ip));
        }
        let table = Table {
            text_base: TEXT,
            start: TEXT,
            end: TEXT + 48,
            width: Width::Bits64,
        };
        Ok(Unwind::Table(table).into())
    }

    fn look_up_symbol(&mut self, query: SymbolQuery) -> Option<SymbolInfo<'_>> {
        let &(name, start) = FUNCTIONS
            .iter()
            .rfind(|(_, start)| TEXT + start <= query.ip)?;
        Some(SymbolInfo {
            function: Some(name),
            function_start: Some(TEXT + start),
            ..SymbolInfo::default()
        })
    }

    fn read_unwind_data<const N: usize>(&mut self, address: u64) -> Option<[u8; N]> {
        let bytes = word(&UNWIND_DATA, TEXT, address)?.to_le_bytes();
        bytes[address as usize % 8..].first_chunk().copied()
    }

    fn read_stack(&mut self, address: u64) -> Option<u64> {
        word(&[0, 0, 0, 0, 0, 1984], STACK, address)
    }

    fn read_backing_store(&mut self, address: u64) -> Option<u64> {
        // The two locals of `main`, then r32-r34 of `work`.
        word(
            &[0, 0, 7, TEXT + 0x1040, frame(3, 2)],
            BACKING_STORE,
            address,
        )
    }

    fn read_register(&mut self, register: Register) -> Option<u64> {
        match register {
            Register::AR_PFS => Some(frame(4, 3)),
            Register::AR_UNAT => Some(0),
            _ if register == Register::br(0) => Some(TEXT + 0x1130),
            _ if register == Register::gr(4) => Some(2001),
            _ => None,
        }
    }
}

/// One line for each frame, the innermost first.
pub fn backtrace() -> Result<String, Error> {
    let mut unwinder = Unwinder::new(Snapshot, ByteOrder::Little)?;
    unwinder.start(Context {
        ip: TEXT + 0x1210,
        sp: STACK,
        bsp: BACKING_STORE + 40,
        cfm: frame(1, 0),
    });

    let mut lines = String::new();
    // A damaged stack can lead back to itself, so the depth is limited.
    for depth in 0..1000 {
        let sp = unwinder.register(Register::SP)?;
        let r4 = unwinder.register(Register::gr(4))?;
        let symbol = unwinder.symbol()?;
        let name = symbol.function.unwrap_or(c"?").to_string_lossy();
        let offset = symbol.offset.unwrap_or(0);
        lines += &format!("#{depth} {name}+{offset:#x} sp={sp:#x} r4={r4}\n");
        if unwinder.step()? == Step::Bottom {
            break;
        }
    }
    Ok(lines)
}

fn main() -> Result<(), Error> {
    print!("{}", backtrace()?);
    Ok(())
}
