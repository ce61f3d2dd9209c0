//! `.debug_abbrev`: the shapes that DIEs share.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;
use hashbrown::HashTable;

use super::Tag;
use super::attribute::Attribute;
use crate::constants::DW_AT_sibling;
use crate::cursor::NUMBER;
use crate::store::{Bytes, Full, Grown};
use crate::{SectionId, Sections};

const SIBLING: Attribute = Attribute::reference(DW_AT_sibling, 0);

/// All that an abbreviation says of a DIE.
#[derive(Clone, Copy)]
pub(super) struct Shape<'a> {
    tag: Tag,
    has_children: bool,
    attributes: &'a [Attribute],
    /// Whether a [`SIBLING`] follows the attributes, be it the caller's or the producer's.
    ends_in_sibling: bool,
}

impl<'a> Shape<'a> {
    #[inline]
    pub fn new(
        tag: Tag,
        has_children: bool,
        attributes: &'a [Attribute],
        adds_sibling: bool,
    ) -> Self {
        let (attributes, ends_in_sibling) = match attributes {
            [others @ .., last] if last.specification() == SIBLING.specification() => {
                (others, true)
            }
            _ => (attributes, adds_sibling),
        };
        Self {
            tag,
            has_children,
            attributes,
            ends_in_sibling,
        }
    }

    #[inline]
    fn hash(&self) -> u64 {
        let mut hasher = FixedState::default().build_hasher();
        hasher.write_u64(self.tag.0);
        for attribute in self.attributes {
            hasher.write_u32(attribute.specification());
        }
        hasher.finish()
    }

    #[inline(always)]
    fn matches(&self, other: &Self) -> bool {
        let outline = |shape: &Self| {
            (
                shape.tag,
                shape.attributes.len(),
                shape.has_children,
                shape.ends_in_sibling,
            )
        };
        let mut pairs = self.attributes.iter().zip(other.attributes);
        outline(self) == outline(other)
            && pairs.all(|(ours, theirs)| ours.specification() == theirs.specification())
    }

    #[inline]
    fn write(&self, code: u32, out: &mut Bytes) -> Grown {
        out.encode::<{ 2 * NUMBER }>(|out| {
            out.uleb(code.into());
            out.uleb(self.tag.0);
            out.byte(self.has_children.into());
        })?;
        for attribute in self
            .attributes
            .iter()
            .chain(self.ends_in_sibling.then_some(&SIBLING))
        {
            out.encode::<4>(|out| {
                out.uleb(attribute.name.0.into());
                out.byte(attribute.form);
            })?;
        }
        out.extend(&[0, 0])
    }
}

/// Numbers shapes from 1 in the order of first use, and writes each once.
#[derive(Default)]
pub(super) struct Abbreviations<'a> {
    /// The shape that was numbered last. Its siblings often have it too, and a unit that has no other needs no table.
    newest: Option<Shape<'a>>,
    /// The shapes before that one, and their codes.
    older: HashTable<(Shape<'a>, u32)>,
    count: u32,
    section: Bytes,
}

impl<'a> Abbreviations<'a> {
    #[inline]
    pub fn code(&mut self, shape: Shape<'a>) -> Grown<u32> {
        if let Some(newest) = self.newest {
            if newest.matches(&shape) {
                return Ok(self.count);
            }
            if let Some(&(_, code)) = self
                .older
                .find(shape.hash(), |(known, _)| known.matches(&shape))
            {
                return Ok(code);
            }
            self.retire(newest)?;
        }
        self.newest = Some(shape);
        self.count += 1;
        shape.write(self.count, &mut self.section)?;
        Ok(self.count)
    }

    fn retire(&mut self, newest: Shape<'a>) -> Grown {
        let hash = |(shape, _): &(Shape<'_>, u32)| shape.hash();
        self.older.try_reserve(1, hash).map_err(|_| Full::Memory)?;
        self.older
            .insert_unique(newest.hash(), (newest, self.count), hash);
        Ok(())
    }

    #[inline(always)]
    pub fn finish(&mut self, sections: &mut Sections) -> Grown {
        self.section.push(0)?;
        sections.add_plain(SectionId::Abbrev, &mut self.section)
    }
}
