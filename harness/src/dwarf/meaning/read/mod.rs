//! Cuts a section into items, each with the fact that it tells.

mod frame;
mod info;
mod line;
mod tables;
mod traced;

use std::fmt::{self, Display};
use std::ops::Range;

use gimli::Reader as _;

use super::{Address, CodeRange, Fact, Kind, Output, Role, Section, Slice};

/// Some bytes of a section, and what they are.
#[derive(Clone, Debug, Default)]
pub struct Item<'a> {
    /// Where they are.
    pub span: Range<usize>,
    /// What they tell a consumer.
    pub fact: Option<Fact<'a>>,
    /// Whether the fact follows from others, so that a producer may write it unasked.
    pub implied: bool,
    /// The index of the request's fact that this one answers.
    pub answers: Option<usize>,
    /// Whether the bytes follow from the layout.
    pub positional: bool,
    /// How they are encoded. Empty unless the reading was asked to explain.
    pub detail: String,
    /// The part of an abbreviation that they define or follow.
    pub link: Option<Link>,
    /// What is wrong with them.
    pub fault: Option<String>,
}

/// An abbreviation's code, and 0 for its tag or the number of one of its attributes.
pub type Link = (u64, usize);

/// The field that a relocation applies to.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    /// The index of the item that holds it.
    pub item: usize,
    /// The section that it is an offset into, if its symbol stands for that.
    pub section: Option<Kind>,
}

/// One section, read.
#[derive(Clone, Debug)]
pub struct SectionReading<'a> {
    /// The section.
    pub section: &'a Section<'a>,
    /// Its items, which cover it in order.
    pub items: Vec<Item<'a>>,
    /// For each of its relocations, the field that it applies to, if it fits one.
    pub claims: Vec<Option<Claim>>,
    /// The indices of the items, as [`Self::in_order`] gives them.
    pub(super) order: Vec<usize>,
}

impl<'a> SectionReading<'a> {
    /// Reads a section as far as it makes sense. The rest is one item with a fault.
    pub(super) fn new(output: &'a Output<'a>, section: &'a Section<'a>, explain: bool) -> Self {
        let mut by_offset: Vec<_> = (0..section.relocations.len()).collect();
        by_offset.sort_by_key(|&index| section.relocations[index].offset);
        let claims = vec![None; section.relocations.len()];
        let mut reader = Reader {
            output,
            input: Slice::new(&section.linked, output.target.endian),
            done: 0,
            by_offset,
            fault: None,
            explain,
            reading: Self {
                section,
                items: Vec::new(),
                claims,
                order: Vec::new(),
            },
        };
        let end = match section.kind {
            Kind::Info => reader.info(),
            Kind::Abbrev => reader.abbreviations(),
            Kind::Line => reader.line_table(),
            Kind::Frame => reader.frames(),
            Kind::Aranges => reader.ranges(),
            Kind::Macinfo => reader.macros(),
            Kind::Str => reader.strings(),
            _ => reader.names(),
        };
        let size = section.linked.len();
        match end {
            Err(fault) => reader.give_up(fault, size),
            Ok(()) if reader.done < size => {
                reader.give_up(Malformed("bytes follow the end".into()), size)
            }
            Ok(()) => {}
        }
        reader.reading.order = order(&reader.reading.items, section.kind);
        reader.reading
    }

    /// The items, with each entry's attributes sorted by code: their order means nothing.
    pub fn in_order(&self) -> impl Iterator<Item = &Item<'a>> + Clone {
        self.order.iter().map(|&index| &self.items[index])
    }

    /// What is wrong with one of the section's relocations.
    pub fn relocation_fault(&self, index: usize) -> Option<&str> {
        let unclaimed = self.claims[index].is_none();
        let fault = self.section.relocations[index].fault.as_deref();
        fault.or(unclaimed.then_some("it fits no field that can be relocated"))
    }
}

fn order(items: &[Item<'_>], kind: Kind) -> Vec<usize> {
    let mut order: Vec<_> = (0..items.len()).collect();
    if kind == Kind::Info {
        // The latest item that is no part of an attribute, and the attribute since then.
        let places = items
            .iter()
            .enumerate()
            .scan((0, None), |place, (index, item)| {
                match item.fact {
                    Some(Fact::Attribute { name, .. }) => place.1 = Some(name),
                    Some(Fact::Operation(_)) => {}
                    _ => *place = (index, None),
                }
                Some(*place)
            });
        let places: Vec<_> = places.collect();
        order.sort_by_key(|&index| places[index]);
    }
    order
}

/// Why the rest of a section cannot be read.
struct Malformed(String);

impl From<gimli::Error> for Malformed {
    fn from(error: gimli::Error) -> Self {
        Self(match error {
            // gimli's text for this holds a host address.
            gimli::Error::UnexpectedEof(_) => "the data ends too soon".into(),
            _ => error.to_string(),
        })
    }
}

type Read<T = ()> = Result<T, Malformed>;

/// A place in one section. Each item takes the bytes that were read since the last one.
struct Reader<'a> {
    output: &'a Output<'a>,
    input: Slice<'a>,
    /// The end of the last item.
    done: usize,
    /// The indices of the relocations, in order of their fields.
    by_offset: Vec<usize>,
    /// What is wrong with the next item.
    fault: Option<String>,
    explain: bool,
    reading: SectionReading<'a>,
}

impl<'a> Reader<'a> {
    fn whole(&self) -> Slice<'a> {
        Slice::new(&self.reading.section.linked, self.output.target.endian)
    }

    fn position(&self) -> usize {
        self.input.offset_from(self.whole())
    }

    fn seek(&mut self, position: usize) {
        self.input = self.whole().range_from(position..);
    }

    fn address_size(&self) -> u8 {
        self.output.target.address_size
    }

    /// Ends an item.
    fn item(&mut self, detail: impl Display) -> &mut Item<'a> {
        let span = self.done..self.position();
        self.done = span.end;
        let detail = if self.explain {
            detail.to_string()
        } else {
            String::new()
        };
        let item = Item {
            span,
            detail,
            fault: self.fault.take(),
            ..Item::default()
        };
        self.reading.items.push_mut(item)
    }

    /// Ends an item that tells a fact.
    fn fact(&mut self, fact: Fact<'a>, detail: impl Display) -> &mut Item<'a> {
        let item = self.item(detail);
        item.fact = Some(fact);
        item
    }

    /// Ends an item that follows from the layout.
    fn layout(&mut self, detail: &str) {
        self.item(detail).positional = true;
    }

    /// Makes all up to `end` one item with a fault.
    fn give_up(&mut self, fault: impl Into<Malformed>, end: usize) {
        self.fault = Some(fault.into().0);
        self.input = self.whole().range(end..end);
        self.item("");
    }

    /// Notes a fault of the next item, unless the condition holds.
    fn check(&mut self, condition: bool, fault: fmt::Arguments<'_>) {
        if !condition {
            self.fault.get_or_insert_with(|| fault.to_string());
        }
    }

    /// Reads a header's field that has only one right value.
    fn constant(&mut self, size: usize, name: &str, right: u64) -> Read {
        let value = self.input.read_uint(size)?;
        self.check(
            value == right,
            format_args!("the {name} is {value}, not {right}"),
        );
        self.item(format_args!("{name} {value}"));
        Ok(())
    }

    /// Ends a field that claims the size of something.
    fn size(&mut self, name: &str, claimed: u32, right: usize) {
        self.check(
            claimed as usize == right,
            format_args!("the {name} is {claimed}, not {right}"),
        );
        self.layout(name);
    }

    /// Reads the length and the version that start a unit.
    fn unit_header(&mut self) -> Read {
        self.input.skip(4)?;
        self.size(
            "length",
            self.reading.section.unit_length(self.output.target)?,
            self.input.len(),
        );
        self.constant(2, "version", 2)
    }

    /// Makes one item of as many zeros as there are.
    fn zeros(&mut self, detail: &str) {
        let count = self.input.iter().take_while(|&&byte| byte == 0).count();
        self.input = self.input.range_from(count..);
        self.layout(detail);
    }

    /// Takes the relocation of the field that was just read, and gives its symbol.
    fn claim(&mut self, size: u8, role: Role, section: Option<Kind>) -> Option<u64> {
        let offset = (self.position() - usize::from(size)) as u64;
        let relocations = &self.reading.section.relocations;
        let first = self
            .by_offset
            .partition_point(|&index| relocations[index].offset < offset);
        let mut here = self.by_offset[first..]
            .iter()
            .take_while(|&&index| relocations[index].offset == offset);
        let &index = here
            .find(|&&index| (relocations[index].size, relocations[index].role) == (size, role))?;
        let symbol = relocations[index].symbol;
        let section = section.filter(|&kind| self.output.symbol(kind) == Some(symbol));
        self.reading.claims[index] = Some(Claim {
            item: self.reading.items.len(),
            section,
        });
        Some(symbol)
    }

    /// The address in the field that was just read.
    fn relocated(&mut self, value: u64) -> Address {
        Address::new(
            self.claim(self.address_size(), Role::Add, None)
                .unwrap_or_default(),
            value,
        )
    }

    /// Checks that the offset that was just read moves with the section that it points into.
    fn points_into(&mut self, kind: Kind) {
        let symbol = self.claim(4, Role::Add, Some(kind));
        let right = symbol.is_some() && symbol == self.output.symbol(kind);
        let fault = format_args!("the offset is not relocated against {}", kind.name());
        self.check(right || self.output.lacks(self.reading.section.kind), fault);
    }

    /// Reads the offset of the start of another section.
    fn start_of(&mut self, kind: Kind) -> Read {
        let offset = self.input.read_u32()?;
        self.points_into(kind);
        self.check(
            offset == 0,
            format_args!("the offset into {} is {offset}, not 0", kind.name()),
        );
        self.item(format_args!("start of {}", kind.name()));
        Ok(())
    }

    /// Reads an address and a length.
    fn code_range(&mut self) -> Read<CodeRange> {
        let size = self.address_size();
        let start = self.input.read_address(size)?;
        let start = self.relocated(start);
        let length = self.input.read_address(size)?;
        let (from, to) = (
            self.claim(size, Role::LengthFrom, None),
            self.claim(size, Role::LengthTo, None),
        );
        self.check(
            from.is_some() == to.is_some(),
            format_args!("the length has half of a pair of relocations"),
        );
        Ok(CodeRange {
            start,
            length,
            between: from.zip(to),
        })
    }
}
