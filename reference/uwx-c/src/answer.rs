//! The vectors of keys and values that the lookup callback answers with.

use crate::constants::*;
use crate::convert;
use lockstep_uwx::{
    Answer, Error, FrameLayout, InfoBlock, Place, Register, SymbolInfo, Table, Unwind, Width,
};
use std::ffi::{CStr, c_char};
use std::marker::PhantomData;

/// An answer of the callback, which iterates over its pairs. Of repeated keys the last wins.
pub(crate) struct Vector<'a> {
    next: *const u64,
    answer: PhantomData<&'a u64>,
}

impl Iterator for Vector<'_> {
    type Item = (u64, u64);

    #[inline(always)]
    fn next(&mut self) -> Option<(u64, u64)> {
        // SAFETY: `next` has not passed the end key, and any other key has a value and a successor.
        unsafe {
            let key = self.next.read();
            (key != UWX_KEY_END).then(|| {
                let value = self.next.add(1).read();
                self.next = self.next.add(2);
                (key, value)
            })
        }
    }
}

impl<'a> Vector<'a> {
    /// A null pointer counts as an empty vector.
    ///
    /// # Safety
    ///
    /// `words` holds pairs up to an end key. It and the names in it stay unchanged for `'a`.
    #[inline(always)]
    pub unsafe fn new(words: *const u64) -> Self {
        Self {
            next: if words.is_null() { &UWX_KEY_END } else { words },
            answer: PhantomData,
        }
    }

    /// Reads a `UWX_LKUP_UTABLE` answer.
    #[inline(always)]
    pub fn table(self) -> Result<Answer<'a>, Error> {
        let (mut text_base, mut start, mut end, mut flags, mut gp) = (None, None, None, 0, None);
        for (key, value) in self {
            match key {
                UWX_KEY_TBASE => text_base = Some(value),
                UWX_KEY_USTART => start = Some(value),
                UWX_KEY_UEND => end = Some(value),
                UWX_KEY_UFLAGS => flags = value,
                UWX_KEY_GP => gp = Some(value),
                _ => return Err(Error::BadAnswer),
            }
        }
        let (Some(text_base), Some(start), Some(end)) = (text_base, start, end) else {
            return Err(Error::BadAnswer);
        };
        Ok(Answer {
            gp,
            ..Unwind::Table(Table {
                text_base,
                start,
                end,
                width: width(flags),
            })
            .into()
        })
    }

    /// Reads a `UWX_LKUP_UINFO` answer.
    pub fn info_block(self) -> Result<Answer<'a>, Error> {
        let symbol = self.symbol();
        let block = InfoBlock {
            address: self.get(UWX_KEY_UINFO).ok_or(Error::BadAnswer)?,
            function_start: symbol.function_start.ok_or(Error::BadAnswer)?,
            width: width(self.get(UWX_KEY_UFLAGS).unwrap_or(0)),
        };
        Ok(Answer {
            unwind: Unwind::InfoBlock(block),
            gp: self.get(UWX_KEY_GP),
            symbol,
        })
    }

    /// Reads a `UWX_LKUP_FDESC` answer into `layout`.
    pub fn description(self, layout: &'a mut FrameLayout) -> Result<Answer<'a>, Error> {
        // Here the key of the text base means the size of the frame.
        let symbol = SymbolInfo {
            text_base: None,
            ..self.symbol()
        };
        let (gp, context) = (self.get(UWX_KEY_GP), self.get(UWX_KEY_CONTEXT));
        layout.clear();
        for (key, value) in self {
            match key {
                UWX_KEY_FSIZE => layout.set(Register::PSP, Some(Place::SpPlus(value)))?,
                UWX_KEY_CONTEXT | UWX_KEY_GP | UWX_KEY_MODULE | UWX_KEY_FUNC
                | UWX_KEY_FUNCSTART => {}
                _ => match convert::split_register(key) {
                    (UWX_KEY_SPILL, Some(register)) => {
                        layout.set(register, convert::place(value)?)?
                    }
                    _ => return Err(Error::BadLayout),
                },
            }
        }
        let unwind = context.map_or(Unwind::Layout(layout), |code| Unwind::AbiFrame(code as u32));
        Ok(Answer { unwind, gp, symbol })
    }

    /// Reads a `UWX_LKUP_REMAP` answer. Without a new address, `ip` is looked up again.
    pub fn remap(self, ip: u64) -> Answer<'a> {
        Unwind::Remap(self.get(UWX_KEY_NEWIP).unwrap_or(ip)).into()
    }

    /// Reads a `UWX_LKUP_SYMINFO` answer, or the same keys of another.
    pub fn symbol(&self) -> SymbolInfo<'a> {
        SymbolInfo {
            module: self.name(UWX_KEY_MODULE),
            function: self.name(UWX_KEY_FUNC),
            function_start: self.get(UWX_KEY_FUNCSTART),
            text_base: self.get(UWX_KEY_TBASE),
        }
    }

    fn get(&self, wanted: u64) -> Option<u64> {
        Self { ..*self }
            .filter(|&(key, _)| key == wanted)
            .last()
            .map(|(_, value)| value)
    }

    fn name(&self, key: u64) -> Option<&'a CStr> {
        let name: *const c_char = std::ptr::with_exposed_provenance(self.get(key)? as usize);
        // SAFETY: the value of a name's key is null or a string, which lasts for `'a`.
        (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) })
    }
}

#[inline]
fn width(flags: u64) -> Width {
    if flags >> 63 == 1 {
        Width::Bits32
    } else {
        Width::Bits64
    }
}
