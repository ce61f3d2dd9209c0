//! Keeps the C program's target and client the same as the scenario's.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use foldhash::fast::FixedState;

use super::expressions::{self as c, constant};
use crate::uwx::client::{Client, Failure};
use crate::uwx::driver::Served;
use crate::uwx::language::{Reg, Request, Space, Value};
use crate::uwx::target::Target;

/// Runs of unwind data by their address, each with its space.
type UnwindData = BTreeMap<u64, (Space, Vec<u8>)>;

/// What the C program has been told so far.
#[derive(Default)]
pub struct Mirror {
    revision: u64,
    unwind_data: UnwindData,
    registers: HashMap<Reg, Value, FixedState>,
    memory: HashMap<u64, u64, FixedState>,
    /// Whether a statement may have changed the target's memory since the last update.
    pub memory_is_stale: bool,
    failure: Option<Failure>,
    answers: HashMap<(Request, u64), String>,
    files: BTreeSet<u8>,
}

impl Mirror {
    /// Adds the lines that make the copy-in callback serve what the client does now.
    pub fn update(&mut self, client: &Client, lines: &mut Vec<String>) {
        let target = &client.target;
        if std::mem::replace(&mut self.revision, target.revision()) != target.revision() {
            self.update_unwind_data(unwind_data(target), lines);
        }

        let registers = self.registers.keys().chain(target.registers.keys());
        let changed = registers.filter(|id| self.registers.get(id) != target.registers.get(id));
        for &register in changed.collect::<BTreeSet<_>>() {
            let (id, value) = (c::register(register), target.register(register));
            let words = c::words(&value.0[..1 + usize::from(register.is_float())]);
            lines.push(format!("PUT(REGISTER, {id}, uint64_t, {words});"));
        }
        self.registers.clone_from(&target.registers);

        if std::mem::take(&mut self.memory_is_stale) {
            self.update_memory(target, lines);
        }

        if std::mem::replace(&mut self.failure, client.failure) != client.failure {
            lines.push(match client.failure {
                Some(Failure { space, at, result }) => format!(
                    "failure = (struct failure){{{}, {result}, {}, {:#x}}};",
                    constant("", space),
                    u8::from(at.is_none()),
                    at.unwrap_or(0)
                ),
                None => "failure.space = NOWHERE;".into(),
            });
        }
    }

    fn update_memory(&mut self, target: &Target, lines: &mut Vec<String>) {
        let addresses = self.memory.keys().chain(target.memory.keys());
        let changed = addresses.filter(|at| self.memory.get(at) != target.memory.get(at));
        for &address in changed.collect::<BTreeSet<_>>() {
            let word = target.word(address);
            lines.push(format!("PUT(STACK, {address:#x}, uint64_t, {word:#x});"));
        }
        self.memory.clone_from(&target.memory);
    }

    fn update_unwind_data(&mut self, now: UnwindData, lines: &mut Vec<String>) {
        let before = std::mem::replace(&mut self.unwind_data, now);
        let now = &self.unwind_data;
        for (address, _) in before.iter().filter(|&(at, run)| now.get(at) != Some(run)) {
            lines.push(format!("unload({address:#x});"));
        }
        for (address, (space, bytes)) in now.iter().filter(|&(at, run)| before.get(at) != Some(run))
        {
            let (space, bytes) = (constant("", space), c::bytes(bytes));
            lines.push(format!(
                "PUT({space}, {address:#x}, uint8_t,\n        {bytes});"
            ));
        }
    }

    /// The line that makes the lookup callback give an answer, unless it already would.
    pub fn answer(&mut self, served: &Served) -> Option<String> {
        let Served {
            request,
            ip,
            answer,
            local_table,
        } = served;
        let [asked, reply] = [
            constant("UWX_LKUP_", request),
            constant("UWX_LKUP_", answer.reply),
        ];
        let head = format!(
            "ANSWER({asked}, {ip:#x}, {reply}, {},\n        ",
            u8::from(answer.in_place)
        );
        let line = match local_table {
            Some((base, table)) => format!(
                "{{\n        static uint64_t table[] = {{{}}};\n        \
                 table[2] = (uintptr_t)&table[3] - {base:#x};\n        \
                 {head}UWX_KEY_TBASE, {base:#x}, UWX_KEY_USTART, (uintptr_t)table,\n        \
                 UWX_KEY_UEND, (uintptr_t)&table[3], UWX_KEY_END);\n    }}",
                c::words(table)
            ),
            None => {
                let pairs = answer.pairs.iter().map(|pair| c::pair(answer.reply, pair));
                format!("{head}{});", c::list(pairs.chain(["UWX_KEY_END".into()])))
            }
        };
        let before = self.answers.insert((*request, *ip), line.clone());
        (before.as_ref() != Some(&line)).then_some(line)
    }

    /// The line that writes a symbol file, the first time that it is asked for.
    pub fn file(&mut self, client: &Client, number: u8) -> Option<String> {
        let line = || match client.files.get(usize::from(number)) {
            Some(file) => format!("MAKE_FILE({number},\n        {});", c::bytes(&file.bytes())),
            None => format!("make_file({number}, NULL, 0);"),
        };
        self.files.insert(number).then(line)
    }

    /// Whether any symbol file has been asked for.
    pub fn has_files(&self) -> bool {
        !self.files.is_empty()
    }
}

fn unwind_data(target: &Target) -> UnwindData {
    let mut runs: Vec<(u64, (Space, Vec<u8>))> = Vec::new();
    let ranges = target
        .modules()
        .flat_map(|module| [module.table_range(), module.info_range()]);
    for range in ranges {
        let offsets = (0..range.end.wrapping_sub(range.start)).step_by(4);
        for address in offsets.map(|offset| range.start.wrapping_add(offset)) {
            let Some((space, bytes)) = target.unwind_data(address) else {
                continue;
            };
            match runs.last_mut() {
                Some((start, (of, run)))
                    if *of == space && address.wrapping_sub(*start) == run.len() as u64 =>
                {
                    run.extend(bytes)
                }
                _ => runs.push((address, (space, bytes.into()))),
            }
        }
    }
    runs.into_iter().collect()
}
