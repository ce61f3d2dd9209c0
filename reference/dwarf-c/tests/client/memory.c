/* Each allocation fails in turn. Linked to the static library, with the allocator wrapped. */

#include "check.h"

/* The allocation that takes this from 1 to 0 fails. */
static long countdown;

void *__real_malloc(size_t size);
void *__real_realloc(void *block, size_t size);

void *__wrap_malloc(size_t size)
{
    return --countdown == 0 ? NULL : __real_malloc(size);
}

void *__wrap_realloc(void *block, size_t size)
{
    return --countdown == 0 ? NULL : __real_realloc(block, size);
}

/* The call succeeds, if need be after it has failed once for want of memory. */
#define RETRY(result, call) \
    CHECK((result = call) || (reported(DW_DLE_MEMORY, #call) && ++failures && (result = call)))

static int failures, ref_address_failures, cfa_offset_failures;

static void produce(void)
{
    Dwarf_P_Die die;
    Dwarf_P_Expr expr;
    Dwarf_P_Fde fde;
    Dwarf_P_Attribute attribute;
    Dwarf_Unsigned block, length;

    announced = failures = 0;
    RETRY(dbg, dwarf_producer_init_b(X86 | DW_DLC_SYMBOLIC_RELOCATIONS, announce, 0, 0, &err));
    RETRY(root, dwarf_new_die(dbg, DW_TAG_compile_unit, NULL, NULL, NULL, NULL, &err));
    CHECK(dwarf_add_die_to_debug(dbg, root, &err) == 0);
    for (int i = 0; i < 40; i++) {
        RETRY(die, dwarf_new_die(dbg, DW_TAG_member, root, NULL, NULL, NULL, &err));
        RETRY(fde, dwarf_new_fde(dbg, &err));
        RETRY(expr, dwarf_new_expr(dbg, &err));
        if (dwarf_add_expr_gen(expr, DW_OP_nop, 0, 0, &err) == NO_COUNT)
            CHECK(dwarf_errno(err) == DW_DLE_MEMORY && ++failures &&
                dwarf_add_expr_gen(expr, DW_OP_nop, 0, 0, &err) == 1);
        RETRY(block, dwarf_expr_into_block(expr, &length, &err));
        CHECK(length == 1 && *(unsigned char *)(uintptr_t)block == DW_OP_nop);

        int before = failures;
        RETRY(attribute, dwarf_add_AT_ref_address(dbg, die, DW_AT_type, 1, 1, &err));
        ref_address_failures += failures - before;
        before = failures;
        Dwarf_P_Fde same;
        RETRY(same, dwarf_fde_cfa_offset(fde, 6, 2, &err));
        cfa_offset_failures += failures - before;
    }
    if (dwarf_transform_to_disk_form(dbg, &err) == DW_DLV_NOCOUNT) {
        failures++;
        FAILS(DW_DLE_MEMORY, DW_DLV_NOCOUNT, dwarf_transform_to_disk_form(dbg, &err));
    } else {
        CHECK(headers[0].size == 14 + 40 * 5 && headers[1].size == 8 * 41);
    }
    finish();
}

int main(void)
{
    for (long victim = 1; countdown <= 0; victim++) {
        countdown = victim;
        produce();
        CHECK(failures == (countdown <= 0));
    }
    CHECK(ref_address_failures > 0 && cfa_offset_failures > 0);
}
