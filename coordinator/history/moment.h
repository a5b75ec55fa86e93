/* The version of a table that a command line names. */
#pragma once

#include "coordinator/tables/context.h"
#include "core/history.h"

extern const lv_option lv_moment_options[];

typedef struct lv_table_at {
    lv_table *table;
    lv_moment moment;
    int64_t version;
} lv_table_at;

/* Reads --version, --timestamp, or a name that ends in @v14 or @yyyyMMddHHmmssSSS, and opens the table.
 * `to_restore` needs one of them, and lets a late time stand for the latest version. The caller destroys
 * at->table, after a failure too. */
LV_MUST_USE bool lv_open_table_at(lv_context *context, const char *name, bool to_restore, lv_table_at *at,
                                  lv_error *err);
/* Fails if a vacuum has deleted files of that version. */
LV_MUST_USE bool lv_check_readable(lv_table *table, int64_t version, lv_error *err);
