#include "core/base/arena.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

enum { FIRST_BLOCK_WORDS = 128, LARGEST_BLOCK_WORDS = 32 * 1024 };

struct lv_arena_block {
    struct lv_arena_block *older;
    size_t used, capacity;
    uint64_t words[];
};

void lv_arena_release(lv_arena *arena)
{
    while (arena->newest) {
        struct lv_arena_block *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
}

void *lv_arena_alloc(lv_arena *arena, size_t count, size_t size)
{
    if (size && count > SIZE_MAX / 2 / size)
        lv_out_of_memory();
    size_t words = (count * size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    struct lv_arena_block *block = arena->newest;
    if (!block || words > block->capacity - block->used) {
        size_t usual = block ? LV_MIN(block->capacity * 2, LARGEST_BLOCK_WORDS) : FIRST_BLOCK_WORDS;
        size_t capacity = LV_MAX(words, usual);
        block = lv_alloc(1, sizeof *block + capacity * sizeof(uint64_t));
        block->older = arena->newest;
        block->capacity = capacity;
        arena->newest = block;
    }
    block->used += words;
    return block->words + block->used - words;
}

lv_str lv_arena_copy(lv_arena *arena, lv_str bytes)
{
    char *copy = lv_arena_alloc(arena, bytes.size + 1, 1);
    if (bytes.size)
        memcpy(copy, bytes.data, bytes.size);
    return (lv_str){copy, bytes.size};
}

lv_str lv_arena_printf(lv_arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int size = vsnprintf(NULL, 0, format, args);
    va_end(args);
    assert(size >= 0);
    char *text = lv_arena_alloc(arena, (size_t)size + 1, 1);
    va_start(args, format);
    vsnprintf(text, (size_t)size + 1, format, args);
    va_end(args);
    return (lv_str){text, (size_t)size};
}
