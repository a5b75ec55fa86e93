/* Watches a plan being made, and gathers what it finds out about a few paths. */
#pragma once

#include "coordinator/run/run.h"

/* The views belong to the inquiry. */
typedef struct lv_evidence {
    int root; /* or LV_OUTSIDE */
    lv_str path;

    bool is_named;
    lv_reference reference; /* the one that decides */
    lv_str operation;       /* of its version; empty if unknown */
    int64_t version_ms;     /* LV_UNSET if unknown */

    bool is_judged;
    lv_verdict verdict;
    lv_object object; /* its size, time and kind */
} lv_evidence;

typedef struct lv_inquiry lv_inquiry;

/* Each path is relative to the table, a URL, or a path on this machine. The paths and the run must outlive
 * the inquiry. It puts itself into `options`, which the run must plan with. */
lv_inquiry *lv_inquiry_new(lv_run *run, const char *const *paths, size_t count, lv_planner_options *options);
void lv_inquiry_destroy(lv_inquiry **inquiry);

/* After the plan, whether or not it was sealed: looks up the versions in the table's history. */
void lv_inquiry_finish(lv_inquiry *inquiry);
const lv_evidence *lv_inquiry_evidence(const lv_inquiry *inquiry, size_t index);
