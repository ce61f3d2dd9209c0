//! What one producer has been told so far.

use std::collections::HashSet;
use std::mem::take;

use gimli::constants as dw;

use super::handles::{Entry, Handles};
use super::{Asked, Outcome, Refusal, Request, Success, TOO_WIDE, require};
use crate::dwarf::meaning::target::fit;
use crate::dwarf::meaning::{
    Address, CodeRange, Die, Fact, Factors, Kind, LineRow, Rule, Slice, Target, Text, Value,
    low_bytes,
};
use crate::dwarf::tree::Tree;
use crate::dwarf::{self, Dbg, Fde, Handler, Ref, bindings as c};
use crate::text::Handle;

/// An error handler and its argument.
pub type Handling = (Option<Handler>, u64);

#[derive(Debug)]
pub struct Producer<'s> {
    pub request: Request<'s>,
    pub handling: Handling,
    pub finished: bool,
    pub root: Ref<dwarf::Die>,
    pub directories: Vec<Asked<'s>>,
    pub files: Vec<Asked<'s>>,
    lines: Lines,
    cies: Vec<Factors>,
    fdes: Vec<(Handle<Fde>, Factors, Asked<'s>)>,
}

/// The latest calls that went into the line program.
#[derive(Debug, Default)]
struct Lines {
    /// The first of them.
    first: Option<usize>,
    address: Option<u64>,
    symbol: Option<u64>,
    /// Whether the current sequence has an address.
    open: bool,
    /// The row that the latest added, less its basic block, with its address as it was given.
    row: Option<LineRow>,
}

impl<'s> Producer<'s> {
    pub fn new(dbg: Handle<Dbg>, target: Target, handling: Handling) -> Self {
        let request = Request {
            dbg,
            target,
            transform: None,
            rewinds: Vec::new(),
            obstacles: Vec::new(),
            malformed: Default::default(),
            facts: Default::default(),
        };
        Self {
            request,
            handling,
            finished: false,
            root: None,
            directories: Vec::new(),
            files: Vec::new(),
            lines: Lines::default(),
            cies: Vec::new(),
            fdes: Vec::new(),
        }
    }

    pub fn ask(&mut self, kind: Kind, statement: usize, fact: Fact<'s>) {
        self.request.facts[kind as usize].push(Asked { fact, statement });
    }

    /// The address that a field holds, if it can.
    pub fn address(&self, symbol: u64, value: u64) -> Outcome<Address> {
        let offset = fit(value, self.request.target.address_size).ok_or(TOO_WIDE)?;
        Ok(Address::new(symbol, offset))
    }

    /// A range, which ends at the symbol and offset of `end` unless that symbol is 0.
    pub fn range(&self, symbol: u64, start: u64, length: u64, end: Address) -> Outcome<CodeRange> {
        let Target {
            address_size,
            symbolic,
            ..
        } = self.request.target;
        let (length, between) = if end.symbol == 0 {
            (fit(length, address_size).ok_or(TOO_WIDE)?, None)
        } else {
            require(symbolic, "an ELF relocation cannot subtract two symbols")?;
            let length = end.offset.wrapping_sub(start);
            fit(length, address_size)
                .or(fit(end.offset, address_size))
                .ok_or(TOO_WIDE)?;
            (low_bytes(length, address_size), Some((symbol, end.symbol)))
        };
        Ok(CodeRange {
            start: self.address(symbol, start)?,
            length,
            between,
        })
    }

    pub fn set_address(&mut self, statement: usize, value: u64, symbol: u64) -> Outcome {
        require(symbol != 0, "the symbol is 0")?;
        let address = self.address(symbol, value)?;
        self.lines.symbol = Some(symbol);
        self.add_line(statement, value, Fact::SetAddress(address))
    }

    /// Adds a row whose address has no symbol yet.
    pub fn add_row(&mut self, statement: usize, row: LineRow) -> Outcome {
        let given = row.address.offset;
        require(self.lines.symbol.is_some(), "no address has been set")?;
        require(
            Some(given) >= self.lines.address,
            "the address goes backwards",
        )?;
        let address = self.address(self.lines.symbol.unwrap_or_default(), given)?;
        if self.lines.row != Some(row) {
            self.add_line(statement, given, Fact::Row(LineRow { address, ..row }))?;
            self.lines.row = Some(LineRow {
                basic_block: false,
                ..row
            });
        }
        Ok(Success::Number(0))
    }

    pub fn end_sequence(&mut self, statement: usize, value: u64) -> Outcome {
        require(
            Some(value) > self.lines.address,
            "the address does not advance",
        )?;
        let past_the_top = !self.request.target.is_64() && value == 1 << 32;
        let symbol = self
            .lines
            .symbol
            .filter(|_| self.lines.open)
            .unwrap_or_default();
        let address = self.address(symbol, if past_the_top { 0 } else { value })?;
        self.add_line(statement, value, Fact::EndSequence(address))
    }

    fn add_line(&mut self, statement: usize, address: u64, fact: Fact<'s>) -> Outcome {
        self.lines.first.get_or_insert(statement);
        self.lines.address = Some(address);
        self.lines.open = !matches!(fact, Fact::EndSequence(_));
        self.lines.row = None;
        self.ask(Kind::Line, statement, fact);
        Ok(Success::Number(0))
    }

    pub fn add_cie(
        &mut self,
        statement: usize,
        augmentation: Text<'s>,
        factors: Factors,
        return_register: u64,
        code: &'s [u8],
    ) -> Outcome {
        self.ask(
            Kind::Frame,
            statement,
            Fact::Cie {
                augmentation,
                factors,
                return_register,
            },
        );
        let mut code = Slice::new(code, self.request.target.endian);
        while !code.is_empty() {
            match Rule::read(&mut code, self.request.target.address_size) {
                Ok((dw::DW_CFA_nop, _)) => {}
                Ok((_, rule)) => {
                    self.ask(Kind::Frame, statement, Fact::Rule(Rule { factors, ..rule }))
                }
                Err(_) => {
                    self.spoil(Kind::Frame, "a CIE's bytes are not instructions");
                    break;
                }
            }
        }
        self.cies.push(factors);
        Ok(Success::Number(self.cies.len() as u64 - 1))
    }

    pub fn add_fde(
        &mut self,
        statement: usize,
        fde: Handle<Fde>,
        cie: u64,
        range: CodeRange,
    ) -> Outcome {
        require(cie < self.cies.len() as u64, "the CIE does not exist")?;
        let fact = Fact::Fde { cie, range };
        self.fdes
            .push((fde, self.cies[cie as usize], Asked { fact, statement }));
        Ok(Success::Number(self.fdes.len() as u64 - 1))
    }

    /// Completes the request.
    pub fn transform(&mut self, statement: usize, tree: &Tree, handles: &mut Handles<'s>) {
        self.request.transform = Some(statement);
        let written = self.ask_for_entries(tree, handles);
        if self.lines.first.is_some() {
            let tables = take(&mut self.directories)
                .into_iter()
                .chain(take(&mut self.files));
            self.request.facts[Kind::Line as usize].splice(..0, tables);
        }
        for (fde, factors, asked) in take(&mut self.fdes) {
            self.ask(Kind::Frame, asked.statement, asked.fact);
            for mut asked in take(&mut handles.frame(fde).rules) {
                if let Fact::Rule(rule) = &mut asked.fact {
                    rule.factors = factors;
                }
                self.ask(Kind::Frame, asked.statement, asked.fact);
            }
        }
        self.find_obstacles(&written);
    }

    /// Asks for the tree, and gives the DIEs that are in it.
    fn ask_for_entries(
        &mut self,
        tree: &Tree,
        handles: &mut Handles<'s>,
    ) -> HashSet<Handle<dwarf::Die>> {
        let mut written = HashSet::new();
        self.point_to_line_table(handles);
        for (die, depth) in self.root.into_iter().flat_map(|root| tree.walk(root)) {
            written.insert(die);
            let Entry {
                tag,
                statement,
                mut attributes,
            } = take(handles.entry(die));
            if !(1..=u16::MAX.into()).contains(&tag) {
                self.spoil(Kind::Info, "a tag is 0 or wider than 16 bits");
            }
            let die = Die::Handle(die);
            self.ask(Kind::Info, statement, Fact::Entry { depth, tag, die });
            attributes.sort_by_key(|(asked, _)| asked.fact.attribute());
            for (asked, expression) in attributes {
                if asked.fact.attribute() == Some(0) {
                    self.spoil(Kind::Info, "an attribute's code is 0");
                }
                self.ask(Kind::Info, asked.statement, asked.fact);
                if let Some((expr, count)) = expression {
                    for &(operation, statement) in &handles.expression(expr).operations[..count] {
                        self.ask(Kind::Info, statement, Fact::Operation(operation));
                    }
                }
            }
        }
        written
    }

    /// Gives the root `DW_AT_stmt_list` if there is a line table, unless the caller has.
    fn point_to_line_table(&self, handles: &mut Handles<'s>) {
        let Some((root, statement)) = self.root.zip(self.lines.first) else {
            return;
        };
        let (attributes, name) = (&mut handles.entry(root).attributes, dw::DW_AT_stmt_list.0);
        if attributes
            .iter()
            .all(|(asked, _)| asked.fact.attribute() != Some(name))
        {
            let value = Value::LineTable;
            let fact = Fact::Attribute { name, value };
            attributes.push((Asked { fact, statement }, None));
        }
    }

    fn spoil(&mut self, kind: Kind, how: &'static str) {
        self.request.malformed[kind as usize].get_or_insert(how);
    }

    fn find_obstacles(&mut self, written: &HashSet<Handle<dwarf::Die>>) {
        let request = &mut self.request;
        let mut about_the_unit = Kind::NAMES.into_iter().chain([Kind::Aranges]);
        if self.root.is_none() && about_the_unit.any(|kind| !request.facts(kind).is_empty()) {
            request.obstacles.push(Refusal::new(
                c::DW_DLE_DEBUG_INFO_NULL,
                "there are ranges or names, but no root",
            ));
        }
        let (mut unrelocatable, mut dangling) = (false, false);
        for Asked { fact, .. } in request.facts.iter_mut().flatten() {
            unrelocatable |= fact
                .symbol()
                .is_some_and(|symbol| !request.target.can_relocate(symbol));
            dangling |= matches!(fact.die_mut(), Some(Die::Handle(die)) if !written.contains(die));
        }
        let obstacles = [
            require(
                !unrelocatable,
                "no ELF relocation has room for a symbol or its field",
            ),
            require(!dangling, "a reference or a name points outside the tree"),
        ];
        request
            .obstacles
            .extend(obstacles.into_iter().filter_map(Result::err));
    }
}
