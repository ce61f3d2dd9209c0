//! What linking does to DIEs: a model that shares nothing with the reference.
//!
//! A DIE and all the siblings on its right are its *run*. Links move whole runs.

use std::iter::successors;

use super::{Die, Ref};
use crate::text::Handle;

/// What one DIE is to become to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// The DIE's run goes to the end of this one's children.
    Parent(Handle<Die>),
    /// This one's run replaces the DIE's children.
    Child(Handle<Die>),
    /// The DIE's run goes just after this one.
    Left(Handle<Die>),
    /// A lone DIE goes just before this one, if this one has a place. Otherwise this one's run
    /// replaces the DIE's right siblings.
    Right(Handle<Die>),
}

/// A link that a producer refuses: one of several in a call, or one that closes a cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refused;

impl Link {
    /// The link that a call's `[parent, child, left, right]` ask for, if any.
    pub fn from_arguments(arguments: [Ref<Die>; 4]) -> Result<Option<Self>, Refused> {
        match arguments {
            [None, None, None, None] => Ok(None),
            [Some(other), None, None, None] => Ok(Some(Self::Parent(other))),
            [None, Some(other), None, None] => Ok(Some(Self::Child(other))),
            [None, None, Some(other), None] => Ok(Some(Self::Left(other))),
            [None, None, None, Some(other)] => Ok(Some(Self::Right(other))),
            _ => Err(Refused),
        }
    }

    /// The link as a call's `[parent, child, left, right]`.
    pub fn arguments(self) -> [Ref<Die>; 4] {
        let kinds = [Self::Parent, Self::Child, Self::Left, Self::Right];
        kinds.map(|kind| Some(self.other()).filter(|&other| kind(other) == self))
    }

    /// The DIE that is linked to.
    pub fn other(self) -> Handle<Die> {
        let (Self::Parent(other) | Self::Child(other) | Self::Left(other) | Self::Right(other)) =
            self;
        other
    }
}

/// The neighbours of a DIE.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Node {
    /// Its parent.
    pub parent: Ref<Die>,
    /// The sibling before it.
    pub left: Ref<Die>,
    /// The sibling after it.
    pub right: Ref<Die>,
    /// Its first child.
    pub first_child: Ref<Die>,
    /// Its last child.
    pub last_child: Ref<Die>,
}

impl Node {
    /// The DIE that this one hangs from: its left sibling, or else its parent.
    pub fn predecessor(self) -> Ref<Die> {
        self.left.or(self.parent)
    }
}

/// The links among all the DIEs of a scenario. A DIE that it has not been told of stands alone.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    nodes: Vec<Node>,
}

impl Tree {
    /// The neighbours of a DIE.
    pub fn node(&self, die: Handle<Die>) -> Node {
        self.nodes.get(die.index()).copied().unwrap_or_default()
    }

    /// The DIE's run with all its descendants in pre-order, each with its depth below the run.
    pub fn walk(&self, first: Handle<Die>) -> impl Iterator<Item = (Handle<Die>, usize)> {
        successors(Some((first, 0usize)), |&(die, mut depth)| {
            let mut node = self.node(die);
            if let Some(child) = node.first_child {
                return Some((child, depth + 1));
            }
            while node.right.is_none() {
                depth = depth.checked_sub(1)?;
                node = self.node(node.parent?);
            }
            Some((node.right?, depth))
        })
    }

    /// Whether the link puts `die` before its new right sibling, and does not move that sibling.
    pub fn inserts_before(&self, die: Handle<Die>, link: Link) -> bool {
        let node = self.node(die);
        matches!(link, Link::Right(right) if self.node(right).predecessor().is_some())
            && node.predecessor().or(node.right).is_none()
    }

    /// The DIE whose run the link moves, and the DIE that it moves to.
    pub fn movement(&self, die: Handle<Die>, link: Link) -> (Handle<Die>, Handle<Die>) {
        match link {
            Link::Child(other) => (other, die),
            Link::Right(other) if !self.inserts_before(die, link) => (other, die),
            _ => (die, link.other()),
        }
    }

    /// Whether the link would make a DIE its own ancestor or sibling.
    pub fn closes_cycle(&self, die: Handle<Die>, link: Link) -> bool {
        let (moved, destination) = self.movement(die, link);
        // The way up to `moved` is no longer than the walk from it, so the shorter one decides.
        successors(Some(destination), |&die| self.node(die).predecessor())
            .zip(self.walk(moved))
            .any(|(above, _)| above == moved)
    }

    /// Links a DIE as `dwarf_die_link` does.
    pub fn link(&mut self, die: Handle<Die>, link: Link) -> Result<(), Refused> {
        if self.closes_cycle(die, link) {
            return Err(Refused);
        }
        let inserts_before = self.inserts_before(die, link);
        let (moved, destination) = self.movement(die, link);
        self.cut(moved);
        let there = self.node(destination);
        match link {
            Link::Parent(_) => self.splice(moved, Some(destination), there.last_child, None),
            Link::Left(_) => self.splice(moved, there.parent, Some(destination), there.right),
            Link::Right(_) if inserts_before => {
                self.splice(moved, there.parent, there.left, Some(destination));
            }
            Link::Right(_) => {
                there.right.inspect(|&dropped| self.cut(dropped));
                self.splice(moved, there.parent, Some(destination), None);
            }
            Link::Child(_) => {
                there.first_child.inspect(|&dropped| self.cut(dropped));
                self.splice(moved, Some(destination), None, None);
            }
        }
        Ok(())
    }

    fn node_mut(&mut self, die: Handle<Die>) -> &mut Node {
        if self.nodes.len() <= die.index() {
            self.nodes.resize(die.index() + 1, Node::default());
        }
        &mut self.nodes[die.index()]
    }

    /// Leaves the DIE's run without a parent or a left sibling.
    fn cut(&mut self, first: Handle<Die>) {
        let Node { parent, left, .. } = self.node(first);
        self.join(parent, left, None);
        self.node_mut(first).left = None;
        if parent.is_some() {
            self.adopt(first, None);
        }
    }

    /// Puts a run that was cut between `left` and `right`.
    fn splice(&mut self, first: Handle<Die>, parent: Ref<Die>, left: Ref<Die>, right: Ref<Die>) {
        if parent.or(right).is_some() {
            let last = self.adopt(first, parent);
            self.join(parent, Some(last), right);
        }
        self.join(parent, left, Some(first));
    }

    /// Makes two children neighbours. A missing one stands for that end of the list.
    fn join(&mut self, parent: Ref<Die>, left: Ref<Die>, right: Ref<Die>) {
        match (left, parent) {
            (Some(left), _) => self.node_mut(left).right = right,
            (None, Some(parent)) => self.node_mut(parent).first_child = right,
            (None, None) => {}
        }
        match (right, parent) {
            (Some(right), _) => self.node_mut(right).left = left,
            (None, Some(parent)) => self.node_mut(parent).last_child = left,
            (None, None) => {}
        }
    }

    /// Gives a run a parent, and returns the run's last DIE.
    fn adopt(&mut self, mut die: Handle<Die>, parent: Ref<Die>) -> Handle<Die> {
        loop {
            let node = self.node_mut(die);
            node.parent = parent;
            match node.right {
                Some(right) => die = right,
                None => return die,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Link::{Child, Left, Parent, Right};
    use super::*;

    fn die(id: u32) -> Handle<Die> {
        Handle::new(id)
    }

    /// The DIEs and depths under 0 after one more link, from 0(1(2 3) 4) and a lone 5.
    fn after(id: u32, link: Link) -> Result<Vec<(usize, usize)>, Refused> {
        let mut tree = Tree::default();
        for (child, parent) in [(1, 0), (2, 1), (3, 1), (4, 0)] {
            tree.link(die(child), Parent(die(parent)))?;
        }
        tree.link(die(id), link)?;
        let walk = tree.walk(die(0)).skip(1);
        Ok(walk.map(|(die, depth)| (die.index(), depth)).collect())
    }

    #[test]
    fn runs_move_with_their_subtrees() {
        let moved = vec![(1, 1), (4, 1), (2, 2), (3, 2)];
        assert_eq!(after(2, Parent(die(4))), Ok(moved));
        let between = vec![(1, 1), (2, 2), (3, 1), (4, 1)];
        assert_eq!(after(3, Left(die(1))), Ok(between));
        let before = vec![(1, 1), (5, 2), (2, 2), (3, 2), (4, 1)];
        assert_eq!(after(5, Right(die(2))), Ok(before));
    }

    #[test]
    fn child_and_right_links_drop_what_was_there() {
        assert_eq!(after(0, Child(die(3))), Ok(vec![(3, 1)]));
        assert_eq!(after(2, Right(die(4))), Ok(vec![(1, 1), (2, 2), (4, 2)]));
    }

    #[test]
    fn cycles_are_refused() {
        assert_eq!(after(0, Parent(die(3))), Err(Refused));
        assert_eq!(after(1, Left(die(4))), Err(Refused));
        assert_eq!(after(4, Child(die(1))), Err(Refused));
        assert_eq!(after(5, Right(die(5))), Err(Refused));
    }
}
