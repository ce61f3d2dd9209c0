//! `.debug_pubnames` and the four tables that SGI modelled on it.

use std::ops::Range;

use crate::info::Offsets;
use crate::output::Writer;
use crate::store::{Bytes, Store};
use crate::{DieId, Error, Producer, Result, SectionId, Sections};

/// A table that finds DIEs by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameTable {
    /// `.debug_pubnames`: global objects and functions.
    Public,
    /// `.debug_weaknames`: weak symbols.
    Weak,
    /// `.debug_funcnames`: static functions.
    Function,
    /// `.debug_typenames`: types at file scope.
    Type,
    /// `.debug_varnames`: static variables.
    Variable,
}

impl NameTable {
    /// Every table, in the order of the output.
    pub const ALL: [Self; 5] = [
        Self::Public,
        Self::Weak,
        Self::Function,
        Self::Type,
        Self::Variable,
    ];

    /// The section that holds the table.
    pub fn section(self) -> SectionId {
        match self {
            Self::Public => SectionId::Pubnames,
            Self::Weak => SectionId::Weaknames,
            Self::Function => SectionId::Funcnames,
            Self::Type => SectionId::Typenames,
            Self::Variable => SectionId::Varnames,
        }
    }
}

#[derive(Debug)]
struct Name {
    table: NameTable,
    die: u32,
    text: Range<u32>,
}

/// The names of all five tables, in the order of the calls.
#[derive(Debug, Default)]
pub(crate) struct Names {
    names: Store<Name>,
    text: Bytes,
}

impl Producer {
    /// Lists `die` under `name`. By [`finish`](Self::finish), the DIE must be in the root's tree.
    pub fn add_name(&mut self, table: NameTable, die: DieId, name: impl AsRef<[u8]>) -> Result<()> {
        let die = self.die_index(die)?;
        let Names { names, text } = &mut self.names;
        text.atomically(|text| {
            let start = text.len();
            text.string(name.as_ref())?;
            Ok(names.push(Name {
                table,
                die,
                text: start..text.len(),
            })?)
        })
    }
}

impl Names {
    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Appends a section for each table that has a name.
    pub fn write(&self, unit: Option<&Offsets>, sections: &mut Sections) -> Result<()> {
        for table in NameTable::ALL {
            let mut names = self
                .names
                .as_slice()
                .iter()
                .filter(|name| name.table == table)
                .peekable();
            if names.peek().is_none() {
                continue;
            }
            let unit = unit.ok_or(Error::NoRoot(table.section()))?;
            let mut out = Writer::new(sections.config());
            out.header()?;
            out.section_offset(SectionId::Info, 0, 4)?;
            out.uint(unit.size.into(), 4)?;
            for name in names {
                out.uint(unit.of(name.die)?.into(), 4)?;
                out.data.extend(self.text.slice(name.text.clone()))?;
            }
            out.uint(0, 4)?;
            sections.add_with_header(table.section(), &mut out)?;
        }
        Ok(())
    }
}
