/* Shared libraries that are loaded on first use. Those for messages, HTTP and SQL bring in forty others,
 * and loading them all takes longer than vacuuming a small table on a disk. */
#pragma once

#include <stdatomic.h>

typedef struct lv_library {
    const char *file;
    const char *const *names; /* ends with NULL */
    void *functions;          /* a struct with a pointer for each name, in the same order */
    atomic_bool loaded;
} lv_library;

/* A library's functions are listed by a macro that applies its argument to each prefix and name. */
#define LV_FUNCTION_POINTER(prefix, name) __typeof__(prefix##name) *(name);
#define LV_FUNCTION_NAME(prefix, name) LV_QUOTE_EXPANDED(prefix##name),
#define LV_QUOTE_EXPANDED(macro) LV_QUOTE(macro)
#define LV_QUOTE(text) #text
#define LV_LIBRARY(soname, LIST, pointers) \
    {.file = (soname), .names = (const char *const[]){LIST(LV_FUNCTION_NAME) NULL}, .functions = &(pointers)}

/* Any thread may call it, any number of times. If the library cannot be had, it ends the process. */
void lv_library_load(lv_library *library);
