//! Any library with the producer's C ABI.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;
use std::slice;

use gimli::constants::*;
use lockstep::dwarf::bindings::*;

use super::content::{self, Row, Rule, TEXT, Unit, Value};

/// Gives every section the same index and symbol, which costs the library the same as any others.
extern "C" fn add_section(
    _: *mut c_char,
    _: c_int,
    _: u64,
    _: u64,
    _: u64,
    _: u64,
    symbol: *mut u64,
    _: *mut c_int,
) -> c_int {
    // SAFETY: the library gives a place for the symbol.
    unsafe { symbol.write(content::SECTION) };
    1
}

extern "C" fn refused(error: Dwarf_Error, _: *mut c_void) {
    panic!("the library refused a call with error {}", error.err_error);
}

/// Calls a function of the library, whose errors go to the handler.
macro_rules! call {
    ($library:expr, $function:ident($($argument:expr),*)) => {{
        let library: &Functions = $library;
        // SAFETY: every handle is of a live producer of this library, and every pointer outlives the call.
        unsafe { (library.$function)($($argument,)* null_mut()) }
    }};
}

pub struct CUnit<'a> {
    library: &'a Functions,
    dbg: Dwarf_P_Debug,
    root: Dwarf_P_Die,
    cie: Option<u64>,
}

const NONE: Dwarf_P_Die = null_mut();

impl<'a> CUnit<'a> {
    #[inline]
    pub fn new(library: &'a Functions) -> Self {
        let flags = (DW_DLC_WRITE | DW_DLC_SIZE_64 | DW_DLC_TARGET_LITTLEENDIAN) as u64;
        let dbg = call!(
            library,
            dwarf_producer_init_b(flags, Some(add_section), Some(refused), null_mut())
        );
        call!(library, dwarf_producer_set_isa(dbg, DW_ISA_X86_64));
        let root = call!(
            library,
            dwarf_new_die(dbg, DW_TAG_compile_unit.0.into(), NONE, NONE, NONE, NONE)
        );
        call!(library, dwarf_add_die_to_debug(dbg, root));
        Self {
            library,
            dbg,
            root,
            cie: None,
        }
    }
}

impl Unit for CUnit<'_> {
    type Die = Dwarf_P_Die;
    type File = u64;

    fn root(&self) -> Dwarf_P_Die {
        self.root
    }

    #[inline(always)]
    fn die(
        &mut self,
        tag: DwTag,
        parent: Dwarf_P_Die,
        left: Option<Dwarf_P_Die>,
        _: usize,
    ) -> Dwarf_P_Die {
        let (parent, left) = left.map_or((parent, NONE), |left| (NONE, left));
        call!(
            self.library,
            dwarf_new_die(self.dbg, tag.0.into(), parent, NONE, left, NONE)
        )
    }

    #[inline(always)]
    fn attribute(&mut self, die: Dwarf_P_Die, DwAt(name): DwAt, value: Value<'_, Dwarf_P_Die>) {
        let Self { library, dbg, .. } = *self;
        match value {
            Value::String(text) => call!(
                library,
                dwarf_add_AT_string(dbg, die, name, text.as_ptr().cast_mut())
            ),
            Value::Flag(flag) => call!(library, dwarf_add_AT_flag(dbg, die, name, flag.into())),
            Value::Unsigned(number) => {
                call!(library, dwarf_add_AT_unsigned_const(dbg, die, name, number))
            }
            Value::Signed(number) => {
                call!(library, dwarf_add_AT_signed_const(dbg, die, name, number))
            }
            Value::Address(offset) => call!(
                library,
                dwarf_add_AT_targ_address_b(dbg, die, name, offset, TEXT)
            ),
            Value::Reference(target) => {
                call!(library, dwarf_add_AT_reference(dbg, die, name, target))
            }
            Value::Expression(operations) => {
                let expression = call!(library, dwarf_new_expr(dbg));
                for &(opcode, operand) in operations {
                    match opcode {
                        DW_OP_addr => {
                            call!(library, dwarf_add_expr_addr_b(expression, operand, TEXT))
                        }
                        _ => call!(
                            library,
                            dwarf_add_expr_gen(expression, opcode.0, operand, 0)
                        ),
                    };
                }
                call!(
                    library,
                    dwarf_add_AT_location_expr(dbg, die, name, expression)
                )
            }
        };
    }

    fn file(&mut self, name: &CStr) -> u64 {
        call!(
            self.library,
            dwarf_add_file_decl(self.dbg, name.as_ptr().cast_mut(), 0, 0, 0)
        )
    }

    fn begin_sequence(&mut self, address: u64) {
        call!(self.library, dwarf_lne_set_address(self.dbg, address, TEXT));
    }

    #[inline(always)]
    fn row(
        &mut self,
        file: u64,
        Row {
            address,
            line,
            column,
            is_statement,
        }: Row,
    ) {
        call!(
            self.library,
            dwarf_add_line_entry(
                self.dbg,
                file,
                address,
                line,
                column as i64,
                is_statement.into(),
                0
            )
        );
    }

    fn end_sequence(&mut self, address: u64) {
        call!(self.library, dwarf_lne_end_sequence(self.dbg, address));
    }

    #[inline(always)]
    fn frame(&mut self, start: u64, length: u32, rules: &[Rule]) {
        let Self { library, dbg, .. } = *self;
        let cie = *self.cie.get_or_insert_with(|| {
            let (mut code, factor) = (content::CIE_INSTRUCTIONS, content::DATA_ALIGNMENT as u8);
            let (size, code) = (code.len() as u64, code.as_mut_ptr().cast());
            call!(
                library,
                dwarf_add_frame_cie(
                    dbg,
                    c"".as_ptr().cast_mut(),
                    1,
                    factor,
                    content::RETURN_REGISTER,
                    code,
                    size
                )
            )
        });
        let fde = call!(library, dwarf_new_fde(dbg));
        for &rule in rules {
            let (opcode, first, second) = rule.encoded();
            call!(
                library,
                dwarf_add_fde_inst(fde, opcode.0, first.into(), second.into())
            );
        }
        call!(
            library,
            dwarf_add_frame_fde(dbg, fde, NONE, cie, start, length.into(), TEXT)
        );
    }

    #[inline]
    fn finish(self, mut take: impl FnMut(&[u8])) {
        for _ in 0..call!(self.library, dwarf_transform_to_disk_form(self.dbg)) {
            let (mut index, mut size) = (0, 0);
            let bytes = call!(
                self.library,
                dwarf_get_section_bytes(self.dbg, 0, &mut index, &mut size)
            );
            // SAFETY: the library keeps that many bytes there until the producer is finished.
            take(unsafe { slice::from_raw_parts(bytes.cast(), size as usize) });
        }
        call!(self.library, dwarf_producer_finish(self.dbg));
    }
}
