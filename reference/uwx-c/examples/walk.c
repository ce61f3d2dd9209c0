/*
 * Walks the stack of a small IA-64 program that was stopped in `leaf`, called
 * from `work`, called from `main`. A debugger would read the same things from
 * a process or a core file.
 *
 *     cc walk.c $(pkg-config --cflags --libs uwx)
 */
#include <stdio.h>
#include <string.h>
#include <uwx.h>

#define TEXT          UINT64_C(0x4000000000000000)
#define STACK         UINT64_C(0x60000fff00000000)
#define BACKING_STORE UINT64_C(0x6000080000000000)

/* A frame marker: all the registers, and those of them that are not outputs. */
#define FRAME(registers, locals) ((registers) | (locals) << 7)
/* A little-endian word of the text. */
#define WORD(value) (value) & 0xff, (value) >> 8, 0, 0, 0, 0, 0, 0

/* `leaf` saves nothing and needs no entry. */
static const unsigned char text[] = {
    WORD(0x1000), WORD(0x1100), WORD(48),
    WORD(0x1100), WORD(0x1200), WORD(64),
    /* main: the return address is r0, which marks the outermost frame. */
    1, 0, 0, 0, 0, 0, 1, 0, 0x00, 0xb0, 0x80, 0x61, 0x30, 0, 0, 0,
    /* work: b0 is in r33, ar.pfs in r34 and r4 in the spill area of a 32-byte frame. */
    1, 0, 0, 0, 0, 0, 1, 0, 0x46, 0x21, 0x03, 0xe0, 0x00, 0x02, 0xd1, 0x3f,
};
/* One for each 0x100 bytes from 0x1000 on. */
static const char *const functions[] = { "main", "work", "leaf" };
static const uint64_t stack[] = { 0, 0, 0, 0, 0, 1984 };
/* The two locals of `main`, then r32-r34 of `work`. */
static const uint64_t backing_store[] = { 0, 0, 7, TEXT + 0x1040, FRAME(3, 2) };

static int copy(char *to, const void *from, size_t size, uint64_t offset, int length)
{
    if (offset > size || size - offset < (size_t)length)
        return 0;
    memcpy(to, (const char *)from + offset, length);
    return length;
}

static int copy_register(char *to, uint64_t id, int length)
{
    uint64_t value;
    switch (id) {
    case UWX_REG_AR_PFS:  value = FRAME(4, 3); break;
    case UWX_REG_AR_UNAT: value = 0; break;
    case UWX_REG_BR(0):   value = TEXT + 0x1130; break;
    case UWX_REG_GR(4):   value = 2001; break;
    default:              return 0;
    }
    return copy(to, &value, sizeof value, 0, length);
}

static int copy_in(int request, char *to, uint64_t from, int length, intptr_t token)
{
    (void)token;
    switch (request) {
    case UWX_COPYIN_UINFO:
        return copy(to, text, sizeof text, from - TEXT, length);
    case UWX_COPYIN_MSTACK:
        return copy(to, stack, sizeof stack, from - STACK, length);
    case UWX_COPYIN_RSTACK:
        return copy(to, backing_store, sizeof backing_store, from - BACKING_STORE, length);
    default:
        return copy_register(to, from, length);
    }
}

static int look_up(int request, uint64_t ip, intptr_t token, uint64_t **vector)
{
    uint64_t function = (ip - TEXT - 0x1000) / 0x100, *answer = *vector;
    (void)token;
    if (function >= sizeof functions / sizeof *functions)
        return UWX_LKUP_NOTFOUND;
    switch (request) {
    case UWX_LKUP_LOOKUP:
        *answer++ = UWX_KEY_TBASE, *answer++ = TEXT;
        *answer++ = UWX_KEY_USTART, *answer++ = TEXT;
        *answer++ = UWX_KEY_UEND, *answer++ = TEXT + 48;
        *answer = UWX_KEY_END;
        return UWX_LKUP_UTABLE;
    case UWX_LKUP_SYMBOLS:
        *answer++ = UWX_KEY_FUNC, *answer++ = (uintptr_t)functions[function];
        *answer++ = UWX_KEY_FUNCSTART, *answer++ = TEXT + 0x1000 + function * 0x100;
        *answer = UWX_KEY_END;
        return UWX_LKUP_SYMINFO;
    default:
        return UWX_LKUP_NOTFOUND;
    }
}

static int print_frame(struct uwx_env *env, int depth)
{
    char *module, *name;
    uint64_t offset, sp, r4;
    int status;
    if ((status = uwx_get_sym_info(env, &module, &name, &offset)) == UWX_OK &&
        (status = uwx_get_reg(env, UWX_REG_SP, &sp)) == UWX_OK &&
        (status = uwx_get_reg(env, UWX_REG_GR(4), &r4)) == UWX_OK)
        printf("#%d %s+0x%" PRIx64 " sp=0x%" PRIx64 " r4=%" PRIu64 "\n", depth, name ? name : "?",
               offset, sp, r4);
    return status;
}

int main(void)
{
    struct uwx_env *env = uwx_init();
    int status;

    uwx_set_remote(env, 0);
    uwx_register_callbacks(env, 0, copy_in, look_up);
    /* If there was no memory for an environment, this says so. */
    status = uwx_init_context(env, TEXT + 0x1210, STACK, BACKING_STORE + 40, FRAME(1, 0));

    /* A damaged stack can lead back to itself, so the depth is limited. */
    for (int depth = 0; depth < 1000 && status == UWX_OK; depth++)
        if ((status = print_frame(env, depth)) == UWX_OK)
            status = uwx_step(env);
    uwx_free(env);

    if (status != UWX_BOTTOM)
        fprintf(stderr, "the walk stopped with status %d\n", status);
    return status != UWX_BOTTOM;
}
