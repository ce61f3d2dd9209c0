//! Finds out how the current frame is unwound: asks the target, then the cache, then the decoder.

use super::Unwinder;
use crate::cache::{Key, Origin, Rule};
use crate::decode::Request;
use crate::names::Name;
use crate::register::Tracked;
use crate::{Answer, Error, FrameLayout, Query, Register, Target, Unwind};
use allocator_api2::alloc::Allocator;

/// What is known about the code of the current frame, besides how it is unwound.
#[derive(Clone, Copy)]
pub(super) struct Code {
    /// The address that was looked up, after any remapping.
    pub ip: u64,
    pub function_start: Option<u64>,
    pub text_base: u64,
    pub module: Name,
    pub function: Name,
}

impl Code {
    pub const UNKNOWN: Self = Self {
        ip: 0,
        function_start: None,
        text_base: 0,
        module: Name::Unknown,
        function: Name::Unknown,
    };
}

/// What is left of an answer once it has been released.
enum Found {
    Data(Origin),
    Rule(Rule),
    Remap(u64),
}

impl<T: Target, A: Allocator + Clone> Unwinder<T, A> {
    /// The rule of the current frame. Once there is one, `self.code` is the frame's too.
    #[inline(always)]
    pub(super) fn describe(&mut self) -> Result<Rule, Error> {
        if let Some(rule) = self.rule {
            return Ok(rule);
        }
        if !(self.target.can_read() && self.target.can_look_up()) {
            return Err(Error::NotConnected);
        }
        self.abi_code = 0;
        let names = self.names.used;
        match self.find_rule() {
            Ok(rule) => Ok(*self.rule.insert(rule)),
            Err(error) => {
                self.names.used = names;
                if let Error::AbiFrame(code) = error {
                    self.abi_code = code;
                }
                Err(error)
            }
        }
    }

    #[inline(always)]
    fn find_rule(&mut self) -> Result<Rule, Error> {
        let mut query = Query {
            ip: self.frame.value(Tracked::IP),
            predicates: self.frame.held_value(Tracked::PREDS),
            remapped: false,
        };
        let origin = loop {
            let found = self.look_up(query);
            self.target.release_answer();
            match found? {
                Found::Data(origin) => break origin,
                Found::Rule(rule) => return Ok(rule),
                Found::Remap(_) if query.remapped => return Err(Error::LookupFailed(query.ip)),
                Found::Remap(ip) => {
                    query = Query {
                        ip,
                        remapped: true,
                        ..query
                    }
                }
            }
        };
        let key = Key {
            ip: query.ip,
            origin,
            order: self.frame.order,
        };
        match self.cache.get(&key, &mut self.target) {
            Some((rule, function_start)) => {
                self.code.function_start = Some(function_start);
                Ok(rule)
            }
            None => self.decode(key),
        }
    }

    #[inline(always)]
    fn look_up(&mut self, query: Query) -> Result<Found, Error> {
        let Answer { unwind, gp, symbol } = self.target.look_up(query)?;
        if let Some(gp) = gp {
            self.frame.hold(Tracked::GP, gp);
        }
        self.code = Code {
            ip: query.ip,
            function_start: symbol.function_start,
            text_base: symbol.text_base.unwrap_or(0),
            module: self.names.update(Name::Unknown, symbol.module),
            function: self.names.update(Name::Unknown, symbol.function),
        };
        Ok(match unwind {
            Unwind::Table(table) => {
                self.code.text_base = table.text_base;
                Found::Data(Origin::Table(table))
            }
            Unwind::InfoBlock(block) => Found::Data(Origin::InfoBlock(block)),
            Unwind::Layout(layout) => Found::Rule(self.cache.compile(layout)),
            Unwind::AbiFrame(code) => return Err(Error::AbiFrame(code)),
            Unwind::Remap(ip) => Found::Remap(ip),
        })
    }

    #[inline(never)]
    fn decode(&mut self, key: Key) -> Result<Rule, Error> {
        let Key { ip, origin, order } = key;
        let (block, entry) = match origin {
            Origin::InfoBlock(block) => (block, None),
            Origin::Table(table) => match table.search(&mut self.target, order, ip)? {
                Some(entry) => (entry.block, Some((entry.address, entry.words))),
                None => return Ok(self.cache.compile(&FrameLayout::LEAF)),
            },
        };
        self.code.function_start = Some(block.function_start);
        self.evidence.restart(entry);
        let predicates = |target: &mut T| self.frame.word(target, Register::PREDS);
        let request = Request {
            block,
            order,
            ip,
            predicates,
        };
        let layout = self
            .decoder
            .decode(&mut self.target, &mut self.evidence, request)?;
        Ok(self.cache.insert(&key, block, &self.evidence, layout))
    }
}
