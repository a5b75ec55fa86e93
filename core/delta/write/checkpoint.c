#include "core/delta/write/checkpoint.h"

#include "core/delta/read/managed.h"
#include "core/delta/read/replay.h"
#include "core/delta/write/checkpoint_rows.h"
#include "core/delta/write/hint.h"
#include "core/table/commit.h"
#include "core/table/io/parquet.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define HINT_NAME "_last_checkpoint"

lv_text lv_delta_checkpoint_path(int64_t version)
{
    lv_text path;
    snprintf(path.text, sizeof path.text, LV_DELTA_LOG "%020" PRId64 ".checkpoint.parquet", version);
    return path;
}

static bool check_statistics_form(cJSON *metadata, lv_error *err)
{
    static const char *const as_json = "delta.checkpoint.writeStatsAsJson";
    if (!lv_delta_property_is_true(metadata, "delta.checkpoint.writeStatsAsStruct") &&
        (!lv_delta_property(metadata, as_json).data || lv_delta_property_is_true(metadata, as_json)))
        return true;
    return lv_refuse(
               err, LV_REASON_UNSUPPORTED,
               "the table asks for typed statistics in its checkpoints (delta.checkpoint.writeStatsAsStruct "
               "or writeStatsAsJson), and lakevac writes them only as JSON") ||
           lv_error_advise(err, "Leave this table's checkpoints to the engine that writes it.");
}

int64_t lv_delta_read_checkpoint_hint(lv_store *store)
{
    return lv_delta_read_hint(store, HINT_NAME, "version");
}

static bool advance_hint(lv_store *store, int64_t version, int64_t actions, int64_t bytes, lv_error *err)
{
    if (lv_delta_read_checkpoint_hint(store) >= version)
        return true;
    cJSON *hint = lv_json_new_object();
    lv_json_set_int(hint, "version", version);
    lv_json_set_int(hint, "size", actions);
    lv_json_set_int(hint, "sizeInBytes", bytes);
    bool ok = lv_delta_overwrite(store, LV_STR(LV_DELTA_LOG), HINT_NAME, lv_json_text(hint), err);
    cJSON_Delete(hint);
    return ok;
}

/* Finishes the job of a run that was killed between the checkpoint and the hint. */
static bool hint_at_existing(lv_store *store, const lv_delta_log_file *file, lv_error *err)
{
    if (file->kind != LV_DELTA_CLASSIC_CHECKPOINT)
        return true;
    int64_t rows;
    lv_parquet *parquet = lv_parquet_open(store, file->path, file->size);
    bool ok = lv_parquet_count_rows(parquet, &rows, err) &&
              advance_hint(store, file->version, rows, file->size, err);
    lv_parquet_destroy(&parquet);
    return ok;
}

/* A checkpoint on its way to the store. One of several row groups waits in a temporary file. */
typedef struct draft {
    lv_host *host;
    bool only_counts;
    int64_t size;
    lv_temporary_file file; /* its descriptor is -1 until it is needed */
    lv_error error;
} draft;

static void spill(void *context, lv_str bytes)
{
    draft *self = context;
    self->size += (int64_t)bytes.size;
    if (self->only_counts || self->error.code != LV_OK)
        return;
    if (self->file.fd < 0)
        self->file.fd = self->host->temporary_file(self->host, &self->error);
    if (self->file.fd >= 0 && !lv_temporary_file_append(&self->file, bytes, &self->error))
        lv_error_set_advice(&self->error, "Point TMPDIR at a disk with room for the checkpoint.");
}

static bool create(draft *self, lv_store *store, lv_str path, lv_str ending, lv_error *err)
{
    if (self->size == 0)
        return lv_create_summary(self->host, store, path, ending, NULL, err);
    spill(self, ending);
    if (self->error.code == LV_OK)
        return lv_create_summary(self->host, store, path, LV_STR(""), &self->file, err);
    *err = self->error;
    return false;
}

static bool publish(lv_delta_table *table, draft *contents, lv_str ending, lv_checkpoint_result *result,
                    lv_error *err)
{
    lv_store *store = table->root.store;
    lv_text name = lv_delta_checkpoint_path(result->version);
    lv_str path = lv_str_of(name.text);
    if (create(contents, store, path, ending, err))
        return advance_hint(store, result->version, result->actions, result->bytes, err);
    lv_object other;
    if (err->code != LV_CONFLICT || !lv_store_stat(store, path, &other, err))
        return false;
    *result = (lv_checkpoint_result){.version = result->version, .existed = true};
    return other.size > 0 ||
           lv_fail(err, LV_FAILED, "%.*s/%s exists and is empty", LV_STR_ARG(store->url), name.text) ||
           lv_error_advise(err, "If no engine is writing it now, remove it and run again.");
}

bool lv_delta_write_checkpoint(lv_delta_table *table, bool dry_run, lv_checkpoint_result *result,
                               lv_error *err)
{
    const lv_delta_snapshot *head = &table->head;
    const lv_delta_checkpoint *last = lv_delta_log_checkpoint_at_or_below(&table->log, head->version);
    *result = (lv_checkpoint_result){head->version, .existed = last && last->version == head->version};
    int64_t retention_ms;
    if (!lv_delta_check_use(table, head->protocol, LV_DELTA_TO_CHANGE, err))
        return false;
    if (last && result->existed)
        return dry_run || hint_at_existing(table->root.store, last->files, err);
    if (!check_statistics_form(head->metadata, err) ||
        !lv_delta_file_retention(head->metadata, &retention_ms, err))
        return false;
    lv_parquet_writer *writer = lv_parquet_writer_new(lv_delta_checkpoint_shape);
    draft contents = {.host = table->base.host, .only_counts = dry_run, .file.fd = -1};
    lv_parquet_writer_stream(writer, spill, &contents);
    bool ok = lv_delta_add_checkpoint_rows(table, lv_delta_now_ms(table) - retention_ms, writer, result, err);
    if (ok) {
        lv_str ending = lv_parquet_writer_finish(writer);
        result->bytes = contents.size + (int64_t)ending.size;
        ok = dry_run || publish(table, &contents, ending, result, err);
    }
    if (contents.file.fd >= 0)
        close(contents.file.fd);
    lv_parquet_writer_destroy(&writer);
    return ok;
}
