//! A scenario as one C program, which needs only a library and its header.
//!
//! The files in `c/` do for the program what the driver does for the harness. Each call becomes a
//! `CHECK` of what they see against the expected events.

mod arguments;
mod calls;
mod observed;
mod variables;

use std::collections::BTreeSet;
use std::fmt::Write;

use super::{Dwarf, Event};
use crate::c_source::string_literal;
use crate::{Scenario, Transcript};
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
    program.clean_up(&expected.events_of(calls.len()).collect::<Vec<_>>());
    program.text()
}

struct Program {
    variables: Variables,
    parts: BTreeSet<Part>,
    /// The statements of `main`.
    steps: Vec<String>,
}

impl Program {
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
