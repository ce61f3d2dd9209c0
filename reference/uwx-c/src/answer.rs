//! The vectors of keys and values that the lookup callback answers with.

use crate::constants::*;
use crate::convert;
use lockstep_uwx::{
    Answer, Error, FrameLayout, InfoBlock, Place, Register, SymbolInfo, Table, Unwind, Width,
};
use std::ffi::{CStr, c_char};
use std::hint::cold_path;
use std::marker::PhantomData;

/// An answer of the callback, which iterates over its pairs. Of repeated keys the last wins.
#[derive(Clone)]
pub(crate) struct Vector<'a> {
    next: *const u64,
    answer: PhantomData<&'a u64>,
}

impl Iterator for Vector<'_> {
    type Item = (u64, u64);

    #[inline(always)]
    fn next(&mut self) -> Option<(u64, u64)> {
        let key = self.key();
        // SAFETY: any key but the end has a value and a successor.
        (key != UWX_KEY_END).then(|| unsafe {
            let value = self.next.add(1).read();
            self.next = self.next.add(2);
            (key, value)
        })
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
    pub fn table(mut self) -> Answer<'a> {
        let (mut text_base, mut start, mut end, mut flags, mut gp) = (None, None, None, None, None);
        // Keys may come in any order. In the header's order they take one round, with no jump.
        loop {
            let first = self.next;
            self.take_value(UWX_KEY_TBASE, &mut text_base);
            self.take_value(UWX_KEY_UFLAGS, &mut flags);
            self.take_value(UWX_KEY_USTART, &mut start);
            self.take_value(UWX_KEY_UEND, &mut end);
            self.take_value(UWX_KEY_GP, &mut gp);
            if self.key() == UWX_KEY_END {
                break;
            }
            cold_path();
            if self.next == first {
                return refusal(Error::BadAnswer, gp, None);
            }
        }
        let (Some(text_base), Some(start), Some(end)) = (text_base, start, end) else {
            return refusal(Error::BadAnswer, gp, None);
        };
        let table = Table {
            text_base,
            start,
            end,
            width: width(flags.unwrap_or(0)),
        };
        Answer {
            gp,
            ..Unwind::Table(table).into()
        }
    }

    /// Reads a `UWX_LKUP_UINFO` answer.
    #[inline(always)]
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
    #[inline(always)]
    pub fn description(self, layout: &'a mut FrameLayout) -> Answer<'a> {
        layout.clear();
        let (mut gp, mut context) = (None, None);
        for (key, value) in self.clone() {
            match key {
                UWX_KEY_GP => gp = Some(value),
                UWX_KEY_CONTEXT => context = Some(value as u32),
                UWX_KEY_MODULE | UWX_KEY_FUNC | UWX_KEY_FUNCSTART => {}
                _ if place(layout, key, value).is_ok() => {}
                _ => return refusal(Error::BadLayout, gp, context),
            }
        }
        Answer {
            unwind: context.map_or(Unwind::Layout(layout), Unwind::AbiFrame),
            gp,
            // Here the key of the text base means the size of the frame.
            symbol: SymbolInfo {
                text_base: None,
                ..self.symbol()
            },
        }
    }

    /// Reads a `UWX_LKUP_REMAP` answer. Without a new address, `ip` is looked up again.
    #[inline(always)]
    pub fn remap(self, ip: u64) -> Answer<'a> {
        Unwind::Remap(self.get(UWX_KEY_NEWIP).unwrap_or(ip)).into()
    }

    /// Reads a `UWX_LKUP_SYMINFO` answer, or the same keys of another.
    #[inline(always)]
    pub fn symbol(&self) -> SymbolInfo<'a> {
        SymbolInfo {
            module: self.name(UWX_KEY_MODULE),
            function: self.name(UWX_KEY_FUNC),
            function_start: self.get(UWX_KEY_FUNCSTART),
            text_base: self.get(UWX_KEY_TBASE),
        }
    }

    #[inline(always)]
    fn key(&self) -> u64 {
        // SAFETY: `next` has not passed the end key.
        unsafe { self.next.read() }
    }

    /// Moves the value of the next pair to `value`, if that pair has this key.
    #[inline(always)]
    fn take_value(&mut self, key: u64, value: &mut Option<u64>) {
        if self.key() == key {
            *value = self.next().map(|(_, value)| value);
        }
    }

    fn get(&self, wanted: u64) -> Option<u64> {
        let values = self.clone().filter(|&(key, _)| key == wanted);
        values.last().map(|(_, value)| value)
    }

    fn name(&self, key: u64) -> Option<&'a CStr> {
        let name: *const c_char = std::ptr::with_exposed_provenance(self.get(key)? as usize);
        // SAFETY: the value of a name's key is null or a string, which lasts for `'a`.
        (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) })
    }
}

#[inline(always)]
fn width(flags: u64) -> Width {
    match flags >> 63 {
        0 => Width::Bits64,
        _ => Width::Bits32,
    }
}

/// Applies a `UWX_KEY_FSIZE` or `UWX_KEY_SPILL` pair to `layout`.
fn place(layout: &mut FrameLayout, key: u64, value: u64) -> Result<(), Error> {
    match convert::split_register(key) {
        _ if key == UWX_KEY_FSIZE => layout.set(Register::PSP, Some(Place::SpPlus(value))),
        (UWX_KEY_SPILL, Some(register)) => layout.set(register, convert::place(value)?),
        _ => Err(Error::BadLayout),
    }
}

/// A bad answer. As in HP's library, the keys before its first bad one still count.
#[inline(always)]
fn refusal(error: Error, gp: Option<u64>, context: Option<u32>) -> Answer<'static> {
    cold_path();
    let abi_code = context.unwrap_or(0);
    Answer {
        gp,
        ..Unwind::Failure { error, abi_code }.into()
    }
}
