/* Bad arguments and calls that come too late are refused, and change nothing. */

#include "check.h"

static Dwarf_P_Expr expr;
static Dwarf_P_Fde fde;

static void start_with_handles(void)
{
    start(X86 | DW_DLC_SYMBOLIC_RELOCATIONS);
    expr = dwarf_new_expr(dbg, &err);
    fde = dwarf_new_fde(dbg, &err);
    CHECK(dwarf_add_expr_gen(expr, DW_OP_lit0, 0, 0, &err) == 1);
    CHECK(dwarf_add_frame_cie(dbg, NULL, 1, 1, 1, NULL, 0, &err) == 0);
}

static void finish_unchanged(void)
{
    CHECK(dwarf_transform_to_disk_form(dbg, &err) == 4);
    CHECK(headers[0].size == 13 && headers[3].size == 16 && headers[4].size == 0);
    finish();
}

static void refuses_die_with_string(Dwarf_P_Die die, char *text)
{
    REFUSED(NULL, dwarf_add_AT_name(die, text, &err));
    REFUSED(NULL, dwarf_add_AT_comp_dir(die, text, &err));
    REFUSED(NULL, dwarf_add_AT_producer(die, text, &err));
    REFUSED(NULL, dwarf_add_AT_const_value_string(die, text, &err));
}

static void refuses_handles_alone(Dwarf_P_Die die, Dwarf_P_Fde frame)
{
    refuses_die_with_string(die, "a");
    REFUSED(NULL, dwarf_die_link(die, NULL, NULL, NULL, NULL, &err));
    REFUSED(NULL, dwarf_add_AT_const_value_signedint(die, 1, &err));
    REFUSED(NULL, dwarf_add_AT_const_value_unsignedint(die, 1, &err));
    REFUSED(NULL, dwarf_add_fde_inst(frame, 0x3f, 0, 0, &err));
    REFUSED(NULL, dwarf_fde_cfa_offset(frame, 1, 1, &err));
}

static void refuses_names(Dwarf_P_Debug it, Dwarf_P_Die die, char *text)
{
    REFUSED(NULL, dwarf_add_AT_string(it, die, DW_AT_name, text, &err));
    REFUSED(0, dwarf_add_pubname(it, die, text, &err));
    REFUSED(0, dwarf_add_weakname(it, die, text, &err));
    REFUSED(0, dwarf_add_funcname(it, die, text, &err));
    REFUSED(0, dwarf_add_typename(it, die, text, &err));
    REFUSED(0, dwarf_add_varname(it, die, text, &err));
}

static void refuses_producer_with_handles(Dwarf_P_Debug it, Dwarf_P_Die die, Dwarf_P_Fde frame)
{
    refuses_names(it, die, "a");
    REFUSED(NO_COUNT, dwarf_add_die_to_debug(it, die, &err));
    REFUSED(NULL, dwarf_add_AT_flag(it, die, DW_AT_external, 1, &err));
    REFUSED(NULL, dwarf_add_AT_signed_const(it, die, DW_AT_count, 1, &err));
    REFUSED(NULL, dwarf_add_AT_unsigned_const(it, die, DW_AT_count, 1, &err));
    REFUSED(NULL, dwarf_add_AT_reference(it, die, DW_AT_type, root, &err));
    REFUSED(NULL, dwarf_add_AT_targ_address(it, die, DW_AT_low_pc, 1, 1, &err));
    REFUSED(NULL, dwarf_add_AT_targ_address_b(it, die, DW_AT_low_pc, 1, 1, &err));
    REFUSED(NULL, dwarf_add_AT_ref_address(it, die, DW_AT_type, 1, 1, &err));
    REFUSED(NULL, dwarf_add_AT_dataref(it, die, DW_AT_stmt_list, 1, 1, &err));
    REFUSED(NULL, dwarf_add_AT_location_expr(it, die, DW_AT_location, expr, &err));
    REFUSED(NO_COUNT, dwarf_add_frame_fde(it, frame, NULL, 0, 0, 1, 1, &err));
    REFUSED(NO_COUNT, dwarf_add_frame_fde_b(it, frame, NULL, 0, 0, 1, 1, 0, 0, &err));
}

static void refuses_producer_with_string(Dwarf_P_Debug it, char *text)
{
    REFUSED(NO_COUNT, dwarf_add_directory_decl(it, text, &err));
    REFUSED(NO_COUNT, dwarf_add_file_decl(it, text, 0, 0, 0, &err));
    REFUSED(DW_DLV_ERROR, dwarf_def_macro(it, 1, text, "1", &err));
    REFUSED(DW_DLV_ERROR, dwarf_undef_macro(it, 1, text, &err));
    REFUSED(DW_DLV_ERROR, dwarf_vendor_ext(it, 1, text, &err));
}

static void refuses_all_building(Dwarf_P_Debug it)
{
    refuses_producer_with_handles(it, root, fde);
    refuses_producer_with_string(it, "a");
    REFUSED(DW_DLV_ERROR, dwarf_producer_set_isa(it, DW_ISA_ARM, &err));
    REFUSED(NULL, dwarf_new_die(it, DW_TAG_member, root, NULL, NULL, NULL, &err));
    REFUSED(NO_COUNT, dwarf_lne_set_address(it, 0, 1, &err));
    REFUSED(NO_COUNT, dwarf_add_line_entry(it, 1, 0, 1, 0, 1, 0, &err));
    REFUSED(NO_COUNT, dwarf_lne_end_sequence(it, 1, &err));
    REFUSED(NO_COUNT, dwarf_add_frame_cie(it, "", 1, 1, 1, NULL, 0, &err));
    REFUSED(NULL, dwarf_new_fde(it, &err));
    REFUSED(0, dwarf_add_arange(it, 0, 1, 1, &err));
    REFUSED(0, dwarf_add_arange_b(it, 0, 1, 1, 0, 0, &err));
    REFUSED(DW_DLV_ERROR, dwarf_start_macro_file(it, 1, 1, &err));
    REFUSED(DW_DLV_ERROR, dwarf_end_macro_file(it, &err));
}

static void null_handles_and_strings(void)
{
    start_with_handles();
    refuses_all_building(NULL);
    refuses_handles_alone(NULL, NULL);
    refuses_producer_with_handles(dbg, NULL, NULL);
    refuses_die_with_string(root, NULL);
    refuses_names(dbg, root, NULL);
    refuses_producer_with_string(dbg, NULL);
    REFUSED(NULL, dwarf_add_AT_location_expr(dbg, root, DW_AT_location, NULL, &err));
    REFUSED(NULL, dwarf_new_expr(NULL, &err));
    REFUSED(NO_COUNT, dwarf_add_expr_gen(NULL, DW_OP_nop, 0, 0, &err));
    REFUSED(NO_COUNT, dwarf_add_expr_addr(NULL, 0, 1, &err));
    REFUSED(NO_COUNT, dwarf_add_expr_addr_b(NULL, 0, 1, &err));
    REFUSED(NO_COUNT, dwarf_expr_current_offset(NULL, &err));
    REFUSED(DW_DLV_NOCOUNT, dwarf_transform_to_disk_form(NULL, &err));
    REFUSED(NO_COUNT, dwarf_producer_finish(NULL, &err));
    finish_unchanged();
}

static void null_places_for_results(void)
{
    Dwarf_Signed index = 77;
    Dwarf_Unsigned count = 77;
    Dwarf_Relocation_Data entries = NULL;
    int version = 77;
    start_with_handles();
    CHECK(dwarf_transform_to_disk_form(dbg, &err) > 0);
    REFUSED(0, dwarf_expr_into_block(NULL, &count, &err));
    REFUSED(0, dwarf_expr_into_block(expr, NULL, &err));
    for (int null = 0; null < 5; null++) {
#define OR_NULL(position, pointer) (null == (position) ? NULL : (pointer))
        REFUSED(DW_DLV_ERROR, dwarf_get_relocation_info(OR_NULL(0, dbg), OR_NULL(1, &index),
            OR_NULL(2, &index), OR_NULL(3, &count), OR_NULL(4, &entries), &err));
        if (null > 2)
            continue;
        REFUSED(NULL, dwarf_get_section_bytes(OR_NULL(0, dbg), 0, OR_NULL(1, &index),
            OR_NULL(2, &count), &err));
        REFUSED(DW_DLV_ERROR, dwarf_get_relocation_info_count(OR_NULL(0, dbg),
            OR_NULL(1, &count), OR_NULL(2, &version), &err));
    }
    CHECK(index == 77 && count == 77 && version == 77 && !entries);
    CHECK(dwarf_get_section_bytes(dbg, 0, &index, &count, &err) && index == 0);
    finish_unchanged();
}

static void arguments_out_of_range(void)
{
    Dwarf_Unsigned length;
    start_with_handles();
    Dwarf_P_Expr empty = dwarf_new_expr(dbg, &err);
    REFUSED(DW_DLV_ERROR, dwarf_producer_set_isa(dbg, DW_ISA_MAX, &err));
    REFUSED(DW_DLV_ERROR, dwarf_producer_set_isa(dbg, (enum Dwarf_ISA)-1, &err));
    REFUSED(NULL, dwarf_new_die(dbg, DW_TAG_member, root, NULL, root, NULL, &err));
    REFUSED(NO_COUNT, dwarf_add_frame_fde(dbg, fde, NULL, 1, 0, 1, 1, &err));
    REFUSED(NO_COUNT, dwarf_add_frame_cie(dbg, "", 1, 1, 1, &length, UINT64_MAX, &err));
    FAILS(DW_DLE_LOC_EXPR_BAD, NO_COUNT, dwarf_add_expr_gen(empty, 0xff, 0, 0, &err));
    FAILS(DW_DLE_EXPR_LENGTH_BAD, 0, dwarf_expr_into_block(empty, &length, &err));
    FAILS(DW_DLE_EXPR_LENGTH_BAD, NULL, dwarf_add_AT_location_expr(dbg, root, 2, empty, &err));
    FAILS(DW_DLE_FRAME_INSTR_EXEC_ERROR, NULL, dwarf_add_fde_inst(fde, 0x3f, 0, 0, &err));
    finish_unchanged();
}

static void defect_reference_null(void)
{
    start_with_handles();
    REFUSED(NULL, dwarf_add_AT_reference(dbg, root, DW_AT_type, NULL, &err));
    finish_unchanged();
}

static void defect_foreign_handle(void)
{
    start_with_handles();
    Dwarf_P_Debug other = dbg;
    Dwarf_P_Die other_die = root;
    Dwarf_P_Fde other_fde = fde;
    start_with_handles();
    refuses_producer_with_handles(dbg, other_die, other_fde);
    REFUSED(NULL, dwarf_die_link(root, NULL, other_die, NULL, NULL, &err));
    REFUSED(NULL, dwarf_add_AT_location_expr(other, other_die, DW_AT_location, expr, &err));
    finish_unchanged();
    CHECK(dwarf_producer_finish(other, &err) == 1);
}

static int meddle(void)
{
    refuses_all_building(dbg);
    refuses_handles_alone(root, fde);
    REFUSED(DW_DLV_NOCOUNT, dwarf_transform_to_disk_form(dbg, &err));
    REFUSED(NO_COUNT, dwarf_producer_finish(dbg, &err));
    CHECK(dwarf_add_expr_gen(expr, DW_OP_nop, 0, 0, &err) != NO_COUNT);
    return 0;
}

static void defect_call_after_transform(void)
{
    start_with_handles();
    during_callback = meddle;
    CHECK(dwarf_transform_to_disk_form(dbg, &err) > 0);
    refuses_all_building(dbg);
    refuses_handles_alone(root, fde);
    CHECK(dwarf_expr_current_offset(expr, &err) == 1u + announced);
    finish_unchanged();
}

int main(void)
{
    null_handles_and_strings();
    null_places_for_results();
    arguments_out_of_range();
    defect_reference_null();
    defect_foreign_handle();
    defect_call_after_transform();
}
