//! What one case may do. Leaving most things out of each case lets the rest go deep.

use super::draw::Draw;
use crate::api::Focus;

/// A kind of step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Topic {
    Die,
    Link,
    Attribute,
    Expression,
    Line,
    Frame,
    Range,
    Name,
    Macro,
    Protocol,
}

/// Each topic, the share of cases that have it (one in so many), and its weight in those.
const TOPICS: [(Topic, usize, usize); 10] = [
    (Topic::Die, 2, 4),
    (Topic::Link, 6, 1),
    (Topic::Attribute, 2, 7),
    (Topic::Expression, 3, 3),
    (Topic::Line, 3, 7),
    (Topic::Frame, 3, 5),
    (Topic::Range, 4, 1),
    (Topic::Name, 4, 2),
    (Topic::Macro, 8, 2),
    (Topic::Protocol, 5, 2),
];

pub(super) struct Swarm {
    /// Each topic as many times as its weight.
    pub(super) topics: Vec<Topic>,
    /// A bit for each function that adds an attribute.
    pub(super) attribute_kinds: u16,
    /// Tags and attributes come from so few codes that abbreviations are shared.
    pub(super) few_codes: bool,
    /// DIEs are linked to siblings and children too, not only to parents.
    pub(super) any_links: bool,
    /// Expressions are used again after they are attached.
    pub(super) reuse: bool,
    /// Rows fall between instructions, or begin a sequence without an address.
    pub(super) loose_rows: bool,
    /// The section callback gives indices and symbols of its own.
    pub(super) odd_callback: bool,
    /// The calls succeed, but what they ask for is not valid DWARF.
    pub(super) malformed: bool,
    /// Some handles, strings and output pointers are null.
    pub(super) nulls: bool,
    /// Some numbers are too wide for their fields.
    pub(super) misfits: bool,
    /// Some calls are out of order, or break a rule of their own.
    pub(super) misuse: bool,
}

impl Swarm {
    pub(super) fn draw(draw: &mut Draw<'_, '_>, focus: Focus) -> Self {
        let wild = !draw.one_in(3);
        let malformed = draw.one_in(match focus {
            Focus::Everything => 3,
            Focus::Judgeable => 8,
        });
        let mut topics = Vec::new();
        for (topic, one_in, weight) in TOPICS {
            if draw.one_in(one_in) {
                topics.extend(std::iter::repeat_n(topic, weight));
            }
        }
        if topics.is_empty() {
            topics.extend([Topic::Die, Topic::Attribute, Topic::Attribute]);
        }
        let few_codes = draw.one_in(2);
        let kinds: u16 = draw.any();
        Self {
            topics,
            attribute_kinds: 1 << draw.below(16)
                | if few_codes {
                    kinds & draw.any::<u16>() & draw.any::<u16>()
                } else {
                    kinds
                },
            few_codes,
            any_links: draw.one_in(3),
            reuse: draw.one_in(5),
            loose_rows: draw.one_in(8),
            odd_callback: draw.one_in(4),
            malformed,
            nulls: wild && draw.one_in(3),
            misfits: wild && draw.one_in(5),
            misuse: wild && draw.one_in(3),
        }
    }
}
