//! Makes a scenario's calls on a library with libuwx's ABI, ours or another.

mod callbacks;
mod frames;
mod heap;
mod queries;

use std::collections::BTreeMap;
use std::ffi::{CString, c_int};
use std::fs::File;
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

use callbacks::SERVER;
pub use callbacks::Served;
pub use frames::Frames;
use heap::HEAP;

use super::bindings::{Functions, uwx_env, uwx_symbol_cache};
use super::client::Client;
use super::language::{Allocator, Breach, Call, Event, Statement, Status, byte_order_flag};
use super::target::Context;

/// Held while a library's allocator, which is global, is not the default one.
static ALLOCATOR: Mutex<()> = Mutex::new(());

/// Takes what is observed.
pub type Observer<'a> = &'a mut dyn FnMut(Event);

/// One run of a scenario. A thread has one at a time.
pub struct Session<'a> {
    library: &'a Functions,
    /// Null, or live.
    env: *mut uwx_env,
    /// Null, or live and made with `env`.
    cache: *mut uwx_symbol_cache,
    /// The byte order that `env` was told, if it is remote.
    big_endian: Option<bool>,
    /// The call that last registered the callbacks of `env`.
    callbacks: Option<Call>,
    /// The client's revision when the walk began.
    revision: u64,
    /// The argument of the last `limit_memory`.
    memory_limit: Option<u8>,
    /// Each symbol file that has been asked for, under its path.
    files: BTreeMap<u8, (CString, Option<File>)>,
}

/// The calls that make the environment which a scenario starts with.
pub const OPENING: [Call; 3] = [
    Call::Init {
        allocator: Allocator::CLIENT,
    },
    Call::SetRemote { flag: 1 },
    Call::RegisterCallbacks {
        token: 0,
        copyin: true,
        lookup: true,
    },
];

impl<'a> Session<'a> {
    /// Starts with an empty target, and an environment that is ready for it.
    pub fn new(library: &'a Functions, statements: &[Statement], observe: Observer<'_>) -> Self {
        SERVER.take();
        SERVER.with_borrow_mut(|server| server.client = Client::new(statements));
        HEAP.take();
        let mut session = Self {
            library,
            env: null_mut(),
            cache: null_mut(),
            big_endian: None,
            callbacks: None,
            revision: 0,
            memory_limit: None,
            files: BTreeMap::new(),
        };
        for call in &OPENING {
            session.call_quietly(call, observe);
        }
        session
    }

    /// Looks at the client that the callbacks serve.
    pub fn client<T>(&self, look: impl FnOnce(&Client) -> T) -> T {
        SERVER.with_borrow(|server| look(&server.client))
    }

    /// Keeps the answers of the lookup callback from now on.
    pub fn keep_answers(&self) {
        SERVER.with_borrow_mut(|server| server.served = Some(Vec::new()));
    }

    /// The answers that have been kept since this was last called.
    pub fn take_answers(&self) -> Vec<Served> {
        SERVER.with_borrow_mut(|server| {
            server
                .served
                .as_mut()
                .map(std::mem::take)
                .unwrap_or_default()
        })
    }

    /// Whether the environment is null.
    pub fn is_null(&self) -> bool {
        self.env.is_null()
    }

    /// Runs the statement with this index.
    pub fn run(&mut self, index: usize, statement: &Statement, observe: Observer<'_>) {
        for call in self.prepare(index, statement) {
            self.call_quietly(&call, observe);
        }
        match statement {
            Statement::Call(call) if !statement.is_stop() => self.call(call, observe),
            _ => {}
        }
    }

    /// Changes the client as the statement says, and gives the calls that follow from that: those
    /// of a stop, and those that keep the API's contract.
    pub fn prepare(
        &mut self,
        index: usize,
        statement: &Statement,
    ) -> impl Iterator<Item = Call> + use<> {
        let stop = SERVER.with_borrow_mut(|server| server.client.apply(index, statement));
        let (mut order, mut restart) = (None, None);
        if stop.is_some() || matches!(statement, Statement::Call(_)) {
            let (big_endian, revision) =
                self.client(|client| (client.target.big_endian, client.revision()));
            if self.big_endian == Some(!big_endian) {
                order = Some(Call::SetRemote { flag: 1 });
            }
            // A library may take unwind data for constant within a walk. This starts a new one.
            if std::mem::replace(&mut self.revision, revision) != revision && stop.is_none() {
                restart.clone_from(&self.callbacks);
            }
        }
        let stop = stop.map(|Context { ip, sp, bsp, cfm }| Call::InitContext { ip, sp, bsp, cfm });
        [order, restart, stop].into_iter().flatten()
    }

    /// Makes a call whose success is not worth an event.
    pub fn call_quietly(&mut self, call: &Call, observe: Observer<'_>) {
        self.call(call, &mut |event| {
            if event != (Event::Returned { status: Status::OK }) {
                observe(event);
            }
        });
    }

    /// Makes a call.
    pub fn call(&mut self, call: &Call, observe: Observer<'_>) {
        let (library, env) = (self.library, self.env);
        // SAFETY: the environment is null or live, and the API takes any numbers. The callbacks
        // keep their side of the contract, and `uwx_set_fr` gets two words.
        let status = unsafe {
            match *call {
                Call::Init { allocator } => self.init(allocator, observe),
                Call::Free {} => self.free(),
                Call::SetRemote { flag } => {
                    let big_endian = self.client(|client| client.target.big_endian);
                    self.big_endian = Some(big_endian);
                    SERVER.with_borrow_mut(|server| server.local = false);
                    library.uwx_set_remote(env, byte_order_flag(flag, big_endian))
                }
                Call::SetNofr {} => library.uwx_set_nofr(env),
                Call::RegisterCallbacks {
                    token,
                    copyin,
                    lookup,
                } => {
                    self.callbacks = Some(call.clone());
                    SERVER.with_borrow_mut(|server| server.token = token as isize);
                    let copyin = copyin.then_some(callbacks::copy_in as _);
                    let lookup = lookup.then_some(callbacks::look_up as _);
                    library.uwx_register_callbacks(env, token as isize, copyin, lookup)
                }
                Call::LimitMemory { allocations } => {
                    self.memory_limit = allocations;
                    return HEAP.with_borrow_mut(|heap| heap.allowance = allocations);
                }
                Call::InitContext { ip, sp, bsp, cfm } => {
                    library.uwx_init_context(env, ip, sp, bsp, cfm)
                }
                Call::SetReg { register, value } => library.uwx_set_reg(env, register.0, value),
                Call::SetFr {
                    register,
                    mut value,
                } => library.uwx_set_fr(env, register.0, value.0.as_mut_ptr()),
                Call::InitHistory {} => library.uwx_init_history(env),
                _ => return self.query(call, observe),
            }
        };
        self.report(observe);
        observe(Event::Returned {
            status: Status(status),
        });
    }

    /// Frees the environment.
    pub fn finish(mut self, observe: Observer<'_>) {
        if !self.is_null() {
            self.call_quietly(&Call::Free {}, observe);
        }
        SERVER.take();
    }

    fn init(&mut self, allocator: Allocator, observe: Observer<'_>) -> c_int {
        if !self.is_null() {
            self.call_quietly(&Call::Free {}, observe);
        }
        (self.big_endian, self.callbacks) = (None, None);
        SERVER.with_borrow_mut(|server| server.local = true);
        let watched = allocator == Allocator::CLIENT;
        let library = self.library;
        let mut env = null_mut();
        let mut attempt = || {
            let _lock = ALLOCATOR.lock().unwrap_or_else(PoisonError::into_inner);
            let (allocate, free) = (heap::allocate as _, heap::free as _);
            // SAFETY: both callbacks behave as `malloc` and `free` do, or both are null.
            unsafe {
                let status = library
                    .uwx_register_alloc_cb(watched.then_some(allocate), watched.then_some(free));
                env = library.uwx_init();
                library.uwx_register_alloc_cb(None, None);
                if env.is_null() {
                    Status::NOMEM.0
                } else {
                    status
                }
            }
        };
        let status = match self.memory_limit {
            Some(0) => attempt(),
            _ => self.persist(attempt).0,
        };
        self.env = env;
        if watched && !self.is_null() && HEAP.with_borrow(heap::Heap::is_empty) {
            observe(Event::Broke {
                breach: Breach::IGNORED_ALLOCATOR,
            });
        }
        status
    }

    fn free(&mut self) -> c_int {
        if !self.cache.is_null() {
            self.release_cache();
        }
        // SAFETY: the environment is null or live, and is forgotten here.
        let status = unsafe { self.library.uwx_free(std::mem::take(&mut self.env)) };
        (self.big_endian, self.callbacks) = (None, None);
        HEAP.with_borrow_mut(heap::Heap::sweep);
        status
    }

    fn release_cache(&mut self) {
        let cache = std::mem::take(&mut self.cache);
        // SAFETY: each is null or live, and the cache is forgotten here.
        unsafe { self.library.uwx_release_symbol_cache(self.env, cache) };
    }

    /// Makes a call, and makes it again with memory to spare if the limit stopped it.
    fn persist(&self, mut call: impl FnMut() -> c_int) -> Status {
        let mut status = Status(call());
        if status == Status::NOMEM && self.memory_limit.is_some() {
            let allowance = HEAP.with_borrow_mut(|heap| heap.allowance.take());
            status = Status(call());
            HEAP.with_borrow_mut(|heap| heap.allowance = allowance);
        }
        status
    }

    /// Passes on what the callbacks have observed. Under a limit on memory a call may have been
    /// made twice, so its lookups say nothing.
    fn report(&self, observe: Observer<'_>) {
        // Most calls have none, and this is the busiest path of a campaign.
        if SERVER.with_borrow(|server| server.events.is_empty())
            && HEAP.with_borrow(|heap| heap.breaches.is_empty())
        {
            return;
        }
        for event in SERVER.with_borrow_mut(|server| std::mem::take(&mut server.events)) {
            if self.memory_limit.is_none() || !matches!(event, Event::Asked { .. }) {
                observe(event);
            }
        }
        for breach in HEAP.with_borrow_mut(|heap| std::mem::take(&mut heap.breaches)) {
            observe(Event::Broke { breach });
        }
    }
}
