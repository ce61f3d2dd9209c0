/* Each argument of each building call reaches its place in the output. */

#include "check.h"

static void flags_choose_the_target(void)
{
    announced = 0;
    dbg = dwarf_producer_init_b(DW_DLC_WRITE | DW_DLC_TARGET_BIGENDIAN | DW_DLC_ISA_IA64 |
        DW_DLC_SIZE_64 | DW_DLC_OFFSET_SIZE_64 | 0x100, announce, NULL, NULL, &err);
    CHECK(dwarf_lne_set_address(dbg, 1, 2, &err) == 0);
    HOLDS(".rela.debug_line", 8, "\0\0\0\x02\0\0\0\x26");
    finish();

    /* The relocation types of the default, MIPS, and then of each ISA. */
    const char *types = "\x02\x02\x24\x02\x01\x17\x01\x0a\x01\x01";
    const char *with_addend = "0010110111";
    for (int isa = -1; isa < DW_ISA_MAX; isa++) {
        announced = 0;
        dbg = dwarf_producer_init_b(DW_DLC_WRITE | DW_DLC_TARGET_BIGENDIAN, announce, 0, 0, &err);
        CHECK(isa < 0 || dwarf_producer_set_isa(dbg, isa, &err) == DW_DLV_OK);
        CHECK(dwarf_lne_set_address(dbg, 1, 2, &err) == 0);
        const char *name = with_addend[isa + 1] == '1' ? ".rela.debug_line" : ".rel.debug_line";
        CHECK(holds(name, 7, &types[isa + 1], 1));
        finish();
    }
}

static void links(void)
{
    start(X86);
    Dwarf_P_Die b = dwarf_new_die(dbg, 'b', root, NULL, NULL, NULL, &err);
    Dwarf_P_Die e = dwarf_new_die(dbg, 'e', NULL, NULL, NULL, NULL, &err);
    Dwarf_P_Die d = dwarf_new_die(dbg, 'd', NULL, e, NULL, NULL, &err);
    CHECK(dwarf_die_link(d, NULL, NULL, b, NULL, &err) == d);
    CHECK(dwarf_new_die(dbg, 'c', NULL, NULL, NULL, d, &err));
    HOLDS(".debug_abbrev", 5, "\2b\0\0\0\3c\0\0\0\4d\1\0\0\5e\0\0\0");
    finish();
}

static void many_handles_stay_apart(void)
{
    Dwarf_P_Expr all[2500];
    start(X86);
    for (int i = 0; i < 2500; i++)
        CHECK((void *)(all[i] = dwarf_new_expr(dbg, &err)) != dbg);
    for (unsigned length = 1; length < 3; length++)
        for (int i = 0; i < 2500; i++)
            CHECK(dwarf_add_expr_gen(all[i], DW_OP_nop, 0, 0, &err) == length);
    CHECK((void *)root != dbg);
    finish();
}

static void attributes(void)
{
    start(X86);
    CHECK(dwarf_add_AT_name(root, "n", &err));
    CHECK(dwarf_add_AT_comp_dir(root, "d", &err));
    CHECK(dwarf_add_AT_producer(root, "p", &err));
    CHECK(dwarf_add_AT_const_value_string(root, "", &err));
    CHECK(dwarf_add_AT_string(dbg, root, 0x51, "s", &err));
    CHECK(dwarf_add_AT_const_value_signedint(root, -2, &err));
    CHECK(dwarf_add_AT_const_value_unsignedint(root, 128, &err));
    CHECK(dwarf_add_AT_flag(dbg, root, 0x52, 9, &err));
    CHECK(dwarf_add_AT_flag(dbg, root, 0x53, 0, &err));
    CHECK(dwarf_add_AT_signed_const(dbg, root, 0x54, 128, &err));
    CHECK(dwarf_add_AT_unsigned_const(dbg, root, 0x55, 128, &err));
    CHECK(dwarf_add_AT_reference(dbg, root, 0x56, root, &err));
    CHECK(dwarf_add_AT_targ_address(dbg, root, 0x57, 1, 2, &err));
    CHECK(dwarf_add_AT_targ_address_b(dbg, root, 0x58, 3, 4, &err));
    CHECK(dwarf_add_AT_dataref(dbg, root, 0x59, 5, 6, &err));
    HOLDS(".debug_str", 0, "n\0d\0p\0\0s\0");
    HOLDS(".debug_abbrev", 3, "\x03\x0e\x1b\x0e\x25\x0e\x1c\x0e\x51\x0e\x1c\x0d\x1c\x0f\x52\x0c"
        "\x53\x0c\x54\x05\x55\x0b\x56\x13\x57\x01\x58\x01\x59\x06\0\0");
    HOLDS(".debug_info", 32, "\x7e\x80\1\1\0\x80\0\x80\x0b\0\0\0\1\0\0\0\3\0\0\0\5\0\0\0");
    HOLDS(".rel.debug_info", 48, "\x2c\0\0\0\1\2\0\0\x30\0\0\0\1\4\0\0\x34\0\0\0\1\6\0\0");
    finish();
}

static void expressions(void)
{
    Dwarf_Unsigned length;
    start(X86);
    Dwarf_P_Expr expr = dwarf_new_expr(dbg, &err), other = dwarf_new_expr(dbg, &err);
    CHECK(dwarf_add_expr_gen(expr, DW_OP_bregx, 1, -2, &err) == 3);
    CHECK(dwarf_expr_into_block(expr, &length, &err) && length == 3);
    CHECK(dwarf_add_expr_addr(expr, 4, 5, &err) == 8);
    CHECK(dwarf_add_expr_addr_b(expr, 6, 7, &err) == 13);
    CHECK(dwarf_expr_current_offset(expr, &err) == 13);
    CHECK(dwarf_add_AT_location_expr(dbg, root, DW_AT_location, expr, &err));
    const char *block = (const char *)(uintptr_t)dwarf_expr_into_block(expr, &length, &err);
    /* The block outlasts the growth of other expressions. */
    for (int i = 0; i < 1000; i++)
        dwarf_add_expr_gen(other, DW_OP_nop, 0, 0, &err);
    CHECK(length == 13 && !memcmp(block, "\x92\1\x7e\3\4\0\0\0\3\6\0\0\0", length));
    HOLDS(".rel.debug_info", 8, "\x11\0\0\0\1\5\0\0\x16\0\0\0\1\7\0\0");
    finish();
}

static void lines(void)
{
    start(X86);
    CHECK(dwarf_add_directory_decl(dbg, "d", &err) == 1);
    CHECK(dwarf_add_directory_decl(dbg, "e", &err) == 2);
    CHECK(dwarf_add_file_decl(dbg, "f", 1, 2, 3, &err) == 1);
    CHECK(dwarf_add_file_decl(dbg, "g", 0, 0, 0, &err) == 2);
    CHECK(dwarf_lne_set_address(dbg, 4, 5, &err) == 0);
    CHECK(dwarf_add_line_entry(dbg, 2, 5, 3, -1, 0, 256, &err) == 0);
    CHECK(dwarf_add_line_entry(dbg, 2, 5, 4, -1, 256, 0, &err) == 0);
    CHECK(dwarf_lne_end_sequence(dbg, 9, &err) == 0);
    HOLDS(".debug_line", 24, "d\0e\0\0f\0\1\2\3g\0\0\0\0\0\0\5\2\4\0\0\0"
        "\4\2\5\xff\xff\xff\xff\xff\xff\xff\xff\xff\1\6\7\x1f\6\x10\2\4\0\1\1");
    HOLDS(".rel.debug_line", 4, "\1\5\0\0");
    finish();
}

static void frames_and_ranges(void)
{
    start(X86);
    CHECK(dwarf_add_frame_cie(dbg, NULL, 1, 1, 1, NULL, 99, &err) == 0);
    CHECK(dwarf_add_frame_cie(dbg, "a", 2, 0xfc, 3, "\x0a\x0b", 2, &err) == 1);
    Dwarf_P_Fde first = dwarf_new_fde(dbg, &err), second = dwarf_new_fde(dbg, &err);
    CHECK(dwarf_add_fde_inst(second, DW_CFA_def_cfa, 4, 5, &err) == second);
    CHECK(dwarf_add_frame_fde(dbg, first, root, 1, 6, 7, 8, &err) == 0);
    CHECK(dwarf_add_frame_fde_b(dbg, second, NULL, 0, 1, 2, 3, 0, 99, &err) == 1);
    CHECK(dwarf_add_arange(dbg, 1, 2, 3, &err) == 1);
    CHECK(dwarf_add_arange_b(dbg, 4, 5, 6, 0, 99, &err) == 1);
    HOLDS(".debug_frame", 25, "a\0\2\x7c\3\x0a\x0b\x0c\0\0\0\x10\0\0\0\6\0\0\0\7\0\0\0"
        "\x10\0\0\0\0\0\0\0\1\0\0\0\2\0\0\0\x0c\4\5\0");
    HOLDS(".rel.debug_frame", 12, "\1\x08");
    HOLDS(".rel.debug_frame", 28, "\1\3");
    HOLDS(".debug_aranges", 16, "\1\0\0\0\2\0\0\0\4\0\0\0\5\0\0\0");
    HOLDS(".rel.debug_aranges", 12, "\1\3\0\0\x18\0\0\0\1\6");
    finish();
}

static void names_and_macros(void)
{
    start(X86);
    CHECK(dwarf_add_pubname(dbg, root, "p", &err) == 1);
    CHECK(dwarf_add_weakname(dbg, root, "w", &err) == 1);
    CHECK(dwarf_add_funcname(dbg, root, "f", &err) == 1);
    CHECK(dwarf_add_typename(dbg, root, "t", &err) == 1);
    CHECK(dwarf_add_varname(dbg, root, "v", &err) == 1);
    CHECK(dwarf_start_macro_file(dbg, 1, 2, &err) == DW_DLV_OK);
    CHECK(dwarf_def_macro(dbg, 3, "A", "b", &err) == DW_DLV_OK);
    CHECK(dwarf_def_macro(dbg, 4, "B", NULL, &err) == DW_DLV_OK);
    CHECK(dwarf_undef_macro(dbg, 5, "A", &err) == DW_DLV_OK);
    CHECK(dwarf_vendor_ext(dbg, 6, "v", &err) == DW_DLV_OK);
    CHECK(dwarf_end_macro_file(dbg, &err) == DW_DLV_OK);
    HOLDS(".debug_pubnames", 18, "p");
    HOLDS(".debug_weaknames", 18, "w");
    HOLDS(".debug_funcnames", 18, "f");
    HOLDS(".debug_typenames", 18, "t");
    HOLDS(".debug_varnames", 18, "v");
    HOLDS(".debug_macinfo", 0, "\3\1\2\1\3A b\0\1\4B\0\2\5A\0\xff\6v\0\4\0");
    finish();
}

int main(void)
{
    flags_choose_the_target();
    links();
    many_handles_stay_apart();
    attributes();
    expressions();
    lines();
    frames_and_ranges();
    names_and_macros();
}
