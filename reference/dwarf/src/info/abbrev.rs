//! `.debug_abbrev`: the shapes that DIEs share.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;
use hashbrown::HashTable;

use super::Tag;
use super::attribute::Attribute;
use crate::constants::DW_AT_sibling;
use crate::store::{Bytes, Full, Grown};
use crate::{SectionId, Sections};

/// All that an abbreviation says of a DIE.
#[derive(Clone, Copy)]
pub(super) struct Shape<'a> {
    pub tag: Tag,
    pub has_children: bool,
    pub attributes: &'a [Attribute],
    /// Whether a `DW_AT_sibling` of the producer's follows the attributes.
    pub adds_sibling: bool,
}

impl Shape<'_> {
    #[inline]
    fn len(&self) -> usize {
        self.attributes.len() + usize::from(self.adds_sibling)
    }

    /// The name and form of each attribute.
    #[inline]
    fn specifications(&self) -> impl Iterator<Item = (u16, u8)> {
        const SIBLING: Attribute = Attribute::reference(DW_AT_sibling, 0);
        let attributes =
            (0..self.len()).map(|index| self.attributes.get(index).unwrap_or(&SIBLING));
        attributes.map(|attribute| (attribute.name.0, attribute.form))
    }

    #[inline]
    fn hash(&self) -> u64 {
        let mut hasher = FixedState::default().build_hasher();
        hasher.write_u64(self.tag.0);
        for (name, form) in self.specifications() {
            hasher.write_u32(u32::from(name) * 256 + u32::from(form));
        }
        hasher.finish()
    }

    #[inline]
    fn matches(&self, other: &Self) -> bool {
        (self.tag, self.has_children, self.len()) == (other.tag, other.has_children, other.len())
            && self
                .specifications()
                .zip(other.specifications())
                .all(|(ours, theirs)| ours == theirs)
    }

    fn write(&self, code: u32, out: &mut Bytes) -> Grown {
        out.uleb(code.into())?;
        out.uleb(self.tag.0)?;
        out.push(self.has_children.into())?;
        for (name, form) in self.specifications() {
            out.uleb(name.into())?;
            out.push(form)?;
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

    #[inline]
    pub fn finish(mut self, sections: &mut Sections) -> Grown {
        self.section.push(0)?;
        sections.add_plain(SectionId::Abbrev, self.section)
    }
}
