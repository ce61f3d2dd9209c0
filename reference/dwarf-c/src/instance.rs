//! What a `Dwarf_P_Debug` points to.

use std::alloc::{Layout, alloc};
use std::ptr::NonNull;

use lockstep_dwarf::{Config, Producer, kind};

use crate::entry::output::{Callback, Transform};
use crate::error::{Code, Result};
use crate::handle::{Group, Groups, Issuer};
use crate::report::Handler;

/// A producer, and what only the C interface needs.
pub struct Instance {
    pub producer: Producer,
    pub callback: Callback,
    pub handler: Handler,
    pub transform: Transform,
    /// The rest of the memory that handles point to.
    pub groups: Groups,
    pub dies: Issuer<kind::Die>,
    pub expressions: Issuer<kind::Expression>,
    pub fdes: Issuer<kind::Fde>,
    /// By index, the copies that `dwarf_expr_into_block` made. They stay put while other expressions grow.
    pub blocks: Vec<Vec<u8>>,
}

/// An instance and its first group for each kind of handle.
///
/// The groups lie outside it, since handles are read while it is borrowed. They come after it,
/// so that no handle has the producer's address.
#[repr(C)]
struct Allocation {
    instance: Instance,
    first_groups: [Group; 3],
}

/// `Dwarf_P_Debug`: null, or an instance that has not been finished and that no other thread is using.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Dbg(Option<NonNull<Allocation>>);

impl Dbg {
    pub const NULL: Self = Self(None);

    #[inline]
    pub fn new(config: Config, callback: Callback, handler: Handler) -> Result<Self> {
        // `Box::new` would abort if it failed.
        // SAFETY: the layout is not zero-sized.
        let place = unsafe { alloc(Layout::new::<Allocation>()) }.cast::<Allocation>();
        let dbg = Self(Some(NonNull::new(place).ok_or(Code::MEMORY)?));
        // SAFETY: `place` is a new allocation of this type, and each issuer gets its own group in it.
        unsafe {
            let groups = NonNull::new_unchecked(&raw mut (*place).first_groups);
            groups.write([Group::new(dbg); 3]);
            let group = |index| groups.cast::<Group>().add(index);
            (&raw mut (*place).instance).write(Instance {
                callback,
                handler,
                transform: Transform::NotStarted,
                groups: Groups::default(),
                dies: Issuer::new(group(0)),
                expressions: Issuer::new(group(1)),
                fdes: Issuer::new(group(2)),
                blocks: Vec::new(),
                // Last, so that it is made in place and not copied.
                producer: Producer::new(config),
            });
        }
        Ok(dbg)
    }

    /// Lends the instance to `body`, which calls neither this function nor any of the caller's.
    #[inline(always)]
    pub fn with<T>(self, body: impl FnOnce(&mut Instance) -> Result<T>) -> Result<T> {
        let place = self.0.ok_or(Code::ARGUMENT)?.as_ptr();
        // SAFETY: the instance is live, this thread alone uses it, and no loan encloses another.
        body(unsafe { &mut (*place).instance })
    }

    /// Frees the instance.
    ///
    /// # Safety
    ///
    /// Neither it nor any of its handles is used again.
    pub unsafe fn free(self) {
        if let Some(instance) = self.0 {
            // SAFETY: `new` allocated it as a box would, and this is its last use.
            drop(unsafe { Box::from_raw(instance.as_ptr()) });
        }
    }
}
