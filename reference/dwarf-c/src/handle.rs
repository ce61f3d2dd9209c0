//! Handles: ids as pointers that also lead to their instance.
//!
//! A producer's ids are successive numbers, so one small record serves a group of them. A handle
//! points at the byte of that record whose position is its own in the group.

use std::marker::PhantomData;
use std::ptr::{NonNull, null};

use lockstep_dwarf::{Id, kind};

use crate::error::{Code, Result};
use crate::instance::Dbg;

/// `Dwarf_P_Die`.
pub type Die = Handle<kind::Die>;
/// `Dwarf_P_Expr`.
pub type Expr = Handle<kind::Expression>;
/// `Dwarf_P_Fde`.
pub type Fde = Handle<kind::Fde>;

/// What sixteen handles with successive ids point into.
#[derive(Clone, Copy)]
#[repr(align(16))]
pub struct Group {
    owner: Dbg,
    first_id: u64,
}

impl Group {
    /// A group that no handle points into yet.
    #[inline]
    pub fn new(owner: Dbg) -> Self {
        Self { owner, first_id: 0 }
    }
}

const GROUP_SIZE: usize = align_of::<Group>();

/// Groups that never move.
///
/// Unlike an arena crate's, each chunk is held by its first byte. So Valgrind sees no leak in a
/// client that exits with a live producer.
#[derive(Default)]
pub struct Groups(Vec<Vec<Group>>);

impl Groups {
    const CHUNK: usize = 64;

    fn add(&mut self, owner: Dbg) -> Result<NonNull<Group>> {
        // Only a new chunk can fail to find room, so a failure drops no group.
        let mut chunk = self
            .0
            .pop_if(|chunk| chunk.len() < Self::CHUNK)
            .unwrap_or_default();
        self.0.try_reserve(1)?;
        chunk.try_reserve_exact(Self::CHUNK - chunk.len())?;
        let group = NonNull::from(chunk.push_mut(Group::new(owner)));
        self.0.push(chunk);
        Ok(group)
    }
}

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
    group: NonNull<Group>,
    /// How many of the group's handles have been issued.
    taken: usize,
    kind: PhantomData<Kind>,
}

impl<Kind> Issuer<Kind> {
    /// # Safety
    ///
    /// `group` is new, is this issuer's alone, and lives as long as its owner.
    #[inline]
    pub unsafe fn new(group: NonNull<Group>) -> Self {
        Self {
            group,
            taken: 0,
            kind: PhantomData,
        }
    }

    /// The handle for the id that `make` returns. Memory for it is found first, so a failure changes nothing.
    ///
    /// `groups` belongs to the same instance, and every id of this kind is made through this call.
    #[inline]
    pub fn issue(
        &mut self,
        groups: &mut Groups,
        make: impl FnOnce() -> lockstep_dwarf::Result<Id<Kind>>,
    ) -> Result<Handle<Kind>> {
        if self.taken == GROUP_SIZE {
            // SAFETY: the group lives as long as its owner, which holds this issuer.
            let owner = unsafe { self.group.as_ref() }.owner;
            self.group = groups.add(owner)?;
            self.taken = 0;
        }
        let id = make()?;
        if self.taken == 0 {
            // SAFETY: the group is live, and no handle points into it yet.
            unsafe { self.group.as_mut() }.first_id = id.to_bits();
        }
        let handle = self.group.as_ptr().cast::<u8>().wrapping_add(self.taken);
        self.taken += 1;
        Ok(Handle(handle, PhantomData))
    }
}
