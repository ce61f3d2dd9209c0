/* What the C tests share. Each is a program that stops at its first failed check. */

#ifndef CHECK_H
#define CHECK_H

#include <dwarf.h>
#include <libdwarf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define X86 (DW_DLC_WRITE | DW_DLC_SIZE_32 | DW_DLC_TARGET_LITTLEENDIAN)
#define X86_64 (DW_DLC_WRITE | DW_DLC_SIZE_64 | DW_DLC_TARGET_LITTLEENDIAN)
#define NO_COUNT ((Dwarf_Unsigned)DW_DLV_NOCOUNT)

#define CHECK(condition) check(!!(condition), #condition, __FILE__, __LINE__)

/* The call returns failure, and stores in err this code and its own name. */
#define FAILS(code, failure, call) \
    (memset(&err, 0x55, sizeof err), CHECK((call) == (failure) && reported(code, #call)))
#define REFUSED(failure, call) FAILS(DW_DLE_ARGUMENT, failure, call)

/* The named section has the bytes of a string literal at this offset. */
#define HOLDS(name, offset, bytes) CHECK(holds(name, offset, bytes, sizeof bytes - 1))

static __thread Dwarf_Error err;

/* What the callback was told of the section to which it gave each index. */
static __thread struct header {
    const char *name;
    int size;
    Dwarf_Unsigned type, info;
} headers[32];
static __thread int announced;

/* Runs in the callback, which fails if this returns non-zero. */
static __thread int (*during_callback)(void);

/* The producer of the latest start(), and its root. */
static __thread Dwarf_P_Debug dbg;
static __thread Dwarf_P_Die root;

static inline void check(int passed, const char *condition, const char *file, int line)
{
    if (!passed) {
        fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
        exit(1);
    }
}

static inline int reported(int code, const char *call)
{
    size_t length = strcspn(call, "(");
    return dwarf_errno(err) == code && err.err_elferror == 0 && err.err_msg[0] == '\0' &&
        strlen(err.err_func) == length && strncmp(err.err_func, call, length) == 0;
}

/* Gives the indices 0, 1, 2... and the symbols 0x10, 0x11, 0x12... */
static inline int announce(char *name, int size, Dwarf_Unsigned type, Dwarf_Unsigned flags,
    Dwarf_Unsigned link, Dwarf_Unsigned info, Dwarf_Unsigned *symbol, int *error)
{
    CHECK(flags == 0 && link == 0 && *symbol == 0);
    *error = 1;
    *symbol = 0x10 + announced;
    headers[announced++] = (struct header){ name, size, type, info };
    return during_callback && during_callback() ? -1 : announced - 1;
}

static inline void start(Dwarf_Unsigned flags)
{
    enum Dwarf_ISA isa = flags & DW_DLC_SIZE_64 ? DW_ISA_X86_64 : DW_ISA_X86;
    announced = 0;
    during_callback = NULL;
    CHECK(dbg = dwarf_producer_init_b(flags, announce, NULL, NULL, &err));
    CHECK(dwarf_producer_set_isa(dbg, isa, &err) == DW_DLV_OK);
    CHECK(root = dwarf_new_die(dbg, DW_TAG_compile_unit, NULL, NULL, NULL, NULL, &err));
    CHECK(dwarf_add_die_to_debug(dbg, root, &err) == 0);
}

static inline void finish(void)
{
    CHECK(dwarf_producer_finish(dbg, &err) == 1);
}

/* Transforms the producer, unless that has been done, and searches its sections. */
static inline int holds(const char *name, size_t offset, const char *bytes, size_t count)
{
    Dwarf_Signed index;
    Dwarf_Unsigned size;
    const char *data;
    CHECK(dwarf_transform_to_disk_form(dbg, &err) > 0);
    while ((data = dwarf_get_section_bytes(dbg, 0, &index, &size, &err)))
        if (strcmp(headers[index].name, name) == 0)
            return offset + count <= size && memcmp(data + offset, bytes, count) == 0;
    return 0;
}

#endif
