//! Defects of the transform and of what follows it.

use super::{Flow, Pass, Stop};
use crate::dwarf::sgi::DIALECT;
use crate::dwarf::{Call, Die, Ref, section_symbol};
use crate::text::Handle;

/// How many DIEs may lie on one path of first children and right siblings. elftoolchain recurses
/// on both, and has used up a stack of 8 MiB at about 87,000.
const LONGEST_PATH: usize = 50_000;

#[derive(Default)]
pub(super) struct Unit {
    pub(super) root: Ref<Die>,
    pub(super) length_pair: bool,
    pub(super) transformed: bool,
    /// Whether the transform may have failed.
    failed: bool,
    /// The defect for which its transforms are dropped.
    overflow: Option<&'static str>,
    /// Each with the index of its call.
    claims: Vec<(usize, Claim)>,
}

/// What a call takes for granted about the tree, which only the transform settles.
pub(super) enum Claim {
    /// If the first DIE is written, so is the second.
    Reference(Handle<Die>, Handle<Die>),
    /// This DIE is written.
    Name(Handle<Die>),
    /// There is a unit.
    Range,
    /// This DIE gets no `DW_AT_stmt_list` from the library.
    StmtList(Handle<Die>),
    /// There is a line table, which SGI's library would otherwise write for a file or directory.
    Path,
}

impl Pass<'_> {
    pub(super) fn claim(&mut self, claim: Claim) {
        let index = self.kept;
        self.producer().unit.claims.push((index, claim));
    }

    /// Follows a call that makes, reads or frees the output.
    pub(super) fn follow_output(&mut self, call: &mut Call) -> Option<Flow> {
        let &Unit {
            transformed,
            failed,
            length_pair,
            ..
        } = &self.producer().unit;
        Some(match call {
            Call::Transform { .. } if transformed => self.obstacle("transform-twice", true),
            Call::Transform {
                indices,
                symbols,
                reenter,
                finish,
                ..
            } => self.transform().map(|()| {
                *reenter &= !self.corrects("call-after-transform", *reenter);
                *finish &= !self.corrects("length-pair-abort", *finish && length_pair);
                self.section_symbols(symbols);
                let fails = indices.iter().any(|&index| index < 0);
                // A transform that fails frees what the finish would.
                let spared = self.corrects("length-pair-abort", fails && length_pair);
                indices.retain(|_| !spared);
                self.producer().unit.failed = fails && !spared;
            }),
            Call::ResetSectionBytes { .. }
            | Call::GetSectionBytes { .. }
            | Call::GetRelocationInfoCount { .. }
            | Call::GetRelocationInfo { .. } => self.defect("failed-transform-exposed", failed),
            Call::ProducerFinish { .. } => {
                let flow = self.defect("length-pair-abort", transformed && length_pair);
                flow.map(|()| self.producer().finished = true)
            }
            _ => return None,
        })
    }

    fn transform(&mut self) -> Flow {
        let overflow = self.producer().unit.overflow.or_else(|| self.mark_tree());
        if let Some(name) = overflow.filter(|name| self.filters.catch(name)) {
            self.producer().unit.overflow = Some(name);
            return Err(Stop::Dropped);
        }
        self.producer().unit.transformed = true;
        for (index, claim) in std::mem::take(&mut self.producer().unit.claims) {
            // A reference that is also a `DW_AT_stmt_list` makes two claims.
            if self.recalled.last() != Some(&index) && self.settle(&claim).is_err() {
                self.recalled.push(index);
            }
        }
        Ok(())
    }

    /// Marks the DIEs that are written, and names the defect if they overflow the stack.
    fn mark_tree(&mut self) -> Option<&'static str> {
        let root = self.producer().unit.root?;
        // By depth: the length of the path to the latest DIE there.
        let mut paths: Vec<usize> = Vec::new();
        let (mut longest, mut deepest) = (0, 0);
        for (die, depth) in self.tree.walk(root) {
            self.objects[die.index()].as_mut()?.used = true;
            paths.resize(depth + 1, paths.last().copied().unwrap_or(0));
            paths[depth] += 1;
            (longest, deepest) = (longest.max(paths[depth]), deepest.max(depth));
        }
        let name = if 2 * deepest > longest {
            "depth-stack-overflow"
        } else {
            "sibling-stack-overflow"
        };
        (longest > LONGEST_PATH).then_some(name)
    }

    fn settle(&mut self, claim: &Claim) -> Flow {
        let (root, lines) = (self.producer().unit.root, self.producer().lines);
        let written = |die: Handle<Die>| self.objects[die.index()].is_some_and(|die| die.used);
        let (name, triggered) = match *claim {
            Claim::Reference(die, target) => {
                ("reference-outside-tree", written(die) && !written(target))
            }
            Claim::Name(_) if root.is_none() => ("names-without-unit", true),
            Claim::Name(die) => ("names-outside-tree", !written(die)),
            Claim::Range => ("aranges-without-unit", root.is_none()),
            Claim::StmtList(die) => (
                "stmt-list-duplicated",
                root == Some(die) && lines.is_written(),
            ),
            Claim::Path => (DIALECT, !lines.is_written()),
        };
        self.obstacle(name, triggered)
    }

    /// Puts the usual symbol in place of each that the library cannot take from its callback.
    fn section_symbols(&mut self, symbols: &mut [Option<u64>]) {
        let &mut super::Producer {
            flags,
            narrow_symbols,
            ..
        } = self.producer();
        for (nth, symbol) in symbols.iter_mut().enumerate() {
            if self.corrects("section-symbol-stale", narrow_symbols && symbol.is_none()) {
                *symbol = Some(0);
            }
            let given = symbol.unwrap_or(0);
            let stored = if narrow_symbols {
                given as i32 as u64
            } else {
                given
            };
            if self.corrects("section-symbol-zero", stored == 0)
                || self.corrects("reloc-symbol-truncated", stored > flags.highest_symbol())
            {
                *symbol = section_symbol(&[], nth);
            }
        }
    }
}
