//! The client's two callbacks, as a [`Target`].

use crate::answer::Vector;
use crate::constants::*;
use lockstep_uwx::{
    Answer, Error, FrameLayout, Query, Register, SymbolInfo, SymbolQuery, Target, Wanted,
};
use std::ffi::c_int;
use std::ptr;

/// The size of the array that a lookup callback may write its answer to.
const REQUEST_WORDS: usize = 20;

/// The client promises that its callbacks keep to `uwx.h`, and in local mode that the addresses
/// of unwind data and of the memory stack are readable in this process.
pub(crate) struct Callbacks {
    pub token: isize,
    pub copy_in: Option<copyin_cb>,
    pub look_up: Option<lookupip_cb>,
    pub is_remote: bool,
    request: [u64; REQUEST_WORDS],
    /// Where the callback left its last answer. `None` is in `request`.
    answer: Option<*mut u64>,
    /// Whether that answer has yet to be handed back.
    must_free: bool,
    layout: FrameLayout,
}

/// A buffer that is aligned for any length of copy-in.
#[repr(align(16))]
struct Aligned<V>(V);

impl Callbacks {
    pub fn new() -> Self {
        Self {
            token: 0,
            copy_in: None,
            look_up: None,
            is_remote: false,
            request: [0; _],
            answer: None,
            must_free: false,
            layout: FrameLayout::default(),
        }
    }

    /// Copies in a value like `zero`, which is made of plain integers.
    #[inline(always)]
    fn copy<V>(&self, request: c_int, address: u64, zero: V) -> Option<V> {
        let mut buffer = Aligned(zero);
        let length = size_of::<V>() as c_int;
        // SAFETY: the callback writes at most `length` bytes, and any bytes make a `V`.
        let copied = unsafe {
            self.copy_in?(
                request,
                (&raw mut buffer.0).cast(),
                address,
                length,
                self.token,
            )
        };
        (copied == length).then_some(buffer.0)
    }

    /// Like [`copy`](Self::copy), for what local mode reads directly.
    #[inline(always)]
    fn read<V>(&self, request: c_int, address: u64, zero: V) -> Option<V> {
        if self.is_remote {
            return self.copy(request, address, zero);
        }
        let source: *const V = ptr::with_exposed_provenance(usize::try_from(address).ok()?);
        // SAFETY: in local mode the client vouches for the address, and any bytes make a `V`.
        (!source.is_null()).then(|| unsafe { source.read_unaligned() })
    }

    /// Makes the next request start from the library's own array, with these words in it.
    #[inline(always)]
    fn set_request<const N: usize>(&mut self, words: [u64; N]) {
        self.request[..N].copy_from_slice(&words);
        self.answer = None;
    }

    /// Calls the lookup callback with the vector that was last used.
    #[inline(always)]
    fn send(&mut self, request: c_int, ip: u64) -> (c_int, *const u64) {
        let own = self.request.as_mut_ptr();
        let mut vector = self.answer.unwrap_or(own);
        let result = self.look_up.map_or(UWX_LKUP_ERR, |look_up| {
            // SAFETY: `vector` is our array or the callback's own.
            unsafe { look_up(request, ip, self.token, &raw mut vector) }
        });
        self.answer = (vector != own).then_some(vector);
        (result, vector)
    }
}

/// A key and its value, or the end of a vector.
#[inline(always)]
fn pair(key: u64, value: Option<u64>) -> [u64; 2] {
    value.map_or([UWX_KEY_END, 0], |value| [key, value])
}

impl Target for Callbacks {
    #[inline(always)]
    fn look_up(&mut self, query: Query) -> Result<Answer<'_>, Error> {
        if !query.remapped {
            let [key, value] = pair(UWX_KEY_PREDS, query.predicates);
            self.set_request([UWX_KEY_VERSION, UWX_VERSION, key, value, UWX_KEY_END, 0]);
        }
        let (result, words) = self.send(UWX_LKUP_LOOKUP, query.ip);
        self.must_free = matches!(result, UWX_LKUP_UTABLE | UWX_LKUP_UINFO | UWX_LKUP_FDESC);
        // SAFETY: it is read only if the result says that it is an answer. That lasts until
        // the next request, which needs `self` back.
        let vector = unsafe { Vector::new(words) };
        match result {
            UWX_LKUP_UTABLE => vector.table(),
            UWX_LKUP_UINFO => vector.info_block(),
            UWX_LKUP_FDESC => vector.description(&mut self.layout),
            UWX_LKUP_REMAP => Ok(vector.remap(query.ip)),
            UWX_LKUP_NOTFOUND => Err(Error::IpNotFound(query.ip)),
            _ => Err(Error::LookupFailed(query.ip)),
        }
    }

    fn look_up_symbol(&mut self, query: SymbolQuery) -> Option<SymbolInfo<'_>> {
        let [key, value] = pair(UWX_KEY_FUNCSTART, query.function_start);
        self.set_request([key, value, UWX_KEY_END, 0]);
        let request = match query.wanted {
            Wanted::Function => UWX_LKUP_SYMBOLS,
            Wanted::Module => UWX_LKUP_MODULE,
        };
        let (result, words) = self.send(request, query.ip);
        self.must_free = result == UWX_LKUP_SYMINFO;
        // SAFETY: the answer lasts until the next request, which needs `self` back.
        self.must_free
            .then(|| unsafe { Vector::new(words) }.symbol())
    }

    #[inline(always)]
    fn release_answer(&mut self) {
        if self.must_free {
            self.send(UWX_LKUP_FREE, 0);
        }
    }

    #[inline(always)]
    fn read_unwind_data<const N: usize>(&mut self, address: u64) -> Option<[u8; N]> {
        self.read(UWX_COPYIN_UINFO, address, [0; N])
    }

    #[inline(always)]
    fn read_stack(&mut self, address: u64) -> Option<u64> {
        self.read(UWX_COPYIN_MSTACK, address, 0)
    }

    fn read_stack_float(&mut self, address: u64) -> Option<[u64; 2]> {
        self.read(UWX_COPYIN_MSTACK, address, [0; 2])
    }

    #[inline(always)]
    fn read_backing_store(&mut self, address: u64) -> Option<u64> {
        self.copy(UWX_COPYIN_RSTACK, address, 0)
    }

    #[inline]
    fn read_register(&mut self, register: Register) -> Option<u64> {
        self.copy(UWX_COPYIN_REG, register.id().into(), 0)
    }

    fn read_float_register(&mut self, register: Register) -> Option<[u64; 2]> {
        self.copy(UWX_COPYIN_REG, register.id().into(), [0; 2])
    }

    #[inline]
    fn can_read(&self) -> bool {
        self.copy_in.is_some()
    }

    #[inline]
    fn can_look_up(&self) -> bool {
        self.look_up.is_some()
    }
}
