/* A Delta table. Programs use it through core/table.h; the rest of this header is for core/delta/ and for
 * commands that only Delta has. */
#pragma once

#include "core/delta/log.h"
#include "core/delta/paths.h"
#include "core/delta/snapshot.h"
#include "core/table.h"

typedef struct lv_delta_table {
    lv_table base;
    lv_root root;
    lv_delta_resolver resolver;
    lv_delta_log log;       /* as last listed */
    lv_delta_snapshot head; /* the newest version known; empty until loaded. Commits follow it. */
    struct lv_delta_vacuum *vacuum;
    struct lv_delta_due_checkpoint *due_checkpoint; /* being written; may be NULL */
} lv_delta_table;

/* Lists the log. Fails with LV_NOT_FOUND if there is none. On success the table owns the store. The maps
 * must outlive it. */
lv_table *lv_delta_open(lv_host *host, lv_store *store, const lv_prefix_map *maps, size_t map_count,
                        lv_error *err);
/* NULL if the table has another format. */
lv_delta_table *lv_delta_of(lv_table *table);

/* Sets the witness in the table's state, whose path then lives in `arena`. */
LV_MUST_USE bool lv_delta_choose_witness(lv_delta_table *table, lv_arena *arena, lv_error *err);
/* By the earlier of the local clock and the store's. */
int64_t lv_delta_now_ms(const lv_delta_table *table);
