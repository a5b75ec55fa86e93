/* Shows how far a run has come: a line that updates in place on a terminal, and elsewhere a plain line now
 * and then. Zero shows nothing. One thread at a time. */
#pragma once

#include "core/base/str.h"

typedef struct lv_progress {
    bool enabled, live;
    int64_t run_start_ms, next_line_ms;
    const char *activity, *noun;
    int64_t total, phase_start_ms;
} lv_progress;

lv_progress lv_progress_new(void);
/* As in "deleting" and "files". `total` is LV_UNSET if it is not known. */
void lv_progress_begin(lv_progress *progress, const char *activity, const char *noun, int64_t total);
/* Cheap to call often. `workers` is LV_UNSET where none take part. */
void lv_progress_update(lv_progress *progress, int64_t done, int64_t workers);
void lv_progress_end(lv_progress *progress);
