//! The statements of a producer scenario.

use std::ffi::CString;

use super::{At, Cfa, ErrorCode, Flags, Handler, Isa, Op, Output, Tag};
use crate::text::{Bytes, Handle, Kind};

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident = $name:literal,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $kind {}

        impl Kind for $kind {
            const NAME: &'static str = $name;
        }
    )*};
}

kinds! {
    /// A producer.
    Dbg = "dbg",
    /// A debugging information entry.
    Die = "die",
    /// A location expression.
    Expr = "expr",
    /// A frame description entry.
    Fde = "fde",
}

/// A handle as an argument. It is passed as null if it is written so, if the call that was to make
/// it failed, or if its producer has been finished.
pub type Ref<K> = Option<Handle<K>>;
/// A string as an argument, which may be null.
pub type Text = Option<CString>;

/// The symbol that the callback stores for the first section, unless it is told another.
const FIRST_SECTION_SYMBOL: u64 = 101;

/// What the callback returns for the `nth` section, counted from 0, given a transform's `indices`.
pub fn section_index(indices: &[i32], nth: usize) -> i32 {
    indices.get(nth).copied().unwrap_or(nth as i32 + 1)
}

/// What the callback stores for the `nth` section, counted from 0, given a transform's `symbols`.
pub fn section_symbol(symbols: &[Option<u64>], nth: usize) -> Option<u64> {
    let usual = Some(FIRST_SECTION_SYMBOL + nth as u64);
    symbols.get(nth).copied().unwrap_or(usual)
}

crate::statements! {
    /// A call of the C function whose name is `dwarf_` and the keyword.
    ///
    /// Any handle or string may be `null`. A handle is also null if the call that was to make it
    /// failed, or once its producer is finished. Tags, attributes, opcodes and ISAs are numbers or
    /// C names, whose prefix may be left out.
    pub enum Call {
        /// Makes a producer, which is finished at the end of the scenario if it is still live.
        /// `flags` is a list such as `[WRITE SIZE_64 TARGET_BIGENDIAN SYMBOLIC_RELOCATIONS]`; the
        /// default, `[WRITE]`, means 32-bit MIPS with ELF relocations. `handler` is one of two
        /// error handlers, `a` and `b`, and `errarg` a number to be passed to it.
        /// `callback=false` passes a null section callback.
        ProducerInit = "producer_init" ()
            [flags: Flags = Flags::WRITE, handler: Option<Handler>, errarg: u64, callback: bool = true]
            -> dbg: Handle<Dbg>,
        /// As `producer_init`, with a callback that stores 64-bit symbols in place of an `int`.
        ProducerInitB = "producer_init_b" ()
            [flags: Flags = Flags::WRITE, handler: Option<Handler>, errarg: u64, callback: bool = true]
            -> dbg: Handle<Dbg>,
        /// Sets the instruction set, such as `DW_ISA_X86_64`.
        ProducerSetIsa = "producer_set_isa" (dbg: Ref<Dbg>, isa: Isa),
        /// Frees a producer and all its handles.
        ProducerFinish = "producer_finish" (dbg: Ref<Dbg>),
        /// Makes the sections and then, unless `read=false`, reads as many as the call counted and
        /// every array of symbolic relocations. The section callback returns 1, 2, 3... and stores
        /// the symbols 101, 102, 103... The lists `indices` and `symbols` replace the first of
        /// these: a negative index fails the transform, and a `null` symbol stores nothing.
        /// With `reenter=true` each callback calls `new_die`, which is too late by then.
        /// `finish=false` leaves the producer unfinished at the end of the scenario.
        Transform = "transform_to_disk_form" (dbg: Ref<Dbg>)
            [read: bool = true, indices: Vec<i32>, symbols: Vec<Option<u64>>, reenter: bool, finish: bool = true],
        /// Reads the next section. `index=null` and `length=null` pass null output pointers.
        GetSectionBytes = "get_section_bytes" (dbg: Ref<Dbg>) [ignored: i64, index: Output, length: Output],
        /// Goes back to the first section and the first array of relocations.
        ResetSectionBytes = "reset_section_bytes" (dbg: Ref<Dbg>),
        /// Counts the arrays of symbolic relocations. Each output pointer may be `null`.
        GetRelocationInfoCount = "get_relocation_info_count" (dbg: Ref<Dbg>) [count: Output, version: Output],
        /// Reads the next array of symbolic relocations. Each output pointer may be `null`.
        GetRelocationInfo = "get_relocation_info" (dbg: Ref<Dbg>)
            [index: Output, link: Output, count: Output, entries: Output],

        /// Makes a DIE, and links it to at most one other.
        NewDie = "new_die" (dbg: Ref<Dbg>, tag: Tag)
            [parent: Ref<Die>, child: Ref<Die>, left: Ref<Die>, right: Ref<Die>] -> die: Handle<Die>,
        /// Links a DIE to at most one other. A DIE moves with the siblings on its right.
        DieLink = "die_link" (die: Ref<Die>) [parent: Ref<Die>, child: Ref<Die>, left: Ref<Die>, right: Ref<Die>],
        /// Makes the DIE the root of the unit.
        AddDieToDebug = "add_die_to_debug" (dbg: Ref<Dbg>, die: Ref<Die>),

        /// Adds `DW_AT_name`.
        AtName = "add_AT_name" (die: Ref<Die>, string: Text),
        /// Adds `DW_AT_comp_dir`.
        AtCompDir = "add_AT_comp_dir" (die: Ref<Die>, string: Text),
        /// Adds `DW_AT_producer`.
        AtProducer = "add_AT_producer" (die: Ref<Die>, string: Text),
        /// Adds `DW_AT_const_value` as a string.
        AtConstValueString = "add_AT_const_value_string" (die: Ref<Die>, string: Text),
        /// Adds `DW_AT_const_value` in the form `sdata`.
        AtConstValueSigned = "add_AT_const_value_signedint" (die: Ref<Die>, value: i64),
        /// Adds `DW_AT_const_value` in the form `udata`.
        AtConstValueUnsigned = "add_AT_const_value_unsignedint" (die: Ref<Die>, value: u64),
        /// Adds a string.
        AtString = "add_AT_string" (dbg: Ref<Dbg>, die: Ref<Die>, attr: At, string: Text),
        /// Adds a flag, which is set if the byte is not 0.
        AtFlag = "add_AT_flag" (dbg: Ref<Dbg>, die: Ref<Die>, attr: At, flag: u8),
        /// Adds a signed number in the smallest of the forms `data1` to `data8`.
        AtSignedConst = "add_AT_signed_const" (dbg: Ref<Dbg>, die: Ref<Die>, attr: At, value: i64),
        /// Adds an unsigned number in the smallest of the forms `data1` to `data8`.
        AtUnsignedConst = "add_AT_unsigned_const" (dbg: Ref<Dbg>, die: Ref<Die>, attr: At, value: u64),
        /// Adds a reference to another DIE.
        AtReference = "add_AT_reference" (dbg: Ref<Dbg>, die: Ref<Die>, attr: At, target: Ref<Die>),
        /// Adds an address, which is relocated unless `symbol` is 0.
        AtTargAddress = "add_AT_targ_address" (dbg: Ref<Dbg>, die: Ref<Die>, attr: At, value: u64) [symbol: u64],
        /// As `add_AT_targ_address`; in C the symbol is unsigned.
        AtTargAddressB = "add_AT_targ_address_b" (dbg: Ref<Dbg>, die: Ref<Die>, attr: At, value: u64) [symbol: u64],
        /// Adds a number in the form `ref_addr`, which is relocated unless `symbol` is 0.
        AtRefAddress = "add_AT_ref_address" (dbg: Ref<Dbg>, die: Ref<Die>, attr: At, value: u64) [symbol: u64],
        /// Adds data of the size of an address, which is relocated unless `symbol` is 0.
        AtDataref = "add_AT_dataref" (dbg: Ref<Dbg>, die: Ref<Die>, attr: At, value: u64) [symbol: u64],
        /// Adds a block that holds the expression as it is now.
        AtLocationExpr = "add_AT_location_expr" (dbg: Ref<Dbg>, die: Ref<Die>, attr: At, expr: Ref<Expr>),

        /// Makes an empty expression.
        NewExpr = "new_expr" (dbg: Ref<Dbg>) -> expr: Handle<Expr>,
        /// Appends an operation, such as `DW_OP_fbreg val1=-8`.
        AddExprGen = "add_expr_gen" (expr: Ref<Expr>, op: Op) [val1: u64, val2: u64],
        /// Appends `DW_OP_addr`, which is relocated unless `symbol` is 0.
        AddExprAddr = "add_expr_addr" (expr: Ref<Expr>, address: u64) [symbol: u64],
        /// As `add_expr_addr`; in C the symbol is unsigned.
        AddExprAddrB = "add_expr_addr_b" (expr: Ref<Expr>, address: u64) [symbol: u64],
        /// Asks for an expression's length.
        ExprCurrentOffset = "expr_current_offset" (expr: Ref<Expr>),
        /// Reads an expression's bytes. `length=null` passes a null output pointer.
        ExprIntoBlock = "expr_into_block" (expr: Ref<Expr>) [length: Output],

        /// Declares a directory. The first is number 1.
        AddDirectoryDecl = "add_directory_decl" (dbg: Ref<Dbg>, name: Text),
        /// Declares a file. The first is number 1.
        AddFileDecl = "add_file_decl" (dbg: Ref<Dbg>, name: Text) [directory: u64, mtime: u64, size: u64],
        /// Sets the address of the line program, relocated against `symbol`.
        LneSetAddress = "lne_set_address" (dbg: Ref<Dbg>, address: u64) [symbol: u64 = 1],
        /// Adds a row to the line table. `is_stmt` and `basic_block` are C truth values.
        AddLineEntry = "add_line_entry" (dbg: Ref<Dbg>, address: u64, line: u64)
            [file: u64 = 1, column: i64, is_stmt: i32 = 1, basic_block: i32],
        /// Ends a sequence of rows.
        LneEndSequence = "lne_end_sequence" (dbg: Ref<Dbg>, address: u64),

        /// Adds a CIE. The first is number 0. `instructions` are bytes such as `[0c 07 08]`; when
        /// they are null, `stray_length` is passed as their length.
        AddFrameCie = "add_frame_cie" (dbg: Ref<Dbg>, code_align: u8, data_align: i8, return_register: u8)
            [augmentation: Text, instructions: Option<Bytes>, stray_length: u64],
        /// Makes an empty FDE.
        NewFde = "new_fde" (dbg: Ref<Dbg>) -> fde: Handle<Fde>,
        /// Appends an instruction. An operand in the opcode is written as in `DW_CFA_advance_loc+4`.
        AddFdeInst = "add_fde_inst" (fde: Ref<Fde>, op: Cfa) [val1: u64, val2: u64],
        /// Appends the rule that a register is saved at a factored offset from the CFA.
        FdeCfaOffset = "fde_cfa_offset" (fde: Ref<Fde>, register: u64, offset: i64),
        /// Adds an FDE to the section, under the CIE with the number `cie`.
        AddFrameFde = "add_frame_fde" (dbg: Ref<Dbg>, fde: Ref<Fde>, start: u64, length: u64)
            [cie: u64, symbol: u64 = 1, die: Ref<Die>],
        /// As `add_frame_fde`. With an `end_symbol`, the range ends at `end_offset` from that.
        AddFrameFdeB = "add_frame_fde_b" (dbg: Ref<Dbg>, fde: Ref<Fde>, start: u64, length: u64)
            [cie: u64, symbol: u64 = 1, die: Ref<Die>, end_symbol: u64, end_offset: u64],

        /// Adds a range of addresses to the unit.
        AddArange = "add_arange" (dbg: Ref<Dbg>, start: u64, length: u64) [symbol: u64 = 1],
        /// As `add_arange`. With an `end_symbol`, the range ends at `end_offset` from that.
        AddArangeB = "add_arange_b" (dbg: Ref<Dbg>, start: u64, length: u64)
            [symbol: u64 = 1, end_symbol: u64, end_offset: u64],
        /// Names a DIE in `.debug_pubnames`.
        AddPubname = "add_pubname" (dbg: Ref<Dbg>, die: Ref<Die>, name: Text),
        /// Names a DIE in `.debug_weaknames`.
        AddWeakname = "add_weakname" (dbg: Ref<Dbg>, die: Ref<Die>, name: Text),
        /// Names a DIE in `.debug_funcnames`.
        AddFuncname = "add_funcname" (dbg: Ref<Dbg>, die: Ref<Die>, name: Text),
        /// Names a DIE in `.debug_typenames`.
        AddTypename = "add_typename" (dbg: Ref<Dbg>, die: Ref<Die>, name: Text),
        /// Names a DIE in `.debug_varnames`.
        AddVarname = "add_varname" (dbg: Ref<Dbg>, die: Ref<Die>, name: Text),

        /// Records a `#define`, which need not have a value.
        DefMacro = "def_macro" (dbg: Ref<Dbg>, line: u64, name: Text) [value: Text],
        /// Records an `#undef`.
        UndefMacro = "undef_macro" (dbg: Ref<Dbg>, line: u64, name: Text),
        /// Records the start of an included file.
        StartMacroFile = "start_macro_file" (dbg: Ref<Dbg>, line: u64, file: u64),
        /// Records the end of an included file.
        EndMacroFile = "end_macro_file" (dbg: Ref<Dbg>),
        /// Records a vendor's entry among the macros.
        VendorExt = "vendor_ext" (dbg: Ref<Dbg>, constant: u64, string: Text),

        /// Asks for the message of an error with these fields. A `null` code passes no error.
        Errmsg = "errmsg_" (code: Option<ErrorCode>) [function: CString = c"f".into(), line: i32],
        /// Sets the error handler to `a`, `b` or `null`: a producer's, or with `null` the global one.
        Seterrhand = "seterrhand" (dbg: Ref<Dbg>, handler: Option<Handler>),
        /// Sets the handler's argument to a number: a producer's, or with `null` the global one.
        Seterrarg = "seterrarg" (dbg: Ref<Dbg>, errarg: u64),
        /// Calls nothing. After `pass_err null` every call gets a null `err`, so that errors go to
        /// the handlers, until `pass_err given`.
        PassErr = "pass_err" (err: Output),
    }
}
