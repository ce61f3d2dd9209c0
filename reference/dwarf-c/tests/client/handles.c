/* A handle stays good however many are made after it. */

#include "check.h"

enum { COUNT = 5000 };

int main(void)
{
    static Dwarf_P_Expr exprs[COUNT];

    start(X86);
    for (int i = 0; i < COUNT; i++)
        CHECK(exprs[i] = dwarf_new_expr(dbg, &err));
    /* Two handles to one expression would make it longer. */
    for (int i = 0; i < COUNT; i++)
        CHECK(dwarf_add_expr_gen(exprs[i], DW_OP_nop, 0, 0, &err) == 1);
    finish();
}
