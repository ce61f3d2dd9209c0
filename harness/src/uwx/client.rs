//! The program that uses the library: what it answers about the target.

use std::collections::BTreeMap;

use super::language::{Call, Key, Pair, Reply, Request, Setup, Space, Statement};
use super::target::{Context, Function, Module, SymbolFile, Target};

/// The bit of the UFLAGS key that marks a table of 32-bit words.
const NARROW_TABLE: u64 = 1 << 63;

/// A target, with the failures and the answers that a scenario has scripted.
#[derive(Default)]
pub struct Client {
    /// What the callbacks read.
    pub target: Target,
    /// The files that `find_symbol` reads.
    pub files: Vec<SymbolFile>,
    /// Whether each file was usable when it was first searched. It is not written again.
    searched: BTreeMap<u8, bool>,
    /// How the copy-in callback fails.
    pub failure: Option<Failure>,
    /// The newest is last.
    rules: Vec<Rule>,
    failures_scripted: u64,
}

/// Reads that the copy-in callback refuses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Failure {
    /// The space that they are in.
    pub space: Space,
    /// Their one address or register id.
    pub at: Option<u64>,
    /// What the callback returns.
    pub result: i32,
}

struct Rule {
    request: Request,
    ip: Option<u64>,
    omit: Option<Key>,
    answer: Answer,
}

/// One answer of the lookup callback.
#[derive(Clone, Default)]
pub struct Answer {
    /// What it returns.
    pub reply: Reply,
    /// The vector, without its end.
    pub pairs: Vec<Pair>,
    /// Whether it overwrites the library's vector, if it fits there.
    pub in_place: bool,
}

impl Answer {
    /// The value of a key. Of several, the last counts.
    pub fn value_of(&self, key: Key) -> Option<u64> {
        self.pairs
            .iter()
            .rfind(|pair| pair.key() == key)
            .map(Pair::word)
    }

    /// Whether it leads to the descriptors of the function, if there is one.
    pub fn has_descriptors(&self) -> bool {
        matches!(self.reply, Reply::UTABLE | Reply::UINFO)
    }
}

/// An instruction of a function that has unwind information.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    /// The module.
    pub module: &'a Module,
    /// The function.
    pub function: &'a Function,
    /// The instruction's slot, counted from the function's first.
    pub slot: u64,
}

impl Place<'_> {
    /// The function's descriptors, with their padding.
    pub fn area(&self) -> Vec<u8> {
        let mut area = self.function.descriptors.clone();
        area.resize(self.module.area_size(self.function) as usize, 0);
        area
    }
}

impl Client {
    /// The most answers that are scripted at once. One more undoes the oldest.
    const RULES: usize = 64;

    /// The client at the start of a scenario with these statements.
    pub fn new(statements: &[Statement]) -> Self {
        Self {
            target: Target::new(statements),
            ..Self::default()
        }
    }

    /// Whether a file that has been searched exists, and has a symbol table and no flaw.
    pub fn has_usable_file(&self, number: u8) -> bool {
        self.searched.get(&number) == Some(&true)
    }

    /// Makes the change that the statement with this index describes. A stop gives its context.
    pub fn apply(&mut self, index: usize, statement: &Statement) -> Option<Context> {
        match *statement {
            Statement::Setup(ref setup) => self.set_up(setup),
            Statement::Call(Call::FindSymbol { file, .. }) => {
                let found = self.files.get(usize::from(file));
                let is_usable = || found.is_some_and(SymbolFile::is_usable);
                self.searched.entry(file).or_insert_with(is_usable);
            }
            _ => {}
        }
        self.target.apply(index, statement)
    }

    fn set_up(&mut self, setup: &Setup) {
        match *setup {
            Setup::Fail { space, at, result } => {
                // Which bytes of a table a library reads is its own affair, so all fail or none.
                let at = at.filter(|_| space.0 >= Space::STACK.0);
                self.failure = Some(Failure { space, at, result });
                self.failures_scripted += 1;
            }
            Setup::Answer {
                request,
                reply,
                ref keys,
                ip,
                omit,
                in_place,
            } => {
                if self.rules.len() == Self::RULES {
                    self.rules.remove(0);
                }
                let pairs = keys
                    .iter()
                    .filter(|pair| pair.key() != Key(0))
                    .cloned()
                    .collect();
                let answer = Answer {
                    reply,
                    pairs,
                    in_place,
                };
                self.rules.push(Rule {
                    request,
                    ip,
                    omit,
                    answer,
                });
            }
            Setup::Repair {} => {
                self.failure = None;
                self.rules.clear();
            }
            Setup::File {
                base,
                size,
                narrow,
                big_endian,
                flaw,
            } => {
                self.files
                    .push(SymbolFile::new(base, size, narrow, big_endian, flaw));
            }
            Setup::Symbol {
                ref name,
                offset,
                kind,
                undefined,
                dynamic,
            } => {
                if let Some(file) = self.files.last_mut() {
                    file.add(name, offset, kind, undefined, dynamic);
                }
            }
            _ => {}
        }
    }

    /// A number that changes whenever unwind data may have changed or become unreadable.
    pub fn revision(&self) -> u64 {
        self.target.revision() + self.failures_scripted
    }

    /// What the copy-in callback returns instead of reading `length` bytes, if it fails.
    pub fn refusal(&self, space: Space, address: u64, length: i32) -> Option<i32> {
        let failure = self.failure.filter(|failure| failure.space == space)?;
        let result = if failure.result == length {
            0
        } else {
            failure.result
        };
        failure.at.is_none_or(|at| at == address).then_some(result)
    }

    fn rule(&self, request: Request, ip: u64) -> Option<&Rule> {
        let mut rules = self.rules.iter().rev();
        rules.find(|rule| rule.request == request && rule.ip.is_none_or(|only| only == ip))
    }

    /// The function that holds `ip`.
    pub fn place(&self, ip: u64) -> Option<Place<'_>> {
        let module = self.target.module_at(ip)?;
        let (_, function) = module.find(ip)?;
        let offset = module.offset_of(ip) - function.start;
        Some(Place {
            module,
            function,
            slot: offset / 16 * 3 + offset % 16,
        })
    }

    /// For local mode, a table whose one entry holds `ip`, with its info block after it. The word
    /// that locates the block is left for the caller. It comes after the module's base.
    ///
    /// A library follows addresses unchecked in that mode. So it gets only descriptors that cannot
    /// place anything in memory: region headers, P2, P3, P4 and copies of states.
    pub fn local_table(&self, ip: u64) -> Option<(u64, Vec<u64>)> {
        let place = self.place(ip)?;
        let area = place.area();
        if place.module.narrow || !area.iter().all(|byte| matches!(byte, ..0x80 | 0xa0..=0xb8)) {
            return None;
        }
        let words = area.as_chunks().0.iter().copied().map(u64::from_ne_bytes);
        let head = [
            place.function.start,
            place.function.end,
            0,
            words.len() as u64,
        ];
        Some((place.module.base, head.into_iter().chain(words).collect()))
    }

    /// What the lookup callback answers. A table or an info block is always a true one, because
    /// the API leaves open what a library makes of an unsorted table or of missing keys.
    pub fn answer(&self, request: Request, ip: u64) -> Answer {
        let module = self.target.module_at(ip);
        let found = module.and_then(|module| module.find(ip));
        let rule = self.rule(request, ip);
        let mut answer = rule.map(|rule| rule.answer.clone()).unwrap_or_default();
        let pairs = &mut answer.pairs;
        match (request, module) {
            _ if rule.is_some() => {}
            (Request::LOOKUP, _) => answer.reply = Reply::UTABLE,
            (Request::SYMBOLS | Request::MODULE, Some(module)) => {
                answer.reply = Reply::SYMINFO;
                let function = found.and_then(|(_, function)| function.name.clone());
                let names = [(Key::MODULE, module.name.clone()), (Key::FUNC, function)];
                let known = names.into_iter().filter(|(_, name)| name.is_some());
                pairs.extend(known.map(|(key, name)| Pair::Name(key, name)));
            }
            _ => {}
        }

        let mut add = |key, value| pairs.push(Pair::Number(key, value));
        match (answer.reply, module, found) {
            (Reply::UTABLE, Some(module), _) => {
                let table = module.table_range();
                add(Key::TBASE, module.base);
                add(Key::UFLAGS, flags(module));
                add(Key::USTART, table.start);
                add(Key::UEND, table.end);
                module.gp.into_iter().for_each(|gp| add(Key::GP, gp));
                let omit = rule
                    .and_then(|rule| rule.omit)
                    .filter(|&key| key != Key::UFLAGS);
                pairs.retain(|pair| Some(pair.key()) != omit);
            }
            (Reply::UINFO, Some(module), Some((info, function))) => {
                add(Key::UINFO, info);
                add(Key::UFLAGS, flags(module));
                add(
                    Key::FUNCSTART,
                    ip.wrapping_sub(module.offset_of(ip) - function.start),
                );
            }
            (Reply::UTABLE | Reply::UINFO, ..) => answer = Answer::default(),
            (Reply::REMAP, ..) if pairs.iter().all(|pair| pair.key() != Key::NEWIP) => {
                pairs.push(Pair::Number(Key::NEWIP, ip));
            }
            _ => {}
        }
        answer
    }
}

fn flags(module: &Module) -> u64 {
    u64::from(module.flags) | if module.narrow { NARROW_TABLE } else { 0 }
}
