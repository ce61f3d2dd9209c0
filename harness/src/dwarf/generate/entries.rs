//! DIEs, their links and their attributes.

use super::{Generator, emit};
use crate::dwarf::tree::Link;
use crate::dwarf::{At, Die, Ref, Tag};
use crate::text::Handle;

const COMPILE_UNIT: Tag = Tag(gimli::DW_TAG_compile_unit.0 as u64);

impl Generator<'_, '_> {
    /// The DIE that is or will be the root, made on first use.
    pub(super) fn root(&mut self) -> Handle<Die> {
        if self.unit.dies.is_empty() {
            let tag = if self.malformed() {
                self.tag()
            } else {
                COMPILE_UNIT
            };
            let (dbg, die) = (self.unit.dbg, self.define());
            emit!(
                self,
                NewDie {
                    dbg,
                    tag,
                    parent: None,
                    child: None,
                    left: None,
                    right: None,
                    die
                }
            );
            self.unit.dies.push(die);
            if self.draw.one_in(2) {
                self.add_root();
            }
        }
        self.unit.dies[0]
    }

    fn add_root(&mut self) {
        let (dbg, die) = (self.unit.dbg, self.unit.dies.first().copied());
        emit!(self, AddDieToDebug { dbg, die });
        self.unit.has_root = true;
    }

    fn recent_die(&mut self) -> Handle<Die> {
        let root = self.root();
        self.draw.recent(&self.unit.dies).unwrap_or(root)
    }

    fn any_die(&mut self) -> Handle<Die> {
        self.root();
        self.draw.pick(&self.unit.dies)
    }

    /// A DIE as an argument.
    pub(super) fn die(&mut self) -> Ref<Die> {
        let die = self.recent_die();
        self.or_null(Some(die))
    }

    fn tag(&mut self) -> Tag {
        Tag(match self.draw.below(8) {
            _ if self.malformed() => {
                self.draw
                    .pick(&[0, 0x1_0024, 0x1_0000_0024, 1 << 63, u64::MAX])
            }
            0 => self
                .draw
                .pick(&[0x24, 0x7f, 0x80, 0x124, 0x3fff, 0x4000, 0x4080, 0xffff]),
            _ if self.swarm.few_codes => self.draw.pick(&[0x24, 0x24, 0x34]),
            _ => 0x12 + self.draw.small(0x24),
        })
    }

    pub(super) fn attr(&mut self) -> At {
        let (sibling, stmt_list) = (gimli::DW_AT_sibling.0, gimli::DW_AT_stmt_list.0);
        At(match self.draw.below(8) {
            _ if self.malformed() => self.draw.pick(&[0, sibling, sibling, stmt_list]),
            0 => self.draw.pick(&[
                0x02, 0x03, 0x7f, 0x80, 0x101, 0x110, 0x149, 0x2000, 0x3fff, 0x4000, 0xffff,
            ]),
            _ if self.swarm.few_codes => self.draw.pick(&[0x49, 0x49, 0x1c]),
            _ => 0x11 + self.draw.small(0x3d) as u16,
        })
    }

    /// A link for `die` that leaves the root alone at the top, unless the case may be malformed.
    fn draw_link(&mut self, die: Handle<Die>, any_kind: bool) -> Link {
        let (root, other) = (self.root(), self.recent_die());
        if !any_kind || (other == root && !self.malformed()) {
            let uncle = self
                .tree
                .node(other)
                .parent
                .filter(|_| !self.draw.one_in(3));
            return Link::Parent(uncle.filter(|&uncle| uncle != die).unwrap_or(other));
        }
        let kinds = [
            Link::Parent,
            Link::Left,
            Link::Left,
            Link::Child,
            Link::Right,
        ];
        let link = self.draw.pick(&kinds)(other);
        // Most programs link only what has no place yet, so lean that way.
        let placed = self.tree.node(other).predecessor().is_some();
        match link {
            Link::Child(_) | Link::Right(_) if placed && !self.draw.one_in(4) => {
                Link::Parent(other)
            }
            _ => link,
        }
    }

    /// The link as `[parent, child, left, right]`, and whether a producer accepts that.
    fn link_arguments(&mut self, link: Option<Link>) -> ([Ref<Die>; 4], bool) {
        let mut arguments = link.map_or([None; 4], Link::arguments);
        if self.misuse() {
            let foreign = self
                .other
                .as_ref()
                .and_then(|other| other.dies.last().copied());
            arguments[self.draw.below(4)] = foreign.or(Some(self.any_die()));
        }
        (arguments, Link::from_arguments(arguments) == Ok(link))
    }

    pub(super) fn new_die(&mut self) {
        self.root();
        let (dbg, tag, die) = (self.dbg(), self.tag(), self.define());
        let alone = self.swarm.any_links && self.draw.one_in(3);
        let link = (!alone).then(|| self.draw_link(die, self.swarm.any_links));
        let ([parent, child, left, right], accepted) = self.link_arguments(link);
        emit!(
            self,
            NewDie {
                dbg,
                tag,
                parent,
                child,
                left,
                right,
                die
            }
        );
        if accepted && dbg == self.unit.dbg {
            self.unit.dies.push(die);
            _ = link.map(|link| self.tree.link(die, link));
        }
    }

    pub(super) fn link(&mut self) {
        if self.misuse() {
            emit!(
                self,
                AddDieToDebug {
                    dbg: self.dbg(),
                    die: self.die()
                }
            );
            self.unit.has_root = false;
        }
        let (root, die) = (self.root(), self.any_die());
        let link = self.draw_link(die, true);
        let sound = die != root && !self.tree.closes_cycle(die, link);
        if !sound && !self.misuse() {
            return self.new_die();
        }
        let link = Some(link).filter(|_| !self.draw.one_in(16));
        let ([parent, child, left, right], accepted) = self.link_arguments(link);
        let given = self.or_null(Some(die));
        emit!(
            self,
            DieLink {
                die: given,
                parent,
                child,
                left,
                right
            }
        );
        if accepted && given.is_some() {
            _ = link.map(|link| self.tree.link(die, link));
        }
    }

    /// Puts every stray DIE under the root, and the root into the unit.
    pub(super) fn close_tree(&mut self) {
        let Some(&root) = self.unit.dies.first() else {
            return;
        };
        for nth in 1..self.unit.dies.len() {
            let die = self.unit.dies[nth];
            if self.tree.node(die).predecessor().is_none()
                && !self.malformed()
                && self.tree.link(die, Link::Parent(root)).is_ok()
            {
                emit!(
                    self,
                    DieLink {
                        die: Some(die),
                        parent: Some(root),
                        child: None,
                        left: None,
                        right: None
                    }
                );
            }
        }
        if !self.unit.has_root && !self.misuse() {
            self.add_root();
        }
    }

    pub(super) fn attribute(&mut self) {
        let first = self.draw.below(16) as u32;
        let kind = (first
            + self
                .swarm
                .attribute_kinds
                .rotate_right(first)
                .trailing_zeros())
            % 16;
        let die = self.die();
        match kind {
            0 => emit!(
                self,
                AtName {
                    die,
                    string: self.text()
                }
            ),
            1 => emit!(
                self,
                AtCompDir {
                    die,
                    string: self.text()
                }
            ),
            2 => emit!(
                self,
                AtProducer {
                    die,
                    string: self.text()
                }
            ),
            3 => emit!(
                self,
                AtConstValueString {
                    die,
                    string: self.text()
                }
            ),
            4 => emit!(
                self,
                AtConstValueSigned {
                    die,
                    value: self.draw.number().cast_signed()
                }
            ),
            5 => emit!(
                self,
                AtConstValueUnsigned {
                    die,
                    value: self.draw.number()
                }
            ),
            _ => self.coded_attribute(kind, die),
        }
    }

    /// An attribute whose code the caller chooses.
    fn coded_attribute(&mut self, kind: u32, die: Ref<Die>) {
        let (dbg, attr) = (self.dbg(), self.attr());
        match kind {
            6 => emit!(
                self,
                AtString {
                    dbg,
                    die,
                    attr,
                    string: self.text()
                }
            ),
            7 => emit!(
                self,
                AtFlag {
                    dbg,
                    die,
                    attr,
                    flag: self.draw.number() as u8
                }
            ),
            8 => emit!(
                self,
                AtSignedConst {
                    dbg,
                    die,
                    attr,
                    value: self.draw.number().cast_signed()
                }
            ),
            9 => emit!(
                self,
                AtUnsignedConst {
                    dbg,
                    die,
                    attr,
                    value: self.draw.number()
                }
            ),
            10 => {
                let other = Some(self.any_die());
                let (die, target) = if self.draw.one_in(2) {
                    (other, die)
                } else {
                    (die, other)
                };
                emit!(
                    self,
                    AtReference {
                        dbg,
                        die,
                        attr,
                        target
                    }
                );
            }
            11 => emit!(
                self,
                AtLocationExpr {
                    dbg,
                    die,
                    attr,
                    expr: self.expression_to_attach()
                }
            ),
            _ => {
                let (value, symbol) = (self.address(), self.optional_symbol());
                match kind {
                    12 => emit!(
                        self,
                        AtTargAddress {
                            dbg,
                            die,
                            attr,
                            value,
                            symbol
                        }
                    ),
                    13 => emit!(
                        self,
                        AtTargAddressB {
                            dbg,
                            die,
                            attr,
                            value,
                            symbol
                        }
                    ),
                    14 => emit!(
                        self,
                        AtRefAddress {
                            dbg,
                            die,
                            attr,
                            value,
                            symbol
                        }
                    ),
                    _ => emit!(
                        self,
                        AtDataref {
                            dbg,
                            die,
                            attr,
                            value,
                            symbol
                        }
                    ),
                }
            }
        }
    }
}
