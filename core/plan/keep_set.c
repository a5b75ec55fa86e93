#include "core/plan/keep_set.h"

#include <assert.h>

/* Shards grow one at a time, so that growing never holds two copies of the whole set. */
enum { SHARDS = 64, FIRST_SLOTS = 32 };

#define LATEST_MS ((INT64_C(1) << 48) - 1)

struct lv_keep_shard {
    lv_keep_entry *slots;
    size_t count, capacity;
};

void lv_keep_set_release(lv_keep_set *set)
{
    for (size_t i = 0; set->shards && i < SHARDS; i++)
        free(set->shards[i].slots);
    free(set->shards);
    *set = (lv_keep_set){0};
}

static size_t home_slot(const struct lv_keep_shard *shard, uint64_t tag)
{
    return (tag * SHARDS >> 32) * shard->capacity >> 32;
}

void lv_keep_set_prefetch(const lv_keep_set *set, uint64_t fingerprint)
{
    const struct lv_keep_shard *shard = set->shards ? &set->shards[fingerprint % SHARDS] : NULL;
    if (shard && shard->slots) {
        size_t home = home_slot(shard, fingerprint / SHARDS);
        __builtin_prefetch(&shard->slots[home]);
        __builtin_prefetch(&shard->slots[LV_MIN(home + 4, shard->capacity - 1)]);
        __asm__ volatile(""); /* or GCC finds that the function has no effect, and drops its calls */
    }
}

/* The slot that holds the tag, or the free one where it belongs. */
static lv_keep_entry *probe(const struct lv_keep_shard *shard, uint64_t tag)
{
    for (size_t i = home_slot(shard, tag);; i = i + 1 < shard->capacity ? i + 1 : 0)
        if (!shard->slots[i].used || shard->slots[i].tag == tag)
            return &shard->slots[i];
}

/* The shards start at different sizes, so that they are never all at their emptiest together. */
static void grow(struct lv_keep_shard *shard, size_t number)
{
    struct lv_keep_shard old = *shard;
    shard->capacity =
        old.capacity ? old.capacity + old.capacity / 2 : FIRST_SLOTS + number * FIRST_SLOTS / 2 / SHARDS;
    shard->slots = lv_alloc(shard->capacity, sizeof *shard->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].used)
            *probe(shard, old.slots[i].tag) = old.slots[i];
    free(old.slots);
}

lv_keep_entry lv_keep_entry_of(const lv_reference *reference)
{
    assert(reference->need > LV_NEED_EXPIRING);
    int64_t removed_ms = reference->need == LV_NEED_REMOVED ? LV_MAX(reference->removed_ms, 0) : 0;
    return (lv_keep_entry){.removed_ms = (uint64_t)LV_MIN(removed_ms, LATEST_MS),
                           .need = reference->need,
                           .must_exist = reference->must_exist,
                           .used = true};
}

bool lv_keep_set_merge(lv_keep_set *set, uint64_t fingerprint, lv_keep_entry added)
{
    if (!set->shards)
        set->shards = lv_alloc(SHARDS, sizeof *set->shards);
    struct lv_keep_shard *shard = &set->shards[fingerprint % SHARDS];
    if (shard->count * 6 >= shard->capacity * 5)
        grow(shard, fingerprint % SHARDS);
    lv_keep_entry *entry = probe(shard, fingerprint / SHARDS);
    if (!entry->used) {
        *entry = added;
        entry->tag = fingerprint / SHARDS;
        shard->count++;
        set->count++;
        return true;
    }
    entry->removed_ms = LV_MAX((uint64_t)entry->removed_ms, (uint64_t)added.removed_ms);
    entry->need = LV_MAX((lv_need)entry->need, (lv_need)added.need);
    entry->must_exist |= added.must_exist;
    return false;
}

bool lv_keep_set_add(lv_keep_set *set, uint64_t fingerprint, const lv_reference *reference)
{
    return lv_keep_set_merge(set, fingerprint, lv_keep_entry_of(reference));
}

lv_keep_entry *lv_keep_set_find(const lv_keep_set *set, uint64_t fingerprint)
{
    if (set->count == 0 || set->shards[fingerprint % SHARDS].count == 0)
        return NULL;
    lv_keep_entry *entry = probe(&set->shards[fingerprint % SHARDS], fingerprint / SHARDS);
    return entry->used ? entry : NULL;
}

size_t lv_keep_set_count_unseen(const lv_keep_set *set, int64_t cutoff_ms)
{
    size_t unseen = 0;
    for (size_t shard = 0; set->shards && shard < SHARDS; shard++) {
        for (size_t i = 0; i < set->shards[shard].capacity; i++) {
            const lv_keep_entry *entry = &set->shards[shard].slots[i];
            bool is_optional = entry->need == LV_NEED_METADATA && !entry->must_exist;
            unseen += entry->used && !entry->seen && !is_optional && lv_keep_entry_protects(entry, cutoff_ms);
        }
    }
    return unseen;
}
