/* What the manual pages of dwarf_fde_cfa_offset and dwarf_add_AT_ref_address say.
 * memory.c tests their DW_DLE_MEMORY. */

#include "check.h"

static void cfa_offset_appends_an_instruction_and_returns_its_fde(void)
{
    Dwarf_P_Fde (*as_documented)(Dwarf_P_Fde, Dwarf_Unsigned, Dwarf_Signed, Dwarf_Error *) =
        dwarf_fde_cfa_offset;
    start(X86);
    Dwarf_P_Fde fde = dwarf_new_fde(dbg, &err);
    CHECK(dwarf_add_fde_inst(fde, DW_CFA_remember_state, 0, 0, &err) == fde);
    CHECK(as_documented(fde, 6, 2, &err) == fde);
    REFUSED(DW_DLV_BADADDR, dwarf_fde_cfa_offset(NULL, 6, 2, &err));
    REFUSED(DW_DLV_BADADDR, dwarf_fde_cfa_offset(fde, 64, 2, &err));
    CHECK(dwarf_fde_cfa_offset(NULL, 6, 2, NULL) == DW_DLV_BADADDR);
    CHECK(dwarf_fde_cfa_offset(fde, 63, 128, NULL) == fde);
    Dwarf_Unsigned cie = dwarf_add_frame_cie(dbg, "", 1, (Dwarf_Small)-4, 8, NULL, 0, &err);
    CHECK(dwarf_add_frame_fde(dbg, fde, NULL, cie, 0, 1, 1, &err) == 0);
    HOLDS(".debug_frame", 32, "\x0a\x86\x02\xbf\x80\x01\0\0");
    finish();
}

static void ref_address_makes_a_relocated_attribute(void)
{
    Dwarf_P_Attribute (*as_documented)(Dwarf_P_Debug, Dwarf_P_Die, Dwarf_Half, Dwarf_Unsigned,
        Dwarf_Unsigned, Dwarf_Error *) = dwarf_add_AT_ref_address;
    start(X86);
    REFUSED(DW_DLV_BADADDR, dwarf_add_AT_ref_address(NULL, root, DW_AT_type, 1, 5, &err));
    REFUSED(DW_DLV_BADADDR, dwarf_add_AT_ref_address(dbg, NULL, DW_AT_type, 1, 5, &err));
    CHECK(dwarf_add_AT_ref_address(dbg, NULL, DW_AT_type, 1, 5, NULL) == DW_DLV_BADADDR);
    CHECK(as_documented(dbg, root, DW_AT_type, 0x1234, 5, &err) != DW_DLV_BADADDR);
    CHECK(dwarf_add_AT_ref_address(dbg, root, DW_AT_import, 0x56, 0, NULL) != DW_DLV_BADADDR);
    HOLDS(".debug_abbrev", 3, "\x49\x10\x18\x10\0\0");
    HOLDS(".debug_info", 12, "\x34\x12\0\0\x56\0\0\0");
    HOLDS(".rel.debug_info", 8, "\x0c\0\0\0\x01\x05\0\0");
    CHECK(headers[1].size == 16);
    finish();

    start(X86_64);
    CHECK(dwarf_add_AT_ref_address(dbg, root, DW_AT_type, 0x1234, 5, &err));
    HOLDS(".debug_info", 12, "\0\0\0\0\0\0\0\0\0");
    HOLDS(".rela.debug_info", 32, "\x01\0\0\0\x05\0\0\0\x34\x12\0\0\0\0\0\0");
    finish();
}

int main(void)
{
    cfa_offset_appends_an_instruction_and_returns_its_fde();
    ref_address_makes_a_relocated_attribute();
}
