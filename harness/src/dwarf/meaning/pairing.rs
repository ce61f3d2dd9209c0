//! Pairs the facts that were found with those that were asked for.

use std::mem::{Discriminant, discriminant};
use std::time::{Duration, Instant};

use gimli::constants as dw;
use similar::{Algorithm, capture_diff_slices_deadline};

use super::{Address, Asked, Die, Fact, Item, Kind, Output, Request, SectionReading, Value};

/// How long to look for the best pairing of a section that is far from what was asked for.
const PATIENCE: Duration = Duration::from_secs(2);

/// What one producer's sections say.
///
/// Each fact is in the caller's terms: an entry is named by its handle, not by its offset, and a
/// constant has the caller's signedness. So two readings of one request can be compared.
#[derive(Clone, Debug)]
pub struct Reading<'a> {
    /// The sections, in the order of [`Output::sections`].
    pub sections: Vec<SectionReading<'a>>,
}

impl<'a> Reading<'a> {
    /// Reads every section. With `explain`, each item also says how it is encoded.
    pub fn new(request: &Request<'a>, output: &'a Output<'a>, explain: bool) -> Self {
        let read = |section| SectionReading::new(output, section, explain);
        let mut sections: Vec<_> = output.sections.iter().map(read).collect();
        // Each entry that answers a call: its offset, in order, and its handle.
        let mut entries = Vec::new();
        for SectionReading {
            section,
            items,
            order,
            ..
        } in &mut sections
        {
            let asked = request.facts(section.kind);
            pair(asked, items, order);
            for item in items {
                match (&mut item.fact, item.answers.map(|index| &asked[index].fact)) {
                    (Some(Fact::Entry { .. }), Some(&Fact::Entry { die, .. })) => {
                        entries.push((item.span.start as u64, die));
                    }
                    (Some(Fact::Attribute { name, value }), asked) => {
                        settle(*name, value, asked, output)
                    }
                    _ => {}
                }
            }
        }
        let items = sections.iter_mut().flat_map(|section| &mut section.items);
        for die in items.filter_map(|item| item.fact.as_mut()?.die_mut()) {
            if let Die::At(offset) = *die
                && let Ok(index) = entries.binary_search_by_key(&offset, |&(offset, _)| offset)
            {
                *die = entries[index].1;
            }
        }
        Self { sections }
    }

    /// The reading of one section, if the caller read that.
    pub fn section(&self, kind: Kind) -> Option<&SectionReading<'a>> {
        self.sections
            .iter()
            .find(|reading| reading.section.kind == kind)
    }
}

impl<'a> Item<'a> {
    /// The item's fact, unless that only serves the encoding.
    pub fn meaning(&self) -> Option<&Fact<'a>> {
        let serves =
            |fact| matches!(fact, &Fact::String(_)) || (self.implied && self.answers.is_none());
        self.fact.as_ref().filter(|fact| !serves(fact))
    }
}

/// Puts an attribute's value in the caller's terms.
fn settle<'a>(name: u16, value: &mut Value<'a>, asked: Option<&Fact<'a>>, output: &Output<'_>) {
    let asked = match asked {
        Some(Fact::Attribute { value, .. }) => Some(value),
        _ => None,
    };
    let line_table = || Some(Value::Offset(Address::new(output.symbol(Kind::Line)?, 0)));
    if name == dw::DW_AT_stmt_list.0
        && asked == Some(&Value::LineTable)
        && line_table().as_ref() == Some(value)
    {
        *value = Value::LineTable;
    }
    value.take_signedness(asked);
}

/// Sets each item's `answers`. That takes one pass if the section is as it should be.
fn pair<'a>(asked: &[Asked<'a>], items: &mut [Item<'a>], order: &[usize]) {
    let mut next = 0;
    for (done, &index) in order.iter().enumerate() {
        let item = &mut items[index];
        let Some(fact) = &item.fact else { continue };
        if asked
            .get(next)
            .is_some_and(|asked| outline(&asked.fact) == outline(fact))
        {
            item.answers = Some(next);
            next += 1;
        } else if !item.implied {
            return pair_by_diff(asked, next, items, &order[done..]);
        }
    }
}

fn pair_by_diff<'a>(asked: &[Asked<'a>], first: usize, items: &mut [Item<'a>], order: &[usize]) {
    let wanted: Vec<_> = asked[first..]
        .iter()
        .map(|asked| outline(&asked.fact))
        .collect();
    let (order, found): (Vec<_>, Vec<_>) = order
        .iter()
        .filter_map(|&index| Some((index, outline(items[index].fact.as_ref()?))))
        .unzip();
    let deadline = Some(Instant::now() + PATIENCE);
    for step in capture_diff_slices_deadline(Algorithm::Myers, &wanted, &found, deadline) {
        // Where facts were replaced, those of the same kind stand for one another.
        let mut unanswered = step.old_range().peekable();
        for position in step.new_range() {
            let item = &mut items[order[position]];
            let fits = |&index: &usize| {
                wanted[index] == found[position]
                    || (wanted[index].0 == found[position].0 && !item.implied)
            };
            item.answers = unanswered.next_if(fits).map(|index| first + index);
        }
    }
}

/// Enough of a fact to know it again, before its entries have names and its constants signs.
fn outline<'a>(fact: &Fact<'a>) -> (Discriminant<Fact<'a>>, u64, u64) {
    let digest = |text: &super::Text<'_>| {
        text.0
            .iter()
            .rev()
            .take(8)
            .fold(text.0.len() as u64, |all, &byte| {
                all.rotate_left(8) ^ u64::from(byte)
            })
    };
    let (first, second) = match fact {
        Fact::Entry { depth, tag, .. } => (*depth as u64, *tag),
        Fact::Attribute { name, value } => match value {
            Value::Text(text) => ((*name).into(), digest(text)),
            Value::Unsigned(bits) | Value::Data(bits, _) => ((*name).into(), bits & 0xff),
            Value::Signed(value) => ((*name).into(), *value as u64 & 0xff),
            _ => ((*name).into(), 0),
        },
        Fact::Operation(operation) => (operation.opcode.0.into(), operation.operands[0] as u64),
        Fact::Rule(rule) => (rule.opcode.0.into(), rule.operands[0] as u64),
        Fact::Row(row) => (row.address.offset, row.line ^ row.column.rotate_left(32)),
        Fact::SetAddress(address) | Fact::EndSequence(address) => (address.symbol, address.offset),
        Fact::Fde { range, .. } | Fact::Range(range) => (range.start.offset, range.length),
        Fact::Cie { factors, .. } => (factors.code, factors.data as u64),
        Fact::StartFile { line, file } => (*line, *file),
        Fact::EndFile => (0, 0),
        Fact::Directory(text)
        | Fact::String(text)
        | Fact::File { name: text, .. }
        | Fact::Name { name: text, .. }
        | Fact::Define { text, .. }
        | Fact::Undefine { name: text, .. }
        | Fact::Vendor { text, .. } => (digest(text), 0),
    };
    (discriminant(fact), first, second)
}
