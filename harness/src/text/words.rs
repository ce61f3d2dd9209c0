//! Splitting a line into words.

/// Splits a line at white space, up to a `#`. A `"string"` or a `[list]` stays in one word.
pub fn split(line: &str) -> Result<Vec<&str>, String> {
    let mut words = Vec::new();
    let mut rest = line.trim_start();
    while !rest.is_empty() && !rest.starts_with('#') {
        let (word, after) = rest.split_at(word_length(rest)?);
        words.push(word);
        rest = after.trim_start();
    }
    Ok(words)
}

fn word_length(text: &str) -> Result<usize, String> {
    let (mut quoted, mut depth) = (false, 0usize);
    let mut characters = text.char_indices();
    while let Some((at, c)) = characters.next() {
        match c {
            '"' => quoted = !quoted,
            '\\' if quoted => _ = characters.next(),
            _ if quoted => {}
            '[' => depth += 1,
            ']' => depth = depth.saturating_sub(1),
            _ if depth == 0 && (c == '#' || c.is_whitespace()) => return Ok(at),
            _ => {}
        }
    }
    match (quoted, depth) {
        (true, _) => Err("a string has no closing `\"`".into()),
        (_, 1..) => Err("a list has no closing `]`".into()),
        _ => Ok(text.len()),
    }
}

/// The items of a word that is a `[list]`.
pub fn items(word: &str) -> Option<Vec<&str>> {
    split(word.strip_prefix('[')?.strip_suffix(']')?).ok()
}

/// Splits `name=value`. Any other word is a value with no name.
pub fn split_name(word: &str) -> (Option<&str>, &str) {
    match word.split_once('=') {
        Some((name, value)) if is_name(name) => (Some(name), value),
        _ => (None, word),
    }
}

/// Whether the word can name a handle or an argument.
pub(super) fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && word.chars().all(|c| c.is_alphanumeric() || c == '_')
}
