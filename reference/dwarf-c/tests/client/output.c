/* The transform, its callback and its cursors. */

#include "check.h"

static Dwarf_Signed section, applies_to;
static Dwarf_Unsigned count;
static Dwarf_Relocation_Data entries;
static int version;

static void no_section_is_left(void)
{
    FAILS(DW_DLE_NO_ENTRY, NULL, dwarf_get_section_bytes(dbg, 0, &section, &count, &err));
}

static void no_array_is_left(void)
{
    FAILS(DW_DLE_NO_ENTRY, DW_DLV_NO_ENTRY,
        dwarf_get_relocation_info(dbg, &section, &applies_to, &count, &entries, &err));
}

static void next_array(void)
{
    CHECK(dwarf_get_relocation_info(dbg, &section, &applies_to, &count, &entries, &err) == 0);
}

static void all_four_sections_are_left(void)
{
    for (int i = 0; i < 4; i++) {
        char *bytes = dwarf_get_section_bytes(dbg, 99, &section, &count, &err);
        CHECK(bytes && section == i && count == (Dwarf_Unsigned)headers[i].size);
        memset(bytes, 0, count);
    }
    no_section_is_left();
}

static void defect_transform_twice(void)
{
    start(X86_64);
    no_section_is_left();
    for (int round = 0; round < 2; round++) {
        CHECK(dwarf_transform_to_disk_form(dbg, &err) == 4 && announced == 4);
        all_four_sections_are_left();
    }
    dwarf_reset_section_bytes(dbg);
    all_four_sections_are_left();
    CHECK(headers[0].type == 1 && headers[1].type == 4 && headers[3].size == 0);
    no_array_is_left();
    FAILS(DW_DLE_NO_ENTRY, DW_DLV_NO_ENTRY,
        dwarf_get_relocation_info_count(dbg, &count, &version, &err));
    finish();
}

static int is_entry(int position, int type, Dwarf_Unsigned offset, Dwarf_Unsigned symbol)
{
    return entries[position].drd_type == type && entries[position].drd_length == 8 &&
        entries[position].drd_offset == offset && entries[position].drd_symbol_index == symbol;
}

static void defect_length_pair_abort(void)
{
    start(X86_64 | DW_DLC_SYMBOLIC_RELOCATIONS);
    CHECK(dwarf_add_arange_b(dbg, 0x10, 99, UINT64_MAX, 6, 0x30, &err));
    CHECK(dwarf_get_relocation_info_count(dbg, &count, &version, &err) == DW_DLV_OK && count == 0);
    no_array_is_left();
    CHECK(dwarf_transform_to_disk_form(dbg, &err) == 4 && announced == 6 && headers[4].info == 3);
    CHECK(dwarf_get_relocation_info_count(dbg, &count, &version, &err) == DW_DLV_OK);
    CHECK(count == 2 && version == DWARF_DRD_BUFFER_VERSION);
    for (int round = 0; round < 2; round++) {
        next_array();
        CHECK(section == 1 && applies_to == 0 && count == 1 && entries->drd_symbol_index == 0x12);
        next_array();
        CHECK(section == 4 && applies_to == 3 && count == 4 && entries->drd_length == 4);
        CHECK(is_entry(1, dwarf_drt_data_reloc, 16, UINT64_MAX));
        CHECK(is_entry(2, dwarf_drt_first_of_length_pair, 24, UINT64_MAX));
        CHECK(is_entry(3, dwarf_drt_second_of_length_pair, 24, 6));
        no_array_is_left();
        dwarf_reset_section_bytes(dbg);
    }
    HOLDS(".debug_aranges", 24, "\x20\0");
    finish();
}

static int announce_narrow(char *name, int size, Dwarf_Unsigned type, Dwarf_Unsigned flags,
    Dwarf_Unsigned link, Dwarf_Unsigned info, int *symbol, int *error)
{
    Dwarf_Unsigned wide = *symbol;
    *symbol = -2;
    return announce(name, size, type, flags, link, info, &wide, error);
}

static void a_narrow_symbol_is_sign_extended(void)
{
    announced = 0;
    dbg = dwarf_producer_init(X86 | DW_DLC_SYMBOLIC_RELOCATIONS, announce_narrow, NULL, NULL, &err);
    root = dwarf_new_die(dbg, DW_TAG_compile_unit, NULL, NULL, NULL, NULL, &err);
    CHECK(dwarf_add_AT_ref_address(dbg, root, DW_AT_type, 0, 1, &err));
    CHECK(dwarf_add_die_to_debug(dbg, root, &err) == 0);
    CHECK(dwarf_transform_to_disk_form(dbg, &err) == 3);
    next_array();
    CHECK(count == 2 && entries->drd_symbol_index == (Dwarf_Unsigned)-2);
    finish();
}

static int fail_third(void)
{
    return announced == 3;
}

static void defect_failed_transform_exposed(void)
{
    start(X86 | DW_DLC_SYMBOLIC_RELOCATIONS);
    during_callback = fail_third;
    for (int round = 0; round < 2; round++) {
        FAILS(DW_DLE_ELF_SECT_ERR, DW_DLV_NOCOUNT, dwarf_transform_to_disk_form(dbg, &err));
        CHECK(announced == 3);
        dwarf_reset_section_bytes(dbg);
        no_section_is_left();
        no_array_is_left();
    }
    finish();
}

static void ranges_need_a_root(void)
{
    dbg = dwarf_producer_init_b(X86, announce, NULL, NULL, &err);
    CHECK(dwarf_add_arange(dbg, 0, 1, 1, &err));
    FAILS(DW_DLE_DEBUG_INFO_NULL, DW_DLV_NOCOUNT, dwarf_transform_to_disk_form(dbg, &err));
    finish();
}

static void defect_reset_null(void)
{
    dwarf_reset_section_bytes(NULL);
}

/* Valgrind and LeakSanitizer are the judges of this one. */
static void defect_fde_leak(void)
{
    start(X86);
    CHECK(dwarf_fde_cfa_offset(dwarf_new_fde(dbg, &err), 1, 1, &err));
    finish();
}

/* And of this one: they can find all that a live producer holds. */
static void a_client_may_exit_without_finishing(void)
{
    static Dwarf_P_Debug volatile live;
    start(X86);
    live = dbg;
    for (int i = 0; i < 20; i++) {
        Dwarf_P_Expr expr = dwarf_new_expr(live, &err);
        dwarf_add_expr_gen(expr, DW_OP_nop, 0, 0, &err);
        CHECK(dwarf_expr_into_block(expr, &count, &err));
    }
}

int main(void)
{
    defect_transform_twice();
    defect_length_pair_abort();
    a_narrow_symbol_is_sign_extended();
    defect_failed_transform_exposed();
    ranges_need_a_root();
    defect_reset_null();
    defect_fde_leak();
    a_client_may_exit_without_finishing();
}
