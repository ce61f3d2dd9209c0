//! `.debug_info`, with the abbreviations and strings that it uses.

use gimli::{
    AttributeSpecification, AttributeValue, DebugAbbrev, DebugAbbrevOffset, DebugInfo, DebugStr,
    DwForm, EntriesRaw, Reader as _, constants as dw,
};

use super::{Link, Malformed, Read, Reader};
use crate::dwarf::meaning::wording::{attribute_name, tag_name};
use crate::dwarf::meaning::{Address, Die, Fact, Kind, Operation, Role, Slice, Value};

impl<'a> Reader<'a> {
    pub(super) fn info(&mut self) -> Read {
        self.unit_header()?;
        self.start_of(Kind::Abbrev)?;
        self.constant(1, "address size", self.address_size().into())?;
        let unit = DebugInfo::from(self.whole()).header_from_offset(gimli::DebugInfoOffset(0))?;
        if (unit.header_size(), unit.address_size()) != (self.position(), self.address_size()) {
            return Err(Malformed("the unit has another layout".into()));
        }
        let abbreviations = usable_abbreviations(self.output.slice(Kind::Abbrev));
        let mut entries = unit.entries_raw(&abbreviations, None)?;
        // The items and depths of the `DW_AT_sibling`s whose entry has not ended.
        let mut siblings = Vec::new();
        while !entries.is_empty() {
            let (depth, die) = (
                entries.next_depth() as usize,
                Die::At(self.position() as u64),
            );
            if depth == 0 && self.input[0] == 0 {
                self.zeros("padding");
                return Ok(());
            }
            let abbreviation = entries.read_abbreviation()?;
            self.seek(entries.next_offset().0);
            while let Some((index, of)) = siblings.pop_if(|&mut (_, of)| of >= depth) {
                let item: &mut super::Item<'_> = &mut self.reading.items[index];
                let leads_here = item
                    .fact
                    .as_mut()
                    .and_then(Fact::die_mut)
                    .is_some_and(|to| *to == die);
                item.implied = leads_here && of == depth;
            }
            let Some(abbreviation) = abbreviation else {
                self.item("end of children");
                continue;
            };
            let entry = self.fact(
                Fact::Entry {
                    depth,
                    tag: abbreviation.tag().0.into(),
                    die,
                },
                "",
            );
            (entry.positional, entry.link) = (true, Some((abbreviation.code(), 0)));
            for (&specification, number) in abbreviation.attributes().iter().zip(1..) {
                if specification.name() == dw::DW_AT_sibling {
                    siblings.push((self.reading.items.len(), depth));
                }
                self.attribute(&mut entries, specification, (abbreviation.code(), number))?;
            }
        }
        match entries.next_depth() {
            0 => Ok(()),
            _ => Err(Malformed("a list of children has no end".into())),
        }
    }

    fn attribute(
        &mut self,
        entries: &mut EntriesRaw<'_, Slice<'a>>,
        specification: AttributeSpecification,
        link: Link,
    ) -> Read {
        let (name, form) = (specification.name(), specification.form());
        let raw = entries.read_attribute(specification)?.raw_value();
        let end = entries.next_offset().0;
        self.seek(end);
        let mut block = None;
        let table = match name {
            dw::DW_AT_stmt_list => Some(Kind::Line),
            dw::DW_AT_macro_info => Some(Kind::Macinfo),
            _ => None,
        };
        let mut data = |bits: u64, size| match self.claim(size, Role::Add, table) {
            Some(symbol) => Value::Offset(Address::new(symbol, bits)),
            None => Value::Data(bits, size),
        };
        let value = match raw {
            AttributeValue::Data1(bits) => Value::Data(bits.into(), 1),
            AttributeValue::Data2(bits) => Value::Data(bits.into(), 2),
            AttributeValue::Data4(bits) => data(bits.into(), 4),
            AttributeValue::SecOffset(bits) => data(bits as u64, 4),
            AttributeValue::Data8(bits) => data(bits, 8),
            AttributeValue::Sdata(value) => Value::Signed(value),
            AttributeValue::Udata(value) => Value::Unsigned(value),
            AttributeValue::Flag(flag) => Value::Flag(flag),
            AttributeValue::Addr(address) => Value::Address(self.relocated(address)),
            AttributeValue::UnitRef(offset) => Value::Reference(Die::At(offset.0 as u64)),
            AttributeValue::DebugInfoRef(offset) => {
                Value::GlobalReference(self.relocated(offset.0 as u64))
            }
            AttributeValue::String(text) => Value::Text(text.slice().into()),
            AttributeValue::DebugStrRef(offset) => {
                self.points_into(Kind::Str);
                let text = DebugStr::from(self.output.slice(Kind::Str)).get_str(offset);
                self.check(
                    text.is_ok(),
                    format_args!(".debug_str has no string at {:#x}", offset.0),
                );
                Value::Text(text.map_or(&[][..], |text| text.slice()).into())
            }
            AttributeValue::Block(code) | AttributeValue::Exprloc(gimli::Expression(code)) => {
                self.seek(end - code.len());
                block = Some(code);
                Value::Expression
            }
            _ => return Err(Malformed(format!("DWARF 2 has no {form}"))),
        };
        let positional =
            form == dw::DW_FORM_strp || matches!(value, Value::Reference(_) | Value::Expression);
        // A producer may point to the unit's macros without being asked.
        let macros = self
            .output
            .symbol(Kind::Macinfo)
            .filter(|_| table == Some(Kind::Macinfo));
        let implied = macros.is_some_and(|symbol| value == Value::Offset(Address::new(symbol, 0)));
        let item = self.fact(
            Fact::Attribute {
                name: name.0,
                value,
            },
            form_name(form),
        );
        (item.positional, item.implied, item.link) = (positional, implied, Some(link));
        if let Some(code) = block {
            self.input = code;
            self.expression();
            self.seek(end);
        }
        Ok(())
    }

    /// Reads all of the input as operations.
    fn expression(&mut self) {
        let (end, address_size) = (self.position() + self.input.len(), self.address_size());
        while !self.input.is_empty() {
            match Operation::read(&mut self.input, address_size) {
                Ok(mut operation) => {
                    if operation.opcode == dw::DW_OP_addr {
                        operation.symbol = self.relocated(0).symbol;
                    }
                    self.fact(Fact::Operation(operation), "");
                }
                Err(error) => return self.give_up(error, end),
            }
        }
    }

    pub(super) fn abbreviations(&mut self) -> Read {
        loop {
            let code = self.input.read_uleb128()?;
            if code == 0 {
                self.item("end of abbreviations");
                return Ok(());
            }
            let tag = tag_name(self.input.read_uleb128()?);
            let children = if self.input.read_u8()? == 0 {
                ""
            } else {
                ", with children"
            };
            let item = self.item(format_args!("{tag}{children}"));
            (item.positional, item.link) = (true, Some((code, 0)));
            for number in 1.. {
                let (name, form) = (
                    self.input.read_uleb128_u16()?,
                    self.input.read_uleb128_u16()?,
                );
                if (name, form) == (0, 0) {
                    break;
                }
                let (name, form) = (attribute_name(name), form_name(DwForm(form)));
                self.item(format_args!("{name} as {form}")).link = Some((code, number));
            }
            self.item("end of attributes");
        }
    }

    pub(super) fn strings(&mut self) -> Read {
        while !self.input.is_empty() {
            let text = self.input.read_null_terminated_slice()?;
            self.fact(Fact::String(text.slice().into()), "").implied = true;
        }
        Ok(())
    }
}

/// The abbreviations before the first that gimli refuses.
fn usable_abbreviations(section: Slice<'_>) -> gimli::Abbreviations {
    let parse = |bytes| DebugAbbrev::from(bytes).abbreviations(DebugAbbrevOffset(0));
    parse(section).unwrap_or_else(|_| {
        // A table that is only cut short is a start of a good one, so bisection finds the longest.
        let cut_short = |end| {
            matches!(
                parse(section.range_to(..end)),
                Ok(_) | Err(gimli::Error::UnexpectedEof(_))
            )
        };
        let ends: Vec<_> = (2..=section.len())
            .filter(|&end| section[end - 2..end] == [0, 0])
            .collect();
        let usable = &ends[..ends.partition_point(|&end| cut_short(end))];
        let mut tables = usable
            .iter()
            .rev()
            .take(3)
            .map(|&end| parse(section.range_to(..end)));
        tables.find_map(Result::ok).unwrap_or_default()
    })
}

fn form_name(form: DwForm) -> &'static str {
    form.static_string().map_or("an unknown form", |name| {
        name.trim_start_matches("DW_FORM_")
    })
}
