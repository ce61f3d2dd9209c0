//! `.debug_info`: the tree of debugging information entries (DIEs).

mod abbrev;
mod attribute;
mod tree;
mod write;

pub use attribute::Value;
pub use tree::Link;
pub(crate) use write::Offsets;

use crate::constants::DwTag;
use crate::lists::{List, Lists};
use crate::store::Store;
use crate::{Address, DieId, Error, Producer, Result};
use attribute::Attribute;
use tree::Tree;

/// What a DIE describes: a `DW_TAG_` constant, or any other number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag(pub u64);

impl From<DwTag> for Tag {
    #[inline]
    fn from(tag: DwTag) -> Self {
        Self(tag.0.into())
    }
}

#[derive(Debug)]
struct Die {
    tag: Tag,
    attributes: List,
    /// Its offset in `.debug_info`, or 0 until it is written.
    offset: u32,
}

/// The DIEs of the compilation unit, and those that are not linked into it.
#[derive(Debug, Default)]
pub(crate) struct Unit {
    dies: Tree<Die>,
    root: Option<u32>,
    attributes: Lists<Attribute>,
    /// The values that are too large to be kept in their attributes.
    addresses: Store<Address>,
    /// How many attributes are strings.
    strings: usize,
}

/// The tree of DIEs.
impl Producer {
    /// Makes a DIE, with a [`Link`] to another or with `None`.
    #[inline]
    pub fn new_die(&mut self, tag: impl Into<Tag>, link: impl Into<Option<Link>>) -> Result<DieId> {
        self.check_open()?;
        let link = link
            .into()
            .map(|link| link.try_map(|other| self.die_index(other)))
            .transpose()?;
        let die = Die {
            tag: tag.into(),
            attributes: List::default(),
            offset: 0,
        };
        Ok(self.owner.id(self.unit.dies.add(die, link)?))
    }

    /// Gives `die` a new neighbour, unless that would make a DIE its own ancestor or sibling.
    ///
    /// ```
    /// # use lockstep_dwarf::{Config, Error, Link, Producer, constants::*};
    /// # let mut producer = Producer::new(Config::X86_64);
    /// let member = producer.new_die(DW_TAG_member, None)?;
    /// let structure = producer.new_die(DW_TAG_structure_type, None)?;
    /// producer.link(member, Link::Parent(structure))?;
    /// assert_eq!(producer.link(structure, Link::Parent(member)), Err(Error::Cycle(structure)));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn link(&mut self, die: DieId, link: impl Into<Option<Link>>) -> Result<()> {
        let index = self.die_index(die)?;
        let Some(link) = link.into() else {
            return Ok(());
        };
        let link = link.try_map(|other| self.die_index(other))?;
        self.unit
            .dies
            .link(index, link)
            .map_err(|tree::Cycle| Error::Cycle(die))
    }

    /// Makes `die` the root, in place of any other.
    ///
    /// The unit is the root and any siblings on its right, with their subtrees, as they are linked
    /// at [`finish`](Self::finish). Other DIEs are not written.
    #[inline]
    pub fn set_root(&mut self, die: DieId) -> Result<()> {
        self.unit.root = Some(self.die_index(die)?);
        Ok(())
    }

    #[inline]
    pub(crate) fn die_index(&self, die: DieId) -> Result<u32> {
        self.check_open()?;
        self.owner.index(die, self.unit.dies.len())
    }
}
