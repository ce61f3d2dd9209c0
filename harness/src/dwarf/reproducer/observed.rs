//! Events as the lines that the C program writes for them.

use std::ffi::CStr;

use crate::dwarf::Event;
use crate::text::{Bytes, hex};

const BYTES_PER_LINE: usize = 16;

/// The lines for the events of one call.
pub(super) fn lines(events: &[&Event]) -> Vec<String> {
    events.iter().flat_map(|event| lines_of(event)).collect()
}

fn lines_of(event: &Event) -> Vec<String> {
    vec![match event {
        Event::Returned { value } => format!("returned {}", value.cast_signed()),
        Event::Error {
            code,
            message,
            handler,
            errarg,
        } => {
            let to =
                handler.map(|name| format!(" to handler {name} with {}", errarg.cast_signed()));
            format!(
                "error {} {}{}",
                code.0,
                text(message.as_deref()),
                to.unwrap_or_default()
            )
        }
        Event::Callback {
            name,
            size,
            kind,
            symbol,
            flags,
            link,
            info,
            ..
        } => {
            let [kind, flags, link, info, symbol] =
                [kind, flags, link, info, symbol].map(|number| number.cast_signed());
            format!(
                "callback {}: size {size}, type {kind}, flags {flags}, link {link}, info {info}, symbol {symbol}",
                text(Some(name))
            )
        }
        Event::Section { index, bytes } => return dump(format!("section {index}"), bytes),
        Event::Block { bytes } => return dump("block".into(), bytes),
        Event::RelocationCount { count, version } => format!("{count} arrays of version {version}"),
        Event::Relocations {
            index,
            link,
            entries,
        } => {
            let entries = entries.iter().map(|entry| {
                let [offset, symbol] = [entry.offset, entry.symbol].map(u64::cast_signed);
                format!(
                    "type {}, length {}, offset {offset}, symbol {symbol}",
                    entry.kind, entry.length
                )
            });
            let title = format!("relocations {index} for section {link}");
            return [title].into_iter().chain(entries).collect();
        }
        Event::Message {
            text: message,
            in_buffer,
        } => {
            let place = if *in_buffer { " in the buffer" } else { "" };
            format!("message{place}: {}", text(message.as_deref()))
        }
        _ => event.to_string(),
    }]
}

fn dump(title: String, bytes: &Bytes) -> Vec<String> {
    let rows = bytes.0.chunks(BYTES_PER_LINE).enumerate();
    let rows = rows.map(|(nth, row)| format!("{:04x}: {}", nth * BYTES_PER_LINE, hex(row)));
    [title].into_iter().chain(rows).collect()
}

fn text(text: Option<&CStr>) -> String {
    let shown = |&byte| match byte {
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\x{byte:02x}"),
    };
    text.map_or("null".into(), |text| {
        text.to_bytes().iter().map(shown).collect()
    })
}
