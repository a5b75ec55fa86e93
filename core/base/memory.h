/* Allocation that cannot fail. A run may be killed at any moment without loss, so running out of memory
 * ends the process with status 1 instead of threading an error through every caller. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define LV_ALWAYS_INLINE static inline __attribute__((always_inline))
#define LV_MUST_USE __attribute__((warn_unused_result))
#define LV_PRINTF(format_index, first_index) __attribute__((format(printf, format_index, first_index)))
#define LV_NEVER_NULL __attribute__((returns_nonnull))
#define LV_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define LV_MIN(a, b) ((a) < (b) ? (a) : (b))
#define LV_MAX(a, b) ((a) > (b) ? (a) : (b))

_Noreturn void lv_out_of_memory(void);
/* Returns `pointer`, which a library has just allocated, or ends the process if it is NULL. */
LV_NEVER_NULL void *lv_allocated(void *pointer);
/* Zeroed; release with free(). */
LV_NEVER_NULL void *lv_alloc(size_t count, size_t size);
LV_NEVER_NULL void *lv_realloc(void *old, size_t count, size_t size);
#define LV_NEW(type) ((type *)lv_alloc(1, sizeof(type)))

/* A growable array. Zero is empty; release with free(array.items). */
#define LV_ARRAY(type)   \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

/* Appends one element. The value is evaluated after the array has grown, and must not read the array. */
#define LV_PUSH(array, ...)                                                                              \
    do {                                                                                                 \
        (array).items = lv_grow((array).items, (array).count, &(array).capacity, sizeof *(array).items); \
        (array).items[(array).count] = (__VA_ARGS__);                                                    \
        (array).count++;                                                                                 \
    } while (0)

LV_NEVER_NULL void *lv_grow(void *items, size_t count, size_t *capacity, size_t size);
