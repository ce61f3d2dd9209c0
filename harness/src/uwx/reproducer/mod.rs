//! Writes a scenario as a C program that needs only `uwx.h` and a library.
//!
//! The program has its own small client, in the C files beside this one. The scenario is rehearsed
//! on the reference to learn which calls the driver adds, and which answers that client needs.

mod calls;
mod expressions;
mod mirror;

use mirror::Mirror;

use super::Uwx;
use super::bindings::Functions;
use super::driver::{OPENING, Session};
use super::language::{Call, Event, Setup, Statement, Status};
use crate::c_source::string_literal;
use crate::{Scenario, Transcript};

const INTRODUCTION: &str = "\
/* Checks a library with the API of libuwx against one scenario, which starts at main.
 * It runs on any host: the IA-64 target is emulated behind the callbacks.
 *
 *     cc -std=c99 -I INCLUDE_DIR this.c LIBRARY && ./a.out
 *
 * It prints each result that is not the expected one, and then exits with status 1. */

";

const CLIENT: [&str; 4] = [
    include_str!("c/checks.c"),
    include_str!("c/heap.c"),
    include_str!("c/target.c"),
    include_str!("c/lookup.c"),
];

/// The program that makes the scenario's calls, and fails unless they give what is expected.
pub fn program(scenario: &Scenario<Uwx>, expected: &Transcript<Uwx>) -> String {
    let library = Functions::linked();
    let mut writer = Writer {
        session: Session::new(&library, scenario.statements(), &mut drop),
        mirror: Mirror::default(),
        lines: OPENING
            .map(|call| calls::returns(&calls::plain(&call, false), Status::OK))
            .into(),
    };
    writer.session.keep_answers();
    for (index, statement) in scenario.statements().iter().enumerate() {
        writer.statement(index, statement, &mut expected.events_of(index));
    }
    let Writer {
        session,
        mirror,
        mut lines,
    } = writer;
    if !session.is_null() {
        lines.push(String::new());
        lines.push(calls::returns("free_env()", Status::OK));
    }
    session.finish(&mut drop);

    let mut text = [INTRODUCTION, &CLIENT.concat()].concat();
    if mirror.has_files() {
        text += include_str!("c/files.c");
    }
    text += "/* ---- The scenario ---- */\n\nint main(void)\n{\n";
    for line in lines {
        text += format!("    {line}").trim_end();
        text += "\n";
    }
    text + "    puts(faults ? \"The library is at fault.\" : \"All is as expected.\");\n    return faults != 0;\n}\n"
}

struct Writer<'a> {
    session: Session<'a>,
    mirror: Mirror,
    /// The body of `main`.
    lines: Vec<String>,
}

impl Writer<'_> {
    fn statement(
        &mut self,
        index: usize,
        statement: &Statement,
        events: &mut dyn Iterator<Item = &Event>,
    ) {
        let added = self.session.prepare(index, statement);
        self.mirror.memory_is_stale |= matches!(
            statement,
            Statement::Setup(Setup::Memory { .. }) | Statement::Machine(_)
        );
        let quoted = string_literal(statement.to_string().as_bytes());
        if !statement.is_stop() && !matches!(statement, Statement::Call(_)) {
            return self.lines.push(format!("// {quoted}"));
        }
        let big_endian = self.session.client(|client| {
            self.mirror.update(client, &mut self.lines);
            client.target.big_endian
        });
        self.lines
            .extend([String::new(), format!("statement({quoted});")]);
        for call in added {
            // Such a call has an event only if it fails.
            let failure = self.session.is_null().then(|| events.next()).flatten();
            let event = failure.unwrap_or(&Event::Returned { status: Status::OK });
            calls::check(&call, event, big_endian, &mut self.lines);
            self.session.call(&call, &mut drop);
        }
        if let Statement::Call(call) = statement
            && !statement.is_stop()
        {
            self.prepare(call);
            let mut awaits = false;
            for event in events {
                calls::check(call, event, big_endian, &mut self.lines);
                let is_request = matches!(event, Event::Asked { .. });
                if std::mem::replace(&mut awaits, is_request) && !is_request {
                    self.lines.push("check_requests_made();".into());
                }
            }
        }
    }

    /// Rehearses a call, and writes what has to come before the checks of its events.
    fn prepare(&mut self, call: &Call) {
        match *call {
            Call::Init { .. } if !self.session.is_null() => {
                self.lines.push(calls::returns("free_env()", Status::OK));
            }
            Call::LimitMemory { allocations } => {
                let allowance = allocations.map_or(-1, i32::from);
                self.lines
                    .push(format!("starved = (allowance = {allowance}) == 0;"));
            }
            Call::FindSymbol { file, .. } => {
                self.lines
                    .extend(self.session.client(|client| self.mirror.file(client, file)));
            }
            Call::ReleaseSymbolCache {} => self.lines.push("release_cache();".into()),
            _ => {}
        }
        self.session.call(call, &mut drop);
        let answers = self.session.take_answers();
        self.lines.extend(
            answers
                .iter()
                .filter_map(|served| self.mirror.answer(served)),
        );
    }
}
