/* Where errors go, and what they say. */

#include "check.h"

/* Counts argument errors in the int that it is given. */
static void count(Dwarf_Error error, Dwarf_Ptr counter)
{
    CHECK(dwarf_errno(error) == DW_DLE_ARGUMENT);
    ++*(int *)counter;
}

static void an_error_takes_the_first_way_that_is_open(void)
{
    int own = 0, global = 0;
    start(X86);
    CHECK(!dwarf_add_AT_name(root, NULL, NULL));
    CHECK(!dwarf_seterrhand(NULL, count) && !dwarf_seterrarg(NULL, &global));
    CHECK(!dwarf_seterrarg(dbg, &own));
    CHECK(!dwarf_add_AT_name(root, NULL, NULL) && own == 0 && global == 1);
    CHECK(!dwarf_seterrhand(dbg, count));
    CHECK(!dwarf_add_AT_name(root, NULL, NULL) && own == 1 && global == 1);
    CHECK(!dwarf_add_AT_name(root, NULL, &err) && own == 1 && global == 1);
    /* The DIE does not stand in for a null producer. */
    CHECK(!dwarf_add_AT_flag(NULL, root, 1, 1, NULL) && own == 1 && global == 2);
    CHECK(dwarf_seterrhand(dbg, NULL) == count && dwarf_seterrarg(dbg, NULL) == &own);
    CHECK(dwarf_seterrhand(NULL, NULL) == count && dwarf_seterrarg(NULL, NULL) == &global);
    err.err_error = 77;
    CHECK(dwarf_add_AT_name(root, "a", &err) && err.err_error == 77);
    finish();
}

static void clean_up(Dwarf_Error error, Dwarf_Ptr counter)
{
    count(error, counter);
    finish();
}

static void a_handler_may_finish_the_producer(void)
{
    int calls = 0;
    dbg = dwarf_producer_init_b(X86, announce, clean_up, &calls, &err);
    CHECK(dwarf_add_die_to_debug(dbg, NULL, NULL) == NO_COUNT && calls == 1);
}

static void quirk_init_handler(void)
{
    const Dwarf_Unsigned pairs[] = {
        DW_DLC_SIZE_32 | DW_DLC_SIZE_64,
        DW_DLC_ISA_MIPS | DW_DLC_ISA_IA64,
        DW_DLC_TARGET_BIGENDIAN | DW_DLC_TARGET_LITTLEENDIAN,
        DW_DLC_STREAM_RELOCATIONS | DW_DLC_SYMBOLIC_RELOCATIONS,
    };
    int calls = 0;
    for (Dwarf_Unsigned access = 0; access < 8; access++)
        if (access != DW_DLC_WRITE)
            CHECK(!dwarf_producer_init_b(access, announce, count, &calls, NULL));
    CHECK(!dwarf_producer_init_b(X86, NULL, count, &calls, NULL) && calls == 0);
    REFUSED(NULL, dwarf_producer_init(X86, NULL, NULL, NULL, &err));
    for (int i = 0; i < 4; i++)
        CHECK(!dwarf_producer_init_b(DW_DLC_WRITE | pairs[i], announce, count, &calls, NULL));
    CHECK(calls == 4);
}

static const char *message(int code, const char *function)
{
    err = (Dwarf_Error){ .err_error = code, .err_func = function, .err_line = 7 };
    return dwarf_errmsg(err);
}

static void messages(void)
{
    char long_name[2000] = { 0 };
    memset(long_name, 'x', sizeof long_name - 1);
    CHECK(dwarf_errmsg_(NULL) == NULL);
    CHECK(!strcmp(message(DW_DLE_NONE, "f"), "No Error"));
    CHECK(!strcmp(message(-1, "f"), "Unknown DWARF error"));
    CHECK(!strcmp(message(DW_DLE_NUM, "f"), "Unknown DWARF error"));
    CHECK(!strcmp(message(DW_DLE_ARGUMENT, "f"), "Invalid argument [f(7)]"));
    CHECK(!strcmp(message(DW_DLE_ELF_SECT_ERR, NULL), "Application callback failed [(null)(7)]"));
    CHECK(message(DW_DLE_MEMORY, long_name) == err.err_msg);
    CHECK(strlen(err.err_msg) == sizeof err.err_msg - 1);
}

int main(void)
{
    an_error_takes_the_first_way_that_is_open();
    a_handler_may_finish_the_producer();
    quirk_init_handler();
    messages();
}
