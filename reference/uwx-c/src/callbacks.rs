//! The client's two callbacks, as a [`Target`].

use crate::allocator::ClientAllocator;
use crate::answer::Vector;
use crate::constants::*;
use lockstep_uwx::allocator_api2::vec::Vec;
use lockstep_uwx::{
    Answer, Error, FrameLayout, Query, Register, SymbolInfo, SymbolQuery, Target, Wanted,
};
use std::ffi::{c_char, c_int};
use std::ptr;

/// The size of the array that a lookup callback may write its answer to.
const REQUEST_WORDS: usize = 20;

/// The client promises that its callbacks keep to `uwx.h`, and in local mode that the addresses
/// of unwind data and of the memory stack are readable in this process.
pub(crate) struct Callbacks {
    token: isize,
    /// A null callback is replaced by one that fails.
    copy_in: copyin_cb,
    look_up: lookupip_cb,
    has_copy_in: bool,
    has_both: bool,
    /// Reads unwind data and the memory stack: `copy_in`, except in local mode.
    read_memory: copyin_cb,
    is_remote: bool,
    /// On the heap, so that borrowing `self` leaves pointers to it valid.
    request: Vec<u64, ClientAllocator>,
    /// The last request, or where the callback left its answer to that.
    vector: *mut u64,
    /// Whether that answer is one to be handed back.
    must_free: bool,
    buffer: Buffer,
    layout: FrameLayout,
}

/// Has room for 16 bytes at a multiple of 16, though it is itself aligned only like a word.
struct Buffer([u64; 3]);

impl Buffer {
    #[inline(always)]
    fn aligned<V>(&mut self) -> *mut V {
        let words = self.0.as_mut_ptr();
        let misaligned = !words.addr().is_multiple_of(size_of::<V>());
        words
            .wrapping_add(usize::from(size_of::<V>() > 8 && misaligned))
            .cast()
    }
}

impl Callbacks {
    pub fn new(allocator: ClientAllocator) -> Result<Self, Error> {
        let mut request = Vec::new_in(allocator);
        request.try_reserve_exact(REQUEST_WORDS)?;
        request.resize(REQUEST_WORDS, 0);
        Ok(Self {
            token: 0,
            copy_in: refuse_copy,
            look_up: refuse_lookup,
            has_copy_in: false,
            has_both: false,
            read_memory: copy_locally,
            is_remote: false,
            request,
            vector: ptr::null_mut(),
            must_free: false,
            buffer: Buffer([0; _]),
            layout: FrameLayout::default(),
        })
    }

    pub fn connect(
        &mut self,
        token: isize,
        copy_in: Option<copyin_cb>,
        look_up: Option<lookupip_cb>,
    ) {
        self.token = token;
        (self.copy_in, self.has_copy_in) = (copy_in.unwrap_or(refuse_copy), copy_in.is_some());
        (self.look_up, self.has_both) = (
            look_up.unwrap_or(refuse_lookup),
            copy_in.is_some() && look_up.is_some(),
        );
        if self.is_remote {
            self.read_memory = self.copy_in;
        }
    }

    pub fn leave_local_mode(&mut self) {
        (self.is_remote, self.read_memory) = (true, self.copy_in);
    }

    /// Copies in a value that is made of plain integers.
    #[inline(always)]
    fn copy<V>(&mut self, callback: copyin_cb, request: c_int, address: u64) -> Option<V> {
        const { assert!(size_of::<V>() <= size_of::<Buffer>()) };
        let length = size_of::<V>() as c_int;
        let buffer = self.buffer.aligned::<V>();
        // SAFETY: the callback writes at most `length` bytes, and any bytes make a `V`.
        unsafe {
            let copied = callback(request, buffer.cast(), address, length, self.token);
            (copied == length).then(|| buffer.read())
        }
    }

    /// Makes the next request start from the library's own array, with these words in it.
    #[inline(always)]
    fn set_request<const N: usize>(&mut self, words: [u64; N]) {
        const { assert!(N <= REQUEST_WORDS) };
        self.vector = self.request.as_mut_ptr();
        // SAFETY: the array has room for the words.
        unsafe { self.vector.cast::<[u64; N]>().write(words) };
    }

    /// Calls the lookup callback with the vector that was last used.
    #[inline(always)]
    fn send(&mut self, request: c_int, ip: u64) -> c_int {
        // SAFETY: `vector` is our array or the callback's own.
        unsafe { (self.look_up)(request, ip, self.token, &raw mut self.vector) }
    }
}

extern "C" fn refuse_copy(_: c_int, _: *mut c_char, _: u64, _: c_int, _: isize) -> c_int {
    0
}

extern "C" fn refuse_lookup(_: c_int, _: u64, _: isize, _: *mut *mut u64) -> c_int {
    UWX_LKUP_ERR
}

/// The copy-in of local mode.
///
/// # Safety
///
/// `length` bytes can be written to `destination`, and read at `address` unless that is zero.
unsafe extern "C" fn copy_locally(
    _: c_int,
    destination: *mut c_char,
    address: u64,
    length: c_int,
    _: isize,
) -> c_int {
    let Ok(address @ 1..) = usize::try_from(address) else {
        return 0;
    };
    // SAFETY: the caller's promise.
    unsafe { destination.copy_from(ptr::with_exposed_provenance(address), length as usize) };
    length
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
        let result = self.send(UWX_LKUP_LOOKUP, query.ip);
        // SAFETY: it is read only if the result says that it is an answer. That lasts until
        // the next request, which needs `self` back.
        let vector = unsafe { Vector::new(self.vector) };
        if result == UWX_LKUP_UTABLE {
            self.must_free = true;
            return Ok(vector.table());
        }
        std::hint::cold_path();
        self.must_free = matches!(result, UWX_LKUP_UINFO | UWX_LKUP_FDESC);
        match result {
            UWX_LKUP_UINFO => vector.info_block(),
            UWX_LKUP_FDESC => Ok(vector.description(&mut self.layout)),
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
        self.must_free = self.send(request, query.ip) == UWX_LKUP_SYMINFO;
        // SAFETY: the answer lasts until the next request, which needs `self` back.
        self.must_free
            .then(|| unsafe { Vector::new(self.vector) }.symbol())
    }

    #[inline(always)]
    fn release_answer(&mut self) {
        if self.must_free {
            self.send(UWX_LKUP_FREE, 0);
        }
    }

    #[inline(always)]
    fn read_unwind_data<const N: usize>(&mut self, address: u64) -> Option<[u8; N]> {
        self.copy(self.read_memory, UWX_COPYIN_UINFO, address)
    }

    #[inline(always)]
    fn read_stack(&mut self, address: u64) -> Option<u64> {
        self.copy(self.read_memory, UWX_COPYIN_MSTACK, address)
    }

    fn read_stack_float(&mut self, address: u64) -> Option<[u64; 2]> {
        self.copy(self.read_memory, UWX_COPYIN_MSTACK, address)
    }

    #[inline(always)]
    fn read_backing_store(&mut self, address: u64) -> Option<u64> {
        self.copy(self.copy_in, UWX_COPYIN_RSTACK, address)
    }

    #[inline]
    fn read_register(&mut self, register: Register) -> Option<u64> {
        self.copy(self.copy_in, UWX_COPYIN_REG, register.id().into())
    }

    fn read_float_register(&mut self, register: Register) -> Option<[u64; 2]> {
        self.copy(self.copy_in, UWX_COPYIN_REG, register.id().into())
    }

    #[inline]
    fn can_read(&self) -> bool {
        self.has_copy_in
    }

    #[inline]
    fn can_look_up(&self) -> bool {
        self.has_both
    }
}
