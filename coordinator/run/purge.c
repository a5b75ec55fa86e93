#include "coordinator/run/purge.h"

#include "coordinator/cli/output.h"
#include "coordinator/pool/table_jobs.h"
#include "core/base/text.h"

enum { VERSIONS_SHOWN = 10 };

const lv_option lv_purge_options[] = {
    {.name = "purge-versions",
     .help = "on a versioned bucket, also delete for good the old versions of the files that this run or an "
             "earlier one deleted"},
    {0},
};

/* The choice under one root. */
typedef struct choosing {
    lv_purge *purge;
    const lv_purge_rules *rules;
    int root;
    bool keeps_deleted; /* a plain delete leaves a version behind */
    lv_spool past;
    lv_fingerprint_set staying; /* paths */
} choosing;

void lv_purge_release(lv_purge *purge)
{
    lv_spool_release(&purge->versions);
    lv_spool_release(&purge->markers);
    lv_fingerprint_set_release(&purge->assumed_gone);
}

static lv_wide_fingerprint key_of(int root, const lv_object *object)
{
    return lv_fingerprint_wide(object->path, (uint64_t)root);
}

static void assume_gone(void *purge, const lv_entry *entry)
{
    lv_fingerprint_set_add(&((lv_purge *)purge)->assumed_gone, key_of(entry->root, &entry->object));
}

bool lv_purge_assume_deleted(lv_purge *purge, const lv_spool *files, lv_error *err)
{
    return lv_spool_each(files, assume_gone, purge, err);
}

static void take_listed(void *context, const lv_object *object)
{
    choosing *self = context;
    lv_wide_fingerprint key = key_of(self->root, object);
    if (self->rules->notice)
        self->rules->notice(self->rules->context, self->root, object);
    bool is_past = object->kind == LV_OBJECT_OLD_VERSION || object->kind == LV_OBJECT_DELETE_MARKER;
    bool is_going = object->kind == LV_OBJECT_FILE && lv_fingerprint_set_has(&self->purge->assumed_gone, key);
    /* A delete that names no version would strike whatever is current by then. */
    if ((is_past && object->version.size) || (is_going && self->keeps_deleted))
        lv_spool_add(&self->past, &(lv_entry){.root = self->root, .object = *object});
    else if (!is_going && object->kind != LV_OBJECT_SOFT_DELETED)
        lv_fingerprint_set_add(&self->staying, key);
}

/* A marker's time is that of the delete, which says nothing about the file. */
static lv_verdict judge(const choosing *self, const lv_object *version)
{
    lv_object file = *version;
    file.kind = LV_OBJECT_FILE;
    file.modified_ms = version->kind == LV_OBJECT_DELETE_MARKER ? 0 : version->modified_ms;
    return self->rules->judge(self->rules->context, self->root, &file);
}

static void note_staying(void *context, const lv_entry *entry)
{
    choosing *self = context;
    if (!lv_verdict_deletes(judge(self, &entry->object)))
        lv_fingerprint_set_add(&self->staying, key_of(self->root, &entry->object));
}

static void condemn(void *context, const lv_entry *entry)
{
    choosing *self = context;
    if (!lv_fingerprint_set_has(&self->staying, key_of(self->root, &entry->object)))
        lv_spool_add(entry->object.kind == LV_OBJECT_DELETE_MARKER ? &self->purge->markers
                                                                   : &self->purge->versions,
                     &(lv_entry){judge(self, &entry->object), self->root, entry->object});
}

static bool plan_root(choosing *self, const lv_sweep *sweep, lv_error *err)
{
    lv_store *store = sweep->table->roots[self->root].store;
    if (!store->traits.versions)
        return true;
    self->keeps_deleted =
        self->purge->assumed_gone.count && store->ops->afterlife && store->ops->afterlife(store).versioning;
    lv_listing listing = {
        .prefix = self->rules->prefix, .versions = true, .visit = take_listed, .context = self};
    lv_progress_begin(sweep->progress, "listing", "versions", LV_UNSET);
    bool ok = lv_pool_list(sweep->pool, sweep->table, self->root, &listing, sweep->progress, err);
    lv_progress_end(sweep->progress);
    return (ok || lv_error_wrap(err, "listing old versions")) &&
           lv_spool_each(&self->past, note_staying, self, err) &&
           lv_spool_each(&self->past, condemn, self, err);
}

bool lv_purge_plan(lv_purge *purge, const lv_sweep *sweep, const lv_purge_rules *rules, lv_error *err)
{
    lv_host *host = purge->versions.host = purge->markers.host = sweep->table->host;
    bool ok = true;
    for (int root = 0; ok && (size_t)root < sweep->table->root_count; root++) {
        choosing self = {.purge = purge, .rules = rules, .root = root, .past.host = host};
        ok = plan_root(&self, sweep, err);
        lv_spool_release(&self.past);
        lv_fingerprint_set_release(&self.staying);
    }
    return ok;
}

static bool sweep_entries(lv_purge *purge, lv_sweep sweep, const lv_spool *entries, lv_error *err)
{
    lv_sweep_result result = {0};
    sweep.entries = entries;
    sweep.activity = "purging";
    bool ok = lv_sweep_run(&sweep, &result, err);
    if (entries == &purge->versions)
        purge->purged = result.confirmed;
    purge->failed += result.failed;
    lv_sweep_result_release(&result);
    return ok;
}

/* Without its marker a path's newest version would be current again, so markers go once all else has. */
bool lv_purge_run(lv_purge *purge, const lv_sweep *sweep, lv_error *err)
{
    return sweep_entries(purge, *sweep, &purge->versions, err) &&
           sweep_entries(purge, *sweep, &purge->markers, err);
}

void lv_purge_fill_json(const lv_purge *purge, json_object *json)
{
    lv_amount planned = lv_tally_to_delete(&purge->versions.tally);
    lv_json_set_int(json, "versions_to_purge", planned.files);
    lv_json_set_int(json, "bytes_to_purge", planned.bytes);
    lv_json_set_int(json, "versions_purged", purge->purged.files);
    lv_json_set_int(json, "bytes_purged", purge->purged.bytes);
    lv_json_set_int(json, "versions_failed", purge->failed);
}

void lv_purge_add_lines(const lv_purge *purge, bool dry_run, lv_buf *lines)
{
    lv_amount amount = dry_run ? lv_tally_to_delete(&purge->versions.tally) : purge->purged;
    lv_add_line(lines, dry_run ? "%s (%s) would be purged for good." : "Purged %s (%s) for good.",
                lv_text_amount(amount.files, "object version").text, lv_text_bytes(amount.bytes).text);
    if (!dry_run)
        return;
    lv_spool_reader reader = {.spool = &purge->versions};
    lv_entry entry;
    for (int shown = 0; shown < VERSIONS_SHOWN && lv_spool_next(&reader, &entry); shown++)
        lv_add_line(lines, "  %.*s (version %.*s)", LV_STR_ARG(entry.object.path),
                    LV_STR_ARG(entry.object.version));
    if (amount.files > VERSIONS_SHOWN)
        lv_add_line(lines, "  and %s more", lv_text_count(amount.files - VERSIONS_SHOWN).text);
    lv_error err;
    if (!lv_spool_reader_finish(&reader, &err))
        lv_log_error(NULL, &err);
}
