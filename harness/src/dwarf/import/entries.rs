//! The tree of entries and their attributes.

use anyhow::Context;
use gimli::{
    Attribute, AttributeValue, DebugMacroOffset, DebuggingInformationEntry, DwAt, Expression,
    UnitOffset, constants as dw,
};

use super::{CALL_BYTES, Script, Unit};
use crate::dwarf::meaning::{Address, Slice};
use crate::dwarf::{At, Call, Die, Ref, Tag};
use crate::text::Handle;

const OTHER_UNIT: &str = "references to other units";

/// The handle of each entry of a unit, in order of offset.
pub struct Dies(Vec<(UnitOffset, Handle<Die>)>);

impl Dies {
    pub fn at(&self, offset: UnitOffset) -> Ref<Die> {
        let index = self.0.binary_search_by_key(&offset, |&(offset, _)| offset);
        index.ok().map(|index| self.0[index].1)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// An entry whose attributes are being lifted.
struct Source<'u, 'a> {
    unit: Unit<'u, 'a>,
    dies: &'u Dies,
    die: Ref<Die>,
    low_pc: Option<u64>,
    has_lines: bool,
}

impl Script<'_> {
    /// Makes all the entries first, so that an attribute can refer to any.
    pub(super) fn entries(&mut self, unit: Unit<'_, '_>, has_lines: bool) -> anyhow::Result<Dies> {
        let dies = self.tree(unit)?;
        let (mut entries, mut entry) = (unit.entries_raw(None)?, DebuggingInformationEntry::null());
        for &(_, die) in &dies.0 {
            while !entries.read_entry(&mut entry)? {}
            let low_pc = entry
                .attr_value(dw::DW_AT_low_pc)
                .map(|value| unit.attr_address(value));
            let source = Source {
                unit,
                dies: &dies,
                die: Some(die),
                low_pc: low_pc.transpose()?.flatten(),
                has_lines,
            };
            for attribute in entry.attrs() {
                self.attribute(&source, attribute).with_context(|| {
                    format!(
                        "in {} of its entry at +{:#x}",
                        attribute.name(),
                        entry.offset().0
                    )
                })?;
            }
        }
        Ok(dies)
    }

    fn tree(&mut self, unit: Unit<'_, '_>) -> anyhow::Result<Dies> {
        let (mut entries, mut dies) = (unit.entries_raw(None)?, Vec::new());
        // The latest entry at each depth.
        let mut path: Vec<Handle<Die>> = Vec::new();
        while !entries.is_empty() {
            let (offset, depth) = (entries.next_offset(), entries.next_depth().max(0) as usize);
            let Some(abbreviation) = entries.read_abbreviation()? else {
                continue;
            };
            self.grow(CALL_BYTES * (1 + abbreviation.attributes().len()))?;
            entries.skip_attributes(abbreviation.attributes())?;
            // Linking to the left sibling takes constant time in any library.
            let left = path.get(depth).copied();
            path.truncate(depth);
            let parent = path.last().copied().filter(|_| left.is_none());
            let (tag, die) = (Tag(abbreviation.tag().0.into()), self.handle());
            self.add(Call::NewDie {
                dbg: self.dbg,
                tag,
                parent,
                child: None,
                left,
                right: None,
                die,
            });
            if dies.is_empty() {
                self.add(Call::AddDieToDebug {
                    dbg: self.dbg,
                    die: Some(die),
                });
            }
            path.push(die);
            dies.push((offset, die));
        }
        Ok(Dies(dies))
    }

    fn attribute<'a>(
        &mut self,
        source: &Source<'_, 'a>,
        attribute: &Attribute<Slice<'a>>,
    ) -> anyhow::Result<()> {
        use AttributeValue as V;
        let &Source { unit, die, .. } = source;
        let (dbg, name, attr) = (self.dbg, attribute.name(), At(attribute.name().0));
        let unsigned = |value| Call::AtUnsignedConst {
            dbg,
            die,
            attr,
            value,
        };
        let lifted = match (name, value_of(attribute)) {
            // The producer writes these itself.
            (dw::DW_AT_sibling, _) => return Ok(()),
            (dw::DW_AT_stmt_list, _) if source.has_lines => return Ok(()),
            // These only serve forms that are resolved here.
            (
                _,
                V::DebugAddrBase(_)
                | V::DebugStrOffsetsBase(_)
                | V::DebugLocListsBase(_)
                | V::DebugRngListsBase(_),
            ) => return Ok(()),

            (_, V::DebugMacinfoRef(_) | V::DebugMacroRef(_)) => Ok(Call::AtUnsignedConst {
                dbg,
                die,
                attr: At(dw::DW_AT_macro_info.0),
                value: 0,
            }),
            (_, V::DebugLineRef(_)) => Err("references to a line table that was omitted"),
            (_, V::LocationListsRef(_) | V::DebugLocListsIndex(_)) => Err("location lists"),
            (_, V::RangeListsRef(_) | V::DebugRngListsIndex(_)) => Err("range lists"),
            (_, V::SecOffset(_)) => Err("other offsets into sections, such as location views"),
            (_, V::DebugTypesRef(_) | V::DebugInfoRefSup(_)) => Err(OTHER_UNIT),
            (_, V::DebugStrRefSup(_)) => Err("strings in a supplementary file"),
            (_, V::Block(_) | V::Data16(_)) => Err("constants that are blocks of bytes"),

            (_, V::Flag(flag)) => Ok(Call::AtFlag {
                dbg,
                die,
                attr,
                flag: flag.into(),
            }),
            (_, V::FileIndex(index)) => Ok(unsigned(super::lines::file_number(unit, index))),
            (_, V::UnitRef(offset)) => self.reference(source, attr, Some(offset)),
            (_, V::DebugInfoRef(offset)) => {
                self.reference(source, attr, offset.to_unit_offset(&unit.header))
            }
            (_, V::Exprloc(code)) => return self.location(unit, die, attr, code.0),
            (
                _,
                value @ (V::String(_)
                | V::DebugStrRef(_)
                | V::DebugLineStrRef(_)
                | V::DebugStrOffsetsIndex(_)),
            ) => Ok(self.string(die, name, &unit.attr_string(value)?)?),
            (_, value @ (V::Addr(_) | V::DebugAddrIndex(_))) => {
                Ok(self.address(die, attr, unit.attr_address(value)?.unwrap_or_default()))
            }

            // From DWARF 4 on, these two may be constants.
            (dw::DW_AT_high_pc, V::Udata(length)) => (source.low_pc)
                .map(|low_pc| self.address(die, attr, low_pc.wrapping_add(length)))
                .ok_or("lengths of code that has no address"),
            (dw::DW_AT_data_member_location, V::Udata(offset)) => {
                self.attach(die, attr, [(dw::DW_OP_plus_uconst, [offset, 0])]);
                return Ok(());
            }
            _ => match (name, attribute.raw_value(), attribute.udata_value()) {
                (dw::DW_AT_const_value, V::Sdata(value), _) => {
                    Ok(Call::AtConstValueSigned { die, value })
                }
                (dw::DW_AT_const_value, V::Udata(value), _) => {
                    Ok(Call::AtConstValueUnsigned { die, value })
                }
                (_, V::Sdata(value @ ..0), _) => Ok(Call::AtSignedConst {
                    dbg,
                    die,
                    attr,
                    value,
                }),
                (.., value) => value.map(unsigned).ok_or("attributes of other forms"),
            },
        };
        match lifted {
            Ok(call) => self.add(call),
            Err(kind) => self.omit(kind),
        }
        Ok(())
    }

    fn reference(
        &self,
        source: &Source<'_, '_>,
        attr: At,
        target: Option<UnitOffset>,
    ) -> Result<Call, &'static str> {
        let target = source
            .dies
            .at(target.ok_or(OTHER_UNIT)?)
            .ok_or("references to no entry")?;
        Ok(Call::AtReference {
            dbg: self.dbg,
            die: source.die,
            attr,
            target: Some(target),
        })
    }

    fn string(&mut self, die: Ref<Die>, name: DwAt, bytes: &[u8]) -> anyhow::Result<Call> {
        let string = self.text(bytes)?;
        Ok(match name {
            dw::DW_AT_name => Call::AtName { die, string },
            dw::DW_AT_comp_dir => Call::AtCompDir { die, string },
            dw::DW_AT_producer => Call::AtProducer { die, string },
            dw::DW_AT_const_value => Call::AtConstValueString { die, string },
            _ => Call::AtString {
                dbg: self.dbg,
                die,
                attr: At(name.0),
                string,
            },
        })
    }

    fn address(&self, die: Ref<Die>, attr: At, address: u64) -> Call {
        // A unit that has several ranges gives 0 as their base, which must not move.
        let Address { symbol, offset } = if address == 0 {
            Address::default()
        } else {
            self.image.locate(address)
        };
        Call::AtTargAddressB {
            dbg: self.dbg,
            die,
            attr,
            value: offset,
            symbol,
        }
    }
}

/// An attribute's value in its class, for GNU's attributes too, whose class gimli does not know.
pub fn value_of<'a>(attribute: &Attribute<Slice<'a>>) -> AttributeValue<Slice<'a>> {
    use AttributeValue as V;
    let offset = attribute
        .offset_value()
        .or(attribute.udata_value().map(|offset| offset as usize));
    let call_site = dw::DW_AT_GNU_call_site_value..=dw::DW_AT_GNU_call_site_target_clobbered;
    match (attribute.name(), attribute.value(), offset) {
        (dw::DW_AT_GNU_macros, _, Some(offset)) => V::DebugMacroRef(DebugMacroOffset(offset)),
        (dw::DW_AT_GNU_locviews, _, Some(offset)) => V::SecOffset(offset),
        (name, V::Block(code), _) if call_site.contains(&name) => V::Exprloc(Expression(code)),
        (_, value, _) => value,
    }
}
