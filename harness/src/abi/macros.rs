//! Has clang work out the macros of a header.
//!
//! bindgen passes over a macro that holds a cast or takes an argument. So for each macro of ours
//! there is a probe: a C constant that the macro initialises.

use std::fmt::Write;

/// What the name of a probe starts with. Then come its argument, if any, `_` and the macro's name.
const PREFIX: &str = "lockstep_probe_";
/// The arguments that a macro is tried on: a register's number, an offset and an address.
const ARGUMENTS: [&str; 3] = ["5", "0x7f8", "0x7123456789abcdef"];
/// In the argument's place, for a macro whose argument is no number.
const UNTRIED: &str = "untried";

/// A C file with probes for the macros that the text of our header defines.
pub fn probes(ours: &str) -> String {
    let definitions = ours
        .lines()
        .filter_map(|line| line.strip_prefix("#define "));
    // A header may use `NULL` in a macro and leave it to the caller to define.
    let mut text = "#include <stddef.h>\n".to_owned();
    for definition in definitions {
        // The include guard has nothing after its name, and so is left out.
        let Some(end) = definition.find([' ', '(']) else {
            continue;
        };
        let (name, rest) = definition.split_at(end);
        let probes = match rest.starts_with('(') {
            false => vec![("", name.to_owned())],
            true if name.contains(char::is_lowercase) => vec![(UNTRIED, "0".to_owned())],
            true => ARGUMENTS.map(|n| (n, format!("{name}({n})"))).to_vec(),
        };
        _ = writeln!(text, "#ifdef {name}");
        for (argument, value) in probes {
            _ = writeln!(
                text,
                "const long long {PREFIX}{argument}_{name} = (long long)({value});"
            );
        }
        text += "#endif\n";
    }
    text
}

/// If `name` is a probe's, the macro's name and what the probe's value says about it.
pub fn read_probe<'a>(name: &'a str, value: &str) -> Option<(&'a str, String)> {
    let (argument, name) = name.strip_prefix(PREFIX)?.split_once('_')?;
    let text = match argument {
        "" => value.to_owned(),
        UNTRIED => "a macro".to_owned(),
        _ => format!("{value} for {argument}"),
    };
    Some((name, text))
}
