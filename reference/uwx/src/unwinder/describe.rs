//! Finds out how the current frame is unwound: asks the target, then the cache, then the decoder.

use super::Unwinder;
use crate::cache::{Key, Origin, RuleId};
use crate::decode::Request;
use crate::frame::Frame;
use crate::names::{Name, Names};
use crate::register::Tracked;
use crate::{Answer, Error, FrameLayout, Query, Register, SymbolInfo, Target, Unwind};
use allocator_api2::alloc::Allocator;
use core::hint::cold_path;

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

/// Takes from an answer what it says besides how to unwind.
#[inline(always)]
fn learn(
    frame: &mut Frame,
    names: &mut Names<impl Allocator + Clone>,
    ip: u64,
    gp: Option<u64>,
    symbol: SymbolInfo<'_>,
) -> Code {
    if let Some(gp) = gp {
        frame.hold(Tracked::GP, gp);
    }
    Code {
        ip,
        function_start: symbol.function_start,
        text_base: symbol.text_base.unwrap_or(0),
        module: names.update(Name::Unknown, symbol.module),
        function: names.update(Name::Unknown, symbol.function),
    }
}

impl<T: Target, A: Allocator + Clone> Unwinder<T, A> {
    /// The rule of the current frame. Once there is one, `self.code` is the frame's too.
    #[inline(always)]
    pub(super) fn describe(&mut self) -> Result<RuleId, Error> {
        if let Some(rule) = self.rule {
            return Ok(rule);
        }
        if !self.target.can_look_up() {
            return Err(Error::NotConnected);
        }
        self.abi_code = 0;
        let names = self.names.used;
        match self.find_rule(self.frame.value(Tracked::IP), false) {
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
    fn find_rule(&mut self, ip: u64, remapped: bool) -> Result<RuleId, Error> {
        let query = Query {
            ip,
            predicates: self.frame.held_value(Tracked::PREDS),
            remapped,
        };
        let Answer { unwind, gp, symbol } = match self.target.look_up(query) {
            Ok(answer) => answer,
            Err(error) => {
                self.target.release_answer();
                return Err(error);
            }
        };
        let (frame, names) = (&mut self.frame, &mut self.names);
        // Each arm calls `learn` itself. A shared call would make the compiler merge all kinds
        // of answer and tell them apart again.
        let rule = match unwind {
            Unwind::Table(table) => {
                self.code = Code {
                    text_base: table.text_base,
                    ..learn(frame, names, ip, gp, symbol)
                };
                let key = || Key::new(ip, Origin::Table(table));
                if let Some(rule) = self.cached_rule(key()) {
                    self.target.release_answer();
                    return Ok(rule);
                }
                self.decode(key())
            }
            Unwind::InfoBlock(block) => {
                cold_path();
                self.code = learn(frame, names, ip, gp, symbol);
                let key = Key::new(ip, Origin::InfoBlock(block));
                self.cached_rule(key).map_or_else(|| self.decode(key), Ok)
            }
            Unwind::Layout(layout) => {
                cold_path();
                self.code = learn(frame, names, ip, gp, symbol);
                Ok(self.cache.compile(layout))
            }
            Unwind::AbiFrame(code) => {
                cold_path();
                self.code = learn(frame, names, ip, gp, symbol);
                Err(Error::AbiFrame(code))
            }
            Unwind::Failure { error, abi_code } => {
                cold_path();
                self.code = learn(frame, names, ip, gp, symbol);
                self.abi_code = abi_code;
                Err(error)
            }
            Unwind::Remap(_) if remapped => Err(Error::LookupFailed(ip)),
            Unwind::Remap(ip) => {
                self.target.release_answer();
                return self.find_remapped_rule(ip);
            }
        };
        self.target.release_answer();
        rule
    }

    #[cold]
    #[inline(never)]
    fn find_remapped_rule(&mut self, ip: u64) -> Result<RuleId, Error> {
        self.find_rule(ip, true)
    }

    #[inline(always)]
    fn cached_rule(&mut self, key: Key) -> Option<RuleId> {
        let (rule, function_start) = self.cache.get(&key, &mut self.target)?;
        self.code.function_start = Some(function_start);
        Some(rule)
    }

    #[inline(never)]
    fn decode(&mut self, key: Key) -> Result<RuleId, Error> {
        let (ip, order) = (key.ip, self.frame.order);
        let (block, entry) = match key.origin() {
            Origin::InfoBlock(block) => (block, Default::default()),
            Origin::Table(table) => {
                match self.searcher.search(&mut self.target, table, order, ip)? {
                    Some(found) => found,
                    None => return Ok(self.cache.compile(&FrameLayout::LEAF)),
                }
            }
        };
        self.code.function_start = Some(block.function_start);
        let request = Request {
            block,
            order,
            ip,
            predicates: |target: &mut T| self.frame.word(target, Register::PREDS),
        };
        self.cache.insert(
            key,
            entry,
            block,
            #[inline(always)]
            |evidence| self.decoder.decode(&mut self.target, evidence, request),
        )
    }
}
