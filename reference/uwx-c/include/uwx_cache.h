/*
 * uwx_cache.h: control of the unwinder's cache. HP's library has no such calls.
 *
 * An environment remembers what it has decoded. By default it checks a result
 * against the target's tables the first time each walk uses it, so modules may
 * come and go unannounced. A client that knows when they do, such as a
 * profiler, can save those reads.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef LOCKSTEP_UWX_CACHE_H
#define LOCKSTEP_UWX_CACHE_H

#include "uwx.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * With `trust` nonzero, the client promises to call uwx_flush_cache whenever a
 * table or info block may have changed. Zero restores the default.
 */
int uwx_trust_cache(struct uwx_env *env, int trust);

/*
 * Has every cached result checked before its next use, in constant time.
 * uwx_register_callbacks, uwx_set_remote and uwx_trust_cache do so too.
 */
int uwx_flush_cache(struct uwx_env *env);

#ifdef __cplusplus
}
#endif

#endif /* LOCKSTEP_UWX_CACHE_H */
