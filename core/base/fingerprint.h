/* XXH3 fingerprints, and a set of the wide ones. */
#pragma once

#include "core/base/str.h"

/* A 64-bit match may only ever keep a file. Whatever could lead to a delete compares the wide kind, with
 * a seed drawn for the run. */
uint64_t lv_fingerprint(lv_str bytes, uint64_t seed);

typedef struct lv_wide_fingerprint {
    uint64_t low, high;
} lv_wide_fingerprint;

lv_wide_fingerprint lv_fingerprint_wide(lv_str bytes, uint64_t seed);

/* Zero is empty. */
typedef struct lv_fingerprint_set {
    struct lv_fingerprint_shard *shards;
    size_t count;
} lv_fingerprint_set;

void lv_fingerprint_set_release(lv_fingerprint_set *set);
/* True if it was not there yet. */
bool lv_fingerprint_set_add(lv_fingerprint_set *set, lv_wide_fingerprint fingerprint);
bool lv_fingerprint_set_has(const lv_fingerprint_set *set, lv_wide_fingerprint fingerprint);

/* Notices, in constant space, that a chain of page tokens goes round. Zero is the start. */
typedef struct lv_loop_finder {
    uint64_t remembered, steps;
} lv_loop_finder;

/* Takes the next link's fingerprint. Once the chain loops, it soon gives true. */
bool lv_loop_finder_step(lv_loop_finder *finder, uint64_t fingerprint);
