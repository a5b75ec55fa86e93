/* Turns what a table's metadata names into references for the planner. */
#include "core/iceberg/mark/vacuum.h"

typedef struct reporter {
    lv_iceberg_table *table;
    lv_reference_sink *sink;
} reporter;

static void emit(const reporter *r, lv_reference reference, lv_iceberg_path place)
{
    lv_iceberg_vacuum *vacuum = r->table->vacuum;
    reference.root = place.root;
    reference.path = place.path;
    reference.must_exist = reference.must_exist && place.root != LV_OUTSIDE;
    /* One under the location is best, since every worker can read there. */
    bool is_better_witness = vacuum->witness.path.size == 0 || (place.root == 0 && vacuum->witness.root > 0);
    if (reference.must_exist && is_better_witness)
        vacuum->witness = (lv_iceberg_path){place.root, lv_arena_copy(&vacuum->arena, place.path)};
    lv_iceberg_note_own_file(r->table, place);
    vacuum->outside_expiring += place.root == LV_OUTSIDE && reference.need == LV_NEED_EXPIRING;
    r->sink->mark(r->sink, &reference);
}

/* Perhaps the same file, by another name for the same store. It is kept, and `check` speaks up. */
static void report_lookalike(const reporter *r, lv_reference reference, lv_str recorded)
{
    lv_iceberg_vacuum *vacuum = r->table->vacuum;
    lv_iceberg_path place = lv_iceberg_locate_lookalike(&r->table->resolver, recorded);
    if (place.root == LV_OUTSIDE)
        return;
    lv_fingerprint_set_add(&vacuum->lookalikes, lv_fingerprint_wide(place.path, (uint64_t)place.root));
    if (vacuum->lookalike_recorded.size == 0)
        vacuum->lookalike_recorded =
            lv_arena_copy(&vacuum->arena, lv_str_first(recorded, recorded.size - place.path.size));
    reference.must_exist = false;
    emit(r, reference, place);
}

/* A path with "//" or dots names one file on a disk. In an object store it names either of two, depending
 * on the writer: both are kept, and only the literal one is ever deleted for having expired. */
static void report_unusual(const reporter *r, lv_reference reference, lv_str recorded,
                           lv_iceberg_path literal)
{
    lv_iceberg_resolver *resolver = &r->table->resolver;
    bool expiring = reference.need == LV_NEED_EXPIRING;
    bool on_disk = literal.root != LV_OUTSIDE && resolver->roots[literal.root].store->traits.directories;
    reference.must_exist = false;
    if (!on_disk)
        emit(r, reference, literal);
    /* Past a symlink, ".." does not lead where it seems to. */
    if (!expiring || (on_disk && lv_str_find(recorded, LV_STR("/../")) == LV_NOWHERE))
        emit(r, reference, lv_iceberg_locate_normalised(resolver, recorded));
}

static void report(const reporter *r, lv_reference reference, lv_str recorded)
{
    lv_iceberg_path place = lv_iceberg_locate(&r->table->resolver, recorded);
    bool outside = place.root == LV_OUTSIDE;
    if (outside ? lv_path_needs_normalising(lv_location_parse(place.path).path)
                : !lv_iceberg_path_is_plain(place.path))
        report_unusual(r, reference, recorded, place);
    else
        emit(r, reference, place);
    if (outside && reference.need != LV_NEED_EXPIRING)
        report_lookalike(r, reference, recorded);
}

static void report_file(void *context, const lv_iceberg_start *start, const lv_iceberg_file *file)
{
    bool expiring = start->need == LV_NEED_EXPIRING;
    report(context,
           (lv_reference){.need =
                              !expiring && file->kind >= LV_ICEBERG_MANIFEST ? LV_NEED_METADATA : start->need,
                          .must_exist = !expiring,
                          .size = file->size,
                          .role = lv_iceberg_role(file->kind),
                          .version = start->snapshot->id,
                          .origin = start->origin},
           file->location);
}

static void report_file_of_fork(void *context, const lv_iceberg_start *start, const lv_iceberg_file *file)
{
    report(context,
           (lv_reference){.need = LV_NEED_UNAPPLIED,
                          .size = file->size,
                          .role = lv_iceberg_role(file->kind),
                          .version = LV_UNSET,
                          .origin = start->origin},
           file->location);
}

/* What the run would keep if the fork were the current version. To keep more would turn all that an expiry
 * frees into orphans whenever another writer's commit is on its way. */
static bool report_fork(reporter *r, lv_iceberg_metadata *fork, lv_iceberg_walked *walked, lv_error *err)
{
    lv_policy policy = *r->table->vacuum->policy;
    policy.snapshot_id_count = 0;
    lv_iceberg_expiry expiry = {0};
    lv_error ignored;
    bool keeps_all = !lv_iceberg_expiry_select(&expiry, fork, &policy, &ignored);
    lv_reference reference = {.need = LV_NEED_UNAPPLIED,
                              .role = "metadata file",
                              .version = LV_UNSET,
                              .origin = lv_str_base_name(fork->file)};
    report(r, reference, fork->file);
    reference.role = "statistics file";
    for (size_t kind = 0; kind < LV_COUNT(lv_iceberg_statistics_keys); kind++) {
        cJSON *entries = lv_json_get(fork->json, lv_iceberg_statistics_keys[kind]);
        LV_JSON_EACH (entry, entries)
            if (keeps_all || !lv_iceberg_expires(&expiry, lv_json_get_int(entry, "snapshot-id", LV_UNSET)))
                report(r, reference, lv_json_get_str(entry, "statistics-path"));
    }
    LV_ARRAY(lv_iceberg_start) starts = {0};
    for (size_t i = 0; i < fork->snapshot_count; i++)
        if ((keeps_all || expiry.verdicts[i].verdict != LV_SNAPSHOT_EXPIRES) &&
            !(walked && lv_iceberg_was_walked(walked, &fork->snapshots[i])))
            LV_PUSH(starts, (lv_iceberg_start){&fork->snapshots[i], LV_NEED_UNAPPLIED, reference.origin});
    bool ok =
        lv_iceberg_walk_names(r->table, starts.items, starts.count, walked, report_file_of_fork, r, err);
    lv_iceberg_expiry_release(&expiry);
    free(starts.items);
    return ok;
}

bool lv_iceberg_report_forks(lv_iceberg_table *table, lv_iceberg_walked *walked, lv_reference_sink *sink,
                             lv_error *err)
{
    reporter r = {table, sink};
    for (size_t i = 0; i < table->forks.count; i++)
        if (!report_fork(&r, table->forks.items[i], walked, err))
            return false;
    return true;
}

static void report_statistics(const reporter *r, const lv_iceberg_expiry *expiry)
{
    static const char *const roles[] = {"statistics file", "partition statistics file"};
    for (size_t kind = 0; kind < LV_COUNT(roles); kind++) {
        cJSON *entries = lv_json_get(expiry->metadata->json, lv_iceberg_statistics_keys[kind]);
        LV_JSON_EACH (entry, entries) {
            int64_t id = lv_json_get_int(entry, "snapshot-id", LV_UNSET);
            int64_t size = lv_json_get_int(entry, "file-size-in-bytes", 0);
            report(
                r,
                (lv_reference){.need = lv_iceberg_expires(expiry, id) ? LV_NEED_EXPIRING : LV_NEED_METADATA,
                               .size = LV_MAX(size, 0),
                               .role = roles[kind],
                               .version = id},
                lv_json_get_str(entry, "statistics-path"));
        }
    }
}

static void report_metadata_files(const reporter *r, const lv_iceberg_metadata *metadata)
{
    lv_reference reference = {.need = LV_NEED_METADATA, .role = "metadata file", .version = LV_UNSET};
    if (metadata->file.size)
        report(r, reference, metadata->file);
    reference.origin = LV_STR("metadata log");
    cJSON *log = lv_json_get(metadata->json, "metadata-log");
    LV_JSON_EACH (entry, log)
        report(r, reference, lv_json_get_str(entry, "metadata-file"));
}

static lv_str origin_of(const lv_iceberg_snapshot *snapshot, lv_iceberg_verdict verdict, lv_arena *arena)
{
    switch (verdict.verdict) {
    case LV_SNAPSHOT_REF:
        return lv_arena_printf(arena, "%s %s", verdict.ref->is_branch ? "branch" : "tag",
                               verdict.ref->name.data);
    case LV_SNAPSHOT_BRANCH:
        return lv_arena_printf(arena, "history of branch %s", verdict.ref->name.data);
    case LV_SNAPSHOT_RECENT:
        return LV_STR("on no branch");
    case LV_SNAPSHOT_HELD:
        return LV_STR(LV_PROPERTY_KEEP_VERSIONS);
    case LV_SNAPSHOT_STREAMING:
        return LV_STR(LV_ICEBERG_STREAM_HOLDER);
    case LV_SNAPSHOT_UNPLANNED:
        return LV_STR("not in the plan");
    default:
        return lv_json_get_str(snapshot->summary, "operation");
    }
}

typedef enum rank {
    RANK_CURRENT,
    RANK_PINNED, /* by what lasts until somebody removes it, which is the evidence that people look for */
    RANK_KEPT,
    RANK_EXPIRING,
    RANK_COUNT
} rank;

static rank rank_of(const lv_iceberg_metadata *metadata, const lv_iceberg_snapshot *snapshot,
                    lv_iceberg_snapshot_verdict verdict)
{
    return snapshot == metadata->current                               ? RANK_CURRENT
           : verdict == LV_SNAPSHOT_REF || verdict == LV_SNAPSHOT_HELD ? RANK_PINNED
           : verdict == LV_SNAPSHOT_EXPIRES                            ? RANK_EXPIRING
                                                                       : RANK_KEPT;
}

bool lv_iceberg_report(lv_iceberg_table *table, const lv_iceberg_expiry *expiry, lv_iceberg_walked *walked,
                       lv_reference_sink *sink, lv_error *err)
{
    static const lv_need needs[RANK_COUNT] = {LV_NEED_LIVE, LV_NEED_HISTORY, LV_NEED_HISTORY,
                                              LV_NEED_EXPIRING};
    const lv_iceberg_metadata *metadata = expiry->metadata;
    const lv_iceberg_snapshot **order = lv_iceberg_newest_first(metadata);
    LV_ARRAY(lv_iceberg_start) starts = {0};
    lv_arena arena = {0};
    for (rank wanted = RANK_CURRENT; wanted < RANK_COUNT; wanted++) {
        for (size_t i = 0; i < metadata->snapshot_count; i++) {
            lv_iceberg_verdict verdict = expiry->verdicts[order[i] - metadata->snapshots];
            if (rank_of(metadata, order[i], verdict.verdict) == wanted &&
                !(walked && lv_iceberg_was_walked(walked, order[i])))
                LV_PUSH(starts,
                        (lv_iceberg_start){order[i], needs[wanted], origin_of(order[i], verdict, &arena)});
        }
    }
    reporter r = {table, sink};
    bool ok = lv_iceberg_walk_names(table, starts.items, starts.count, walked, report_file, &r, err);
    if (ok) {
        report_statistics(&r, expiry);
        report_metadata_files(&r, metadata);
    }
    lv_arena_release(&arena);
    free(starts.items);
    free((void *)order);
    return ok;
}
