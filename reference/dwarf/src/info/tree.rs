//! A forest in which runs of siblings can be moved, with no recursion and no pass over a whole list.

use std::iter::successors;
use std::ops::{Index, IndexMut};

use crate::DieId;
use crate::store::{Grown, Store};

/// A new neighbour for a DIE.
///
/// A DIE's *run* is the DIE and all the siblings on its right, with their subtrees. A run needs no
/// parent, so a tree can be built from the bottom up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link<Die = DieId> {
    /// The DIE's run moves to the end of this one's children.
    Parent(Die),
    /// This one's run becomes the DIE's children. Its other children drop out of the tree.
    Child(Die),
    /// The DIE's run moves to just after this one.
    Left(Die),
    /// A DIE with no parent and no siblings goes just before this one, if this one has a parent or a
    /// left sibling. Otherwise this one's run replaces the siblings on the DIE's right.
    Right(Die),
}

impl<Die> Link<Die> {
    #[inline]
    pub(super) fn try_map<T, E>(self, map: impl FnOnce(Die) -> Result<T, E>) -> Result<Link<T>, E> {
        match self {
            Self::Parent(die) => map(die).map(Link::Parent),
            Self::Child(die) => map(die).map(Link::Child),
            Self::Left(die) => map(die).map(Link::Left),
            Self::Right(die) => map(die).map(Link::Right),
        }
    }
}

/// A link was refused because it would make a node its own ancestor or sibling.
pub(super) struct Cycle;

/// No node.
const NONE: u32 = u32::MAX;
/// In place of a parent: the node is not the first of its siblings.
const NOT_FIRST: u32 = u32::MAX - 1;

/// Siblings form a ring, and only the first knows the parent. So a run moves by its ends alone.
#[derive(Debug)]
struct Node<T> {
    previous: u32,
    next: u32,
    parent: u32,
    first_child: u32,
    value: T,
}

#[derive(Debug)]
pub(super) struct Tree<T>(Store<Node<T>>);

/// A place in the pre-order walk of a run.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub node: u32,
    pub depth: u32,
}

impl<T> Default for Tree<T> {
    #[inline]
    fn default() -> Self {
        Self(Store::default())
    }
}

impl<T> Tree<T> {
    #[inline]
    pub fn len(&self) -> u32 {
        self.0.len()
    }

    /// Adds a node. Being new, it cannot close a cycle.
    #[inline]
    pub fn add(&mut self, value: T, link: Option<Link<u32>>) -> Grown<u32> {
        let node = self.len();
        self.0.push(Node {
            previous: node,
            next: node,
            parent: NONE,
            first_child: NONE,
            value,
        })?;
        if let Some(link) = link {
            self.attach(node, link);
        }
        Ok(node)
    }

    pub fn link(&mut self, node: u32, link: Link<u32>) -> Result<(), Cycle> {
        let (moved, anchor) = match link {
            Link::Parent(other) | Link::Left(other) => (node, other),
            Link::Right(other) if self.goes_before(node, other) => (node, other),
            Link::Child(other) | Link::Right(other) => (other, node),
        };
        if self.run_contains(moved, anchor) {
            return Err(Cycle);
        }
        self.attach(node, link);
        Ok(())
    }

    #[inline]
    pub fn first_child(&self, node: u32) -> Option<u32> {
        Some(self.0[node].first_child).filter(|&child| child != NONE)
    }

    #[inline]
    pub fn right(&self, node: u32) -> Option<u32> {
        Some(self.0[node].next).filter(|&next| !self.is_first(next))
    }

    /// The visit after this one, in a walk that began at depth 0.
    #[inline]
    pub fn after(
        &self,
        Visit {
            mut node,
            mut depth,
        }: Visit,
    ) -> Option<Visit> {
        if let Some(node) = self.first_child(node) {
            return Some(Visit {
                node,
                depth: depth + 1,
            });
        }
        loop {
            if let Some(node) = self.right(node) {
                return Some(Visit { node, depth });
            }
            depth = depth.checked_sub(1)?;
            node = self.0[self.0[node].next].parent;
        }
    }

    #[inline]
    fn is_first(&self, node: u32) -> bool {
        self.0[node].parent != NOT_FIRST
    }

    /// The node's left sibling or, if it has none, its parent.
    fn predecessor(&self, node: u32) -> Option<u32> {
        match self.0[node].parent {
            NONE => None,
            NOT_FIRST => Some(self.0[node].previous),
            parent => Some(parent),
        }
    }

    /// Whether a link from `node` to `right` moves `node`, and not the run of `right`.
    fn goes_before(&self, node: u32, right: u32) -> bool {
        self.predecessor(node).is_none()
            && self.right(node).is_none()
            && self.predecessor(right).is_some()
    }

    /// Whether `node` is in the run that starts at `run`.
    ///
    /// The way back from `node` to `run` cannot be longer than the run is large. So the search ends
    /// with the shorter of the two, which keeps both top-down and bottom-up building quick.
    fn run_contains(&self, run: u32, node: u32) -> bool {
        let members = successors(
            Some(Visit {
                node: run,
                depth: 0,
            }),
            |&visit| self.after(visit),
        );
        let way_back = successors(Some(node), |&node| self.predecessor(node));
        way_back.zip(members).any(|(node, _)| node == run)
    }

    #[inline(always)]
    fn attach(&mut self, node: u32, link: Link<u32>) {
        match link {
            Link::Parent(parent) => {
                self.cut(node);
                self.append_children(parent, node);
            }
            Link::Left(left) => {
                self.cut(node);
                self.insert_after(left, node);
            }
            Link::Child(child) => self.replace_children(node, child),
            Link::Right(right) if self.goes_before(node, right) => self.insert_before(right, node),
            Link::Right(right) => self.replace_right_siblings(node, right),
        }
    }

    fn replace_children(&mut self, parent: u32, run: u32) {
        self.cut(run);
        if let Some(old) = self.first_child(parent) {
            self.cut(old);
        }
        self.append_children(parent, run);
    }

    fn replace_right_siblings(&mut self, left: u32, run: u32) {
        self.cut(run);
        if let Some(old) = self.right(left) {
            self.cut(old);
        }
        self.insert_after(left, run);
    }

    /// Puts a lone node before `right`, which has a predecessor.
    fn insert_before(&mut self, right: u32, node: u32) {
        let Node {
            previous, parent, ..
        } = self.0[right];
        if parent == NOT_FIRST {
            self.insert_after(previous, node);
        } else {
            self.cut(right);
            self.insert_after(node, right);
            self.append_children(parent, node);
        }
    }

    /// Parts the run at `node` from its predecessor, if it has one.
    #[inline]
    fn cut(&mut self, node: u32) {
        match self.0[node].parent {
            NONE => return,
            NOT_FIRST => self.split_ring(node),
            parent => self.0[parent].first_child = NONE,
        }
        self.0[node].parent = NONE;
    }

    /// Makes one ring of the siblings before `node` and one of the rest, searching from the nearer end.
    fn split_ring(&mut self, node: u32) {
        let left = self.0[node].previous;
        let backwards = successors(Some(left), |&node| Some(self.0[node].previous));
        let forwards = successors(Some(node), |&node| Some(self.0[node].next));
        let mut both_ways = backwards.zip(forwards).flat_map(<[u32; 2]>::from);
        let first = both_ways
            .find(|&node| self.is_first(node))
            .expect("the search is endless");
        self.join(self.0[first].previous, node);
        self.join(left, first);
    }

    /// Appends a run that has been cut.
    #[inline]
    fn append_children(&mut self, parent: u32, run: u32) {
        if let Some(first) = self.first_child(parent) {
            self.insert_after(self.0[first].previous, run);
        } else {
            self.0[parent].first_child = run;
            self.0[run].parent = parent;
        }
    }

    /// Inserts a run that has been cut.
    #[inline]
    fn insert_after(&mut self, left: u32, run: u32) {
        self.join(self.0[run].previous, self.0[left].next);
        self.join(left, run);
        self.0[run].parent = NOT_FIRST;
    }

    #[inline]
    fn join(&mut self, left: u32, right: u32) {
        self.0[left].next = right;
        self.0[right].previous = left;
    }
}

impl<T> Index<u32> for Tree<T> {
    type Output = T;

    #[inline]
    fn index(&self, node: u32) -> &T {
        &self.0[node].value
    }
}

impl<T> IndexMut<u32> for Tree<T> {
    #[inline]
    fn index_mut(&mut self, node: u32) -> &mut T {
        &mut self.0[node].value
    }
}
