/* Many small allocations that are released together. Zero is empty. */
#pragma once

#include "core/base/str.h"

typedef struct lv_arena {
    struct lv_arena_block *newest;
} lv_arena;

void lv_arena_release(lv_arena *arena);
/* Zeroed, and aligned for pointers and 64-bit numbers. */
LV_NEVER_NULL void *lv_arena_alloc(lv_arena *arena, size_t count, size_t size);
/* Both results are followed by a NUL. */
lv_str lv_arena_copy(lv_arena *arena, lv_str bytes);
LV_PRINTF(2, 3) lv_str lv_arena_printf(lv_arena *arena, const char *format, ...);
