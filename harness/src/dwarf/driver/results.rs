//! The calls that hand out memory: sections, relocations and blocks.

use std::{ptr, slice};

use super::arguments::Variable;
use super::{Driver, callbacks, invoke};
use crate::dwarf::Output::Given;
use crate::dwarf::bindings as c;
use crate::dwarf::{Breach, Dbg, Event, Expr, Output, Pointer, Ref, Relocation};
use crate::text::Bytes;

/// What an output argument holds before a call.
const BLANK: u64 = 0x5eed_5eed_5eed_5eed;

/// Memory that a producer hands out until its finish, with what it held at first.
pub(super) enum Lasting {
    Bytes(*const u8, Vec<u8>),
    Relocations(*const c::Dwarf_Relocation_Data_s, Vec<Relocation>),
}

impl Lasting {
    /// # Safety
    ///
    /// The producer has not been finished.
    pub(super) unsafe fn changed(&self) -> bool {
        // SAFETY: this much was there when the pointer was handed out.
        unsafe {
            match self {
                Self::Bytes(now, then) => slice::from_raw_parts(*now, then.len()) != then,
                Self::Relocations(now, then) => copy_relocations(*now, then.len()) != *then,
            }
        }
    }
}

/// # Safety
///
/// `entries` points to `count` relocations.
unsafe fn copy_relocations(
    entries: *const c::Dwarf_Relocation_Data_s,
    count: usize,
) -> Vec<Relocation> {
    let copy = |entry: &c::Dwarf_Relocation_Data_s| Relocation {
        kind: entry.drd_type,
        length: entry.drd_length,
        offset: entry.drd_offset,
        symbol: entry.drd_symbol_index,
    };
    // SAFETY: by the contract above.
    unsafe { slice::from_raw_parts(entries, count) }
        .iter()
        .map(copy)
        .collect()
}

impl Driver<'_, '_> {
    pub(super) fn transform(&mut self, dbg: Ref<Dbg>, read: bool, finish: bool) {
        let count = invoke!(
            self,
            dwarf_transform_to_disk_form(self.handles.get(dbg).cast())
        );
        let value = count.cast_unsigned();
        self.out.record(&Event::Returned { value });
        let Some(producer) = self.handles.producer(dbg) else {
            return;
        };
        producer.finish &= finish;
        // A transform that fails leaves no sections, so their names need not last.
        if count >= 0 {
            producer.results.extend(callbacks::take_names());
        }
        let symbolic = producer.flags.symbolic();
        if !read || count < 0 {
            return;
        }
        _ = (0..count).try_for_each(|_| self.section(dbg, 0, [Given; 2]));
        if symbolic && let Some(count) = self.relocation_count(dbg, [Given; 2]) {
            _ = (0..count).try_for_each(|_| self.relocations(dbg, [Given; 4]));
        }
    }

    pub(super) fn section(
        &mut self,
        dbg: Ref<Dbg>,
        ignored: i64,
        outputs: [Output; 2],
    ) -> Option<()> {
        let (mut index, mut length) = (Variable::new(BLANK as i64), Variable::new(BLANK));
        let start: *mut u8 = invoke!(
            self,
            dwarf_get_section_bytes(
                self.handles.get(dbg).cast(),
                ignored,
                index.pointer(outputs[0]),
                length.pointer(outputs[1])
            )
        )
        .cast();
        let index = index.read(!start.is_null(), self).unwrap_or(-1);
        let bytes = self.bytes(start, &length)?;
        if let Some(&first) = bytes.0.first() {
            // SAFETY: a caller may write to a section, so as to relocate it.
            unsafe { start.write_volatile(first) };
        }
        self.keep(dbg, Lasting::Bytes(start, bytes.0.clone()));
        self.out.record(&Event::Section { index, bytes });
        Some(())
    }

    pub(super) fn block(&mut self, expr: Ref<Expr>, output: Output) {
        let mut length = Variable::new(BLANK);
        let address = invoke!(
            self,
            dwarf_expr_into_block(self.handles.get(expr).cast(), length.pointer(output))
        );
        let start = ptr::with_exposed_provenance(address as usize);
        if let Some(bytes) = self.bytes(start, &length) {
            self.out.record(&Event::Block { bytes });
        }
    }

    /// Copies what a call has just returned. If it gave no bytes, this records the pointer.
    fn bytes(&mut self, start: *const u8, length: &Variable<u64>) -> Option<Bytes> {
        let Some(length) = length.read(!start.is_null(), self) else {
            let pointer = if start.is_null() {
                Pointer::Null
            } else {
                Pointer::New
            };
            self.out.record(&Event::Pointer { pointer });
            return None;
        };
        // SAFETY: the library says that there are this many.
        Some(Bytes(
            unsafe { slice::from_raw_parts(start, length as usize) }.to_vec(),
        ))
    }

    pub(super) fn relocation_count(&mut self, dbg: Ref<Dbg>, outputs: [Output; 2]) -> Option<u64> {
        let (mut count, mut version) = (Variable::new(BLANK), Variable::new(BLANK as i32));
        let status = invoke!(
            self,
            dwarf_get_relocation_info_count(
                self.handles.get(dbg).cast(),
                count.pointer(outputs[0]),
                version.pointer(outputs[1])
            )
        );
        let ok = status == c::DW_DLV_OK;
        let (Some(count), Some(version)) = (count.read(ok, self), version.read(ok, self)) else {
            return self.no_result(status);
        };
        self.out.record(&Event::RelocationCount { count, version });
        Some(count)
    }

    pub(super) fn relocations(&mut self, dbg: Ref<Dbg>, outputs: [Output; 4]) -> Option<()> {
        let (mut index, mut link) = (Variable::new(BLANK as i64), Variable::new(BLANK as i64));
        let (mut count, mut start) = (Variable::new(BLANK), Variable::new(ptr::dangling_mut()));
        let status = invoke!(
            self,
            dwarf_get_relocation_info(
                self.handles.get(dbg).cast(),
                index.pointer(outputs[0]),
                link.pointer(outputs[1]),
                count.pointer(outputs[2]),
                start.pointer(outputs[3])
            )
        );
        let ok = status == c::DW_DLV_OK;
        let stored = (
            index.read(ok, self),
            link.read(ok, self),
            count.read(ok, self),
            start.read(ok, self),
        );
        let (Some(index), Some(link), Some(count), Some(start)) = stored else {
            return self.no_result(status);
        };
        if start.is_null() {
            self.breach(Breach::NullPointer);
            return None;
        }
        // SAFETY: the library says that there are this many.
        let entries = unsafe { copy_relocations(start, count as usize) };
        self.keep(dbg, Lasting::Relocations(start, entries.clone()));
        self.out.record(&Event::Relocations {
            index,
            link,
            entries,
        });
        Some(())
    }

    fn no_result<T>(&mut self, status: i32) -> Option<T> {
        let value = status as u64;
        self.out.record(&Event::Returned { value });
        None
    }

    fn keep(&mut self, dbg: Ref<Dbg>, result: Lasting) {
        if let Some(producer) = self.handles.producer(dbg) {
            producer.results.push(result);
        }
    }
}
