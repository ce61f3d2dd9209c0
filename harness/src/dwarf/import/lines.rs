//! The line table.

use gimli::{
    AttributeValue, ColumnType, LineInstruction, LineProgramHeader, LineRow, Reader, SectionId,
};

use super::{Script, Unit};
use crate::dwarf::meaning::{Address, Slice};
use crate::dwarf::{Call, Text};

/// A file's number in DWARF 2, which counts from 1 where DWARF 5 counts from 0.
pub fn file_number(unit: Unit<'_, '_>, index: u64) -> u64 {
    let from_0 = unit
        .line_program
        .as_ref()
        .is_some_and(|program| program.header().version() >= 5);
    index.wrapping_add(from_0.into())
}

/// Where each table of `.debug_line` starts, as far as their lengths make sense.
pub fn table_offsets(section: Slice<'_>) -> impl Iterator<Item = usize> {
    let mut rest = section;
    std::iter::from_fn(move || {
        let offset = rest.offset_from(section);
        let (length, _) = rest.read_initial_length().ok()?;
        rest.skip(length)
            .ok()
            .filter(|()| length > 0)
            .and(Some(offset))
    })
}

impl Script<'_> {
    /// Lifts a unit's line table, and says whether the producer will write one.
    pub(super) fn lines(&mut self, unit: Unit<'_, '_>) -> anyhow::Result<bool> {
        let Some(program) = &unit.line_program else {
            return Ok(false);
        };
        let header = program.header();
        self.grow(header.header_length())?;
        // A type unit only borrows the file names of a compilation unit's table.
        let is_type = matches!(unit.header.type_(), gimli::UnitType::Type { .. });
        if is_type
            || !self
                .shared
                .taken
                .insert((SectionId::DebugLine, header.offset().0))
        {
            self.omit("line tables that belong to another unit");
            return Ok(false);
        }
        self.grow(header.unit_length())?;
        let mut rows = program.clone().rows();
        let (mut sequence, mut ended, before) = (Vec::new(), 0, self.calls.len());
        while let Some((_, &row)) = rows.next_row()? {
            if row.end_sequence() {
                self.sequence(unit, &sequence, Some(row.address()));
                sequence.clear();
                ended += 1;
            } else {
                sequence.push(row);
            }
        }
        self.sequence(unit, &sequence, None);
        self.omit_many(
            "line sequences of code that the linker discarded",
            count_sequences(header)?.saturating_sub(ended),
        );

        let rows_calls = self.calls.split_off(before);
        if rows_calls.is_empty() {
            self.omit("line tables without rows");
            return Ok(false);
        }
        self.paths(unit, rows.header())?;
        self.calls.extend(rows_calls);
        Ok(true)
    }

    fn paths<'a>(
        &mut self,
        unit: Unit<'_, 'a>,
        header: &LineProgramHeader<Slice<'a>>,
    ) -> anyhow::Result<()> {
        // Directory 0 is the unit's own, which only DWARF 5 lists.
        for &directory in header
            .include_directories()
            .iter()
            .skip((header.version() >= 5).into())
        {
            let name = self.path(unit, directory)?;
            self.add(Call::AddDirectoryDecl {
                dbg: self.dbg,
                name,
            });
        }
        for file in header.file_names() {
            let (name, directory) = (self.path(unit, file.path_name())?, file.directory_index());
            self.add(Call::AddFileDecl {
                dbg: self.dbg,
                name,
                directory,
                mtime: file.timestamp(),
                size: file.size(),
            });
            self.omit_many("checksums of source files", header.file_has_md5().into());
            self.omit_many("embedded source files", file.source().is_some().into());
        }
        Ok(())
    }

    fn path<'a>(
        &mut self,
        unit: Unit<'_, 'a>,
        name: AttributeValue<Slice<'a>>,
    ) -> anyhow::Result<Text> {
        let name = unit.attr_string(name)?.slice();
        self.omit_many("empty paths, replaced by `.`", name.is_empty().into());
        self.text(if name.is_empty() { b"." } else { name })
    }

    fn sequence(&mut self, unit: Unit<'_, '_>, rows: &[LineRow], end: Option<u64>) {
        let covering = rows.partition_point(|row| end.is_none_or(|end| row.address() < end));
        self.omit_many(
            "line rows at the end of their sequence",
            rows.len() - covering,
        );
        let Some(first) = rows[..covering].first() else {
            return;
        };
        let Address { symbol, offset } = self.image.locate(first.address());
        let from_symbol = |address: u64| offset.wrapping_add(address.wrapping_sub(first.address()));
        let dbg = self.dbg;
        self.add(Call::LneSetAddress {
            dbg,
            address: offset,
            symbol,
        });
        for row in &rows[..covering] {
            let column = match row.column() {
                ColumnType::LeftEdge => 0,
                ColumnType::Column(column) => column.get() as i64,
            };
            let call = Call::AddLineEntry {
                dbg,
                address: from_symbol(row.address()),
                line: row.line().map_or(0, u64::from),
                file: file_number(unit, row.file_index()),
                column,
                is_stmt: row.is_stmt().into(),
                basic_block: row.basic_block().into(),
            };
            let repeats = self.calls.last() == Some(&call) && !row.basic_block();
            for (kind, present) in [
                ("line rows that repeat the one before", repeats),
                ("discriminators of line rows", row.discriminator() != 0),
                (
                    "prologue and epilogue marks of line rows",
                    row.prologue_end() || row.epilogue_begin(),
                ),
                (
                    "instruction sets and slots of line rows",
                    row.isa() != 0 || row.op_index() != 0,
                ),
            ] {
                if present {
                    self.omit(kind);
                }
            }
            self.calls.extend((!repeats).then_some(call));
        }
        self.calls.extend(end.map(|end| Call::LneEndSequence {
            dbg,
            address: from_symbol(end),
        }));
    }
}

/// How many sequences a program has, with those that gimli passes over.
fn count_sequences(header: &LineProgramHeader<Slice<'_>>) -> gimli::Result<usize> {
    let (mut instructions, mut count) = (header.instructions(), 0);
    while let Some(instruction) = instructions.next_instruction(header)? {
        count += usize::from(instruction == LineInstruction::EndSequence);
    }
    Ok(count)
}
