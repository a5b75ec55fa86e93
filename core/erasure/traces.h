/* Which files of a table may hold rows that were deleted before a given time, as far as its metadata tells.
 * It reads no rows, so doubt counts as a trace. */
#pragma once

#include "core/base/fingerprint.h"
#include "core/table.h"

/* Ordered: where a file has several, the last of these wins. */
typedef enum lv_trace {
    LV_TRACE_UNKNOWN, /* the metadata does not say, so only the file's age can clear it */
    LV_TRACE_NONE,
    LV_TRACE_MASKED_IF_OLD, /* as MASKED, but the date of the deletes is lost */
    LV_TRACE_STATISTICS_IF_OLD,
    LV_TRACE_ROWS,        /* it was taken out of the table before the time */
    LV_TRACE_MASKED,      /* a deletion vector or a delete file hid rows of it, or it is that delete file */
    LV_TRACE_CHANGE_DATA, /* written before the time */
    LV_TRACE_STATISTICS,  /* metadata with the values of such rows: bounds, partition values, predicates */
    LV_TRACE_COUNT,
} lv_trace;

/* How a Delta log gets rid of its traces. */
typedef struct lv_log_traces {
    int64_t first_version; /* the oldest that the log can rebuild */
    int64_t last_traced;   /* log files up to this version hold traces; -1 if none does */
    int64_t checkpoint_ms; /* the commit time of the first checkpoint after that, or LV_UNSET for none */
    int64_t tombstones_ms; /* until when a new checkpoint would repeat a trace, or LV_UNSET */
    int64_t newest_checkpoint_ms;
} lv_log_traces;

/* Set the first two; the rest starts as zero. */
typedef struct lv_traces {
    lv_table *table; /* it must have been marked */
    int64_t before_ms;

    lv_fingerprint_set files[LV_TRACE_COUNT];
    LV_ARRAY(lv_str) outside; /* the locations of files with a trace that lie under no root */
    lv_log_traces log;
    lv_arena arena;
} lv_traces;

LV_MUST_USE bool lv_traces_find(lv_traces *traces, lv_error *err);
void lv_traces_release(lv_traces *traces);

/* For a file, or an old version of one. Its age has been applied: the result is no IF_OLD, and UNKNOWN only
 * for a file that is old enough. */
lv_trace lv_traces_judge(const lv_traces *traces, int root, const lv_object *object);
