#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <libdwarf.h>

/* In the libdwarf of the SGI lineage, which has another ABI, this is a function. */
#ifndef dwarf_errno
#error "this program needs the libdwarf.h of elftoolchain or of lockstep"
#endif

/* Makes a call, and compares the lines that it adds to `seen` with `expected`. */
#define CHECK(call, expected) (alarm(20), call, check(__LINE__, #call, expected))
#define UNTOUCHED 0x5eed5eed

static char *seen;
static size_t seen_length, seen_room;
static int failures;
static Dwarf_Error error, *err = &error;

void see(const char *format, ...) {
    if (seen_room - seen_length < 2048) {
        seen_room = 2 * seen_room + 4096;
        char *larger = realloc(seen, seen_room);
        if (!larger)
            abort();
        seen = larger;
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(seen + seen_length, seen_room - seen_length, format, arguments);
    va_end(arguments);
    seen_length += strlen(seen + seen_length);
}

/* Sees at most `length` bytes of a string, with escapes for those that are not printable. */
void see_text(const char *text, size_t length) {
    for (; length > 0 && *text; length--, text++)
        see(*text >= ' ' && *text <= '~' ? "%c" : "\\x%02x", *text & 0xff);
}

void check(int line, const char *call, const char *expected) {
    see("%s", "");
    int differences = 0;
    for (const char *actual = seen; (*expected || *actual) && differences < 8;) {
        int wanted = (int)strcspn(expected, "\n"), found = (int)strcspn(actual, "\n");
        if (wanted != found || memcmp(expected, actual, found)) {
            if (differences++ == 0)
                printf("line %d: %s\n", line, call);
            printf("  expected: %.*s\n    actual: %.*s\n", wanted, expected, found, actual);
        }
        expected += wanted + (expected[wanted] != '\0');
        actual += found + (actual[found] != '\0');
    }
    fflush(stdout);
    failures += differences;
    seen_length = 0;
}

void see_error(Dwarf_Error *report) {
    if (!report->err_func || report->err_elferror || report->err_msg[0]) {
        see("breach malformed_error\n");
        report->err_func = "";
        report->err_elferror = 0;
    }
    const char *message = dwarf_errmsg_(report);
    const char *place = message ? strstr(message, " [") : NULL;
    see("error %d ", report->err_error);
    see_text(message ? message : "null", place ? (size_t)(place - message) : (size_t)-1);
}

/* A library has to copy what it is given, so arguments last for one call. */
static struct {
    const char *original;
    char *copy;
    size_t size;
} loans[2];
static int loan_count;

char *bytes(const char *original, size_t size) {
    char *copy = malloc(size + (size == 0));
    if (!copy)
        abort();
    loans[loan_count].original = original;
    loans[loan_count].size = size;
    return loans[loan_count++].copy = memcpy(copy, original, size);
}

char *text(const char *original) { return bytes(original, strlen(original) + 1); }

void reset_error(void) {
    error.err_error = error.err_elferror = error.err_line = UNTOUCHED;
    error.err_func = NULL;
    error.err_msg[0] = '?';
}

/* Sees what a call did besides returning. */
void settle(void) {
    if (error.err_error != UNTOUCHED || error.err_elferror != UNTOUCHED ||
        error.err_line != UNTOUCHED) {
        see_error(&error);
        see("\n");
    }
    reset_error();
    for (; loan_count > 0; loan_count--) {
        char *copy = loans[loan_count - 1].copy;
        if (memcmp(copy, loans[loan_count - 1].original, loans[loan_count - 1].size))
            see("breach changed_input\n");
        for (size_t i = 0; i < loans[loan_count - 1].size; i++)
            ((volatile char *)copy)[i] = 0;
        free(copy);
    }
}

void number(Dwarf_Unsigned value) {
    settle();
    see("returned %lld\n", (long long)value);
}

void pointer(const void *value) {
    settle();
    see("pointer %s\n", value ? "new" : "null");
}

/* The latest handles, none of which a new one may equal. */
static const void *handles[256];
static unsigned handle_count;

void handle(const void *value) {
    int alias = 0;
    for (int i = 0; i < 256; i++)
        alias |= value && handles[i] == value;
    handles[handle_count++ % 256] = value;
    settle();
    see("pointer %s\n", alias ? "alias" : value ? "new" : "null");
}

void same(const void *given, const void *value) {
    settle();
    see("pointer %s\n", !value ? "null" : value == given ? "same" : "new");
}
