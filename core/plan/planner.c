/* Marking, and each file's first verdict. */
#include "core/plan/planner_state.h"
#include "core/table/io/list.h"
#include "core/table/trash.h"

enum { MARK_ATTEMPTS = 4, FIRST_PREVIEW = 1 << 15 };

void lv_planner_add_namesake(lv_planner *planner, const lv_reference *reference)
{
    lv_keep_set_add(&planner->namesakes, lv_planner_key(planner, 0, lv_str_base_name(reference->path)),
                    reference);
}

/* Where directories are real, deleting "a//f" deletes "a/f", which may be needed under that name. */
static bool is_only_spelling(const lv_planner *planner, int root, lv_str path)
{
    return lv_path_is_confined(path) &&
           !(planner->table->roots[root].store->traits.directories &&
             (lv_path_needs_normalising(path) || lv_str_ends(path, LV_STR("/"))));
}

static void note_released(lv_planner *planner, const lv_reference *reference)
{
    bool expiring = reference->need == LV_NEED_EXPIRING;
    lv_entry entry = {
        expiring ? LV_DELETE_EXPIRED : LV_DELETE_REMOVED,
        reference->root,
        {.path = reference->path, .size = LV_MAX(reference->size, 0), .modified_ms = reference->removed_ms}};
    lv_spool_add(&planner->released, &entry);
}

static void merge_soon(lv_planner *planner, uint64_t key, lv_keep_entry entry)
{
    lv_arriving_mark *oldest = &planner->arriving[planner->arrivals++ % LV_COUNT(planner->arriving)];
    if (oldest->entry.used)
        lv_keep_set_merge(&planner->needed, oldest->key, oldest->entry);
    *oldest = (lv_arriving_mark){key, entry};
    lv_keep_set_prefetch(&planner->needed, key);
}

static void merge_arrivals(lv_planner *planner)
{
    for (size_t i = 0; planner->arrivals > 0 && i < LV_COUNT(planner->arriving); i++)
        merge_soon(planner, 0, (lv_keep_entry){0});
    planner->arrivals = 0;
}

static bool has(const lv_planner *planner, const lv_fingerprint_set *set, int root, lv_str path)
{
    return set->count && lv_fingerprint_set_has(set, lv_planner_wide_key(planner, root, path));
}

/* A later reference may yet name the file, so a verdict asks the keep set first. */
static void note_freed(lv_planner *planner, const lv_reference *reference, uint64_t key)
{
    merge_arrivals(planner);
    if (lv_keep_set_find(&planner->needed, key) ||
        !is_only_spelling(planner, reference->root, reference->path))
        return;
    note_released(planner, reference);
    if (lv_fingerprint_set_add(&planner->freed,
                               lv_planner_wide_key(planner, reference->root, reference->path)))
        lv_sample_offer(&planner->sample, reference->root, reference->path, key);
}

/* Each time that the references have doubled. */
static void preview_if_due(lv_planner *planner)
{
    int64_t count = ++planner->references;
    if (count < FIRST_PREVIEW || (count & (count - 1)) || !planner->options.preview || planner->started_again)
        return;
    lv_listing so_far = {.more_samples_to_come = true};
    lv_sample_fill(&planner->sample, 0, &so_far);
    planner->options.preview(planner->options.previewer, &so_far);
}

static void mark(lv_reference_sink *sink, const lv_reference *reference)
{
    lv_planner *planner = (lv_planner *)sink;
    preview_if_due(planner);
    if (planner->options.also_mark)
        planner->options.also_mark->mark(planner->options.also_mark, reference);
    if (reference->root == LV_OUTSIDE) {
        if (reference->need > LV_NEED_EXPIRING) {
            lv_planner_add_namesake(planner, reference);
            planner->needs_outside_files = true;
        }
        return;
    }
    uint64_t key = lv_planner_key(planner, reference->root, reference->path);
    if (reference->need == LV_NEED_EXPIRING) {
        note_freed(planner, reference, key);
        return;
    }
    const lv_root *root = &planner->table->roots[reference->root];
    lv_keep_entry entry = lv_keep_entry_of(reference);
    entry.seen = root->unlisted; /* no listing can miss it */
    if (has(planner, &planner->freed, reference->root, reference->path))
        planner->freed_yet_named += lv_keep_set_merge(&planner->needed, key, entry);
    else if (!lv_lister_uses_samples(root->store->traits) || !lv_sample_wants(&planner->sample, key))
        merge_soon(planner, key, entry);
    else if (lv_keep_set_merge(&planner->needed, key, entry))
        lv_sample_offer(&planner->sample, reference->root, reference->path, key);
    if (reference->need == LV_NEED_REMOVED && !reference->collected && !planner->policy->orphans &&
        is_only_spelling(planner, reference->root, reference->path))
        note_released(planner, reference);
}

lv_planner *lv_planner_new(lv_table *table, const lv_policy *policy, const lv_planner_options *options)
{
    lv_planner *planner = LV_NEW(lv_planner);
    *planner = (lv_planner){.sink = {mark}, .table = table, .policy = policy, .options = *options};
    planner->format = lv_owner_of_format(table->format->name);
    planner->seed = lv_random_u64(table->host);
    planner->released.host = planner->candidates.host = planner->directories.listed.host = table->host;
    planner->directories.seed = planner->seed;
    return planner;
}

static void forget_marks(lv_planner *planner)
{
    lv_keep_set_release(&planner->needed);
    lv_keep_set_release(&planner->namesakes);
    lv_fingerprint_set_release(&planner->freed);
    planner->freed_yet_named = 0;
    lv_sample_release(&planner->sample);
    lv_spool_release(&planner->released);
}

void lv_planner_destroy(lv_planner **owner)
{
    lv_planner *planner = *owner;
    if (!planner)
        return;
    forget_marks(planner);
    lv_fingerprint_set *sets[] = {&planner->removals,  &planner->planned, &planner->offered,
                                  &planner->rewritten, &planner->nested,  &planner->entered};
    for (size_t i = 0; i < LV_COUNT(sets); i++)
        lv_fingerprint_set_release(sets[i]);
    lv_spool_release(&planner->candidates);
    lv_directories_release(&planner->directories);
    lv_hadoop_checksums_release(&planner->checksums);
    free(planner->clues.metadata.items);
    free(planner->clues.outlying.items);
    lv_arena_release(&planner->arena);
    free(planner);
    *owner = NULL;
}

typedef struct removal_sink {
    lv_reference_sink sink;
    lv_planner *planner;
} removal_sink;

static void note_removal(lv_reference_sink *sink, const lv_reference *reference)
{
    lv_planner *planner = ((removal_sink *)sink)->planner;
    if (reference->need == LV_NEED_REMOVED && reference->root != LV_OUTSIDE)
        lv_fingerprint_set_add(&planner->removals,
                               lv_planner_wide_key(planner, reference->root, reference->path));
}

static bool mark_once(lv_planner *planner, lv_error *err)
{
    bool ok = planner->table->ops->mark(planner->table, planner->policy, &planner->sink, err);
    merge_arrivals(planner);
    return ok;
}

/* Advice on repairing or unlocking the table would mislead if it is someone else's. Always false. */
static bool blame_other_owner(lv_table *table, lv_error *err)
{
    lv_error owner;
    if (err->code == LV_REFUSED && !lv_check_roots(table, &(lv_owner_clues){0}, &owner) &&
        owner.code == LV_REFUSED)
        *err = owner;
    return false;
}

bool lv_planner_mark(lv_planner *planner, lv_error *err)
{
    lv_table *table = planner->table;
    if (!lv_check_manager(table, err))
        return false;
    for (int attempt = 1; !mark_once(planner, err); attempt++) {
        if (err->code != LV_NOT_FOUND)
            return blame_other_owner(table, err);
        err->code = LV_REFUSED;
        if (attempt == MARK_ATTEMPTS)
            return false;
        forget_marks(planner);
        planner->started_again = true;
    }
    /* Here a match condemns a file, so the short fingerprints of the keep set will not do. */
    removal_sink removals = {{note_removal}, planner};
    return !table->state.only_known_removals || table->ops->mark_again(table, &removals.sink, err);
}

bool lv_planner_started_again(const lv_planner *planner)
{
    return planner->started_again;
}

static bool is_under_prefixes(const lv_planner *planner, lv_str path)
{
    lv_str rest;
    for (size_t i = 0; i < planner->options.prefix_count; i++)
        if (lv_path_under(planner->options.prefixes[i], path, &rest))
            return true;
    return planner->options.prefix_count == 0;
}

bool lv_planner_in_scope(const lv_planner *planner, int root, lv_str path)
{
    if (planner->only_planned && !has(planner, &planner->planned, root, path))
        return false;
    return is_under_prefixes(planner, path);
}

static const lv_verdict verdict_for_need[] = {
    [LV_NEED_REMOVED] = LV_KEEP_HISTORY,   [LV_NEED_UNAPPLIED] = LV_KEEP_UNAPPLIED,
    [LV_NEED_DISPUTED] = LV_KEEP_DISPUTED, [LV_NEED_HISTORY] = LV_KEEP_HISTORY,
    [LV_NEED_METADATA] = LV_KEEP_METADATA, [LV_NEED_LIVE] = LV_KEEP_LIVE,
};

/* Safety rules 2 and 3. */
static lv_verdict judge(const lv_planner *planner, int root, const lv_object *object,
                        const lv_keep_entry *named)
{
    const lv_table *table = planner->table;
    if (lv_keep_entry_protects(named, table->state.cutoff_ms))
        return verdict_for_need[named->need];
    if (lv_is_in_trash(object->path))
        return LV_KEEP_TRASH;
    lv_name_rule rule = table->ops->judge_name(table, root, object);
    bool freed = !named && has(planner, &planner->freed, root, object->path);
    /* A name is hidden because the file may be someone else's. One that an expiry frees is the table's own.
     */
    if (rule == LV_NAME_HIDDEN && freed)
        rule = LV_NAME_ORDINARY;
    if (rule != LV_NAME_ORDINARY)
        return rule == LV_NAME_METADATA ? LV_KEEP_METADATA : LV_KEEP_HIDDEN;
    if (object->kind != LV_OBJECT_FILE || !is_only_spelling(planner, root, object->path))
        return LV_KEEP_SPECIAL;
    if (!freed && object->modified_ms >= table->state.cutoff_ms)
        return LV_KEEP_YOUNG;
    if (table->state.only_known_removals && !has(planner, &planner->removals, root, object->path))
        return LV_KEEP_UNPROVEN;
    if (!lv_planner_in_scope(planner, root, object->path) || (!freed && table->roots[root].unlisted))
        return LV_KEEP_OUT_OF_SCOPE;
    return freed ? LV_DELETE_EXPIRED : named ? LV_DELETE_REMOVED : LV_DELETE_ORPHAN;
}

static lv_keep_entry *find_named(const lv_planner *planner, int root, const lv_object *object)
{
    return lv_keep_set_find(&planner->needed, lv_planner_key(planner, root, object->path));
}

void lv_planner_look_for_owner(lv_planner *planner, int root, const lv_object *object)
{
    if (!find_named(planner, root, object))
        lv_planner_note_unnamed(planner, root, object);
}

lv_verdict lv_planner_judge(const lv_planner *planner, int root, const lv_object *object)
{
    lv_entry entry = {judge(planner, root, object, find_named(planner, root, object)), root, *object};
    return lv_verdict_deletes(entry.verdict) ? lv_planner_final_verdict(planner, &entry) : entry.verdict;
}

static bool is_needed_by_none(const lv_planner *planner, int root, lv_str path)
{
    lv_entry entry = {LV_DELETE_EXPIRED, root, {.path = path}};
    if (lv_keep_entry_protects(find_named(planner, root, &entry.object), planner->table->state.cutoff_ms))
        return false;
    return lv_verdict_deletes(lv_planner_final_verdict(planner, &entry));
}

/* Someone may also have added the file to a table where it lies. */
bool lv_planner_may_empty(const lv_planner *planner, int root, lv_str path)
{
    lv_str former = lv_trash_former_path(path);
    return is_under_prefixes(planner, former) && is_needed_by_none(planner, root, former) &&
           is_needed_by_none(planner, root, path);
}

static void note_deferred_removal(lv_planner *planner, const lv_entry *entry)
{
    lv_table_state *state = &planner->table->state;
    const lv_keep_entry *named = find_named(planner, entry->root, &entry->object);
    if (!named)
        return;
    int64_t removed_ms = (int64_t)named->removed_ms;
    if (!state->has_deferred_removal || removed_ms < state->deferred_removal_ms)
        state->deferred_removal_ms = removed_ms;
    state->has_deferred_removal = true;
}

void lv_planner_settle(lv_planner *planner, const lv_entry *entry)
{
    if (entry->verdict == LV_KEEP_YOUNG || entry->verdict == LV_KEEP_BORROWED)
        note_deferred_removal(planner, entry);
    lv_planner_note_present(planner, entry);
    lv_amount_add(&planner->result.tally.by_verdict[entry->verdict], (lv_amount){1, entry->object.size});
    if (planner->directories.in_use)
        lv_directories_note_file(&planner->directories, entry);
    if (planner->options.observe)
        planner->options.observe(planner->options.observer, entry);
}

static void consider(lv_planner *planner, int root, const lv_object *object)
{
    lv_table *table = planner->table;
    lv_keep_entry *named = find_named(planner, root, object);
    if (!named)
        lv_planner_note_unnamed(planner, root, object);
    else if (planner->from_inventory)
        lv_planner_note_own_directories(planner, root, object->path);
    if (object->kind == LV_OBJECT_DIRECTORY) {
        planner->result.directories_listed++;
        lv_spool_add(&planner->directories.listed, &(lv_entry){LV_DELETE_DIRECTORY, root, *object});
        return;
    }
    /* What a link points at may be a needed file under another name. */
    if (object->link_target.size)
        lv_planner_add_namesake(planner, &(lv_reference){.path = object->link_target, .need = LV_NEED_LIVE});
    if (named)
        named->seen = true;
    lv_entry entry = {judge(planner, root, object, named), root, *object};
    if (table->ops->notice && entry.verdict != LV_KEEP_TRASH)
        table->ops->notice(table, root, object, lv_verdict_deletes(entry.verdict));
    if (lv_verdict_deletes(entry.verdict))
        lv_spool_add(&planner->candidates, &entry);
    else if (!lv_planner_defer_checksum(planner, &entry))
        lv_planner_settle(planner, &entry);
}

static void offer_listed(void *context, const lv_object *object)
{
    lv_planner *planner = context;
    planner->result.files_listed += object->kind != LV_OBJECT_DIRECTORY;
    consider(planner, planner->listing_root, object);
}

static void foresee_listed(void *context, const lv_object *object)
{
    const lv_planner *planner = context;
    lv_keep_set_prefetch(&planner->needed, lv_planner_key(planner, planner->listing_root, object->path));
}

static void sample_hint(void *context, lv_str path)
{
    lv_planner *planner = context;
    lv_sample_offer(&planner->sample, 0, path, lv_planner_key(planner, 0, path));
}

/* An empty directory that stays does little harm, so a failure here is no reason to keep the garbage. */
static void offer_unlisted_directories(lv_planner *planner, int root)
{
    lv_store *store = planner->table->roots[root].store;
    lv_buf directories = {0};
    lv_error err;
    if (store->extras.list_directories && !store->extras.list_directories(store, &directories, &err)) {
        lv_warn(planner->table->host, "empty folders stay, as they cannot be listed: %s. %s", err.message,
                err.advice);
        directories.size = 0;
    }
    planner->directories.in_use |= directories.size > 0;
    lv_str packed = lv_buf_str(&directories);
    for (lv_object directory; lv_object_unpack(&packed, &directory);)
        consider(planner, root, &directory);
    lv_buf_release(&directories);
}

lv_listing lv_planner_listing(lv_planner *planner, int root)
{
    if (root == 0 && planner->table->ops->hint_listing)
        planner->table->ops->hint_listing(planner->table, sample_hint, planner);
    lv_listing listing = {.visit = offer_listed, .foresee = foresee_listed, .context = planner};
    lv_sample_fill(&planner->sample, root, &listing);
    planner->listed = true;
    planner->listing_root = root;
    planner->directories.in_use |= planner->table->roots[root].store->traits.directories;
    offer_unlisted_directories(planner, root);
    lv_error err;
    if (!lv_list_calibrate(planner->table->roots[root].store, listing.prefix, &err) && err.code != LV_STOPPED)
        lv_warn(planner->table->host, "cannot tell whether the store lists in order: %s", err.message);
    return listing;
}

static bool is_first_offer(lv_planner *planner, int root, lv_str path)
{
    return lv_fingerprint_set_add(&planner->offered, lv_planner_wide_key(planner, root, path));
}

void lv_planner_offer(lv_planner *planner, int root, const lv_object *object)
{
    planner->from_inventory = true;
    /* Of two rows for one file, the later time counts. */
    if (object->kind == LV_OBJECT_FILE && object->modified_ms >= planner->table->state.cutoff_ms)
        lv_fingerprint_set_add(&planner->rewritten, lv_planner_wide_key(planner, root, object->path));
    if (object->kind != LV_OBJECT_DIRECTORY && is_first_offer(planner, root, object->path)) {
        planner->result.files_listed++;
        consider(planner, root, object);
    }
}

static void offer_released(void *context, const lv_entry *entry)
{
    lv_planner *planner = context;
    const lv_keep_entry *named =
        lv_keep_set_find(&planner->needed, lv_planner_key(planner, entry->root, entry->object.path));
    if (!lv_keep_entry_protects(named, planner->table->state.cutoff_ms) &&
        is_first_offer(planner, entry->root, entry->object.path))
        consider(planner, entry->root, &entry->object);
}

bool lv_planner_offer_released(lv_planner *planner, lv_error *err)
{
    return lv_spool_each(&planner->released, offer_released, planner, err);
}

static void offer_released_in_root(void *context, const lv_entry *entry)
{
    if (entry->root == ((const lv_planner *)context)->listing_root)
        offer_released(context, entry);
}

bool lv_planner_offer_released_in(lv_planner *planner, int root, lv_error *err)
{
    planner->listing_root = root;
    return lv_spool_each(&planner->released, offer_released_in_root, planner, err);
}

static void offer_planned(void *context, const lv_entry *entry)
{
    lv_planner *planner = context;
    if ((size_t)entry->root >= planner->table->root_count)
        return;
    lv_wide_fingerprint key = lv_planner_wide_key(planner, entry->root, entry->object.path);
    /* The run that made the plan may have committed the expiry, after which nothing names these. */
    if (entry->verdict == LV_DELETE_EXPIRED)
        lv_fingerprint_set_add(&planner->freed, key);
    if (planner->only_planned) {
        lv_fingerprint_set_add(&planner->planned, key);
    } else {
        /* The directory was found empty enough when the plan was made, and only an empty one can go. */
        lv_object object = entry->object;
        object.modified_ms = object.kind == LV_OBJECT_DIRECTORY ? 0 : object.modified_ms;
        consider(planner, entry->root, &object);
    }
}

bool lv_planner_offer_plan(lv_planner *planner, const lv_spool *planned, bool then_list, lv_error *err)
{
    planner->only_planned = then_list;
    planner->from_plan = true;
    planner->directories.in_use = planned->tally.by_verdict[LV_DELETE_DIRECTORY].files > 0;
    return lv_spool_each(planned, offer_planned, planner, err);
}
