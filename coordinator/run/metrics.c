#include "coordinator/run/metrics.h"

#include <inttypes.h>

enum { SUCCESS, DRY_RUN, ENDED, DURATION };

static const struct metric {
    const char *name, *help, *field;
} all[LV_METRIC_COUNT] = {
    [SUCCESS] = {"success", "1 if the table's run ended with the status done, else 0.", NULL},
    [DRY_RUN] = {"dry_run", "1 if the run was a dry run, else 0.", NULL},
    [ENDED] = {"last_run_timestamp_seconds", "When the table's run ended.", NULL},
    [DURATION] = {"duration_seconds", "How long the table's run took.", NULL},
    {"listed_files", "Files listed.", "files_listed"},
    {"planned_files", "Files that the plan condemned.", "files_to_delete"},
    {"planned_bytes", "Size of the files that the plan condemned.", "bytes_to_delete"},
    {"deleted_files", "Files whose deletion the store confirmed.", "files_deleted"},
    {"deleted_bytes", "Size of the files whose deletion the store confirmed.", "bytes_deleted"},
    {"failed_files", "Files that could not be deleted.", "files_failed"},
    {"spared_files", "Condemned files that a commit named during the run.", "files_spared"},
};

static void add_label(lv_buf *out, lv_str value)
{
    for (size_t i = 0; i < value.size; i++) {
        char c = value.data[i];
        if (c == '\\' || c == '"' || c == '\n')
            lv_buf_add_byte(out, '\\');
        lv_buf_add_byte(out, (char)(c == '\n' ? 'n' : c));
    }
}

void lv_metrics_add(lv_metrics *metrics, json_object *report, int64_t now_ms)
{
    for (size_t i = 0; i < LV_METRIC_COUNT; i++) {
        lv_buf *out = &metrics->samples[i];
        lv_buf_printf(out, "lakevac_%s{table=\"", all[i].name);
        add_label(out, lv_json_get_str(report, "table"));
        int64_t value = i == SUCCESS   ? lv_str_is(lv_json_get_str(report, "status"), "done")
                        : i == DRY_RUN ? lv_json_get_bool(report, "dry_run", false)
                        : i == ENDED
                            ? now_ms / 1000
                            : lv_json_get_int(report, i == DURATION ? "elapsed_ms" : all[i].field, 0);
        if (i == DURATION)
            lv_buf_printf(out, "\"} %.3f\n", (double)value / 1000);
        else
            lv_buf_printf(out, "\"} %" PRId64 "\n", value);
    }
}

void lv_metrics_write(const lv_metrics *metrics, FILE *stream)
{
    for (size_t i = 0; i < LV_METRIC_COUNT; i++)
        fprintf(stream, "# HELP lakevac_%s %s\n# TYPE lakevac_%s gauge\n%.*s", all[i].name, all[i].help,
                all[i].name, LV_STR_ARG(lv_buf_str(&metrics->samples[i])));
}

void lv_metrics_release(lv_metrics *metrics)
{
    for (size_t i = 0; i < LV_METRIC_COUNT; i++)
        lv_buf_release(&metrics->samples[i]);
}
