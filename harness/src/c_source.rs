//! What the reproducers of all APIs need to write C.

use std::fmt::Write;

/// A string literal that holds exactly these bytes, in printable ASCII and with no trigraph.
pub fn string_literal(bytes: &[u8]) -> String {
    let mut literal = String::from('"');
    for &byte in bytes {
        _ = match byte {
            b'"' | b'\\' | b'?' => write!(literal, "\\{}", char::from(byte)),
            b'\n' => write!(literal, "\\n"),
            b' '..=b'~' => write!(literal, "{}", char::from(byte)),
            // Unlike a hexadecimal escape, an octal one ends after three digits.
            _ => write!(literal, "\\{byte:03o}"),
        };
    }
    literal + "\""
}

/// What stands before the reproducer of a finding against a library with another ABI than ours.
pub fn dialect_notice(dialect: &str) -> String {
    format!(
        "/*
 * The library of this finding has the `{dialect}` ABI, and this program is NOT for that ABI: do not
 * link the two. It makes the same requests through lockstep's header, and shows the right results.
 * The command at the end of report.txt shows what the library gives.
 */

"
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_byte_ends_the_literal_or_joins_the_next() {
        let literal = super::string_literal(b"\"\\??/\n\x001\xff");
        assert_eq!(literal, r#""\"\\\?\?/\n\0001\377""#);
    }
}
