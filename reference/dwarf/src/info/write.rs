//! Writes the unit in one pass over its tree.

use std::mem::take;

use super::Die;
use super::abbrev::{Abbreviations, Shape};
use super::attribute::{Attribute, Meaning, Width};
use super::tree::{Tree, Visit};
use crate::constants::*;
use crate::expression::Expressions;
use crate::id::Owner;
use crate::lists::Lists;
use crate::output::Writer;
use crate::store::{Grown, Store};
use crate::{Address, Error, Producer, Result, SectionId, Sections, Symbol};

/// Where the DIEs were written.
pub(crate) struct Offsets {
    owner: Owner,
    dies: Tree<Die>,
    /// The size of `.debug_info`.
    pub size: u32,
}

impl Offsets {
    #[inline]
    pub fn of(&self, die: u32) -> Result<u32> {
        match self.dies[die].offset {
            0 => Err(Error::OutsideTree(self.owner.id(die))),
            offset => Ok(offset),
        }
    }
}

/// A field that is filled in once its target has been written.
struct ForwardReference {
    field: u32,
    target: u32,
}

struct UnitWriter<'a> {
    out: &'a mut Writer,
    dies: &'a mut Tree<Die>,
    addresses: &'a Store<Address>,
    expressions: &'a Expressions,
    forward_references: Store<ForwardReference>,
}

impl Producer {
    /// Appends `.debug_info` and `.debug_abbrev`, if there is a root.
    #[inline]
    pub(crate) fn write_unit(&mut self, sections: &mut Sections) -> Result<Option<Offsets>> {
        let unit = &mut self.unit;
        let Some(root) = unit.root else {
            return Ok(None);
        };
        if !self.lines.is_empty()
            && lacks(
                unit.attributes.get(unit.dies[root].attributes),
                DW_AT_stmt_list,
            )
        {
            unit.push_attribute(root, Attribute::line_table(self.config.address_size))?;
        }
        // These are freed on return, which leaves their memory to the other sections.
        let (attributes, addresses) = (take(&mut unit.attributes), take(&mut unit.addresses));

        let mut out = Writer::new(self.config);
        let fields = unit.strings + addresses.as_slice().len();
        out.reserve(4 * fields, fields)?;
        out.header()?;
        out.section_offset(SectionId::Abbrev, 0, 4)?;
        out.data.push(self.config.address_size.bytes())?;
        let mut abbreviations = Abbreviations::default();
        let mut writer = UnitWriter {
            out: &mut out,
            dies: &mut unit.dies,
            addresses: &addresses,
            expressions: &self.expressions,
            forward_references: Store::default(),
        };
        writer.run(root, &attributes, &mut abbreviations)?;

        let forward_references = writer.forward_references;
        let offsets = Offsets {
            owner: self.owner,
            dies: take(&mut unit.dies),
            size: out.data.len(),
        };
        for &ForwardReference { field, target } in forward_references.as_slice() {
            out.data
                .patch(field, offsets.of(target)?, self.config.endian);
        }
        sections.add_with_header(SectionId::Info, &mut out)?;
        abbreviations.finish(sections)?;
        Ok(Some(offsets))
    }
}

fn lacks(attributes: &[Attribute], name: DwAt) -> bool {
    attributes.iter().all(|attribute| attribute.name != name)
}

impl UnitWriter<'_> {
    /// Writes the root's run, and the null entries that end its lists of siblings.
    #[inline]
    fn run<'a>(
        &mut self,
        root: u32,
        attributes: &'a Lists<Attribute>,
        abbreviations: &mut Abbreviations<'a>,
    ) -> Grown {
        let mut sibling_lists = 1;
        let mut next = Some(Visit {
            node: root,
            depth: 0,
        });
        while let Some(visit) = next {
            self.die(
                visit.node,
                attributes.get(self.dies[visit.node].attributes),
                abbreviations,
            )?;
            next = self.dies.after(visit);
            // A null entry ends each list that the walk leaves, the root's own included.
            let ended = next.map_or(Some(visit.depth + 1), |next| {
                visit.depth.checked_sub(next.depth)
            });
            match ended {
                Some(lists) => self.out.data.fill(0, lists)?,
                None => sibling_lists += 1,
            }
        }
        if !self.forward_references.is_empty() {
            // elftoolchain ends every list a second time in a unit that refers forwards.
            self.out.data.fill(0, sibling_lists)?;
        }
        Ok(())
    }

    #[inline]
    fn die<'a>(
        &mut self,
        die: u32,
        attributes: &'a [Attribute],
        abbreviations: &mut Abbreviations<'a>,
    ) -> Grown {
        self.dies[die].offset = self.out.data.len();
        let has_children = self.dies.first_child(die).is_some();
        let sibling = self
            .dies
            .right(die)
            .filter(|_| has_children && lacks(attributes, DW_AT_sibling));
        let shape = Shape::new(
            self.dies[die].tag,
            has_children,
            attributes,
            sibling.is_some(),
        );
        self.out.data.uleb(abbreviations.code(shape)?.into())?;
        for &attribute in attributes {
            self.attribute(attribute)?;
        }
        sibling.map_or(Ok(()), |sibling| self.reference(sibling))
    }

    #[inline]
    fn attribute(&mut self, attribute: Attribute) -> Grown {
        let (out, bits) = (&mut *self.out, attribute.bits);
        let address_size = out.config.address_size.bytes();
        match attribute.meaning {
            Meaning::Fixed(width) => out.uint(bits, width as u8),
            Meaning::Uleb => out.data.uleb(bits),
            Meaning::Sleb => out.data.sleb(bits as i64),
            Meaning::String => out.section_offset(SectionId::Str, bits as u32, 4),
            Meaning::Reference => self.reference(bits as u32),
            Meaning::Address => match self.addresses[bits as u32] {
                Address {
                    symbol: Symbol::NONE,
                    offset,
                } => out.uint(offset, address_size),
                address => out.relocated_address(address),
            },
            Meaning::LineTable => out.section_offset(SectionId::Line, 0, address_size),
            Meaning::Expression => {
                let snapshot = attribute.snapshot();
                out.uint(snapshot.len.into(), Width::of(snapshot.len.into()) as u8)?;
                self.expressions.write(snapshot, out)
            }
        }
    }

    #[inline(always)]
    fn reference(&mut self, target: u32) -> Grown {
        let offset = self.dies[target].offset;
        if offset == 0 {
            self.forward_references.push(ForwardReference {
                field: self.out.data.len(),
                target,
            })?;
        }
        self.out.uint(offset.into(), 4)
    }
}
