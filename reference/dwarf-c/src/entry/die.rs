//! The tree of DIEs.

use lockstep_dwarf::{Link, Tag};

use super::zero_or_no_count;
use crate::error::{Code, Result};
use crate::handle::Die;
use crate::instance::Dbg;
use crate::report::{ErrorOut, call};

/// The one neighbour that is not null, if there is one.
#[inline]
fn link(parent: Die, child: Die, left: Die, right: Die) -> Result<Option<Link>> {
    match [parent, child, left, right].map(Die::optional) {
        [None, None, None, None] => Ok(None),
        [Some(parent), None, None, None] => Ok(Some(Link::Parent(parent))),
        [None, Some(child), None, None] => Ok(Some(Link::Child(child))),
        [None, None, Some(left), None] => Ok(Some(Link::Left(left))),
        [None, None, None, Some(right)] => Ok(Some(Link::Right(right))),
        _ => Err(Code::ARGUMENT),
    }
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_new_die(
    dbg: Dbg,
    tag: u64,
    parent: Die,
    child: Die,
    left: Die,
    right: Die,
    error: ErrorOut,
) -> Die {
    call(c"dwarf_new_die", dbg, error, |it| {
        let link = link(parent, child, left, right)?;
        it.dies
            .issue(&mut it.groups, || it.producer.new_die(Tag(tag), link))
    })
    .unwrap_or(Die::NULL)
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_die_link(
    die: Die,
    parent: Die,
    child: Die,
    left: Die,
    right: Die,
    error: ErrorOut,
) -> Die {
    call(c"dwarf_die_link", die.owner(), error, |it| {
        it.producer
            .link(die.id()?, link(parent, child, left, right)?)?;
        Ok(die)
    })
    .unwrap_or(Die::NULL)
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_add_die_to_debug(dbg: Dbg, die: Die, error: ErrorOut) -> u64 {
    zero_or_no_count(call(c"dwarf_add_die_to_debug", dbg, error, |it| {
        Ok(it.producer.set_root(die.id()?)?)
    }))
}
