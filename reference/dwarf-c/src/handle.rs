//! Handles: ids as pointers that also lead to their instance.
//!
//! A producer's ids are successive numbers, so one small record serves a group of them. A handle
//! points at the byte of that record whose position is its own in the group.

use std::marker::PhantomData;
use std::ptr::{NonNull, null};

use bumpalo::Bump;
use lockstep_dwarf::{Id, kind};

use crate::error::{Code, Result};
use crate::instance::Dbg;

/// `Dwarf_P_Die`.
pub type Die = Handle<kind::Die>;
/// `Dwarf_P_Expr`.
pub type Expr = Handle<kind::Expression>;
/// `Dwarf_P_Fde`.
pub type Fde = Handle<kind::Fde>;

#[derive(Clone, Copy)]
#[repr(align(16))]
struct Group {
    owner: Dbg,
    first_id: u64,
}

const GROUP_SIZE: usize = align_of::<Group>();

/// Null, or a pointer into a [`Group`] of an instance that has not been finished.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Handle<Kind>(*const u8, PhantomData<Kind>);

impl<Kind: Copy> Handle<Kind> {
    pub const NULL: Self = Self(null(), PhantomData);

    #[inline]
    fn position(self) -> usize {
        self.0.addr() % GROUP_SIZE
    }

    #[inline]
    fn group(self) -> Option<Group> {
        // SAFETY: a handle that is not null lies `position` bytes into a live group.
        (!self.0.is_null()).then(|| unsafe { self.0.sub(self.position()).cast::<Group>().read() })
    }

    /// The instance that made the handle; null for a null handle.
    #[inline]
    pub fn owner(self) -> Dbg {
        self.group().map_or(Dbg::NULL, |group| group.owner)
    }

    #[inline]
    pub fn optional(self) -> Option<Id<Kind>> {
        self.group()
            .map(|group| Id::from_bits(group.first_id + self.position() as u64))
    }

    #[inline]
    pub fn id(self) -> Result<Id<Kind>> {
        self.optional().ok_or(Code::ARGUMENT)
    }
}

/// Makes the handles of one kind for an instance.
pub struct Issuer<Kind> {
    /// The group that has room, and how many of its handles are taken.
    open: Option<(NonNull<Group>, usize)>,
    kind: PhantomData<Kind>,
}

impl<Kind> Issuer<Kind> {
    pub const NEW: Self = Self {
        open: None,
        kind: PhantomData,
    };

    /// The handle for the id that `make` returns. Memory for it is found first, so a failure changes nothing.
    ///
    /// `groups` lives as long as `owner`, and every id of this kind is made through this call.
    #[inline]
    pub fn issue(
        &mut self,
        groups: &Bump,
        owner: Dbg,
        make: impl FnOnce() -> lockstep_dwarf::Result<Id<Kind>>,
    ) -> Result<Handle<Kind>> {
        let (group, taken) = match self.open {
            Some(open) => open,
            None => {
                let group = groups
                    .try_alloc(Group { owner, first_id: 0 })
                    .map_err(|_| Code::MEMORY)?;
                *self.open.insert((group.into(), 0))
            }
        };
        let id = make()?;
        if taken == 0 {
            // SAFETY: the group lives in `groups`, and no handle points to it yet.
            unsafe { (*group.as_ptr()).first_id = id.to_bits() };
        }
        self.open = Some((group, taken + 1)).filter(|&(_, taken)| taken < GROUP_SIZE);
        Ok(Handle(
            group.as_ptr().cast::<u8>().wrapping_add(taken),
            PhantomData,
        ))
    }
}
