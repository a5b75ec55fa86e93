#include "coordinator/run/records.h"

#include "coordinator/run/file_at.h"
#include "coordinator/run/metrics.h"
#include "core/base/time.h"
#include "storage/system.h"

#include <errno.h>

struct lv_records {
    const lv_args *args;
    lv_context *context;
    FILE *list, *receipt;
    lv_new_file metrics_file;
    lv_metrics metrics;
};

static bool fail_writing(const lv_records *records, const char *option, lv_error *err)
{
    return lv_fail(err, LV_FAILED, "--%s %s: %s", option, lv_args_text(records->args, option),
                   strerror(errno));
}

static bool open_stream(const lv_records *records, const char *option, const char *mode, FILE **stream,
                        lv_error *err)
{
    const char *path = lv_args_text(records->args, option);
    return !path || (*stream = strcmp(path, "-") == 0 ? stdout : fopen(path, mode)) ||
           fail_writing(records, option, err);
}

static bool flush_stream(const lv_records *records, const char *option, FILE *stream, lv_error *err)
{
    return !stream || (fflush(stream) == 0 && !ferror(stream)) || (stream == stdout && errno == EPIPE) ||
           fail_writing(records, option, err);
}

lv_records *lv_records_open(const lv_args *args, lv_error *err)
{
    lv_records *records = LV_NEW(lv_records);
    records->args = args;
    records->context = lv_context_new(args);
    const char *metrics = lv_args_text(args, "metrics");
    lv_error ignored;
    if (open_stream(records, "list", "we", &records->list, err) &&
        open_stream(records, "receipt", "ae", &records->receipt, err) &&
        (!metrics || lv_new_file_open(&records->metrics_file, records->context, metrics, err) ||
         lv_error_wrap(err, "--metrics")))
        return records;
    (void)!lv_records_close(&records, &ignored);
    return NULL;
}

bool lv_records_close(lv_records **owner, lv_error *err)
{
    lv_records *records = *owner;
    bool ok = flush_stream(records, "list", records->list, err) && lv_records_flush(records, err);
    FILE *streams[] = {records->list, records->receipt};
    for (size_t i = 0; i < LV_COUNT(streams); i++)
        if (streams[i] && streams[i] != stdout)
            fclose(streams[i]);
    if (records->metrics_file.stream) {
        lv_metrics_write(&records->metrics, records->metrics_file.stream);
        ok = (lv_new_file_close(&records->metrics_file, true, err) || lv_error_wrap(err, "--metrics")) && ok;
    }
    lv_metrics_release(&records->metrics);
    lv_context_destroy(&records->context);
    free(records);
    *owner = NULL;
    return ok;
}

bool lv_records_use_stdout(const lv_records *records)
{
    return records->list == stdout || records->receipt == stdout;
}

bool lv_records_add_plan(lv_records *records, const lv_run *run, lv_error *err)
{
    if (!records->list)
        return true;
    lv_buf path = {0}, line = {0};
    lv_spool_reader reader = {.spool = &run->plan.deletes};
    for (lv_entry entry; lv_spool_next(&reader, &entry) && entry.verdict != LV_DELETE_DIRECTORY;
         path.size = line.size = 0) {
        lv_run_add_path(run, &entry, !run->turn->alone, &path);
        lv_text_add_printable(&line, lv_buf_str(&path));
        lv_buf_add_byte(&line, '\n');
        fwrite(line.data, 1, line.size, records->list);
    }
    lv_buf_release(&path);
    lv_buf_release(&line);
    return lv_spool_reader_finish(&reader, err) && flush_stream(records, "list", records->list, err);
}

void lv_records_add_deletion(lv_records *records, const lv_run *run, lv_str root_url, const lv_entry *entry)
{
    if (!records->receipt)
        return;
    lv_buf path = {0};
    if (entry->root > 0)
        lv_buf_printf(&path, "%.*s/", LV_STR_ARG(root_url));
    lv_buf_add(&path, entry->object.path);
    json_object *line = lv_json_new_object();
    lv_json_set_cstr(line, "time", lv_time_rfc3339(lv_wall_ms()).text);
    lv_json_set_cstr(line, "table", run->turn->shown);
    lv_json_set_str(line, "path", lv_buf_str(&path));
    if (entry->object.version.size)
        lv_json_set_str(line, "version_id", entry->object.version);
    if (entry->object.kind == LV_OBJECT_DELETE_MARKER)
        lv_json_set_bool(line, "delete_marker", true);
    lv_json_set_int(line, "bytes", entry->object.size);
    lv_json_set_cstr(line, "verdict", lv_verdict_name(entry->verdict));
    fprintf(records->receipt, "%s\n", lv_json_text(line).data);
    json_object_put(line);
    lv_buf_release(&path);
}

bool lv_records_flush(lv_records *records, lv_error *err)
{
    return flush_stream(records, "receipt", records->receipt, err);
}

void lv_records_add_metrics(lv_records *records, json_object *json)
{
    if (records->metrics_file.stream)
        lv_metrics_add(&records->metrics, json, lv_wall_ms());
}
