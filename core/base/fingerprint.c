#include "core/base/fingerprint.h"

#define XXH_INLINE_ALL
#ifdef __clang_analyzer__
#undef XXH_INLINE_ALL
#endif
#include <xxhash.h>

/* Shards grow one at a time, so that growing never holds two copies of the whole set. */
enum { SHARDS = 64 };

struct lv_fingerprint_shard {
    lv_wide_fingerprint *slots; /* zero marks a free one */
    size_t count, capacity;
};

uint64_t lv_fingerprint(lv_str bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.size, seed);
}

lv_wide_fingerprint lv_fingerprint_wide(lv_str bytes, uint64_t seed)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(bytes.data, bytes.size, seed);
    return (lv_wide_fingerprint){hash.low64 ? hash.low64 : 1, hash.high64};
}

void lv_fingerprint_set_release(lv_fingerprint_set *set)
{
    for (size_t i = 0; set->shards && i < SHARDS; i++)
        free(set->shards[i].slots);
    free(set->shards);
    *set = (lv_fingerprint_set){0};
}

/* The slot that holds the fingerprint, or the free one where it belongs. */
static lv_wide_fingerprint *find(const struct lv_fingerprint_shard *shard, lv_wide_fingerprint wanted)
{
    for (size_t i = (wanted.high >> 32) * shard->capacity >> 32;; i = i + 1 < shard->capacity ? i + 1 : 0) {
        lv_wide_fingerprint *slot = &shard->slots[i];
        if (slot->low == 0 || (slot->low == wanted.low && slot->high == wanted.high))
            return slot;
    }
}

static void grow(struct lv_fingerprint_shard *shard)
{
    struct lv_fingerprint_shard old = *shard;
    shard->capacity = old.capacity + old.capacity / 2 + 8;
    shard->slots = lv_alloc(shard->capacity, sizeof *shard->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].low)
            *find(shard, old.slots[i]) = old.slots[i];
    free(old.slots);
}

bool lv_fingerprint_set_add(lv_fingerprint_set *set, lv_wide_fingerprint fingerprint)
{
    if (!set->shards)
        set->shards = lv_alloc(SHARDS, sizeof *set->shards);
    struct lv_fingerprint_shard *shard = &set->shards[fingerprint.high % SHARDS];
    if (shard->count * 5 >= shard->capacity * 4)
        grow(shard);
    lv_wide_fingerprint *slot = find(shard, fingerprint);
    if (slot->low)
        return false;
    *slot = fingerprint;
    shard->count++;
    set->count++;
    return true;
}

bool lv_fingerprint_set_has(const lv_fingerprint_set *set, lv_wide_fingerprint fingerprint)
{
    if (set->count == 0)
        return false;
    const struct lv_fingerprint_shard *shard = &set->shards[fingerprint.high % SHARDS];
    return shard->count > 0 && find(shard, fingerprint)->low != 0;
}

/* Brent's method: each link is compared with the one at the last power of two. */
bool lv_loop_finder_step(lv_loop_finder *finder, uint64_t fingerprint)
{
    bool again = finder->steps > 0 && fingerprint == finder->remembered;
    finder->steps++;
    if ((finder->steps & (finder->steps - 1)) == 0)
        finder->remembered = fingerprint;
    return again;
}
