/* The report of `lifecycle run`. */
#pragma once

#include "coordinator/lifecycle/subject.h"
#include "core/lifecycle/plan.h"

#define LV_LIFECYCLE_RUN_COLUMNS "files dropped        size  files archived        size"

typedef struct lv_lifecycle_outcome {
    bool dry_run;
    lv_drop_result drop;
    lv_amount archived;
    int64_t failed;
} lv_lifecycle_outcome;

/* Warns, and prints the plan of a table that is alone. */
void lv_report_lifecycle_plan(const lv_subject *subject, const lv_lifecycle_plan *plan);
/* Fills in the turn, and prints what happened to a table that is alone. */
void lv_report_lifecycle_outcome(const lv_subject *subject, const lv_lifecycle_plan *plan,
                                 const lv_lifecycle_outcome *outcome, bool ok);
