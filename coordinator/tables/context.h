/* What one thread needs to work on tables: the real host, its connections, and the command line. */
#pragma once

#include "coordinator/cli/args.h"
#include "core/base/location.h"
#include "core/host.h"
#include "storage/storage.h"

typedef struct lv_context {
    lv_host host;
    lv_storage *storage;
    const lv_args *args;
    const char *label;       /* the table to name in warnings, where there are several; may be NULL */
    const atomic_bool *stop; /* given to each store that the host opens; may be NULL */
    LV_ARRAY(lv_prefix_map) maps;
    lv_arena arena;
} lv_context;

lv_context *lv_context_new(const lv_args *args);
/* Destroy its tables and stores first. */
void lv_context_destroy(lv_context **context);

/* Where temporary files go. */
const char *lv_temporary_directory(void);
