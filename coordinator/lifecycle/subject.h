/* One table, as the lifecycle commands work on it. */
#pragma once

#include "coordinator/run/sweep.h"
#include "coordinator/tables/fleet.h"
#include "core/lifecycle/census.h"

/* --dry-run, and --max-runtime. */
extern const lv_option lv_lifecycle_dry_run_options[];
extern const lv_option lv_lifecycle_runtime_options[];

/* Set `turn`, and `pool` if workers are needed; the rest starts as zero. */
typedef struct lv_subject {
    lv_turn *turn;
    lv_pool *pool;

    lv_table *table;
    lv_lifecycle lifecycle;
    lv_census census;
    int64_t now_ms; /* by the earlier of the local clock and the store's */
    bool has_tiers;
    bool prints; /* a report in full, as text */
    lv_arena arena;
} lv_subject;

/* Opens the table. The caller owns *properties, which may be NULL. */
LV_MUST_USE bool lv_subject_open_table(lv_subject *subject, json_object **properties, lv_error *err);
/* Opens it and reads its lifecycle, which may have no column. */
LV_MUST_USE bool lv_subject_open(lv_subject *subject, lv_error *err);
void lv_subject_release(lv_subject *subject);

/* Takes the census of the current version; see lv_census for the other two arguments. */
LV_MUST_USE bool lv_subject_count(lv_subject *subject, bool follows_files, lv_period range, lv_error *err);
/* Has the workers change these files. Completes *sweep, which states the op, the fence and the like. */
LV_MUST_USE bool lv_subject_change(lv_subject *subject, lv_sweep *sweep, lv_amount *done, int64_t *failed,
                                   lv_error *err);
/* Commits a change of properties. Each of `set` and `unset` may be empty. */
LV_MUST_USE bool lv_subject_set_properties(lv_subject *subject, json_object *set, json_object *unset,
                                           bool *changed, lv_error *err);
/* Fails with `code` on a local disk, and in any other store without classes. */
LV_MUST_USE bool lv_subject_check_tiers(const lv_subject *subject, lv_code code, lv_error *err);

/* A command's `run`, for its tables, with workers and prices at hand. */
typedef struct lv_lifecycle_command {
    bool (*run)(lv_subject *subject, const lv_prices *prices, lv_error *err);
    const char *columns; /* as in lv_fleet */
    bool needs_workers;
    bool asks; /* it may wait for an answer, so it calls lv_watch_runtime itself once it has one */
} lv_lifecycle_command;

LV_MUST_USE bool lv_lifecycle_command_run(const lv_lifecycle_command *command, const lv_args *args,
                                          lv_error *err);
/* From now on a signal, or --max-runtime, stops the run cleanly. */
LV_MUST_USE bool lv_watch_runtime(const lv_args *args, lv_error *err);

/* RFC 3339, or null for LV_UNSET. */
void lv_json_set_time(json_object *object, const char *key, int64_t ms);
/* "12 files (3.0 GiB)". */
lv_text lv_text_files(lv_amount amount);
