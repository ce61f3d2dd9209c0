//! A statement's fields as C arguments.

use std::ffi::c_char;
use std::hint::black_box;
use std::ptr;

use super::Driver;
use crate::dwarf::bindings as c;
use crate::dwarf::{At, Breach, Cfa, Dbg, Die, Expr, Fde, Isa, Op, Output, Ref, Tag, Text};

/// A field that can be passed for a parameter of the type `C`.
pub(super) trait Pass<C> {
    fn pass<'a>(&'a self, driver: &mut Driver<'a, '_>) -> C;
}

impl<'a> Driver<'a, '_> {
    pub(super) fn pass<C>(&mut self, field: &'a impl Pass<C>) -> C {
        field.pass(self)
    }
}

macro_rules! passes {
    ($($field:ty => $parameter:ty: |$value:ident, $driver:pat_param| $body:expr;)*) => {$(
        impl Pass<$parameter> for $field {
            fn pass<'a>(&'a self, $driver: &mut Driver<'a, '_>) -> $parameter {
                let $value = self;
                $body
            }
        }
    )*};
}

passes! {
    u8 => u8: |number, _| *number;
    i32 => i32: |number, _| *number;
    i64 => i64: |number, _| *number;
    u64 => u64: |number, _| *number;
    u64 => i64: |symbol, _| symbol.cast_signed();
    Tag => c::Dwarf_Tag: |tag, _| tag.0;
    At => c::Dwarf_Half: |attr, _| attr.0;
    Op => c::Dwarf_Small: |op, _| op.0;
    Cfa => c::Dwarf_Small: |op, _| op.0;
    Isa => c::Dwarf_ISA: |isa, _| isa.0;
    Ref<Dbg> => c::Dwarf_P_Debug: |dbg, driver| driver.handles.get(*dbg).cast();
    Ref<Die> => c::Dwarf_P_Die: |die, driver| driver.handles.get(*die).cast();
    Ref<Expr> => c::Dwarf_P_Expr: |expr, driver| driver.handles.get(*expr).cast();
    Ref<Fde> => c::Dwarf_P_Fde: |fde, driver| driver.handles.get(*fde).cast();
    Text => *mut c_char: |text, driver| match text {
        Some(text) => driver.loans.lend(text.as_bytes_with_nul()).cast(),
        None => ptr::null_mut(),
    };
}

/// Copies of strings and buffers that last for one call, so that a library that keeps a pointer
/// shows it.
#[derive(Default)]
pub(super) struct Loans<'a>(Vec<(&'a [u8], Vec<u8>)>);

impl<'a> Loans<'a> {
    pub(super) fn lend(&mut self, original: &'a [u8]) -> *mut u8 {
        let mut copy = original.to_vec();
        let pointer = copy.as_mut_ptr();
        self.0.push((original, copy));
        pointer
    }

    /// Spoils and frees the copies, and says whether they were all unchanged.
    pub(super) fn reclaim(&mut self) -> bool {
        let mut intact = true;
        for (original, mut copy) in self.0.drain(..) {
            intact &= original == copy;
            copy.fill(0);
            black_box(copy);
        }
        intact
    }
}

/// An output argument between two guards.
pub(super) struct Variable<T> {
    cells: [T; 3],
    blank: T,
}

impl<T: Copy + PartialEq> Variable<T> {
    /// `blank` is a value that no call stores.
    pub(super) fn new(blank: T) -> Self {
        let cells = [blank; 3];
        Self { cells, blank }
    }

    pub(super) fn pointer(&mut self, output: Output) -> *mut T {
        match output {
            Output::Given => self.cells.as_mut_ptr().wrapping_add(1),
            Output::Null => ptr::null_mut(),
        }
    }

    /// What the call stored, if anything.
    pub(super) fn read(&self, succeeded: bool, driver: &mut Driver<'_, '_>) -> Option<T> {
        let [before, value, after] = self.cells;
        if [before, after] != [self.blank; 2] {
            driver.breach(Breach::WroteOutside);
        }
        let stored = Some(value).filter(|&value| value != self.blank);
        if stored.is_some() && !succeeded {
            driver.breach(Breach::WroteOnFailure);
        }
        stored.filter(|_| succeeded)
    }
}
