//! A client whose callbacks give a [`Program`], with safe wrappers of the calls.

use crate::heap;
use crate::program::*;
use lockstep_uwx::{Context, Register, Target, Width};
use std::cell::{RefCell, RefMut};
use std::collections::VecDeque;
use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr::null_mut;
use tempfile::NamedTempFile;
use uwx::constants::*;
use uwx::*;

pub type Status<T> = Result<T, c_int>;

pub fn id(register: Register) -> c_int {
    register.id().into()
}

/// The value of a key that holds a name.
pub fn name(name: &CStr) -> u64 {
    name.as_ptr().expose_provenance() as u64
}

/// Calls a function of the library with an environment or null, and turns its status into a result.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {
        // SAFETY: the tests pass only null or valid pointers.
        match unsafe { uwx::$function($($argument),*) } {
            uwx::constants::UWX_OK => Ok(()),
            status => Err(status),
        }
    };
}
pub(crate) use call;

/// What the callbacks work on.
pub struct State {
    pub program: Program,
    /// Results and vectors, without the end key, that are given ahead of the program's table.
    pub answers: VecDeque<(c_int, Vec<u64>)>,
    /// Each request with its IP and vector.
    pub requests: Vec<(c_int, u64, Vec<u64>)>,
    /// The answers that are yet to be handed back.
    pub unfreed: i32,
    /// Runs at the start of each callback.
    pub hook: Option<Box<dyn FnMut()>>,
    answer: Vec<u64>,
}

fn enter<'a>(token: isize) -> RefMut<'a, State> {
    // SAFETY: the token is the address of the state of a client, which outlives its environment.
    let state: &RefCell<State> = unsafe { &*std::ptr::with_exposed_provenance(token as usize) };
    let mut state = state.borrow_mut();
    if let Some(hook) = &mut state.hook {
        hook();
    }
    state
}

pub unsafe extern "C" fn copy_in(
    request: c_int,
    loc: *mut c_char,
    rem: u64,
    len: c_int,
    token: isize,
) -> c_int {
    assert!(loc.addr().is_multiple_of(len as usize));
    let program = &mut enter(token).program;
    let word = |word: u64| word.to_ne_bytes().to_vec();
    let words = |words: [u64; 2]| words.map(word).concat();
    let register = || Register::from_id(rem as i32).unwrap();
    let bytes = match (request, len) {
        (UWX_COPYIN_UINFO, 4) => program.read_unwind_data::<4>(rem).map(Vec::from),
        (UWX_COPYIN_UINFO, 8) => program.read_unwind_data::<8>(rem).map(Vec::from),
        (UWX_COPYIN_MSTACK, 8) => program.read_stack(rem).map(word),
        (UWX_COPYIN_MSTACK, 16) => program.read_stack_float(rem).map(words),
        (UWX_COPYIN_RSTACK, 8) => program.read_backing_store(rem).map(word),
        (UWX_COPYIN_REG, 8) if !register().is_float() => {
            program.read_register(register()).map(word)
        }
        (UWX_COPYIN_REG, 16) if register().is_float() => {
            program.read_float_register(register()).map(words)
        }
        _ => panic!("request {request} for {len} bytes"),
    };
    // Any result but the length is a failure, even one that is nearly right.
    let Some(bytes) = bytes else { return len - 1 };
    // SAFETY: the library has room for what it asks for.
    unsafe { loc.copy_from(bytes.as_ptr().cast(), bytes.len()) };
    len
}

pub unsafe extern "C" fn look_up(
    request: c_int,
    ip: u64,
    token: isize,
    vecp: *mut *mut u64,
) -> c_int {
    let state = &mut *enter(token);
    // SAFETY: the library passes a vector: pairs up to an end key.
    let pairs = (0..).map_while(|n| unsafe {
        let pair = (*vecp).add(2 * n);
        (*pair != UWX_KEY_END).then(|| [*pair, *pair.add(1)])
    });
    state
        .requests
        .push((request, ip, pairs.flatten().collect()));
    if request == UWX_LKUP_FREE {
        state.unfreed -= 1;
        state.answer.fill(0);
        return UWX_LKUP_ERR;
    }
    assert_eq!(state.unfreed, 0);

    let table = state.program.table;
    let flags = u64::from(table.width == Width::Bits32) << 63;
    let (result, pairs) = state.answers.pop_front().unwrap_or_else(|| {
        let keys = [
            UWX_KEY_TBASE,
            UWX_KEY_UFLAGS,
            UWX_KEY_USTART,
            UWX_KEY_UEND,
            UWX_KEY_GP,
        ];
        let values = [table.text_base, flags, table.start, table.end, GP];
        (
            UWX_LKUP_UTABLE,
            keys.into_iter()
                .zip(values)
                .flat_map(<[_; 2]>::from)
                .collect(),
        )
    });
    state.unfreed += i32::from(match request {
        UWX_LKUP_LOOKUP => matches!(result, UWX_LKUP_UTABLE | UWX_LKUP_UINFO | UWX_LKUP_FDESC),
        _ => result == UWX_LKUP_SYMINFO,
    });
    state.answer = [pairs, vec![UWX_KEY_END]].concat();
    // SAFETY: `vecp` can be written, and so can 20 words of a request for a symbol.
    unsafe {
        match request {
            UWX_LKUP_LOOKUP => *vecp = state.answer.as_mut_ptr(),
            _ => (*vecp).copy_from(state.answer.as_ptr(), state.answer.len().min(20)),
        }
    }
    result
}

/// An environment. Dropping it checks that every answer was handed back.
pub struct Client {
    pub env: *mut Env,
    state: std::rc::Rc<RefCell<State>>,
}

impl Client {
    /// An environment as `uwx_init` leaves it.
    pub fn unconnected(program: Program, allocator: heap::Pair) -> Status<Self> {
        let env = heap::init_with(allocator);
        if env.is_null() {
            return Err(UWX_ERR_NOMEM);
        }
        let state = State {
            program,
            answers: VecDeque::new(),
            requests: Vec::new(),
            unfreed: 0,
            hook: None,
            answer: Vec::new(),
        };
        Ok(Self {
            env,
            state: RefCell::new(state).into(),
        })
    }

    /// A remote environment without a context.
    pub fn new(program: Program) -> Status<Self> {
        let client = Self::unconnected(program, heap::BOOKED)?;
        call!(uwx_set_remote(client.env, 0))?;
        client.connect(Some(copy_in), Some(look_up));
        Ok(client)
    }

    /// An environment that stands before a slot of a function with these descriptors.
    pub fn at(descriptors: &str, slot: u64) -> Self {
        let client = Self::new(Program::new(descriptors)).unwrap();
        client.start(context(FUNCTION, slot));
        client
    }

    pub fn connect(&self, copy_in: Option<copyin_cb>, look_up: Option<lookupip_cb>) {
        let token = std::rc::Rc::as_ptr(&self.state).expose_provenance() as isize;
        call!(uwx_register_callbacks(self.env, token, copy_in, look_up)).unwrap();
    }

    pub fn state(&self) -> RefMut<'_, State> {
        self.state.borrow_mut()
    }

    pub fn answer(&self, result: c_int, pairs: &[u64]) -> &Self {
        self.state().answers.push_back((result, pairs.to_vec()));
        self
    }

    pub fn start(&self, Context { ip, sp, bsp, cfm }: Context) -> &Self {
        call!(uwx_init_context(self.env, ip, sp, bsp, cfm)).unwrap();
        self
    }

    pub fn step(&self) -> Status<()> {
        call!(uwx_step(self.env))
    }

    /// Takes a step, and gives the caller's IP.
    pub fn callers_ip(&self) -> Status<u64> {
        self.step()?;
        self.get(Register::IP)
    }

    /// The words that `uwx_get_reg` writes. After a failure it has written none.
    pub fn words(&self, id: c_int) -> Status<Vec<u64>> {
        const UNTOUCHED: u64 = 0x5a5a_5a5a_5a5a_5a5a;
        let mut buffer = [UNTOUCHED; 4];
        let status = call!(uwx_get_reg(self.env, id, buffer.as_mut_ptr().add(1)));
        let words: Vec<_> = buffer
            .into_iter()
            .filter(|&word| word != UNTOUCHED)
            .collect();
        assert!(buffer[1..].starts_with(&words) && status.is_ok() != words.is_empty());
        status.map(|()| words)
    }

    pub fn get(&self, register: Register) -> Status<u64> {
        Ok(self.words(id(register))?[0])
    }

    pub fn set(&self, register: Register, value: u64) -> Status<()> {
        call!(uwx_set_reg(self.env, id(register), value))
    }

    pub fn nat(&self, id: c_int) -> Status<c_int> {
        let mut nat = -1;
        call!(uwx_get_nat(self.env, id, &raw mut nat)).map(|()| nat)
    }

    pub fn location(&self, id: c_int) -> Status<u64> {
        let mut disposition = 0;
        call!(uwx_get_spill_loc(self.env, id, &raw mut disposition)).map(|()| disposition)
    }

    /// The module, the function and the offset.
    pub fn symbol(&self) -> Status<(Name, Name, u64)> {
        let (mut module, mut function, mut offset) = (null_mut(), null_mut(), 0);
        call!(uwx_get_sym_info(
            self.env,
            &raw mut module,
            &raw mut function,
            &raw mut offset
        ))?;
        Ok((Name(module), Name(function), offset))
    }

    /// The module and its text base.
    pub fn module(&self) -> Status<(Name, u64)> {
        let (mut module, mut base) = (null_mut(), 0);
        call!(uwx_get_module_info(
            self.env,
            &raw mut module,
            &raw mut base
        ))?;
        Ok((Name(module), base))
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        call!(uwx_free(self.env)).unwrap();
        assert!(self.state().unfreed == 0 || std::thread::panicking());
    }
}

/// A string that the library owns.
#[derive(Debug)]
pub struct Name(*mut c_char);

impl Name {
    /// Its text as of now.
    pub fn read(&self) -> Option<CString> {
        // SAFETY: the tests read a name only while the library promises to keep it.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.into())
    }
}

/// A file with the symbols of [`crate::elf::two_functions`].
pub struct SymbolFile {
    pub path: CString,
    pub file: NamedTempFile,
}

impl SymbolFile {
    pub fn new() -> Self {
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, crate::elf::two_functions()).unwrap();
        Self {
            path: CString::new(file.path().to_str().unwrap()).unwrap(),
            file,
        }
    }
}

/// A symbol cache, which is released when it is dropped.
pub struct Cache(pub *mut SymbolCache);

impl Drop for Cache {
    fn drop(&mut self) {
        // SAFETY: it is null or came from `uwx_find_symbol`.
        unsafe { uwx_release_symbol_cache(null_mut(), self.0) };
    }
}

pub fn find_symbol(
    env: *mut Env,
    cache: Option<&mut Cache>,
    path: &CStr,
    offset: u64,
) -> Status<(Name, u64)> {
    let cache = cache.map_or(null_mut(), |cache| &raw mut cache.0);
    let (mut name, mut distance) = (null_mut(), 0);
    call!(uwx_find_symbol(
        env,
        cache,
        path.as_ptr().cast_mut(),
        offset,
        &raw mut name,
        &raw mut distance
    ))?;
    Ok((Name(name), distance))
}

/// The outcome of [`find_symbol`] as `name+distance`.
pub fn found(outcome: Status<(Name, u64)>) -> Status<String> {
    outcome.map(|(name, distance)| format!("{}+{distance}", name.read().unwrap().to_str().unwrap()))
}
