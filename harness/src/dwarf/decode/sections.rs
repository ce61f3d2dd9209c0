//! Sections and their relocations, item by item.

use std::collections::HashMap;

use crate::dwarf::meaning::{
    Fact, Item, Kind, Link, Number, Output, Piece, Reading, Request, SectionReading, attribute_name,
};
use crate::listing::{Part, Row};

/// A part for each section that the caller read, in the order of the callbacks.
pub fn parts(request: &Request<'_>, output: &Output<'_>) -> Vec<Part> {
    let reading = Reading::new(request, output, true);
    let mut users = HashMap::new();
    if let Some(info) = reading.section(Kind::Info) {
        for (item, statement) in info
            .items
            .iter()
            .zip(statements(request, info, &HashMap::new()))
        {
            if let Some((link, statement)) = item.link.zip(statement) {
                users.entry(link).or_insert(statement);
            }
        }
    }
    let part = |piece: &Piece<'_>| {
        let relocations = piece.explicit_addends.is_some();
        let first = |&kind: &Kind| {
            output
                .piece(kind, relocations)
                .is_some_and(|first| std::ptr::eq(first, piece))
        };
        let rows = match piece
            .kind
            .filter(first)
            .and_then(|kind| reading.section(kind))
        {
            Some(section) => {
                let statements = statements(request, section, &users);
                if relocations {
                    relocation_rows(piece, section, &statements)
                } else {
                    rows(section, &statements)
                }
            }
            None => vec![undecoded(piece)],
        };
        Part {
            title: piece.name.to_bytes().escape_ascii().to_string(),
            rows,
        }
    };
    output
        .pieces
        .iter()
        .filter(|piece| piece.was_read())
        .map(part)
        .collect()
}

/// The statement behind each item. `users` has the first to use each part of an abbreviation.
fn statements(
    request: &Request<'_>,
    reading: &SectionReading<'_>,
    users: &HashMap<Link, usize>,
) -> Vec<Option<usize>> {
    let kind = reading.section.kind;
    let own = |item: &Item<'_>| match item.answers {
        Some(index) => Some(request.facts(kind)[index].statement),
        None => item
            .link
            .filter(|_| kind == Kind::Abbrev)
            .and_then(|link| users.get(&link).copied()),
    };
    let mut statements: Vec<_> = reading.items.iter().map(own).collect();
    // A line program's instructions lead up to their row, and a frame's header to its entry.
    let mut next = None;
    for (statement, item) in statements.iter_mut().zip(&reading.items).rev() {
        next = statement.or(next);
        let is_row = matches!(item.fact, Some(Fact::Row(_)));
        if (kind == Kind::Line && !is_row) || (kind == Kind::Frame && item.detail != "nop") {
            *statement = next;
        }
    }
    // Anything else goes with what it follows, and a header with the transform.
    let mut previous = request.transform;
    for statement in &mut statements {
        previous = statement.or(previous);
        *statement = previous;
    }
    statements
}

fn rows(reading: &SectionReading<'_>, statements: &[Option<usize>]) -> Vec<Row> {
    let row = |(item, &statement): (&Item<'_>, _)| {
        let mut row = Row {
            offset: Some(item.span.start as u64),
            bytes: reading.section.raw[item.span.clone()].to_vec(),
            positional: item.positional && item.fault.is_none(),
            detail: item.detail.clone(),
            statement,
            ..Row::default()
        };
        match (item.meaning(), &item.fact) {
            (Some(fact), _) => row.meaning = format!("{}{fact}", "  ".repeat(fact.level())),
            (None, Some(fact)) if item.detail.is_empty() => row.detail = fact.to_string(),
            (None, Some(fact)) => row.detail = format!("{fact}, {}", item.detail),
            (None, None) => {}
        }
        mark(row, item.fault.as_deref())
    };
    reading.items.iter().zip(statements).map(row).collect()
}

fn relocation_rows(
    table: &Piece<'_>,
    reading: &SectionReading<'_>,
    statements: &[Option<usize>],
) -> Vec<Row> {
    let relocations = reading
        .section
        .relocations
        .iter()
        .zip(&reading.claims)
        .enumerate();
    let rows = relocations.map(|(index, (relocation, claim))| {
        let against = match claim.and_then(|claim| claim.section) {
            Some(kind) => kind.name().to_owned(),
            None => format!("symbol {}", Number(relocation.symbol.into())),
        };
        let field = match claim {
            Some(claim) => field_name(&reading.items[claim.item]),
            None => format!("{} bytes at {:#x}", relocation.size, relocation.offset),
        };
        let fault = reading.relocation_fault(index);
        let row = Row {
            // A symbolic relocation has no bytes, so it stands at the offset of its field.
            offset: Some(
                table
                    .bytes
                    .map_or(relocation.offset, |_| relocation.entry.start as u64),
            ),
            bytes: table.bytes.unwrap_or_default()[relocation.entry.clone()].to_vec(),
            positional: fault.is_none(),
            meaning: String::new(),
            detail: format!("{} against {against}, for {field}", relocation.name)
                .trim_start()
                .into(),
            statement: claim
                .map_or(statements.first(), |claim| statements.get(claim.item))
                .copied()
                .flatten(),
        };
        mark(row, fault)
    });
    rows.collect()
}

/// Names a relocated field, and leaves its value to the field's own row.
fn field_name(item: &Item<'_>) -> String {
    match &item.fact {
        Some(Fact::Attribute { name, .. }) => attribute_name(*name).to_string(),
        Some(Fact::Operation(operation)) => operation.opcode.to_string(),
        Some(Fact::Fde { .. }) => "an FDE".into(),
        Some(Fact::Range(_)) => "a range".into(),
        Some(_) => item.detail.clone(),
        None => format!("the {}", item.detail),
    }
}

/// A fault changes what a consumer learns, so it is part of the meaning.
fn mark(mut row: Row, fault: Option<&str>) -> Row {
    if let Some(fault) = fault {
        let gap = if row.meaning.is_empty() { "" } else { "  " };
        row.meaning += &format!("{gap}MALFORMED: {fault}");
    }
    row
}

/// A section that has an unknown name, is a second of its name, or relocates one that was not read.
fn undecoded(piece: &Piece<'_>) -> Row {
    let entries = piece
        .entries
        .map(|entries| format!(": {}", &entries.to_vec() as &dyn crate::text::Argument));
    Row {
        offset: Some(0),
        bytes: piece.bytes.unwrap_or_default().to_vec(),
        meaning: format!("not decoded{}", entries.unwrap_or_default()),
        ..Row::default()
    }
}
