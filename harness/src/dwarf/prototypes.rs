//! The C function behind each plain statement, with its arguments in the order of C.

/// Gives the table to a macro. The driver turns it into calls, and the reproducer into C text.
///
/// A plain function has only inputs and then `err`. The groups go by what it returns: a number, an
/// attribute, a new handle, or its first argument.
macro_rules! prototypes {
    ($consumer:ident) => {
        $consumer! {
            numbers {
                ProducerSetIsa: dwarf_producer_set_isa(dbg, isa);
                AddDieToDebug: dwarf_add_die_to_debug(dbg, die);
                AddExprGen: dwarf_add_expr_gen(expr, op, val1, val2);
                AddExprAddr: dwarf_add_expr_addr(expr, address, symbol);
                AddExprAddrB: dwarf_add_expr_addr_b(expr, address, symbol);
                ExprCurrentOffset: dwarf_expr_current_offset(expr);
                AddDirectoryDecl: dwarf_add_directory_decl(dbg, name);
                AddFileDecl: dwarf_add_file_decl(dbg, name, directory, mtime, size);
                LneSetAddress: dwarf_lne_set_address(dbg, address, symbol);
                AddLineEntry: dwarf_add_line_entry(dbg, file, address, line, column, is_stmt, basic_block);
                LneEndSequence: dwarf_lne_end_sequence(dbg, address);
                AddFrameFde: dwarf_add_frame_fde(dbg, fde, die, cie, start, length, symbol);
                AddFrameFdeB: dwarf_add_frame_fde_b(dbg, fde, die, cie, start, length, symbol, end_symbol, end_offset);
                AddArange: dwarf_add_arange(dbg, start, length, symbol);
                AddArangeB: dwarf_add_arange_b(dbg, start, length, symbol, end_symbol, end_offset);
                AddPubname: dwarf_add_pubname(dbg, die, name);
                AddWeakname: dwarf_add_weakname(dbg, die, name);
                AddFuncname: dwarf_add_funcname(dbg, die, name);
                AddTypename: dwarf_add_typename(dbg, die, name);
                AddVarname: dwarf_add_varname(dbg, die, name);
                DefMacro: dwarf_def_macro(dbg, line, name, value);
                UndefMacro: dwarf_undef_macro(dbg, line, name);
                StartMacroFile: dwarf_start_macro_file(dbg, line, file);
                EndMacroFile: dwarf_end_macro_file(dbg);
                VendorExt: dwarf_vendor_ext(dbg, constant, string);
            }
            attributes {
                AtName: dwarf_add_AT_name(die, string);
                AtCompDir: dwarf_add_AT_comp_dir(die, string);
                AtProducer: dwarf_add_AT_producer(die, string);
                AtConstValueString: dwarf_add_AT_const_value_string(die, string);
                AtConstValueSigned: dwarf_add_AT_const_value_signedint(die, value);
                AtConstValueUnsigned: dwarf_add_AT_const_value_unsignedint(die, value);
                AtString: dwarf_add_AT_string(dbg, die, attr, string);
                AtFlag: dwarf_add_AT_flag(dbg, die, attr, flag);
                AtSignedConst: dwarf_add_AT_signed_const(dbg, die, attr, value);
                AtUnsignedConst: dwarf_add_AT_unsigned_const(dbg, die, attr, value);
                AtReference: dwarf_add_AT_reference(dbg, die, attr, target);
                AtTargAddress: dwarf_add_AT_targ_address(dbg, die, attr, value, symbol);
                AtTargAddressB: dwarf_add_AT_targ_address_b(dbg, die, attr, value, symbol);
                AtRefAddress: dwarf_add_AT_ref_address(dbg, die, attr, value, symbol);
                AtDataref: dwarf_add_AT_dataref(dbg, die, attr, value, symbol);
                AtLocationExpr: dwarf_add_AT_location_expr(dbg, die, attr, expr);
            }
            constructors {
                NewDie: die = dwarf_new_die(dbg, tag, parent, child, left, right);
                NewExpr: expr = dwarf_new_expr(dbg);
                NewFde: fde = dwarf_new_fde(dbg);
            }
            chains {
                DieLink: dwarf_die_link(die, parent, child, left, right);
                AddFdeInst: dwarf_add_fde_inst(fde, op, val1, val2);
                FdeCfaOffset: dwarf_fde_cfa_offset(fde, register, offset);
            }
        }
    };
}

pub(super) use prototypes;
