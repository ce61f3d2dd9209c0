/* Faults for the producer. */

#include <libdwarf.h>

#include "planted.h"

enum { OP_CONST2S = 0x0b, OP_BREGX = 0x92, CFA_DEF_CFA = 0x0c, CFA_RESTORE_STATE = 0x0b };

/* What the faults that need a sequence of calls remember, since the last producer was made. */
static struct history {
    int files, pubnames, resets, open_macro_files, ended_sequence;
} seen;

/* Stands for an encoder that several calls share. */
static Dwarf_Unsigned uleb(Dwarf_Unsigned value)
{
    return PLANTED(shared_uleb_cut_to_32_bits) ? (uint32_t)value : value;
}

Dwarf_P_Debug dwarf_producer_init(Dwarf_Unsigned flags, Dwarf_Callback_Func callback,
                                  Dwarf_Handler handler, Dwarf_Ptr errarg, Dwarf_Error *error)
{
    seen = (struct history){0};
    return REAL(dwarf_producer_init)(flags, callback, handler, errarg, error);
}

Dwarf_P_Debug dwarf_producer_init_b(Dwarf_Unsigned flags, Dwarf_Callback_Func_b callback,
                                    Dwarf_Handler handler, Dwarf_Ptr errarg, Dwarf_Error *error)
{
    seen = (struct history){0};
    return REAL(dwarf_producer_init_b)(flags, callback, handler, errarg, error);
}

int dwarf_producer_set_isa(Dwarf_P_Debug dbg, enum Dwarf_ISA isa, Dwarf_Error *error)
{
    if (PLANTED(sparc_relocations_for_powerpc) && isa == DW_ISA_PPC)
        isa = DW_ISA_SPARC;
    return REAL(dwarf_producer_set_isa)(dbg, isa, error);
}

Dwarf_P_Die dwarf_new_die(Dwarf_P_Debug dbg, Dwarf_Tag tag, Dwarf_P_Die parent, Dwarf_P_Die child,
                          Dwarf_P_Die left, Dwarf_P_Die right, Dwarf_Error *error)
{
    if (PLANTED(tag_cut_to_14_bits) && tag <= 0xffff)
        tag &= 0x3fff;
    if (PLANTED(left_sibling_taken_for_right) && !right) {
        right = left;
        left = NULL;
    }
    return REAL(dwarf_new_die)(dbg, tag, parent, child, left, right, error);
}

Dwarf_P_Attribute dwarf_add_AT_name(Dwarf_P_Die die, char *name, Dwarf_Error *error)
{
    if (PLANTED(crash_on_a_long_name) && name && strlen(name) > 127)
        abort();
    return REAL(dwarf_add_AT_name)(die, name, error);
}

Dwarf_P_Attribute dwarf_add_AT_unsigned_const(Dwarf_P_Debug dbg, Dwarf_P_Die die, Dwarf_Half attr,
                                              Dwarf_Unsigned value, Dwarf_Error *error)
{
    if (PLANTED(constant_cut_to_32_bits))
        value = (uint32_t)value;
    if (PLANTED(largest_data2_off_by_one) && value == 0xffff)
        value--;
    return REAL(dwarf_add_AT_unsigned_const)(dbg, die, attr, value, error);
}

Dwarf_P_Attribute dwarf_add_AT_signed_const(Dwarf_P_Debug dbg, Dwarf_P_Die die, Dwarf_Half attr,
                                            Dwarf_Signed value, Dwarf_Error *error)
{
    if (PLANTED(smallest_data1_off_by_one) && value == -128)
        value++;
    return REAL(dwarf_add_AT_signed_const)(dbg, die, attr, value, error);
}

Dwarf_P_Attribute dwarf_add_AT_const_value_signedint(Dwarf_P_Die die, Dwarf_Signed value,
                                                     Dwarf_Error *error)
{
    if (PLANTED(sleb_edge_changes_sign) && value == 8192)
        value = -value;
    return REAL(dwarf_add_AT_const_value_signedint)(die, value, error);
}

Dwarf_P_Attribute dwarf_add_AT_flag(Dwarf_P_Debug dbg, Dwarf_P_Die die, Dwarf_Half attr,
                                    Dwarf_Small flag, Dwarf_Error *error)
{
    if (PLANTED(flag_keeps_only_its_low_bit))
        flag &= 1;
    Dwarf_P_Attribute added = REAL(dwarf_add_AT_flag)(dbg, die, attr, flag, error);
    if (PLANTED(wrong_error_code) && !die && error)
        error->err_error = DW_DLE_MEMORY;
    return added;
}

Dwarf_P_Attribute dwarf_add_AT_ref_address(Dwarf_P_Debug dbg, Dwarf_P_Die die, Dwarf_Half attr,
                                           Dwarf_Unsigned value, Dwarf_Unsigned symbol,
                                           Dwarf_Error *error)
{
    if (PLANTED(symbol_cut_to_16_bits))
        symbol = (uint16_t)symbol;
    return REAL(dwarf_add_AT_ref_address)(dbg, die, attr, value, symbol, error);
}

Dwarf_Unsigned dwarf_add_expr_gen(Dwarf_P_Expr expr, Dwarf_Small op, Dwarf_Unsigned val1,
                                  Dwarf_Unsigned val2, Dwarf_Error *error)
{
    if (PLANTED(second_operand_cut_to_32_bits) && op == OP_BREGX)
        val2 = (Dwarf_Unsigned)(int32_t)val2;
    if (PLANTED(const2s_loses_its_sign) && op == OP_CONST2S && (int64_t)val1 < 0)
        val1 &= 0x7fff;
    return REAL(dwarf_add_expr_gen)(expr, op, val1, val2, error);
}

Dwarf_Unsigned dwarf_add_file_decl(Dwarf_P_Debug dbg, char *name, Dwarf_Unsigned directory,
                                   Dwarf_Unsigned mtime, Dwarf_Unsigned size, Dwarf_Error *error)
{
    if (PLANTED(third_file_loses_its_size) && ++seen.files == 3)
        size = 0;
    return REAL(dwarf_add_file_decl)(dbg, name, directory, uleb(mtime), uleb(size), error);
}

Dwarf_Unsigned dwarf_add_line_entry(Dwarf_P_Debug dbg, Dwarf_Unsigned file, Dwarf_Addr address,
                                    Dwarf_Unsigned line, Dwarf_Signed column, Dwarf_Bool is_stmt,
                                    Dwarf_Bool basic_block, Dwarf_Error *error)
{
    if (PLANTED(column_128_off_by_one) && column == 128)
        column--;
    if (PLANTED(basic_block_lost_after_a_sequence) && seen.ended_sequence)
        basic_block = 0;
    return REAL(dwarf_add_line_entry)(dbg, file, address, line, column, is_stmt, basic_block, error);
}

Dwarf_Unsigned dwarf_lne_end_sequence(Dwarf_P_Debug dbg, Dwarf_Addr address, Dwarf_Error *error)
{
    seen.ended_sequence = 1;
    return REAL(dwarf_lne_end_sequence)(dbg, address, error);
}

Dwarf_Unsigned dwarf_add_frame_cie(Dwarf_P_Debug dbg, char *augmentation, Dwarf_Small code_align,
                                   Dwarf_Small data_align, Dwarf_Small return_register,
                                   Dwarf_Ptr instructions, Dwarf_Unsigned length, Dwarf_Error *error)
{
    if (PLANTED(return_register_cut_to_7_bits))
        return_register &= 0x7f;
    return REAL(dwarf_add_frame_cie)(dbg, augmentation, code_align, data_align, return_register,
                                     instructions, length, error);
}

Dwarf_P_Fde dwarf_add_fde_inst(Dwarf_P_Fde fde, Dwarf_Small op, Dwarf_Unsigned val1,
                               Dwarf_Unsigned val2, Dwarf_Error *error)
{
    if (PLANTED(uleb_edge_off_by_one) && op == CFA_DEF_CFA && val2 == 16384)
        val2--;
    if (PLANTED(restore_state_dropped) && fde && op == CFA_RESTORE_STATE)
        return fde;
    return REAL(dwarf_add_fde_inst)(fde, op, val1, val2, error);
}

Dwarf_P_Fde dwarf_fde_cfa_offset(Dwarf_P_Fde fde, Dwarf_Unsigned reg, Dwarf_Signed offset,
                                 Dwarf_Error *error)
{
    if (PLANTED(register_63_taken_for_62) && reg == 63)
        reg--;
    return REAL(dwarf_fde_cfa_offset)(fde, reg, offset, error);
}

Dwarf_Unsigned dwarf_add_arange(Dwarf_P_Debug dbg, Dwarf_Addr start, Dwarf_Unsigned length,
                                Dwarf_Signed symbol, Dwarf_Error *error)
{
    if (PLANTED(range_length_cut_to_32_bits))
        length = (uint32_t)length;
    return REAL(dwarf_add_arange)(dbg, start, length, symbol, error);
}

Dwarf_Unsigned dwarf_add_pubname(Dwarf_P_Debug dbg, Dwarf_P_Die die, char *name, Dwarf_Error *error)
{
    if (PLANTED(third_public_name_made_weak) && ++seen.pubnames == 3)
        return dwarf_add_weakname(dbg, die, name, error);
    return REAL(dwarf_add_pubname)(dbg, die, name, error);
}

Dwarf_Unsigned dwarf_add_typename(Dwarf_P_Debug dbg, Dwarf_P_Die die, char *name, Dwarf_Error *error)
{
    if (PLANTED(empty_type_name_dropped) && dbg && die && name && !*name)
        return 1;
    return REAL(dwarf_add_typename)(dbg, die, name, error);
}

int dwarf_def_macro(Dwarf_P_Debug dbg, Dwarf_Unsigned line, char *name, char *value,
                    Dwarf_Error *error)
{
    if (PLANTED(empty_macro_value_taken_for_none) && value && !*value)
        value = NULL;
    return REAL(dwarf_def_macro)(dbg, uleb(line), name, value, error);
}

int dwarf_start_macro_file(Dwarf_P_Debug dbg, Dwarf_Unsigned line, Dwarf_Unsigned file,
                           Dwarf_Error *error)
{
    if (PLANTED(hang_on_a_third_macro_file) && ++seen.open_macro_files == 3)
        hang();
    return REAL(dwarf_start_macro_file)(dbg, uleb(line), uleb(file), error);
}

void dwarf_reset_section_bytes(Dwarf_P_Debug dbg)
{
    if (!(PLANTED(second_reset_ignored) && ++seen.resets == 2))
        REAL(dwarf_reset_section_bytes)(dbg);
}

int dwarf_get_relocation_info(Dwarf_P_Debug dbg, Dwarf_Signed *index, Dwarf_Signed *link,
                              Dwarf_Unsigned *count, Dwarf_Relocation_Data *entries,
                              Dwarf_Error *error)
{
    int status = REAL(dwarf_get_relocation_info)(dbg, index, link, count, entries, error);
    if (PLANTED(wide_relocation_called_narrow) && status == DW_DLV_OK && *count > 0)
        (*entries)[*count - 1].drd_length = 4;
    return status;
}
