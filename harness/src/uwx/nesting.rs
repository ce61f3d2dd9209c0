//! The regions that are open at a point of a function, as a stack of which old versions live on.

/// One version of the stack.
#[derive(Clone, Copy, Default)]
pub struct Top(usize);

#[derive(Clone, Copy, Default)]
struct Node {
    outer: usize,
    /// A node further out, so chosen that any is reached in a logarithmic number of moves.
    far: usize,
    height: usize,
    /// How many prologues are open, this region included.
    prologues: u64,
}

/// All versions. Node 0 is the empty stack, and node n + 1 has region n on top.
pub struct Nesting(Vec<Node>);

impl Nesting {
    pub fn new() -> Self {
        Self(vec![Node::default()])
    }

    /// Opens the next region.
    pub fn push(&mut self, Top(outer): Top, is_prologue: bool) -> Top {
        let near = self.0[outer];
        let middle = self.0[near.far];
        let is_even = near.height - middle.height == middle.height - self.0[middle.far].height;
        self.0.push(Node {
            outer,
            far: if is_even { middle.far } else { outer },
            height: near.height + 1,
            prologues: near.prologues + u64::from(is_prologue),
        });
        Top(self.0.len() - 1)
    }

    /// Closes regions until `count` + 1 of them were prologues, or none is left.
    pub fn pop(&self, Top(mut top): Top, count: u64) -> Top {
        let Some(open @ 1..) = self.0[top].prologues.checked_sub(count) else {
            return Top::default();
        };
        let must_close = |node: usize| self.0[node].prologues >= open;
        while must_close(top) {
            let Node { outer, far, .. } = self.0[top];
            top = if must_close(far) { far } else { outer };
        }
        Top(top)
    }

    /// The numbers of the open regions, the innermost first.
    pub fn into_open(self, Top(top): Top) -> impl Iterator<Item = usize> {
        let nodes = std::iter::successors(Some(top), move |&node| Some(self.0[node].outer));
        nodes.map_while(|node| node.checked_sub(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn popping_closes_what_a_plain_stack_would() {
        let is_prologue = |region: usize| !region.is_multiple_of(3);
        for (regions, count) in (0..40).flat_map(|n| (0..30).map(move |count| (n, count))) {
            let mut nesting = Nesting::new();
            let top = (0..regions).fold(Top::default(), |top, n| nesting.push(top, is_prologue(n)));
            let top = nesting.pop(top, count);

            let (mut plain, mut closed) = (Vec::from_iter(0..regions), 0);
            while closed <= count
                && let Some(region) = plain.pop()
            {
                closed += u64::from(is_prologue(region));
            }
            assert!(
                nesting.into_open(top).eq(plain.into_iter().rev()),
                "{regions} {count}"
            );
        }
    }
}
