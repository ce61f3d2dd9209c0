//! Each call of a scenario as C.

use super::arguments::{Spell, opaque};
use super::{Part, Program};
use crate::c_source::string_literal;
use crate::dwarf::prototypes::prototypes;
use crate::dwarf::{Call, Dbg, Event, Output, Pointer, Ref, section_index, section_symbol};
use crate::text::Handle;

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

    /// Adds the statement with this index, which must give these events.
    pub(super) fn call(&mut self, index: usize, call: &Call, events: &[&Event]) {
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
                if let (Some(dbg), false) = (*dbg, finish) {
                    self.variables.abandon(dbg);
                }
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
        if let Some(dbg) = dbg {
            self.variables.finish(dbg);
        }
    }

    /// Finishes the producers that are left, as the driver does.
    pub(super) fn clean_up(&mut self, events: &[&Event]) {
        for (dbg, events) in self.variables.unfinished().into_iter().zip(by_call(events)) {
            self.finish(Some(dbg), events);
        }
    }
}

/// Splits the events of several calls, each of which ends with its result.
fn by_call<'a, 'e>(events: &'a [&'e Event]) -> impl Iterator<Item = &'a [&'e Event]> {
    events.split_inclusive(|event| !matches!(event, Event::Error { .. } | Event::Breach { .. }))
}
