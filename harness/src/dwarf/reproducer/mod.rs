//! A scenario as one C program, which needs only a library and its header.
//!
//! The files in `c/` do for the program what the driver does for the harness. Each call becomes a
//! `CHECK` of what they see against the expected events.

mod arguments;
mod observed;
mod variables;

use std::collections::BTreeSet;
use std::fmt::Write;

use super::prototypes::prototypes;
use super::{Call, Dbg, Dwarf, Event, Output, Pointer, Ref, section_index, section_symbol};
use crate::c_source::string_literal;
use crate::text::Handle;
use crate::{Scenario, Transcript};
use arguments::{Spell, opaque};
use variables::Variables;

const HEADING: &str = "\
/*
 * Makes some calls of libdwarf's producer: see main(), at the end. Prints each result that is not
 * the expected one, and exits with 0 only if there is none. Written by lockstep.
 *
 *     cc -I INCLUDE_DIR this.c -L LIB_DIR -ldwarf && LD_LIBRARY_PATH=LIB_DIR ./a.out
 */
";

/// The widest line on which a call and its result stand together.
const WIDTH: usize = 100;

/// A file of C that a program has if it needs it. Each may use those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Core,
    Handlers,
    Producer,
    Results,
}

impl Part {
    fn source(self) -> &'static str {
        match self {
            Self::Core => include_str!("c/core.c"),
            Self::Handlers => include_str!("c/handlers.c"),
            Self::Producer => include_str!("c/producer.c"),
            Self::Results => include_str!("c/results.c"),
        }
    }
}

pub(super) fn reproducer(scenario: &Scenario<Dwarf>, expected: &Transcript<Dwarf>) -> String {
    let calls = scenario.statements();
    let mut program = Program {
        variables: Variables::new(calls),
        parts: [Part::Core, Part::Producer].into(),
        steps: Vec::new(),
    };
    for (index, call) in calls.iter().enumerate() {
        program.call(index, call, &expected.events_of(index).collect::<Vec<_>>());
    }
    let clean_up: Vec<_> = expected.events_of(calls.len()).collect();
    for (dbg, events) in program
        .variables
        .unfinished()
        .into_iter()
        .zip(by_call(&clean_up))
    {
        program.finish(Some(dbg), events);
    }
    program.text()
}

/// Splits the events of several calls, each of which ends with its result.
fn by_call<'a, 'e>(events: &'a [&'e Event]) -> impl Iterator<Item = &'a [&'e Event]> {
    events.split_inclusive(|event| !matches!(event, Event::Error { .. } | Event::Breach { .. }))
}

struct Program {
    variables: Variables,
    parts: BTreeSet<Part>,
    /// The statements of `main`.
    steps: Vec<String>,
}

/// Spells fields as a list of arguments.
macro_rules! spell {
    ($program:expr, $($field:expr),*) => {
        [$($field.spell(&$program.variables)),*].join(", ")
    };
}

macro_rules! plain {
    (
        numbers { $($number:ident: $n:ident($($n_argument:ident),*);)* }
        attributes { $($attribute:ident: $a:ident($($a_argument:ident),*);)* }
        constructors { $($constructor:ident: $made:ident = $c:ident($dbg:ident $(, $c_argument:ident)*);)* }
        chains { $($chain:ident: $h:ident($first:ident $(, $h_argument:ident)*);)* }
    ) => {
        fn plain(&mut self, index: usize, call: &Call) -> String {
            match call {
                $(Call::$number { $($n_argument),* } => {
                    format!("number({}({}, err))", stringify!($n), spell!(self, $($n_argument),*))
                })*
                $(Call::$attribute { $($a_argument),* } => {
                    format!("pointer({}({}, err))", stringify!($a), spell!(self, $($a_argument),*))
                })*
                $(Call::$constructor { $dbg, $($c_argument,)* $made } => {
                    let arguments = spell!(self, $dbg $(, $c_argument)*);
                    self.variables.define(*$made, *$dbg, index, call);
                    let store = self.variables.name(*$made).map(|name| name + " = ");
                    format!("handle({}{}({arguments}, err))", store.unwrap_or_default(), stringify!($c))
                })*
                $(Call::$chain { $first, $($h_argument),* } => {
                    let (given, rest) = (spell!(self, $first), spell!(self, $($h_argument),*));
                    format!("same({given}, {}({given}, {rest}, err))", stringify!($h))
                })*
                _ => unreachable!("`call` has an arm for every call that is not plain"),
            }
        }
    };
}

impl Program {
    prototypes!(plain);

    fn call(&mut self, index: usize, call: &Call, events: &[&Event]) {
        let code = match call {
            Call::ProducerInit {
                flags,
                handler,
                errarg,
                callback,
                dbg,
            }
            | Call::ProducerInitB {
                flags,
                handler,
                errarg,
                callback,
                dbg,
            } => {
                let suffix = if matches!(call, Call::ProducerInit { .. }) {
                    ""
                } else {
                    "_b"
                };
                let callback = if *callback {
                    format!("on_section{suffix}")
                } else {
                    "NULL".into()
                };
                self.parts.extend(handler.map(|_| Part::Handlers));
                format!(
                    "pointer({}dwarf_producer_init{suffix}({}, {callback}, {}, {}, err))",
                    self.store_producer(*dbg, events),
                    spell!(self, flags),
                    spell!(self, handler),
                    opaque(*errarg)
                )
            }
            Call::ProducerFinish { dbg } => return self.finish(*dbg, events),
            Call::Transform {
                dbg,
                indices,
                symbols,
                reenter,
                finish,
                ..
            } => {
                self.answers(indices, symbols);
                self.steps.extend(reenter.then(|| "reenter = 1;".into()));
                dbg.filter(|_| !finish)
                    .inspect(|&dbg| self.variables.abandon(dbg));
                return self.transform(*dbg, events);
            }
            Call::GetSectionBytes {
                dbg,
                ignored,
                index,
                length,
            } => self.using(
                Part::Results,
                "section",
                spell!(self, dbg, ignored, index, length),
            ),
            Call::ResetSectionBytes { dbg } => {
                format!(
                    "(dwarf_reset_section_bytes({}), settle())",
                    spell!(self, dbg)
                )
            }
            Call::GetRelocationInfoCount {
                dbg,
                count,
                version,
            } => self.using(
                Part::Results,
                "relocation_count",
                spell!(self, dbg, count, version),
            ),
            Call::GetRelocationInfo {
                dbg,
                index,
                link,
                count,
                entries,
            } => self.using(
                Part::Results,
                "relocations",
                spell!(self, dbg, index, link, count, entries),
            ),
            Call::ExprIntoBlock { expr, length } => {
                self.using(Part::Results, "block", spell!(self, expr, length))
            }
            Call::AddFrameCie {
                dbg,
                code_align,
                data_align,
                return_register,
                augmentation,
                instructions,
                stray_length,
            } => {
                let code = match instructions {
                    Some(code) => format!(
                        "bytes({0}, {1}), {1}",
                        string_literal(&code.0),
                        code.0.len()
                    ),
                    None => format!("NULL, {}", spell!(self, stray_length)),
                };
                let first = spell!(
                    self,
                    dbg,
                    augmentation,
                    code_align,
                    data_align.cast_unsigned(),
                    return_register
                );
                format!("number(dwarf_add_frame_cie({first}, {code}, err))")
            }
            Call::Errmsg {
                code,
                function,
                line,
            } => {
                let error = code.map_or("NULL".into(), |code| {
                    let function = string_literal(function.as_bytes());
                    format!(
                        "&(Dwarf_Error){{{}, 0, {function}, {}, \"\"}}",
                        spell!(self, code.0),
                        spell!(self, line)
                    )
                });
                self.using(Part::Handlers, "message", error)
            }
            Call::Seterrhand { dbg, handler } => {
                let call = format!("dwarf_seterrhand({})", spell!(self, dbg, handler));
                self.using(Part::Handlers, "previous", call)
            }
            Call::Seterrarg { dbg, errarg } => {
                format!(
                    "number((size_t)dwarf_seterrarg({}, {}))",
                    spell!(self, dbg),
                    opaque(*errarg)
                )
            }
            Call::PassErr { err: Output::Given } => return self.steps.push("err = &error;".into()),
            Call::PassErr { err: Output::Null } => return self.steps.push("err = NULL;".into()),
            _ => self.plain(index, call),
        };
        self.check(&code, events);
    }

    /// The assignment of a producer, if the call is expected to make one.
    fn store_producer(&mut self, dbg: Handle<Dbg>, events: &[&Event]) -> String {
        let pointer = Pointer::New;
        if !events.contains(&&Event::Pointer { pointer }) {
            return String::new();
        }
        self.variables.define_producer(dbg);
        format!("{dbg} = ")
    }

    fn answers(&mut self, indices: &[i32], symbols: &[Option<u64>]) {
        let count = indices.len().max(symbols.len());
        if count > 0 {
            let answer = |nth| {
                let (index, symbol) = (section_index(indices, nth), section_symbol(symbols, nth));
                format!(
                    "{{{}}}",
                    spell!(self, index, symbol.unwrap_or(0), u8::from(symbol.is_none()))
                )
            };
            let answers = (0..count).map(answer).collect::<Vec<_>>().join(", ");
            self.steps.push(format!(
                "answers = (struct answer[]){{{answers}}}, answer_count = {count};"
            ));
        }
    }

    /// The transform, and then each call that the driver made to read its output.
    fn transform(&mut self, dbg: Ref<Dbg>, events: &[&Event]) {
        let returned = events
            .iter()
            .position(|event| matches!(event, Event::Returned { .. }));
        let (own, reads) = events.split_at(returned.map_or(events.len(), |index| index + 1));
        let (dbg, mut counted) = (spell!(self, dbg), false);
        self.check(&format!("transform({dbg})"), own);
        for events in by_call(reads) {
            let (function, outputs) = match events.last() {
                Some(Event::Section { .. } | Event::Pointer { .. }) => {
                    ("section", "0, GIVEN, GIVEN")
                }
                _ if std::mem::replace(&mut counted, true) => {
                    ("relocations", "GIVEN, GIVEN, GIVEN, GIVEN")
                }
                _ => ("relocation_count", "GIVEN, GIVEN"),
            };
            let code = self.using(Part::Results, function, format!("{dbg}, {outputs}"));
            self.check(&code, events);
        }
    }

    fn finish(&mut self, dbg: Ref<Dbg>, events: &[&Event]) {
        self.check(&format!("finish({})", spell!(self, dbg)), events);
        dbg.inspect(|&dbg| self.variables.finish(dbg));
    }

    /// A call of one of a part's functions.
    fn using(&mut self, part: Part, function: &str, arguments: String) -> String {
        self.parts.insert(part);
        format!("{function}({arguments})")
    }

    fn check(&mut self, code: &str, events: &[&Event]) {
        let expected = observed::lines(events).join("\n");
        let literals: Vec<_> = expected
            .split_inclusive('\n')
            .map(|line| string_literal(line.as_bytes()))
            .collect();
        let short = format!("CHECK({code}, {});", string_literal(expected.as_bytes()));
        self.steps.push(match literals.len() {
            0 => short,
            1 if short.len() + 4 <= WIDTH => short,
            _ => format!(
                "CHECK({code},\n          {});",
                literals.join("\n          ")
            ),
        });
    }

    fn text(&self) -> String {
        let mut text = String::from(HEADING);
        for part in &self.parts {
            _ = write!(text, "\n{}", part.source());
        }
        let declarations = self.variables.declarations();
        _ = writeln!(
            text,
            "\n{declarations}\nint main(void) {{\n    reset_error();"
        );
        for run in self.steps.chunk_by(|one, next| one == next) {
            _ = match run.len() {
                1 => writeln!(text, "    {}", run[0]),
                times => writeln!(
                    text,
                    "    for (long i = 0; i < {times}; i++)\n        {}",
                    run[0]
                ),
            };
        }
        text + "    puts(failures ? \"FAILED\" : \"ok\");\n    return failures != 0;\n}\n"
    }
}
