#include "core/iceberg/read/walk.h"

#include "core/iceberg/read/decoders.h"
#include "core/iceberg/read/summary_check.h"
#include "core/table/io/fetch.h"

#include <inttypes.h>

enum { BYTES_WORTH_THREADS = 1 << 20 };

typedef struct found_manifest {
    lv_iceberg_manifest listed;
    const lv_iceberg_start *start;
} found_manifest;

typedef struct walk {
    lv_iceberg_table *table;
    const lv_iceberg_start *starts;
    size_t start_count;
    lv_iceberg_walked *walked;
    lv_iceberg_walk_visitor visit;
    void *context;
    bool past_damage, only_names;

    lv_fingerprint_set seen;
    LV_ARRAY(found_manifest) manifests;
    lv_arena arena;

    const lv_iceberg_start *start; /* whose file is being decoded */
    lv_iceberg_list_tally tally;   /* of the list being decoded */
    size_t next_to_fetch;
    lv_error unreachable; /* why the fetch ended early */
} walk;

static lv_wide_fingerprint snapshot_key(const lv_iceberg_walked *walked, const lv_iceberg_snapshot *snapshot)
{
    return lv_fingerprint_wide(snapshot->manifest_list, ~walked->seed ^ (uint64_t)snapshot->id);
}

bool lv_iceberg_was_walked(const lv_iceberg_walked *walked, const lv_iceberg_snapshot *snapshot)
{
    return lv_fingerprint_set_has(&walked->set, snapshot_key(walked, snapshot));
}

static bool describe_read(walk *w, lv_str location, int64_t size, lv_fetch_item *item)
{
    lv_str path;
    item->store = lv_iceberg_reach(&w->table->resolver, location, &path, &w->unreachable);
    if (item->store)
        lv_buf_add(item->path, path);
    item->expected_size = size;
    return item->store != NULL;
}

static bool next_list(void *context, lv_fetch_item *item)
{
    walk *w = context;
    while (w->next_to_fetch < w->start_count) {
        lv_str list = w->starts[w->next_to_fetch++].snapshot->manifest_list;
        if (list.size)
            return describe_read(w, list, 0, item);
    }
    return false;
}

static bool next_manifest(void *context, lv_fetch_item *item)
{
    walk *w = context;
    if (w->next_to_fetch == w->manifests.count)
        return false;
    const lv_iceberg_manifest *listed = &w->manifests.items[w->next_to_fetch++].listed;
    return describe_read(w, listed->location, listed->length, item);
}

static bool take_contents(walk *w, lv_fetch *fetch, lv_str *contents, lv_error *err)
{
    int64_t tag;
    const lv_request *read = lv_fetch_next(fetch, &tag);
    if (!read || read->error.code != LV_OK) {
        *err = read ? read->error : w->unreachable;
        return false;
    }
    *contents = lv_buf_str(&read->data);
    return true;
}

/* Whether the table itself goes on needing the snapshot. */
static bool is_retained(const lv_iceberg_start *start)
{
    return start->need > LV_NEED_UNAPPLIED;
}

/* Says whether the walk can go on without the file. It can where the file's snapshot is expiring: all that
 * is lost then is the knowledge that some files could go. And a commit that failed may have been tidied up.
 */
static bool excuse(walk *w, lv_error *err)
{
    bool damage = err->code == LV_NOT_FOUND || err->code == LV_REFUSED;
    lv_error_prefix(err, "snapshot %" PRId64, w->start->snapshot->id);
    if (!damage || err->advice[0])
        return false;
    if (w->start->need == LV_NEED_UNAPPLIED)
        return true;
    if (w->start->snapshot == w->table->head->current)
        return lv_error_advise(err,
                               "The current snapshot needs that file, so queries fail too. Restore it from "
                               "a backup or from the store's older versions.");
    if (w->start->need != LV_NEED_EXPIRING)
        return lv_error_advise(err,
                               "Without that file, files in use would look unused. Restore it, or give the "
                               "snapshot up, which also expires every snapshot past the table's retention: "
                               "lakevac expire-snapshots TABLE --snapshot-id %" PRId64 " --allow-missing",
                               w->start->snapshot->id);
    if (!w->table->options.allow_missing)
        return lv_error_advise(err, "That snapshot is due to expire. To let it, and leave its files for "
                                    "remove-orphans, add --allow-missing.");
    lv_warn(w->table->base.host, "%s; it expires all the same", err->message);
    return true;
}

static bool pass_damage(walk *w, lv_iceberg_file_kind kind, lv_str location, int64_t size,
                        const lv_error *err)
{
    bool is_damage = err->code == LV_NOT_FOUND || err->code == LV_REFUSED;
    if (!w->past_damage || !is_damage || w->unreachable.code != LV_OK)
        return false;
    w->visit(w->context, w->start,
             &(lv_iceberg_file){.kind = kind, .location = location, .size = size, .problem = err});
    return true;
}

static void add_manifest(void *context, const lv_iceberg_manifest *listed)
{
    walk *w = context;
    lv_iceberg_tally_manifest(&w->tally, listed);
    lv_wide_fingerprint key = lv_fingerprint_wide(listed->location, w->walked->seed);
    if (lv_fingerprint_set_has(&w->walked->set, key) || !lv_fingerprint_set_add(&w->seen, key))
        return;
    found_manifest found = {*listed, w->start};
    found.listed.location = lv_arena_copy(&w->arena, listed->location);
    LV_PUSH(w->manifests, found);
}

static bool check_summary(const walk *w, const lv_avro_reader *reader, lv_error *err)
{
    if (w->table->options.skip_summary_check || !is_retained(w->start))
        return true;
    return lv_iceberg_check_summary(&w->tally, w->table->head->format_version, reader, err);
}

static bool read_list(walk *w, lv_fetch *fetch, lv_avro_reader *reader, lv_error *err)
{
    lv_str location = w->start->snapshot->manifest_list, contents;
    if (!take_contents(w, fetch, &contents, err))
        return lv_error_wrap(err, "reading its manifest list");
    w->visit(w->context, w->start,
             &(lv_iceberg_file){.kind = LV_ICEBERG_MANIFEST_LIST,
                                .location = location,
                                .size = (int64_t)contents.size,
                                .contents = contents});
    return (lv_iceberg_read_list(reader, contents, add_manifest, w, err) && check_summary(w, reader, err)) ||
           lv_error_wrap(err, "manifest list %s", location.data);
}

static void add_inline_manifests(walk *w)
{
    cJSON *locations = w->start->snapshot->manifests;
    LV_JSON_EACH (location, locations)
        add_manifest(w, &(lv_iceberg_manifest){.location = lv_json_as_str(location),
                                               .live_files = LV_UNSET,
                                               .deleted_files = LV_UNSET});
}

static bool read_lists(walk *w, lv_error *err)
{
    lv_fetch *fetch = lv_fetch_new(LV_FETCH_WINDOW, next_list, w);
    lv_avro_reader reader = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < w->start_count; i++) {
        w->start = &w->starts[i];
        w->tally = (lv_iceberg_list_tally){.snapshot = w->start->snapshot};
        if (w->start->snapshot->manifests)
            add_inline_manifests(w);
        else
            ok = read_list(w, fetch, &reader, err) ||
                 pass_damage(w, LV_ICEBERG_MANIFEST_LIST, w->start->snapshot->manifest_list, 0, err) ||
                 excuse(w, err);
    }
    lv_avro_reader_release(&reader);
    lv_fetch_destroy(&fetch);
    return ok;
}

static void visit_entry(void *context, const lv_iceberg_file *file)
{
    walk *w = context;
    w->visit(w->context, w->start, file);
}

/* The manifests of a walk, on their way from the store to the visitor. */
typedef struct manifest_queue {
    lv_fetch *fetch;
    lv_iceberg_decoders *decoders;
    size_t fetched;
    lv_error failure; /* of the last one fetched; nothing is fetched past it until its turn has come */
} manifest_queue;

static size_t count_threads(const walk *w)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < w->manifests.count; i++)
        bytes = lv_add_saturating(bytes, w->manifests.items[i].listed.length);
    size_t threads = LV_MIN(w->table->base.host->cores, w->manifests.count);
    return w->only_names && bytes >= BYTES_WORTH_THREADS && threads > 1 ? threads - 1 : 0;
}

static void fetch_ahead(walk *w, manifest_queue *queue)
{
    while (queue->failure.code == LV_OK && queue->fetched < w->manifests.count &&
           lv_iceberg_decoders_have_room(queue->decoders)) {
        const lv_iceberg_manifest *listed = &w->manifests.items[queue->fetched++].listed;
        lv_str contents;
        if (take_contents(w, queue->fetch, &contents, &queue->failure))
            lv_iceberg_decoders_add(queue->decoders, contents, listed);
    }
}

static bool read_manifest(walk *w, manifest_queue *queue, size_t index, lv_error *err)
{
    const lv_iceberg_manifest *listed = &w->manifests.items[index].listed;
    fetch_ahead(w, queue);
    if (queue->failure.code != LV_OK && index + 1 == queue->fetched) {
        *err = queue->failure;
        queue->failure.code = LV_OK;
        return lv_error_wrap(err, "reading a manifest");
    }
    visit_entry(w, &(lv_iceberg_file){.kind = LV_ICEBERG_MANIFEST,
                                      .location = listed->location,
                                      .has_deleted_entries = listed->deleted_files != 0,
                                      .size = (int64_t)lv_iceberg_decoders_next_size(queue->decoders)});
    return lv_iceberg_decoders_take(queue->decoders, visit_entry, w, err) ||
           lv_error_wrap(err, "manifest %s", listed->location.data);
}

static bool read_manifests(walk *w, lv_error *err)
{
    w->next_to_fetch = 0;
    manifest_queue queue = {.fetch = lv_fetch_new(LV_FETCH_WINDOW, next_manifest, w),
                            .decoders = lv_iceberg_decoders_new(count_threads(w))};
    bool ok = true;
    for (size_t i = 0; ok && i < w->manifests.count; i++) {
        w->start = w->manifests.items[i].start;
        const lv_iceberg_manifest *listed = &w->manifests.items[i].listed;
        ok = read_manifest(w, &queue, i, err) ||
             pass_damage(w, LV_ICEBERG_MANIFEST, listed->location, listed->length, err) || excuse(w, err);
    }
    lv_iceberg_decoders_destroy(&queue.decoders);
    lv_fetch_destroy(&queue.fetch);
    return ok;
}

static void remember(const walk *w)
{
    for (size_t i = 0; i < w->start_count; i++)
        if (is_retained(&w->starts[i]))
            lv_fingerprint_set_add(&w->walked->set, snapshot_key(w->walked, w->starts[i].snapshot));
    for (size_t i = 0; i < w->manifests.count; i++) {
        const found_manifest *found = &w->manifests.items[i];
        if (is_retained(found->start))
            lv_fingerprint_set_add(&w->walked->set,
                                   lv_fingerprint_wide(found->listed.location, w->walked->seed));
    }
}

static bool check_unencrypted(const walk *w, lv_error *err)
{
    bool encrypted = lv_json_get(w->table->head->properties, "encryption.key-id") != NULL;
    for (size_t i = 0; i < w->start_count; i++)
        encrypted = encrypted || lv_json_get(w->starts[i].snapshot->json, "key-id");
    return !encrypted || lv_refuse(err, LV_REASON_UNSUPPORTED,
                                   "the table is encrypted, so lakevac cannot read its manifests");
}

static bool run(walk w, lv_error *err)
{
    lv_iceberg_walked none = {.seed = lv_random_u64(w.table->base.host)};
    if (!w.walked)
        w.walked = &none;
    bool ok = lv_iceberg_check_in_place(w.table, err) && check_unencrypted(&w, err) && read_lists(&w, err) &&
              read_manifests(&w, err);
    if (ok && w.walked != &none)
        remember(&w);
    lv_fingerprint_set_release(&w.seen);
    free(w.manifests.items);
    lv_arena_release(&w.arena);
    return ok;
}

bool lv_iceberg_walk(lv_iceberg_table *table, const lv_iceberg_start *starts, size_t count,
                     lv_iceberg_walked *walked, lv_iceberg_walk_visitor visit, void *context, lv_error *err)
{
    return run((walk){table, starts, count, walked, visit, context, .past_damage = false}, err);
}

bool lv_iceberg_walk_names(lv_iceberg_table *table, const lv_iceberg_start *starts, size_t count,
                           lv_iceberg_walked *walked, lv_iceberg_walk_visitor visit, void *context,
                           lv_error *err)
{
    return run((walk){table, starts, count, walked, visit, context, .only_names = true}, err);
}

bool lv_iceberg_walk_past_damage(lv_iceberg_table *table, const lv_iceberg_start *starts, size_t count,
                                 lv_iceberg_walked *walked, lv_iceberg_walk_visitor visit, void *context,
                                 lv_error *err)
{
    return run((walk){table, starts, count, walked, visit, context, .past_damage = true}, err);
}
