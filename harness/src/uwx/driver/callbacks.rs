//! The copy-in and lookup callbacks, which serve a [`Client`] and check how they are called.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{c_char, c_int};

use crate::uwx::bindings::*;
use crate::uwx::client::{Answer, Client};
use crate::uwx::language::{Breach, Event, Key, Pair, Reg, Reply, Request, Space};

/// The words of the vector that a library sends.
const VECTOR_WORDS: usize = 20;

/// A request to the lookup callback, with its answer.
pub struct Served {
    pub request: Request,
    pub ip: u64,
    pub answer: Answer,
    /// The table that the answer points to in local mode: see [`Client::local_table`].
    pub local_table: Option<(u64, Vec<u64>)>,
}

/// What the callbacks work on.
#[derive(Default)]
pub struct Server {
    /// What is served.
    pub client: Client,
    /// The token that was registered.
    pub token: isize,
    /// Whether the library reads tables from its own address space.
    pub local: bool,
    /// What has been observed, and is not yet reported.
    pub events: Vec<Event>,
    /// The answers that have been given, if they are being kept.
    pub served: Option<Vec<Served>>,
    /// The latest answer, which owns its names until the library frees it.
    answer: Answer,
    /// The client's own vector.
    vector: Vec<u64>,
    /// Where the latest answer stands.
    answered_at: usize,
    /// Tables of one entry in this address space, by their base and words.
    local_tables: HashMap<(u64, Vec<u64>), Box<[u64]>>,
}

thread_local! {
    /// A scenario chooses the token, so the state of the callbacks is the thread's.
    pub static SERVER: RefCell<Server> = RefCell::default();
}

impl Server {
    fn check(&mut self, kept: bool, breach: Breach) -> bool {
        if !kept && self.events.last() != Some(&Event::Broke { breach }) {
            self.events.push(Event::Broke { breach });
        }
        kept
    }

    /// The bytes of a well-formed request, or what the callback returns instead.
    fn read(&mut self, request: c_int, address: u64, length: c_int) -> Result<[u8; 16], c_int> {
        let mut bytes = [0; 16];
        let target = &self.client.target;
        let (space, words) = match request {
            UWX_COPYIN_UINFO => {
                let mut space = Some(Space::TABLE);
                for (at, half) in (0..).step_by(4).zip(bytes[..length as usize].chunks_mut(4)) {
                    let at = address.wrapping_add(at);
                    match target.unwind_data(at) {
                        Some((found, data)) => {
                            half.copy_from_slice(&data);
                            space = space.and(Some(found));
                        }
                        None => space = None,
                    }
                }
                self.check(space.is_some(), Breach::READ_OUTSIDE_UNWIND_DATA);
                return self
                    .client
                    .refusal(space.ok_or(0)?, address, length)
                    .map_or(Ok(bytes), Err);
            }
            UWX_COPYIN_REG => (Space::REGISTER, target.register(Reg(address as i32)).0),
            UWX_COPYIN_RSTACK => (Space::BACKING_STORE, [target.word(address), 0]),
            _ => (
                Space::STACK,
                [address, address.wrapping_add(8)].map(|at| target.word(at)),
            ),
        };
        bytes.copy_from_slice(words.map(u64::to_ne_bytes).as_flattened());
        self.client
            .refusal(space, address, length)
            .map_or(Ok(bytes), Err)
    }

    fn answer_to(&mut self, request: Request, ip: u64) -> Answer {
        let is_local = self.local && request == Request::LOOKUP;
        let answer = if is_local {
            self.local_answer(ip)
        } else {
            self.client.answer(request, ip)
        };
        if let Some(served) = &mut self.served {
            let local_table = is_local.then(|| self.client.local_table(ip)).flatten();
            served.push(Served {
                request,
                ip,
                answer: answer.clone(),
                local_table,
            });
        }
        answer
    }

    /// The answer to a lookup in local mode.
    fn local_answer(&mut self, ip: u64) -> Answer {
        let Some((base, words)) = self.client.local_table(ip) else {
            return Answer::default();
        };
        let table = self
            .local_tables
            .entry((base, words.clone()))
            .or_insert(words.into());
        let start = table.as_mut_ptr().expose_provenance() as u64;
        table[2] = (start + 24).wrapping_sub(base);
        let keys = [
            (Key::TBASE, base),
            (Key::USTART, start),
            (Key::UEND, start + 24),
        ];
        let pairs = keys.map(|(key, value)| Pair::Number(key, value)).into();
        Answer {
            reply: Reply::UTABLE,
            pairs,
            in_place: false,
        }
    }
}

/// # Safety
///
/// `buffer` has room for `length` bytes.
pub unsafe extern "C" fn copy_in(
    request: c_int,
    buffer: *mut c_char,
    address: u64,
    length: c_int,
    token: isize,
) -> c_int {
    let well_formed = match request {
        UWX_COPYIN_UINFO => matches!(length, 4 | 8) && address.is_multiple_of(length as u64),
        UWX_COPYIN_MSTACK => matches!(length, 8 | 16),
        UWX_COPYIN_RSTACK => length == 8,
        UWX_COPYIN_REG => {
            length
                == if Reg(address as i32).is_float() {
                    16
                } else {
                    8
                }
        }
        _ => false,
    } && buffer.addr().is_multiple_of(length.min(8) as usize);
    SERVER.with_borrow_mut(|server| {
        server.check(token == server.token, Breach::WRONG_TOKEN);
        if !server.check(well_formed, Breach::MALFORMED_COPYIN) {
            return 0;
        }
        match server.read(request, address, length) {
            Ok(bytes) => {
                // SAFETY: the length is at most 16, and the buffer has room for it.
                unsafe { buffer.copy_from_nonoverlapping(bytes.as_ptr().cast(), length as usize) };
                length
            }
            Err(result) => result,
        }
    })
}

/// # Safety
///
/// Unless the request is to free it, `*vector` is a writable vector of 20 words.
pub unsafe extern "C" fn look_up(
    request: c_int,
    ip: u64,
    token: isize,
    vector: *mut *mut u64,
) -> c_int {
    let request = Request(request);
    // SAFETY: the library passes the address of its pointer.
    let vector = unsafe { &mut *vector };
    SERVER.with_borrow_mut(|server| {
        server.check(token == server.token, Breach::WRONG_TOKEN);
        if request == Request::FREE {
            server.check(
                vector.addr() == server.answered_at,
                Breach::FREED_WRONG_VECTOR,
            );
            server.events.push(Event::Asked {
                request,
                ip,
                vector: Vec::new(),
            });
            server.answer = Answer::default();
            server.vector.fill(u64::MAX);
            return server.answer_to(request, ip).reply.0;
        }

        let mut sent = Vec::new();
        for index in (0..VECTOR_WORDS).step_by(2) {
            // SAFETY: the vector has 20 words, and each before its end is initialised.
            let word = |index| unsafe { vector.add(index).read() };
            match word(index) {
                0 => break,
                // After a remapping the vector is the client's own answer, with its pointers.
                key if Key(key as u16).is_name() => sent.extend([key, 0]),
                key => sent.extend([key, word(index + 1)]),
            }
        }
        server.events.push(Event::Asked {
            request,
            ip,
            vector: sent,
        });

        server.answer = server.answer_to(request, ip);

        let pairs = server.answer.pairs.iter();
        let words = pairs
            .flat_map(|pair| [pair.key().0.into(), pair.word()])
            .chain([0, 0]);
        if server.answer.in_place && 2 * server.answer.pairs.len() < VECTOR_WORDS {
            for (index, word) in words.enumerate() {
                // SAFETY: the answer with its end has at most 20 words.
                unsafe { vector.add(index).write(word) };
            }
        } else {
            server.vector.clear();
            server.vector.extend(words);
            server
                .vector
                .resize(server.vector.len().max(VECTOR_WORDS), 0);
            *vector = server.vector.as_mut_ptr();
        }
        server.answered_at = vector.addr();
        server.answer.reply.0
    })
}
