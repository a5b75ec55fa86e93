/* Puts a table's work to the pool. */
#pragma once

#include "coordinator/pool/pool.h"
#include "coordinator/schedule/batch_job.h"
#include "core/io/lister.h"
#include "core/table.h"

/* The views borrow from the table. It has a witness only if the table's state has one. */
lv_binding lv_table_binding(const lv_table *table, int root);

/* Lists one root through the workers. `progress` may be NULL. */
LV_MUST_USE bool lv_pool_list(lv_pool *pool, const lv_table *table, int root, const lv_listing *listing,
                              lv_progress *progress, lv_error *err);

/* Runs an operation that changes nothing, such as LV_OP_STAT, on objects of one root. Deletes go through
 * coordinator/run/sweep.h, which fences them. */
LV_MUST_USE bool lv_pool_examine(lv_pool *pool, const lv_table *table, int root, const lv_batch_work *work,
                                 lv_progress *progress, lv_error *err);
