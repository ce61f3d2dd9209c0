#define _POSIX_C_SOURCE 200809L
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <uwx.h>

/* ---- Checks ---- */

#define LENGTH(array) (sizeof(array) / sizeof *(array))

int faults;

void fault(const char *what)
{
    printf("  FAULT: %s\n", what);
    faults++;
}

/* Starts a statement of the scenario. One that hangs ends the program. */
void statement(const char *text)
{
    puts(text);
    fflush(stdout);
    alarm(10);
}

/* The outputs of calls. Only the first of each is for the library to write. */
struct {
    uint64_t word[4], pair[2][2];
    char *module[4], *function[4];
    int nat[4];
} out, unwritten;

void clear_outputs(void)
{
    memset(&unwritten, 0x5a, sizeof unwritten);
    unwritten.module[0] = unwritten.function[0] = "(not written)";
    out = unwritten;
}

#define OVERRUN(output) \
    memcmp(out.output + 1, unwritten.output + 1, sizeof out.output - sizeof *out.output)

int check_status(const char *call, const char *name, int expected, int actual)
{
    if (OVERRUN(word) || OVERRUN(pair) || OVERRUN(module) || OVERRUN(function) || OVERRUN(nat))
        fault("a call wrote past its output");
    if (actual != expected) {
        fault(call);
        printf("    expected %d (%s), actual %d\n", expected, name, actual);
    }
    return actual == expected;
}

void check_number(const char *what, uint64_t expected, uint64_t actual)
{
    if (actual != expected) {
        fault(what);
        printf("    expected 0x%" PRIx64 ", actual 0x%" PRIx64 "\n", expected, actual);
    }
}

void print_name(const char *before, const char *name)
{
    printf("%s%s", before, name ? "\"" : "null");
    for (const char *c = name; c && *c; c++)
        printf(*c >= ' ' && *c <= '~' ? "%c" : "\\%03o", (unsigned char)*c);
    printf("%s", name ? "\"" : "");
}

void check_name(const char *what, const char *expected, const char *actual)
{
    if (expected && actual ? strcmp(expected, actual) != 0 : expected != actual) {
        fault(what);
        print_name("    expected ", expected);
        print_name(", actual ", actual);
        puts("");
    }
}

/* How many more allocations succeed, or -1 for all. `spare` lifts the limit. */
int allowance = -1, spare, status;

/* A library may allocate when it likes, so a call that the limit stops is made again. */
#define PERSIST(call) \
    (clear_outputs(), status = (call), spare = allowance >= 0 && status == UWX_ERR_NOMEM, \
     status = spare ? (call) : status, spare = 0, status)

#define RETURNS(call, expected) check_status(#call, #expected, expected, PERSIST(call))

#define GIVES(call, output, expected) \
    (check_status(#call, "UWX_OK", UWX_OK, PERSIST(call)) \
         ? check_number(#call, expected, out.output) \
         : (void)0)

#define EQUALS(expression, expected) check_number(#expression, expected, expression)

