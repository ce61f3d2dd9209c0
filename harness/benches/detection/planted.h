/* A wrapper round a reference that has one fault: the one that -DFAULT='"name"' names. */

#pragma once

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Whether this is the wrapper's fault. The benchmark finds the faults by this word. */
#define PLANTED(name) (strcmp(FAULT, #name) == 0)

/* The reference's function of this name. */
#define REAL(name)                                                                                 \
    ({                                                                                             \
        static __typeof__(name) *real;                                                             \
        real ? real : (real = (__typeof__(name) *)dlsym(RTLD_NEXT, #name));                        \
    })

static inline void hang(void)
{
    for (volatile int forever = 1; forever;) {
    }
}
