//! Splitting a line into words.

/// Splits a line at white space, up to a `#`. A `"string"` or a `[list]` stays in one word.
pub fn split(line: &str) -> Result<Vec<&str>, String> {
    /// Few statements have more.
    const USUAL_WORDS: usize = 8;
    let mut words = Vec::with_capacity(USUAL_WORDS);
    let mut rest = line.trim_start();
    while !rest.is_empty() && !rest.starts_with('#') {
        let (word, after) = rest.split_at(word_length(rest)?);
        words.push(word);
        rest = after.trim_start();
    }
    Ok(words)
}

/// The bytes that are only ever part of a word.
const IS_PLAIN: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], b'!');
    while byte <= b'~' {
        table[byte as usize] = !matches!(byte, b'"' | b'#' | b'[' | b']');
        byte += 1;
    }
    table
};

fn word_length(text: &str) -> Result<usize, String> {
    let (bytes, mut at, mut depth) = (text.as_bytes(), 0, 0usize);
    let is_space = |rest: &str| rest.starts_with(char::is_whitespace);
    while let Some(plain) = bytes[at..].iter().position(|&b| !IS_PLAIN[usize::from(b)]) {
        at += plain;
        match bytes[at] {
            b'"' => at = closing_quote(bytes, at + 1).ok_or("a string has no closing `\"`")?,
            b'[' => depth += 1,
            b']' => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            b' ' | b'#' => return Ok(at),
            _ if text.get(at..).is_some_and(is_space) => return Ok(at),
            _ => {}
        }
        at += 1;
    }
    match depth {
        0 => Ok(text.len()),
        _ => Err("a list has no closing `]`".into()),
    }
}

/// The place of the first quote from `at` on that is not escaped.
fn closing_quote(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr::memchr2(b'"', b'\\', bytes.get(at..)?)?;
        if bytes[at] == b'"' {
            return Some(at);
        }
        at += 2;
    }
}

/// The items of a word that is a `[list]`.
pub fn items(word: &str) -> Option<Vec<&str>> {
    split(word.strip_prefix('[')?.strip_suffix(']')?).ok()
}

/// Splits `name=value`. Any other word is a value with no name.
pub fn split_name(word: &str) -> (Option<&str>, &str) {
    match split_at_equals(word) {
        Some((name, value)) if is_name(name) => (Some(name), value),
        _ => (None, word),
    }
}

/// Splits a word at its first `=`. On a short word this is much quicker than `str::split_once`.
pub(super) fn split_at_equals(word: &str) -> Option<(&str, &str)> {
    let at = word.bytes().position(|byte| byte == b'=')?;
    Some((&word[..at], &word[at + 1..]))
}

/// Whether the word can name a handle or an argument.
pub(super) fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && word.chars().all(|c| c.is_alphanumeric() || c == '_')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_and_lists_stay_in_one_word() {
        let line = "a\u{2003}n=\"b \\\" \\é#]\"\t[é [\"]\" #]]x ] # c";
        let words = ["a", "n=\"b \\\" \\é#]\"", "[é [\"]\" #]]x", "]"];
        assert_eq!(split(line).unwrap(), words);
    }

    #[test]
    fn what_is_not_closed_is_named() {
        for (line, what) in [
            ("\"a\\", "string"),
            ("[\"a\\\"]", "string"),
            ("[[]", "list"),
        ] {
            assert!(split(line).unwrap_err().contains(what), "{line}");
        }
    }
}
