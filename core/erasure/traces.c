#include "core/delta/delta.h"
#include "core/erasure/formats.h"

static lv_wide_fingerprint key_of(int root, lv_str path)
{
    return lv_fingerprint_wide(path, (uint64_t)root);
}

lv_trace lv_traces_of(const lv_traces *traces, int root, lv_str path)
{
    lv_wide_fingerprint key = key_of(root, path);
    lv_trace trace = LV_TRACE_COUNT - 1;
    while (trace > LV_TRACE_UNKNOWN && !lv_fingerprint_set_has(&traces->files[trace], key))
        trace--;
    return trace;
}

void lv_traces_add(lv_traces *traces, int root, lv_str path, lv_trace trace)
{
    if (root == LV_OUTSIDE && trace > LV_TRACE_NONE && lv_traces_of(traces, root, path) <= LV_TRACE_NONE)
        LV_PUSH(traces->outside, lv_arena_copy(&traces->arena, path));
    lv_fingerprint_set_add(&traces->files[trace], key_of(root, path));
}

bool lv_traces_find(lv_traces *traces, lv_error *err)
{
    return lv_delta_of(traces->table) ? lv_trace_delta(traces, err) : lv_trace_iceberg(traces, err);
}

void lv_traces_release(lv_traces *traces)
{
    for (size_t i = 0; i < LV_TRACE_COUNT; i++)
        lv_fingerprint_set_release(&traces->files[i]);
    free(traces->outside.items);
    lv_arena_release(&traces->arena);
}

/* Hadoop's .NAME.crc */
static bool is_checksum(lv_str path)
{
    lv_str name = lv_str_base_name(path);
    return lv_str_starts(name, LV_STR(".")) && lv_str_ends(name, LV_STR(".crc"));
}

static lv_trace trace_of_unnamed(const lv_traces *traces, const lv_object *object)
{
    if (is_checksum(object->path))
        return LV_TRACE_NONE;
    if (!lv_delta_of(traces->table))
        return lv_trace_iceberg_other_file(object);
    return lv_str_starts(object->path, LV_STR(LV_DELTA_LOG)) ? lv_trace_delta_log_file(traces, object)
                                                             : LV_TRACE_UNKNOWN;
}

lv_trace lv_traces_judge(const lv_traces *traces, int root, const lv_object *object)
{
    if (object->size == 0)
        return LV_TRACE_NONE;
    lv_trace trace = lv_traces_of(traces, root, object->path);
    trace = trace == LV_TRACE_UNKNOWN ? trace_of_unnamed(traces, object) : trace;
    if (trace >= LV_TRACE_ROWS)
        return trace;
    if (object->modified_ms >= traces->before_ms)
        return LV_TRACE_NONE;
    return trace == LV_TRACE_MASKED_IF_OLD       ? LV_TRACE_MASKED
           : trace == LV_TRACE_STATISTICS_IF_OLD ? LV_TRACE_STATISTICS
                                                 : trace;
}
