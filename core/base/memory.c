#include "core/base/memory.h"

#include <stdint.h>
#include <stdio.h>

void lv_out_of_memory(void)
{
    fputs("error: out of memory\nNo needed file was deleted. Raise the memory limit and run again.\n",
          stderr);
    _Exit(1);
}

void *lv_allocated(void *pointer)
{
    if (!pointer)
        lv_out_of_memory();
    return pointer;
}

void *lv_alloc(size_t count, size_t size)
{
    return lv_allocated(calloc(count ? count : 1, size ? size : 1));
}

void *lv_realloc(void *old, size_t count, size_t size)
{
    if (size && count > SIZE_MAX / size)
        lv_out_of_memory();
    size_t bytes = count * size;
    return lv_allocated(realloc(old, bytes ? bytes : 1));
}

void *lv_grow(void *items, size_t count, size_t *capacity, size_t size)
{
    if (items && count < *capacity)
        return items;
    *capacity = count + count / 2 + 8;
    return lv_realloc(items, *capacity, size);
}
