/* One table's run, up to its sealed plan. Vacuums, dry runs and the commands that explain them share it. */
#pragma once

#include "coordinator/run/purge.h"
#include "coordinator/run/request.h"
#include "coordinator/run/sweep.h"
#include "coordinator/tables/fleet.h"

/* Set the first three, and the next two if wanted; the rest starts as zero. */
typedef struct lv_run {
    lv_turn *turn;
    lv_pool *pool;
    const lv_run_request *request;
    const lv_spool *listing; /* what an earlier plan observed, in place of a new listing */
    bool keeps_planner;      /* for lv_planner_judge */

    lv_table *table;
    lv_policy policy;
    bool marked, planned;
    lv_planner *planner;
    lv_plan plan;
    lv_sweep_result swept;
    lv_purge purge;
    lv_afterlife afterlife;
} lv_run;

/* Opens the table, and fixes the run's "now". */
LV_MUST_USE bool lv_run_open(lv_run *run, lv_error *err);
/* Marks, finds the candidates and seals run->plan. It may be called again, to plan afresh. A hold does not
 * stop it unless `obey_hold`. */
LV_MUST_USE bool lv_run_plan(lv_run *run, bool obey_hold, lv_error *err);
void lv_run_release(lv_run *run);

/* Appends an entry's path: relative to the table if it lies under the first root and not `in_full`. */
void lv_run_add_path(const lv_run *run, const lv_entry *entry, bool in_full, lv_buf *out);
