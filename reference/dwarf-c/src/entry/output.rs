//! The transform, and the cursors over what it makes.

use std::ffi::{c_char, c_int};
use std::ptr::null_mut;

use lockstep_dwarf::{
    Header, Placed, PlacedRelocations, PlacedSection, Placement, RelocationKind, RelocationStyle,
    Symbol,
};

use super::status;
use crate::argument::Out;
use crate::error::{Code, Result};
use crate::instance::{Dbg, Instance};
use crate::report::{ErrorOut, call, catch_panic, guard};

/// `DWARF_DRD_BUFFER_VERSION`.
const RELOCATION_DATA_VERSION: c_int = 2;

/// `Dwarf_Callback_Func` or `Dwarf_Callback_Func_b`, by the type of its symbol.
pub type CallbackFunction<S> = extern "C" fn(
    name: *const c_char,
    size: c_int,
    kind: u64,
    flags: u64,
    link: u64,
    info: u64,
    symbol: &mut S,
    error: &mut c_int,
) -> c_int;

#[derive(Clone, Copy)]
pub enum Callback {
    Narrow(CallbackFunction<c_int>),
    Wide(CallbackFunction<u64>),
}

impl Callback {
    #[inline]
    fn place(self, header: &Header) -> Option<Placement> {
        #[inline]
        fn ask<S: Default>(function: CallbackFunction<S>, header: &Header) -> (c_int, S) {
            let (name, size, kind) = (
                header.c_name().as_ptr(),
                header.size as c_int,
                header.kind.elf_type(),
            );
            let mut symbol = S::default();
            let index = function(
                name,
                size,
                kind.into(),
                0,
                0,
                header.info.into(),
                &mut symbol,
                &mut 0,
            );
            (index, symbol)
        }
        let (index, symbol) = match self {
            Self::Narrow(function) => {
                let (index, symbol) = ask(function, header);
                (index, symbol as u64)
            }
            Self::Wide(function) => ask(function, header),
        };
        Some(Placement {
            index: index.try_into().ok()?,
            symbol: Symbol(symbol),
        })
    }
}

/// `struct Dwarf_Relocation_Data_s`.
#[repr(C)]
struct RelocationData {
    kind: u8,
    length: u8,
    offset: u64,
    symbol: u64,
}

struct RelocationArray {
    index: u32,
    link: u32,
    entries: Vec<RelocationData>,
}

impl RelocationArray {
    fn new(placed: PlacedRelocations) -> Result<Self> {
        let mut entries = Vec::new();
        entries.try_reserve_exact(placed.iter().len())?;
        entries.extend(placed.iter().map(|(relocation, symbol)| RelocationData {
            kind: match relocation.kind {
                RelocationKind::Absolute => 1,
                RelocationKind::LengthStart => 3,
                RelocationKind::LengthEnd => 4,
            },
            length: relocation.size,
            offset: relocation.offset.into(),
            symbol: symbol.0,
        }));
        Ok(Self {
            index: placed.index,
            link: placed.applies_to,
            entries,
        })
    }
}

/// Items that the caller fetches one by one.
struct Cursor<T> {
    items: Vec<T>,
    position: usize,
}

impl<T> Cursor<T> {
    fn new(items: Vec<T>) -> Self {
        Self { items, position: 0 }
    }

    fn next(&mut self) -> Result<&mut T> {
        let item = self.items.get_mut(self.position).ok_or(Code::NO_ENTRY)?;
        self.position += 1;
        Ok(item)
    }
}

pub struct Output {
    sections: Cursor<PlacedSection>,
    relocations: Cursor<RelocationArray>,
}

impl Output {
    #[inline]
    fn new(placed: Placed) -> Result<Self> {
        let mut output = Self {
            sections: Cursor::new(placed.sections),
            relocations: Cursor::new(Vec::new()),
        };
        for relocations in placed.relocations {
            output.relocations.items.try_reserve(1)?;
            output
                .relocations
                .items
                .push(RelocationArray::new(relocations)?);
        }
        Ok(output)
    }

    fn rewind(&mut self) {
        (self.sections.position, self.relocations.position) = (0, 0);
    }
}

/// How far an instance's one transform has come.
pub enum Transform {
    NotStarted,
    Running,
    Failed(Code),
    Done(Output),
}

impl Transform {
    fn output(&mut self) -> Result<&mut Output> {
        match self {
            Self::Done(output) => Ok(output),
            _ => Err(Code::NO_ENTRY),
        }
    }
}

/// Makes the output. The instance is not borrowed while the callback runs, since that may use it.
#[inline]
fn transform(dbg: Dbg) -> Result<Output> {
    let (sections, callback) = dbg.with(|it| {
        it.transform = Transform::Running;
        Ok((it.producer.finish()?, it.callback))
    })?;
    Output::new(sections.place(|header| callback.place(header))?)
}

fn require_symbolic(instance: &Instance) -> Result<()> {
    match instance.producer.config().relocations {
        RelocationStyle::Symbolic => Ok(()),
        RelocationStyle::Stream => Err(Code::NO_ENTRY),
    }
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_transform_to_disk_form(dbg: Dbg, error: ErrorOut) -> i64 {
    guard(c"dwarf_transform_to_disk_form", dbg, error, || {
        if dbg.with(|it| Ok(matches!(it.transform, Transform::NotStarted)))? {
            let outcome =
                catch_panic(|| transform(dbg)).map_or_else(Transform::Failed, Transform::Done);
            dbg.with(|it| {
                it.transform = outcome;
                Ok(())
            })?;
        }
        dbg.with(|it| match &mut it.transform {
            Transform::Done(output) => {
                output.rewind();
                Ok(output.sections.items.len() as i64)
            }
            Transform::Failed(code) => Err(*code),
            Transform::NotStarted | Transform::Running => Err(Code::ARGUMENT),
        })
    })
    .unwrap_or(-1)
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_get_section_bytes(
    dbg: Dbg,
    _: i64,
    index: Out<i64>,
    length: Out<u64>,
    error: ErrorOut,
) -> *mut u8 {
    call(c"dwarf_get_section_bytes", dbg, error, |it| {
        let (set_index, set_length) = (index.setter()?, length.setter()?);
        let section = it.transform.output()?.sections.next()?;
        set_index(section.index.into());
        set_length(section.data.len() as u64);
        Ok(section.data.as_mut_ptr())
    })
    .unwrap_or(null_mut())
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_reset_section_bytes(dbg: Dbg) {
    _ = dbg.with(|it| it.transform.output().map(Output::rewind));
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_get_relocation_info_count(
    dbg: Dbg,
    count: Out<u64>,
    version: Out<c_int>,
    error: ErrorOut,
) -> c_int {
    status(call(c"dwarf_get_relocation_info_count", dbg, error, |it| {
        let (set_count, set_version) = (count.setter()?, version.setter()?);
        require_symbolic(it)?;
        set_count(
            it.transform
                .output()
                .map_or(0, |output| output.relocations.items.len() as u64),
        );
        set_version(RELOCATION_DATA_VERSION);
        Ok(())
    }))
}

#[unsafe(no_mangle)]
extern "C" fn dwarf_get_relocation_info(
    dbg: Dbg,
    index: Out<i64>,
    link: Out<i64>,
    count: Out<u64>,
    entries: Out<*mut RelocationData>,
    error: ErrorOut,
) -> c_int {
    status(call(c"dwarf_get_relocation_info", dbg, error, |it| {
        let (set_index, set_link) = (index.setter()?, link.setter()?);
        let (set_count, set_entries) = (count.setter()?, entries.setter()?);
        let array = it.transform.output()?.relocations.next()?;
        set_index(array.index.into());
        set_link(array.link.into());
        set_count(array.entries.len() as u64);
        set_entries(array.entries.as_mut_ptr());
        Ok(())
    }))
}
