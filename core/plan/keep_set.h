/* The files that a table needs, by 64-bit fingerprint: about 20 bytes a file. Two names with one
 * fingerprint share the stronger need, so a collision can only keep a file. Zero is empty. */
#pragma once

#include "core/table/table.h"

typedef struct __attribute__((packed)) lv_keep_entry {
    uint64_t removed_ms : 48; /* the latest removal */
    uint64_t need : 3;        /* the strongest lv_need */
    uint64_t must_exist : 1;
    uint64_t seen : 1; /* in the listing */
    uint64_t used : 1;
    uint64_t tag : 58; /* the bits of the fingerprint that the entry's shard does not tell */
} lv_keep_entry;

typedef struct lv_keep_set {
    struct lv_keep_shard *shards;
    size_t count;
} lv_keep_set;

void lv_keep_set_release(lv_keep_set *set);
lv_keep_entry lv_keep_entry_of(const lv_reference *reference);
/* Both are true if the fingerprint is new. */
bool lv_keep_set_merge(lv_keep_set *set, uint64_t fingerprint, lv_keep_entry added);
bool lv_keep_set_add(lv_keep_set *set, uint64_t fingerprint, const lv_reference *reference);
/* Starts loading the fingerprint's slot. A large set misses the cache on every use, and that is most of its
 * cost. */
void lv_keep_set_prefetch(const lv_keep_set *set, uint64_t fingerprint);
/* NULL if absent. The entry is valid until the next add. */
lv_keep_entry *lv_keep_set_find(const lv_keep_set *set, uint64_t fingerprint);
/* How many protected files were not seen, less old metadata files, which may well be gone. */
size_t lv_keep_set_count_unseen(const lv_keep_set *set, int64_t cutoff_ms);

/* A removal exactly at the cutoff still protects. */
static inline bool lv_keep_entry_protects(const lv_keep_entry *entry, int64_t cutoff_ms)
{
    return entry && (entry->need > LV_NEED_REMOVED || (int64_t)entry->removed_ms >= cutoff_ms);
}
