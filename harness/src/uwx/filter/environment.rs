//! The defects that depend on what has been done with an environment.

use super::Defect;
use crate::uwx::driver::{Served, Session};
use crate::uwx::language::{Allocator, Call, Flaw, Key, Reply, Request};

/// What has been done with the current environment.
#[derive(Default)]
pub struct Environment {
    default_allocator: bool,
    nofr: bool,
    /// The file that the symbol cache was last used for.
    cached_file: Option<u8>,
    /// Whether some frame has been given a text base other than 0.
    had_text_base: bool,
    /// Whether the client's allocator may fail. This outlasts an environment.
    pub starved: bool,
    /// The last answer to a lookup of the current frame.
    pub description: Option<Description>,
}

/// What the client has said about a frame.
#[derive(Clone, Copy)]
pub struct Description {
    reply: Reply,
    /// The kind of the last answer that gave the frame a text base.
    text_base_from: Option<Reply>,
}

impl Environment {
    /// The defects that a call provokes, if it does not read the frame. Once calls have been
    /// dropped from a walk, the library's frame `has_strayed` from the rehearsal's.
    pub fn defects(&self, call: &Call, session: &Session<'_>, has_strayed: bool) -> Vec<Defect> {
        let null = session.is_null();
        let described = self.description.is_some() || has_strayed;
        let candidates: &[(bool, Defect)] = match *call {
            Call::SetFr { register, .. } => {
                let cancels = self.nofr && register.is_preserved_float();
                &[
                    (null, "null-arguments"),
                    (cancels && described, "set-fr-after-nofr"),
                ]
            }
            Call::RegisterCallbacks { copyin, lookup, .. } => {
                let is_null = !copyin || !lookup;
                &[(is_null && described, "callback-withdrawn")]
            }
            Call::ReleaseSymbolCache {} => &[(self.cached_file.is_none(), "null-arguments")],
            Call::FindSymbol { file, cache, .. } => {
                let switches = cache && self.cached_file.is_some_and(|cached| cached != file);
                let unusable = !session.client(|client| client.has_usable_file(file));
                let flaw =
                    session.client(|client| Some(client.files.get(usize::from(file))?.flaw()));
                let lacks_segment = flaw == Some(Flaw::NO_UNWIND_SEGMENT);
                &[
                    (null, "null-arguments"),
                    (self.default_allocator, "symbol-default-allocator"),
                    (self.starved, "name-no-memory"),
                    (lacks_segment, "symbol-no-unwind-segment"),
                    (unusable && switches, "symbol-stale-cache"),
                ]
            }
            _ => &[],
        };
        let provoked = candidates.iter().filter(|(provoked, _)| *provoked);
        provoked.map(|&(_, defect)| defect).collect()
    }

    /// The defect that spoils the text base of the current frame.
    pub fn text_base_defect(&self) -> Option<Defect> {
        let description = self.description?;
        match description.text_base_from {
            Some(Reply::UINFO) => Some("uinfo-text-base"),
            None if self.had_text_base && description.reply != Reply::NOTFOUND => {
                Some("stale-text-base")
            }
            _ => None,
        }
    }

    /// Notes a call that the library gets.
    pub fn note_call(&mut self, call: &Call) {
        match *call {
            Call::Init { .. } | Call::Free {} => {
                let allocator = Allocator::CLIENT;
                *self = Self {
                    default_allocator: *call != Call::Init { allocator },
                    starved: self.starved,
                    ..Self::default()
                }
            }
            Call::SetNofr {} => self.nofr = true,
            Call::SetFr { register, .. } => self.nofr &= !register.is_preserved_float(),
            Call::LimitMemory { allocations } => self.starved = allocations.is_some(),
            Call::FindSymbol {
                file, cache: true, ..
            } => self.cached_file = Some(file),
            Call::ReleaseSymbolCache {} => self.cached_file = None,
            _ => {}
        }
    }

    /// Notes an answer of the lookup callback.
    pub fn note_answer(&mut self, served: &Served) {
        let reply = served.answer.reply;
        if served.request == Request::LOOKUP {
            let text_base_from = None;
            self.description = Some(Description {
                reply,
                text_base_from,
            });
        }
        if let (Request::LOOKUP, Reply::UTABLE | Reply::UINFO) | (Request::MODULE, Reply::SYMINFO) =
            (served.request, reply)
            && let Some(base) = served.answer.value_of(Key::TBASE)
            && let Some(description) = &mut self.description
        {
            description.text_base_from = Some(reply);
            self.had_text_base |= base != 0;
        }
    }
}
