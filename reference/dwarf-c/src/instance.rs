//! What a `Dwarf_P_Debug` points to.

use std::alloc::{Layout, alloc};
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::ptr::NonNull;

use bumpalo::Bump;
use lockstep_dwarf::{Config, ExpressionId, Producer, kind};

use crate::entry::output::{Callback, Transform};
use crate::error::{Code, Result};
use crate::handle::Issuer;
use crate::report::Handler;

/// A producer, and what only the C interface needs.
pub struct Instance {
    pub producer: Producer,
    pub callback: Callback,
    pub handler: Handler,
    pub transform: Transform,
    /// The memory that handles point to.
    pub groups: Bump,
    pub dies: Issuer<kind::Die>,
    pub expressions: Issuer<kind::Expression>,
    pub fdes: Issuer<kind::Fde>,
    /// Copies of expressions for `dwarf_expr_into_block`, which stay put while other expressions grow.
    pub blocks: HashMap<ExpressionId, Vec<u8>, BuildHasherDefault<DefaultHasher>>,
}

/// `Dwarf_P_Debug`: null, or an instance that has not been finished and that no other thread is using.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Dbg(Option<NonNull<Instance>>);

impl Dbg {
    pub const NULL: Self = Self(None);

    pub fn new(config: Config, callback: Callback, handler: Handler) -> Result<Self> {
        // `Box::new` would abort if it failed.
        // SAFETY: an instance is not zero-sized.
        let place = NonNull::new(unsafe { alloc(Layout::new::<Instance>()) })
            .ok_or(Code::MEMORY)?
            .cast();
        let instance = Instance {
            producer: Producer::new(config),
            callback,
            handler,
            transform: Transform::NotStarted,
            groups: Bump::new(),
            dies: Issuer::NEW,
            expressions: Issuer::NEW,
            fdes: Issuer::NEW,
            blocks: HashMap::default(),
        };
        // SAFETY: `place` was just allocated for an instance.
        unsafe { place.write(instance) };
        Ok(Self(Some(place)))
    }

    /// Lends the instance to `body`, which calls neither this function nor any of the caller's.
    #[inline(always)]
    pub fn with<T>(self, body: impl FnOnce(&mut Instance) -> Result<T>) -> Result<T> {
        // SAFETY: the instance is live, this thread alone uses it, and no loan encloses another.
        body(unsafe { self.0.ok_or(Code::ARGUMENT)?.as_mut() })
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
