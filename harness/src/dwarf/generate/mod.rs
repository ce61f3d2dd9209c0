//! Draws scenarios: a swarm of features, one or two producers, steps that build on each other, and
//! the calls that make the output whole.

mod draw;
mod entries;
mod expressions;
mod frames;
mod lines;
mod protocol;
mod swarm;
mod tables;

use arbitrary::Unstructured;

use super::tree::Tree;
use super::{Call, Dbg, Die, Dwarf, Expr, Flags, Isa, Operand, Output, Ref, Text};
use crate::Scenario;
use crate::api::Focus;
use crate::text::{Handle, HandleId, Kind};
use draw::Draw;
use swarm::{Swarm, Topic};

pub(super) fn generate(source: &mut Unstructured<'_>, focus: Focus) -> Scenario<Dwarf> {
    let mut draw = Draw(source);
    let swarm = Swarm::draw(&mut draw, focus);
    let most_steps = match draw.below(64) {
        0..16 => 6,
        16..56 => 32,
        56..63 => 128,
        _ => 1500,
    };
    let steps = 1 + draw.below(most_steps);
    let mut generator = Generator {
        draw,
        swarm,
        calls: Vec::with_capacity(2 * steps + 8),
        handles: 0,
        tree: Tree::default(),
        unit: Unit::default(),
        other: None,
    };
    generator.start();
    if generator.draw.one_in(16) {
        generator.other = Some(std::mem::take(&mut generator.unit));
        generator.start();
    }
    for _ in 0..steps {
        if generator.draw.0.is_empty() {
            break;
        }
        generator.step();
    }
    generator.end();
    if let Some(other) = generator.other.take() {
        generator.unit = other;
        generator.end();
    }
    Scenario::new(generator.calls)
}

struct Generator<'a, 'data> {
    draw: Draw<'a, 'data>,
    swarm: Swarm,
    calls: Vec<Call>,
    /// How many handles have been defined.
    handles: HandleId,
    tree: Tree,
    /// The producer that the next call goes to.
    unit: Unit,
    /// A second producer, whose calls alternate with the first's.
    other: Option<Unit>,
}

/// What one producer has been given, if every call that was meant to succeed did.
struct Unit {
    dbg: Ref<Dbg>,
    flags: Flags,
    /// The ISA that it will have at the transform.
    isa: Isa,
    /// Whether the ISA is set only just before the transform.
    late_isa: bool,
    /// The first is the root.
    dies: Vec<Handle<Die>>,
    has_root: bool,
    expressions: Vec<Handle<Expr>>,
    lines: lines::Table,
    frames: frames::Table,
    open_macro_files: usize,
}

impl Default for Unit {
    fn default() -> Self {
        Self {
            dbg: None,
            flags: Flags::WRITE,
            isa: Flags::WRITE.isa(),
            late_isa: false,
            dies: Vec::new(),
            has_root: false,
            expressions: Vec::new(),
            lines: lines::Table::default(),
            frames: frames::Table::default(),
            open_macro_files: 0,
        }
    }
}

/// Appends a call whose fields may draw from the generator.
macro_rules! emit {
    ($generator:expr, $($call:tt)*) => {{
        let call = $crate::dwarf::Call::$($call)*;
        $generator.calls.push(call);
    }};
}
use emit;

impl Generator<'_, '_> {
    fn step(&mut self) {
        if let Some(other) = &mut self.other
            && self.draw.one_in(3)
        {
            std::mem::swap(&mut self.unit, other);
        }
        match self.draw.pick(&self.swarm.topics) {
            Topic::Die => self.new_die(),
            Topic::Link => self.link(),
            Topic::Attribute => self.attribute(),
            Topic::Expression => self.expression_step(),
            Topic::Line => self.line_step(),
            Topic::Frame => self.frame_step(),
            Topic::Range => self.arange(),
            Topic::Name => self.name(),
            Topic::Macro => self.macro_step(),
            Topic::Protocol => self.protocol_step(),
        }
    }

    fn end(&mut self) {
        self.close_tree();
        self.close_lines();
        self.close_frames();
        self.close_macros();
        self.transform();
    }

    fn define<K: Kind>(&mut self) -> Handle<K> {
        self.handles += 1;
        Handle::new(self.handles - 1)
    }

    /// Whether to ask for invalid DWARF here.
    fn malformed(&mut self) -> bool {
        self.swarm.malformed && self.draw.one_in(6)
    }

    /// Whether to break a rule here.
    fn misuse(&mut self) -> bool {
        self.swarm.misuse && self.draw.one_in(10)
    }

    fn or_null<T>(&mut self, value: Option<T>) -> Option<T> {
        value.filter(|_| !(self.swarm.nulls && self.draw.one_in(12)))
    }

    fn dbg(&mut self) -> Ref<Dbg> {
        match self.other.as_ref().map(|other| other.dbg) {
            Some(foreign) if self.misuse() => foreign,
            _ => self.or_null(self.unit.dbg),
        }
    }

    fn text(&mut self) -> Text {
        let string = self.draw.string();
        self.or_null(Some(string))
    }

    fn output(&mut self) -> Output {
        self.or_null(Some(Output::Given)).unwrap_or(Output::Null)
    }

    /// A number for a field of `size` bytes.
    fn field(&mut self, size: u8) -> u64 {
        if self.swarm.misfits && self.draw.one_in(4) {
            return self.draw.number();
        }
        self.draw.fitting(size)
    }

    fn address(&mut self) -> u64 {
        self.field(self.unit.flags.address_size())
    }

    /// `val1` and `val2` for an opcode. One that the opcode does not take may be anything.
    fn operands(&mut self, operands: &[Operand]) -> [u64; 2] {
        [0, 1].map(|nth| match operands.get(nth) {
            Some(&(Operand::Unsigned(size) | Operand::Signed(size))) => self.field(size),
            Some(Operand::Addr) => self.address(),
            Some(_) => self.draw.number(),
            None => self.draw.rarely_nonzero(),
        })
    }

    /// A symbol other than 0, which the producer's relocations have room for.
    fn symbol(&mut self) -> u64 {
        let highest = self.unit.flags.highest_symbol();
        match self.draw.below(8) {
            0..=3 => 1 + self.draw.small(8),
            4 => highest - self.draw.small(2),
            5 if self.swarm.misfits => highest.saturating_add(1 + self.draw.small(2)),
            _ => (self.draw.number() & highest).max(1),
        }
    }

    /// A symbol for an address that need not be relocated.
    fn optional_symbol(&mut self) -> u64 {
        let relocatable = self.unit.flags.relocates_addresses(self.unit.isa) || self.swarm.misfits;
        if relocatable && !self.draw.one_in(4) {
            self.symbol()
        } else {
            0
        }
    }
}
