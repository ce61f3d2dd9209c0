/* Producers on separate threads, which share only the global handler. */

#include "check.h"

#include <pthread.h>

enum { THREADS = 4, ROUNDS = 50 };

static __thread int handled;

static void count(Dwarf_Error error, Dwarf_Ptr unused)
{
    CHECK(dwarf_errno(error) == DW_DLE_ARGUMENT && !unused);
    handled++;
}

static void *produce(void *name)
{
    for (int round = 0; round < ROUNDS; round++) {
        start(X86_64);
        dwarf_seterrhand(NULL, count);
        CHECK(!dwarf_add_AT_name(root, NULL, NULL));
        CHECK(dwarf_add_AT_name(root, name, NULL));
        CHECK(holds(".debug_str", 0, name, 2));
        finish();
    }
    CHECK(handled == ROUNDS);
    return NULL;
}

int main(void)
{
    char *names[THREADS] = { "a", "b", "c", "d" };
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, produce, names[i]) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}
