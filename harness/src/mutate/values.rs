//! Other values for a printed number, string, list or truth value.

use std::ffi::CString;

use arbitrary::{Result, Unstructured};

use crate::text::{self, Argument, Scope};

/// Encodings have an edge near 2 to the power of these: a LEB128's groups, bytes, and signs.
const EDGES: [u32; 20] = [
    0, 4, 5, 6, 7, 8, 13, 14, 15, 16, 20, 21, 27, 28, 31, 32, 35, 56, 63, 64,
];
/// Strings are tried with about these lengths.
const LENGTHS: [usize; 5] = [1, 16, 128, 256, 1024];

/// Another value of the same shape, if the word has one. A name has none.
pub fn change(word: &str, source: &mut Unstructured<'_>) -> Result<Option<String>> {
    if let Some(items) = text::items(word) {
        return change_list(items, source);
    }
    Ok(match (word, text::number(word)) {
        (_, Ok(number)) => Some(change_number(number, source)?.to_string()),
        ("true", _) => Some("false".into()),
        ("false", _) => Some("true".into()),
        _ if word.starts_with('"') => Some(change_string(word, source)?),
        _ => None,
    })
}

/// The result is spelled as a signed word, which narrower arguments take too if it is small.
fn change_number(number: i128, source: &mut Unstructured<'_>) -> Result<i64> {
    let width = *source.choose(&[4, 8, 16, 32, 64])?;
    let changed = match source.int_in_range(0..=5)? {
        0 => number + source.int_in_range(-16..=16)?,
        1 => number ^ 1 << source.int_in_range(0..=width - 1)?,
        2 => number ^ source.int_in_range(1..=0xff)? << (source.int_in_range(0..=width - 1)? & !7),
        3 => source.int_in_range(0..=(1 << width) - 1)?,
        _ => {
            let edges = &EDGES[..EDGES.partition_point(|&edge| edge <= width)];
            let edge = (1 << source.choose(edges)?) + source.int_in_range(-1..=1)?;
            if source.ratio(1, 4)? { -edge } else { edge }
        }
    };
    Ok(changed as i64)
}

fn change_string(word: &str, source: &mut Unstructured<'_>) -> Result<String> {
    let mut bytes = CString::parse(word, &Scope::default())
        .unwrap_or_default()
        .into_bytes();
    let byte = source.int_in_range(1..=u8::MAX)?;
    match (
        source.int_in_range(0..=3)?,
        source.choose_index(bytes.len()),
    ) {
        (0, _) => bytes.resize(
            source.choose(&LENGTHS)? + source.int_in_range(0..=2)? - 1,
            byte,
        ),
        (1, _) | (_, Err(_)) => bytes.push(byte),
        (_, Ok(at)) => bytes[at] = byte,
    }
    Ok(format!("\"{}\"", bytes.escape_ascii()))
}

fn change_list(items: Vec<&str>, source: &mut Unstructured<'_>) -> Result<Option<String>> {
    let mut items: Vec<_> = items.into_iter().map(String::from).collect();
    let Ok(nth) = source.choose_index(items.len()) else {
        return Ok(None);
    };
    let is_bytes =
        (items.iter()).all(|item| item.len() == 2 && u8::from_str_radix(item, 16).is_ok());
    match source.int_in_range(0..=3)? {
        0 => _ = items.remove(nth),
        1 => items.insert(source.choose_index(items.len())?, items[nth].clone()),
        _ if is_bytes => items[nth] = text::hex(&[source.arbitrary()?]),
        _ => match change(&items[nth], source)? {
            Some(item) => items[nth] = item,
            None => return Ok(None),
        },
    }
    Ok(Some(format!("[{}]", items.join(" "))))
}
