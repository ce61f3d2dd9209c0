//! `.debug_aranges`, the name tables and `.debug_macinfo`.

use std::cell::Cell;

use gimli::{
    DebugAranges, DebugArangesOffset, DebugMacinfo, DebugMacinfoOffset, DebugPubNames, MacroEntry,
    MacroString, Reader as _,
};

use super::traced::Traced;
use super::{Malformed, Read, Reader};
use crate::dwarf::meaning::{Die, Fact, Kind};

impl Reader<'_> {
    pub(super) fn ranges(&mut self) -> Read {
        self.unit_header()?;
        self.start_of(Kind::Info)?;
        self.constant(1, "address size", self.address_size().into())?;
        self.constant(1, "segment size", 0)?;
        DebugAranges::from(self.whole()).header(DebugArangesOffset(0))?;
        // gimli's iterator passes over a range of zeros, which a relocation makes a real one.
        let tuple = 2 * usize::from(self.address_size());
        self.input
            .skip(self.position().next_multiple_of(tuple) - self.position())?;
        self.layout("padding");
        while self.input.len() > tuple {
            let range = self.code_range()?;
            self.fact(Fact::Range(range), "");
        }
        self.terminator(tuple, "end of ranges")
    }

    pub(super) fn names(&mut self) -> Read {
        self.unit_header()?;
        self.start_of(Kind::Info)?;
        let claimed = self.input.read_u32()?;
        let info = self
            .output
            .piece(Kind::Info, false)
            .map_or(0, |info| info.size);
        self.size("size of .debug_info", claimed, info as usize);
        let mut entries = DebugPubNames::from(self.whole()).items();
        while let Some(entry) = entries.next()? {
            let name = entry.name();
            self.seek(name.offset_from(self.whole()) + name.len() + 1);
            let die = Die::At(entry.die_offset().0 as u64);
            self.fact(
                Fact::Name {
                    name: name.slice().into(),
                    die,
                },
                "",
            )
            .positional = true;
        }
        self.terminator(4, "end of names")
    }

    pub(super) fn macros(&mut self) -> Read {
        let reach = Cell::new(0);
        let section = DebugMacinfo::from(Traced::new(self.whole(), &reach));
        let mut entries = section.get_macinfo(DebugMacinfoOffset(0))?;
        while let Some(entry) = entries.next()? {
            let fact = match entry {
                MacroEntry::Define {
                    line,
                    text: MacroString::Direct(text),
                } => Fact::Define {
                    line,
                    text: text.slice.slice().into(),
                },
                MacroEntry::Undef {
                    line,
                    name: MacroString::Direct(name),
                } => Fact::Undefine {
                    line,
                    name: name.slice.slice().into(),
                },
                MacroEntry::StartFile { line, file } => Fact::StartFile { line, file },
                MacroEntry::EndFile => Fact::EndFile,
                MacroEntry::VendorExt { numeric, string } => Fact::Vendor {
                    constant: numeric,
                    text: string.slice.slice().into(),
                },
                _ => return Err(Malformed("DWARF 2 has no such entry".into())),
            };
            self.seek(reach.get());
            self.fact(fact, "");
        }
        self.terminator(1, "end of macros")
    }

    /// Reads the zeros that end a table.
    fn terminator(&mut self, size: usize, detail: &str) -> Read {
        let zeros = self.input.split(size)?.iter().all(|&byte| byte == 0);
        self.check(zeros, format_args!("the table does not end with zeros"));
        self.item(detail);
        Ok(())
    }
}
