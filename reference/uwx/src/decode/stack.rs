//! The stack of states that prologues push, and the labels that remember it.
//!
//! A label captures the whole stack, so stacks share their tails: each state is a counted node
//! that points to the one below. Nothing walks a whole stack: copying takes constant
//! time, and pushing, labelling and popping many states take polylogarithmic time.

use super::MAX_STATES;
use crate::{Error, FrameLayout};
use allocator_api2::{alloc::Allocator, vec::Vec};

/// Enough for three nested prologues and a label, and for the padding that may follow them.
const RESERVED_NODES: usize = 16;
const RESERVED_LABELS: usize = 4;

/// The node under every stack. It holds no state and is never freed.
const BOTTOM: usize = 0;

struct Node {
    state: FrameLayout,
    links: Links,
}

#[derive(Clone, Copy, Default)]
struct Links {
    /// The node below; in a free node, the next free one.
    below: usize,
    /// The node whose depth is this one's without its lowest bit, as in a Fenwick tree.
    skip: usize,
    depth: usize,
    /// The number of nodes, labels and stack tops that point here.
    users: usize,
}

pub(super) struct StateStack<A: Allocator> {
    nodes: Vec<Node, A>,
    /// The nodes from here on are left over from other functions.
    used: usize,
    free: usize,
    top: usize,
    /// Each label, in order, with the node that has its state on top of its stack.
    labels: Vec<(u64, usize), A>,
}

impl<A: Allocator + Clone> StateStack<A> {
    pub fn new(allocator: A) -> Result<Self, Error> {
        let mut nodes = Vec::new_in(allocator.clone());
        let mut labels = Vec::new_in(allocator);
        nodes.try_reserve_exact(RESERVED_NODES)?;
        labels.try_reserve_exact(RESERVED_LABELS)?;
        nodes.push(Node {
            state: FrameLayout::LEAF,
            links: Links::default(),
        });
        Ok(Self {
            nodes,
            used: 1,
            free: BOTTOM,
            top: BOTTOM,
            labels,
        })
    }
}

impl<A: Allocator> StateStack<A> {
    #[inline]
    pub fn clear(&mut self) {
        (self.used, self.free, self.top) = (1, BOTTOM, BOTTOM);
        self.nodes[BOTTOM].links.users = 0;
        self.labels.clear();
    }

    #[inline(always)]
    pub fn push(&mut self, state: &FrameLayout) -> Result<(), Error> {
        // The new node takes over the top's use of the old one.
        self.top = self.node_on_top(state)?;
        Ok(())
    }

    /// Drops `skipped` states, then pops one into `state`.
    #[inline]
    pub fn pop(&mut self, skipped: u64, state: &mut FrameLayout) -> Result<(), Error> {
        let mut node = self.top;
        if skipped >= self.links(node).depth as u64 {
            return Err(Error::PrologueUnderflow);
        }
        let depth = self.links(node).depth - skipped as usize;
        while self.links(node).depth > depth {
            let Links { below, skip, .. } = self.links(node);
            node = if self.links(skip).depth < depth {
                below
            } else {
                skip
            };
        }
        self.resume(node, state);
        Ok(())
    }

    /// Remembers `state` and the whole stack.
    #[inline]
    pub fn label(&mut self, label: u64, state: &FrameLayout) -> Result<(), Error> {
        let node = self.node_on_top(state)?;
        self.nodes[self.top].links.users += 1;
        match self.find(label) {
            Ok(index) => {
                let old = core::mem::replace(&mut self.labels[index].1, node);
                self.release(old);
            }
            Err(index) => {
                self.labels.try_reserve(1)?;
                self.labels.insert(index, (label, node));
            }
        }
        Ok(())
    }

    /// Brings back the state and the stack that have this label.
    #[inline]
    pub fn copy(&mut self, label: u64, state: &mut FrameLayout) -> Result<(), Error> {
        let index = self.find(label).map_err(|_| Error::UndefinedLabel(label))?;
        self.resume(self.labels[index].1, state);
        Ok(())
    }

    #[inline]
    fn find(&self, label: u64) -> Result<usize, usize> {
        self.labels
            .binary_search_by_key(&label, |&(label, _)| label)
    }

    #[inline]
    fn links(&self, node: usize) -> Links {
        self.nodes[node].links
    }

    /// Makes the state in `node` current, and the nodes below it the stack.
    #[inline]
    fn resume(&mut self, node: usize, state: &mut FrameLayout) {
        state.copy_from(&self.nodes[node].state);
        let below = self.links(node).below;
        self.nodes[below].links.users += 1;
        let old = core::mem::replace(&mut self.top, below);
        self.release(old);
    }

    #[inline]
    fn release(&mut self, mut node: usize) {
        while node != BOTTOM {
            let links = &mut self.nodes[node].links;
            links.users -= 1;
            if links.users > 0 {
                break;
            }
            let below = core::mem::replace(&mut links.below, self.free);
            self.free = node;
            node = below;
        }
    }

    /// Makes a node with one user, above the top of the stack.
    #[inline(always)]
    fn node_on_top(&mut self, state: &FrameLayout) -> Result<usize, Error> {
        let depth = self.links(self.top).depth + 1;
        let skip = (0..depth.trailing_zeros()).fold(self.top, |node, _| self.links(node).skip);

        let index = self.allocate()?;
        let node = &mut self.nodes[index];
        node.links = Links {
            below: self.top,
            skip,
            depth,
            users: 1,
        };
        node.state.copy_from(state);
        Ok(index)
    }

    #[inline]
    fn allocate(&mut self) -> Result<usize, Error> {
        if self.free != BOTTOM {
            let node = self.free;
            self.free = self.links(node).below;
            return Ok(node);
        }
        if self.used == self.nodes.len() {
            self.grow()?;
        }
        self.used += 1;
        Ok(self.used - 1)
    }

    #[cold]
    fn grow(&mut self) -> Result<(), Error> {
        if self.nodes.len() > MAX_STATES {
            return Err(Error::TooComplex);
        }
        self.nodes.try_reserve(1)?;
        self.nodes.push(Node {
            state: FrameLayout::LEAF,
            links: Links::default(),
        });
        Ok(())
    }
}
