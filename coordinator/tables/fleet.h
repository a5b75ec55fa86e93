/* Runs one command over one table or many. One table's failure does not stop the rest. */
#pragma once

#include "coordinator/cli/progress.h"
#include "coordinator/tables/names.h"
#include "core/base/json.h"

extern const lv_option lv_fleet_options[];

/* One table's turn. */
typedef struct lv_turn {
    lv_context *context;
    const char *name;  /* as given; it may hold a secret */
    const char *shown; /* for any output */
    bool alone;        /* the only table, named directly: its report may be printed in full, as it goes */
    lv_progress *progress;

    /* The command adds its fields to `json`, which has "table" and gets "status" and "reason". Among several
     * tables it also writes its columns of the summary into `cells`. Both count after a failure too. */
    json_object *json;
    lv_buf cells;
} lv_turn;

typedef struct lv_fleet {
    /* Called from several threads at once. */
    bool (*run)(void *context, lv_turn *turn, lv_error *err);
    /* Called for one table at a time, with its finished JSON, for totals. May be NULL. */
    void (*collect)(void *context, json_object *json);
    void *context;
    const char *columns; /* the heading of `cells`, and as wide */

    bool silent; /* standard output carries something else */

    /* Set by lv_fleet_gather, unless the command has put its one table there. */
    lv_table_names names;
    bool alone;
} lv_fleet;

/* Finds the tables. Release fleet->names afterwards, even after a failure. */
LV_MUST_USE bool lv_fleet_gather(lv_fleet *fleet, const lv_args *args, lv_error *err);
/* Prints each table's JSON or summary row, and its error. Fails with the gravest outcome, and no message. */
LV_MUST_USE bool lv_fleet_run(lv_fleet *fleet, const lv_args *args, lv_error *err);
/* Both, and the release. */
LV_MUST_USE bool lv_fleet_gather_and_run(lv_fleet *fleet, const lv_args *args, lv_error *err);
