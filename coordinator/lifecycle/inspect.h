/* Asks the store, through the workers, for the classes of a table's files. */
#pragma once

#include "coordinator/pool/pool.h"
#include "core/lifecycle/census.h"

/* Notes the state of every file that the census follows; of their thaws too, if `thaws`. */
LV_MUST_USE bool lv_inspect(lv_pool *pool, lv_census *census, bool thaws, lv_progress *progress,
                            lv_error *err);

/* Warns if reading that version takes files that are archived and not thawed. Returns how many, or LV_UNSET
 * if it cannot tell. It starts workers of its own. */
int64_t lv_warn_of_archived_files(const lv_args *args, lv_table *table, int64_t version,
                                  lv_progress *progress);
