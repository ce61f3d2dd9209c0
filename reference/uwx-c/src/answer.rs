//! The vectors of keys and values that the lookup callback answers with.

use crate::constants::*;
use crate::convert;
use lockstep_uwx::{
    Answer, Error, FrameLayout, InfoBlock, Place, Register, SymbolInfo, Table, Unwind, Width,
};
use std::ffi::{CStr, c_char};

/// One more than the highest key that is not a `UWX_KEY_SPILL`. It stands for all higher keys.
const OTHER_KEY: u64 = UWX_KEY_FUNCSTART + 1;

/// Room for the value of each key of an answer.
pub(crate) type Values = [u64; OTHER_KEY as usize + 1];

/// The pairs of a vector, up to its end key.
#[derive(Clone, Copy)]
struct Pairs(*const u64);

impl Iterator for Pairs {
    type Item = (u64, u64);

    #[inline(always)]
    fn next(&mut self) -> Option<(u64, u64)> {
        // SAFETY: this has not passed the end key, and any other key has a value and a successor.
        unsafe {
            let key = self.0.read();
            (key != UWX_KEY_END).then(|| {
                let value = self.0.add(1).read();
                self.0 = self.0.add(2);
                (key, value)
            })
        }
    }
}

/// An answer of the callback. Of repeated keys the last wins.
#[derive(Clone, Copy)]
pub(crate) struct Vector<'a> {
    pairs: Pairs,
    /// A bit for each key that is present.
    keys: u32,
    values: &'a Values,
}

impl<'a> Vector<'a> {
    /// A null pointer counts as an empty vector.
    ///
    /// # Safety
    ///
    /// `words` holds pairs up to an end key. It and the names in it stay unchanged for `'a`.
    #[inline(always)]
    pub unsafe fn new(words: *const u64, values: &'a mut Values) -> Self {
        let pairs = Pairs(if words.is_null() { &UWX_KEY_END } else { words });
        let mut keys = 0;
        for (mut key, value) in pairs {
            if key > OTHER_KEY {
                std::hint::cold_path();
                key = OTHER_KEY;
            }
            keys |= 1 << key;
            values[key as usize] = value;
        }
        Self {
            pairs,
            keys,
            values,
        }
    }

    /// Reads a `UWX_LKUP_UTABLE` answer.
    #[inline(always)]
    pub fn table(self) -> Answer<'a> {
        const REQUIRED: u32 = 1 << UWX_KEY_TBASE | 1 << UWX_KEY_USTART | 1 << UWX_KEY_UEND;
        const OPTIONAL: u32 = 1 << UWX_KEY_UFLAGS | 1 << UWX_KEY_GP;
        if self.keys & !OPTIONAL != REQUIRED {
            std::hint::cold_path();
            let is_known = |&(key, _): &_| key < OTHER_KEY && (REQUIRED + OPTIONAL) >> key & 1 == 1;
            return refusal(Error::BadAnswer, self.pairs.take_while(is_known));
        }
        let table = Table {
            text_base: self.values[UWX_KEY_TBASE as usize],
            start: self.values[UWX_KEY_USTART as usize],
            end: self.values[UWX_KEY_UEND as usize],
            width: self.width(),
        };
        Answer {
            gp: self.get(UWX_KEY_GP),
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
            width: self.width(),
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
        let mut pairs = self.pairs;
        if let Some(good) = pairs.position(|pair| describe(layout, pair).is_err()) {
            return refusal(Error::BadLayout, self.pairs.take(good));
        }
        let context = self.get(UWX_KEY_CONTEXT);
        Answer {
            unwind: context.map_or(Unwind::Layout(layout), |code| Unwind::AbiFrame(code as u32)),
            gp: self.get(UWX_KEY_GP),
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
    fn get(&self, key: u64) -> Option<u64> {
        (self.keys >> key & 1 == 1).then(|| self.values[key as usize])
    }

    #[inline(always)]
    fn width(&self) -> Width {
        match self.get(UWX_KEY_UFLAGS) {
            Some(flags) if flags >> 63 == 1 => Width::Bits32,
            _ => Width::Bits64,
        }
    }

    fn name(&self, key: u64) -> Option<&'a CStr> {
        let name: *const c_char = std::ptr::with_exposed_provenance(self.get(key)? as usize);
        // SAFETY: the value of a name's key is null or a string, which lasts for `'a`.
        (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) })
    }
}

/// Applies one pair of a `UWX_LKUP_FDESC` answer to `layout`.
fn describe(layout: &mut FrameLayout, (key, value): (u64, u64)) -> Result<(), Error> {
    match key {
        UWX_KEY_FSIZE => layout.set(Register::PSP, Some(Place::SpPlus(value))),
        UWX_KEY_CONTEXT | UWX_KEY_GP | UWX_KEY_MODULE | UWX_KEY_FUNC | UWX_KEY_FUNCSTART => Ok(()),
        _ => match convert::split_register(key) {
            (UWX_KEY_SPILL, Some(register)) => layout.set(register, convert::place(value)?),
            _ => Err(Error::BadLayout),
        },
    }
}

/// A bad answer. As in HP's library, the `good` pairs before its first bad one still count.
#[inline(always)]
fn refusal(error: Error, good: impl Iterator<Item = (u64, u64)>) -> Answer<'static> {
    let (mut gp, mut abi_code) = (None, 0);
    for (key, value) in good {
        match key {
            UWX_KEY_GP => gp = Some(value),
            // In a table's answer this key means something else.
            UWX_KEY_CONTEXT if error == Error::BadLayout => abi_code = value as u32,
            _ => {}
        }
    }
    Answer {
        gp,
        ..Unwind::Failure { error, abi_code }.into()
    }
}
