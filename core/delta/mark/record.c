/* What a vacuum leaves in the log: VACUUM START and END, and _last_vacuum_info, all as Spark has them. */
#include "core/delta/mark/vacuum.h"

#include "core/delta/read/managed.h"
#include "core/delta/write/commit.h"
#include "core/delta/write/hint.h"

#include <assert.h>
#include <inttypes.h>

#define VACUUM_INFO "_last_vacuum_info"
#define VACUUM_INFO_FIELD "latestCommitVersionOutsideOfRetentionWindow"

int64_t lv_delta_read_vacuum_info(lv_store *store)
{
    return lv_delta_read_hint(store, VACUUM_INFO, VACUUM_INFO_FIELD);
}

/* The last version before a removal at that time, from which a lite vacuum would find it again. */
static int64_t version_before_removal(const lv_delta_table *table, int64_t removed_ms)
{
    const lv_delta_vacuum *vacuum = table->vacuum;
    int64_t before_log = lv_delta_log_run_start(&table->log, table->log.latest) - 1;
    for (size_t i = vacuum->commits.count; i-- > 0;) {
        const lv_delta_commit_times *commit = &vacuum->commits.items[i];
        if (commit->oldest_removal_ms <= removed_ms && removed_ms <= commit->newest_ms)
            return LV_MAX(commit->version - 1, before_log);
    }
    return before_log;
}

/* It only saves a later lite run some work, so failing to write it does not fail this one. */
static void write_vacuum_info(lv_delta_table *table)
{
    const lv_delta_vacuum *vacuum = table->vacuum;
    const lv_table_state *state = &table->base.state;
    int64_t through = vacuum->expired_through;
    if (state->has_deferred_removal)
        through = LV_MIN(through, version_before_removal(table, state->deferred_removal_ms));
    if (through <= vacuum->recorded_through || vacuum->has_kept_versions)
        return;
    cJSON *info = lv_json_new_object();
    lv_json_set_int(info, VACUUM_INFO_FIELD, through);
    /* If this lands after a later run's, a lite vacuum merely starts further back. */
    lv_request write = {.op = LV_OP_WRITE,
                        .path = LV_STR(LV_DELTA_LOG VACUUM_INFO),
                        .body = lv_json_text(info),
                        .may_land_late = true};
    lv_error err;
    lv_store_submit(table->root.store, &write);
    if (!lv_store_wait(table->root.store, &write, &err))
        lv_warn(table->base.host, "could not record where a lite vacuum may start: %s", err.message);
    lv_request_release(table->root.store, &write);
    cJSON_Delete(info);
}

static bool record(lv_delta_table *table, const char *operation, cJSON *parameters, cJSON *metrics,
                   lv_error *err)
{
    lv_delta_commit commit = {.operation = operation,
                              .parameters = parameters,
                              .metrics = metrics,
                              .meta = table->vacuum->policy->commit_meta,
                              .outlasts_stop = table->vacuum->started,
                              .leaves_checkpoint_running = !table->vacuum->started};
    bool ok = lv_delta_commit_write(table, &commit, err) || lv_error_wrap(err, "committing %s", operation);
    cJSON_Delete(parameters);
    cJSON_Delete(metrics);
    return ok;
}

bool lv_delta_begin_sweep(lv_table *base, const lv_sweep_totals *totals, lv_error *err)
{
    lv_delta_table *table = lv_delta_of(base);
    const lv_policy *policy = table->vacuum->policy;
    assert(!policy->only_protects && !table->vacuum->started);
    if (!policy->record || lv_delta_management(table))
        return true;
    if (table->vacuum->pending_version >= 0) {
        lv_warn(base->host,
                "this vacuum is not recorded in the log, where it would take the place of a commit that "
                "waits in " LV_DELTA_PENDING_COMMITS " for version %" PRId64,
                table->vacuum->pending_version);
        return true;
    }
    /* Nothing of ours may land in a table that has taken this one's place. */
    if (!lv_check_witness(table->root.store, &base->state, err))
        return false;
    cJSON *parameters = lv_json_new_object(), *metrics = lv_json_new_object();
    lv_json_set_bool(parameters, "retentionCheckEnabled", !policy->skip_retention_check);
    lv_json_set_int(parameters, "defaultRetentionMillis", table->vacuum->table_retention_ms);
    if (policy->retain_ms != LV_UNSET)
        lv_json_set_int(parameters, "specifiedRetentionMillis", base->state.retention_ms);
    lv_delta_set_metric(metrics, "numFilesToDelete", totals->files_to_delete);
    lv_delta_set_metric(metrics, "sizeOfDataToDelete", totals->bytes_to_delete);
    table->vacuum->started = record(table, "VACUUM START", parameters, metrics, err);
    if (!table->vacuum->started && err->code == LV_DENIED)
        lv_error_set_advice(err, "Grant the right to write in _delta_log/, or pass --no-record.");
    return table->vacuum->started;
}

bool lv_delta_end_sweep(lv_table *base, const lv_sweep_totals *totals, lv_error *err)
{
    lv_delta_table *table = lv_delta_of(base);
    if (totals->completed && totals->exhaustive && !lv_delta_management(table))
        write_vacuum_info(table);
    if (!table->vacuum->started)
        return true;
    if (!totals->completed && !lv_check_witness(table->root.store, &base->state, err))
        return false;
    cJSON *parameters = lv_json_new_object(), *metrics = lv_json_new_object();
    lv_json_set_cstr(parameters, "status", totals->completed ? "COMPLETED" : "FAILED");
    lv_delta_set_metric(metrics, "numDeletedFiles", totals->files_deleted);
    lv_delta_set_metric(metrics, "numVacuumedDirectories", totals->directories_listed + 1);
    return record(table, "VACUUM END", parameters, metrics, err);
}
