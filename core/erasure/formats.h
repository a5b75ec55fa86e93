/* What each format supplies. Private to core/erasure/. */
#pragma once

#include "core/erasure/traces.h"

void lv_traces_add(lv_traces *traces, int root, lv_str path, lv_trace trace);
/* The strongest that was added. */
lv_trace lv_traces_of(const lv_traces *traces, int root, lv_str path);

LV_MUST_USE bool lv_trace_delta(lv_traces *traces, lv_error *err);
/* For a file in the log that no action names. */
lv_trace lv_trace_delta_log_file(const lv_traces *traces, const lv_object *object);

LV_MUST_USE bool lv_trace_iceberg(lv_traces *traces, lv_error *err);
/* For a file that no snapshot names. */
lv_trace lv_trace_iceberg_other_file(const lv_object *object);
