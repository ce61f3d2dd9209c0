//! The producer, and the order in which it makes its sections.

use std::mem::take;

use crate::address::CheckedRange;
use crate::expression::Expressions;
use crate::frame::Frames;
use crate::id::Owner;
use crate::info::Unit;
use crate::line::LineTable;
use crate::names::Names;
use crate::store::{Bytes, Store};
use crate::{Config, Error, Isa, Result, SectionId, Sections, aranges, macinfo};

/// Collects one compilation unit and turns it into DWARF 2 sections.
///
/// Strings are bytes in any encoding, without a NUL. The [crate's page](crate) has an example.
#[derive(Debug)]
pub struct Producer {
    pub(crate) config: Config,
    pub(crate) owner: Owner,
    finished: bool,
    pub(crate) unit: Unit,
    /// `.debug_str`: each string as it was given, repeats included.
    pub(crate) strings: Bytes,
    pub(crate) expressions: Expressions,
    pub(crate) lines: LineTable,
    pub(crate) frames: Frames,
    pub(crate) ranges: Store<CheckedRange>,
    pub(crate) macros: Bytes,
    pub(crate) names: Names,
}

impl Producer {
    /// Makes an empty producer. It allocates nothing yet.
    #[inline(always)]
    pub fn new(config: Config) -> Self {
        Self {
            config,
            owner: Owner::unique(),
            finished: false,
            unit: Unit::default(),
            strings: Bytes::default(),
            expressions: Expressions::default(),
            lines: LineTable::new(config),
            frames: Frames::default(),
            ranges: Store::default(),
            macros: Bytes::default(),
            names: Names::default(),
        }
    }

    /// What the producer writes for.
    #[inline]
    pub fn config(&self) -> Config {
        self.config
    }

    /// Changes the instruction set, for what has been added already too.
    #[inline]
    pub fn set_isa(&mut self, isa: Isa) -> Result<()> {
        self.check_open()?;
        self.config.isa = isa;
        self.lines.expect_isa(isa);
        Ok(())
    }

    /// Makes the sections that have content, and always `.debug_str`.
    ///
    /// Each table is freed as soon as it is written. So whether this call succeeds or not, all later
    /// ones fail with [`Error::Finished`], except those on expressions.
    pub fn finish(&mut self) -> Result<Sections> {
        self.check_open()?;
        self.finished = true;
        let mut sections = Sections::new(self.config);

        let offsets = self.write_unit(&mut sections)?;
        if !self.lines.is_empty() {
            self.lines.write(&mut sections)?;
        }
        if !self.frames.is_empty() {
            take(&mut self.frames).write(&mut sections)?;
        }
        if !self.ranges.is_empty() {
            offsets.as_ref().ok_or(Error::NoRoot(SectionId::Aranges))?;
            aranges::write(take(&mut self.ranges).as_slice(), &mut sections)?;
        }
        if !self.macros.is_empty() {
            macinfo::write(&mut self.macros, &mut sections)?;
        }
        if !self.names.is_empty() {
            take(&mut self.names).write(offsets.as_ref(), &mut sections)?;
        }
        sections.add_plain(SectionId::Str, &mut self.strings)?;
        Ok(sections)
    }

    #[inline]
    pub(crate) fn check_open(&self) -> Result<()> {
        if self.finished {
            Err(Error::Finished)
        } else {
            Ok(())
        }
    }
}
