//! What each handle of a scenario stands for.

use super::{Asked, NULL, Outcome};
use crate::dwarf::meaning::Operation;
use crate::dwarf::{Die, Expr, Fde, Ref};
use crate::text::{Handle, Kind};

/// A DIE.
#[derive(Debug, Default)]
pub struct Entry<'s> {
    pub tag: u64,
    pub statement: usize,
    /// Each with the expression that it holds, if any.
    pub attributes: Vec<(Asked<'s>, Option<Snapshot>)>,
}

/// An expression, and the number of operations that it had when it was attached.
pub type Snapshot = (Handle<Expr>, usize);

/// A location expression.
#[derive(Debug, Default)]
pub struct Expression {
    /// Each with its statement.
    pub operations: Vec<(Operation, usize)>,
    pub size: usize,
}

/// An FDE.
#[derive(Debug, Default)]
pub struct Frame<'s> {
    pub rules: Vec<Asked<'s>>,
    pub added: bool,
}

/// The producers that own the handles, and the contents of those that are not producers.
#[derive(Debug, Default)]
pub struct Handles<'s> {
    /// By handle: the index of its producer, and its index among the contents of its kind.
    slots: Vec<Option<(usize, usize)>>,
    entries: Vec<Entry<'s>>,
    expressions: Vec<Expression>,
    frames: Vec<Frame<'s>>,
}

macro_rules! contents {
    ($($list:ident: $kind:ty => $content:ty, $add:ident, $get:ident;)*) => {$(
        pub fn $add(&mut self, handle: Handle<$kind>, owner: usize, content: $content) {
            self.define(handle, owner, self.$list.len());
            self.$list.push(content);
        }

        /// The content of a handle that has an owner.
        pub fn $get(&mut self, handle: Handle<$kind>) -> &mut $content {
            let (_, index) = self.slots[handle.index()].expect("the handle has an owner");
            &mut self.$list[index]
        }
    )*};
}

impl<'s> Handles<'s> {
    contents! {
        entries: Die => Entry<'s>, add_entry, entry;
        expressions: Expr => Expression, add_expression, expression;
        frames: Fde => Frame<'s>, add_frame, frame;
    }

    pub fn define<K: Kind>(&mut self, handle: Handle<K>, owner: usize, index: usize) {
        if self.slots.len() <= handle.index() {
            self.slots.resize(handle.index() + 1, None);
        }
        self.slots[handle.index()] = Some((owner, index));
    }

    /// A handle that a call made, with the index of its producer.
    pub fn owned<K: Kind>(&self, handle: Ref<K>) -> Outcome<(Handle<K>, usize)> {
        let owned = handle.and_then(|handle| Some((handle, (*self.slots.get(handle.index())?)?.0)));
        owned.ok_or(NULL)
    }
}
