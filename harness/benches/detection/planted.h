/* A wrapper round a reference that has the faults that -DFAULT='"name name..."' names. */

#pragma once

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Whether the wrapper has this fault. The benchmark finds the faults by this word. */
#define PLANTED(name) (strstr(" " FAULT " ", " " #name " ") != NULL)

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
