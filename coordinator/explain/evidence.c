#include "coordinator/explain/evidence.h"

#include "core/history.h"

struct lv_inquiry {
    lv_marker marker;
    lv_run *run;
    const char *const *given;
    size_t count;
    lv_evidence *asked;  /* only the places, in the order given; NULL until the table's roots are known */
    lv_evidence *sorted; /* a path given twice is there twice, and every search finds the same one */
    size_t undated;
    lv_arena arena;
};

static int compare_places(const void *left, const void *right)
{
    const lv_evidence *a = left, *b = right;
    return a->root != b->root ? a->root - b->root : lv_str_compare(a->path, b->path);
}

static bool find_root(const lv_table *table, lv_str location, lv_evidence *place)
{
    for (place->root = 0; (size_t)place->root < table->root_count; place->root++)
        if (lv_location_under(table->roots[place->root].store->url, location, &place->path))
            return true;
    return false;
}

/* With the links in its directory resolved, as in a store's URL; empty if there is no such directory. */
static lv_str real_location(lv_arena *arena, lv_str path)
{
    lv_str name = lv_str_base_name(path);
    char *real = name.size < path.size
                     ? realpath(lv_arena_copy(arena, lv_str_first(path, path.size - name.size)).data, NULL)
                     : NULL;
    lv_str location = real ? lv_arena_printf(arena, "%s/%.*s", real, LV_STR_ARG(name)) : LV_STR("");
    free(real);
    return location;
}

static lv_evidence locate(lv_inquiry *self, lv_str given)
{
    lv_evidence place = {.version_ms = LV_UNSET};
    lv_str_take_suffix(&given, LV_STR("/"));
    lv_str real = real_location(&self->arena, given);
    bool is_absolute = lv_location_is_absolute(given);
    if ((is_absolute && find_root(self->run->table, given, &place)) ||
        (real.size && find_root(self->run->table, real, &place)))
        return place;
    lv_str_take_prefix(&given, LV_STR("./"));
    place.root = is_absolute ? LV_OUTSIDE : 0;
    place.path = given;
    return place;
}

/* An Iceberg table learns its roots as it is marked, just before its first reference. */
static void locate_all(lv_inquiry *self)
{
    if (self->asked)
        return;
    self->asked = lv_arena_alloc(&self->arena, self->count, sizeof *self->asked);
    self->sorted = lv_arena_alloc(&self->arena, self->count, sizeof *self->sorted);
    for (size_t i = 0; i < self->count; i++)
        self->asked[i] = self->sorted[i] = locate(self, lv_str_of(self->given[i]));
    qsort(self->sorted, self->count, sizeof *self->sorted, compare_places);
}

static lv_evidence *find(const lv_inquiry *self, int root, lv_str path)
{
    lv_evidence key = {.root = root, .path = path};
    return bsearch(&key, self->sorted, self->count, sizeof key, compare_places);
}

/* A checkpoint repeats what a commit says, less the version. */
static bool outranks(const lv_reference *one, const lv_reference *other)
{
    if (one->need != other->need)
        return one->need > other->need;
    if (one->need == LV_NEED_REMOVED && one->removed_ms != other->removed_ms)
        return one->removed_ms > other->removed_ms;
    return other->version == LV_UNSET && one->version != LV_UNSET;
}

static void note_reference(lv_marker *marker, const lv_reference *reference)
{
    lv_inquiry *self = (lv_inquiry *)marker;
    locate_all(self);
    lv_evidence *found = find(self, reference->root, reference->path);
    if (!found || (found->is_named && !outranks(reference, &found->reference)))
        return;
    found->is_named = true;
    found->reference = *reference;
    found->reference.path = found->path;
    found->reference.origin = lv_arena_copy(&self->arena, reference->origin);
}

static void note_verdict(void *context, const lv_entry *entry)
{
    locate_all(context);
    lv_evidence *found = find(context, entry->root, entry->object.path);
    if (!found)
        return;
    found->is_judged = true;
    found->verdict = entry->verdict;
    found->object = (lv_object){.path = found->path,
                                .size = entry->object.size,
                                .modified_ms = entry->object.modified_ms,
                                .kind = entry->object.kind};
}

lv_inquiry *lv_inquiry_new(lv_run *run, const char *const *paths, size_t count, lv_planner_options *options)
{
    lv_inquiry *self = LV_NEW(lv_inquiry);
    *self = (lv_inquiry){.marker = {note_reference}, .run = run, .given = paths, .count = count};
    options->also_mark = &self->marker;
    options->observe = note_verdict;
    options->observer = self;
    return self;
}

void lv_inquiry_destroy(lv_inquiry **inquiry)
{
    lv_arena_release(&(*inquiry)->arena);
    free(*inquiry);
    *inquiry = NULL;
}

static bool lacks_date(const lv_evidence *evidence)
{
    return evidence->is_named && evidence->reference.version != LV_UNSET && evidence->version_ms == LV_UNSET;
}

static bool note_version(void *context, const lv_history_entry *entry)
{
    lv_inquiry *self = context;
    for (lv_evidence *each = self->sorted; each < self->sorted + self->count; each++) {
        if (!lacks_date(each) || each->reference.version != entry->version)
            continue;
        each->version_ms = entry->timestamp_ms;
        each->operation = lv_arena_copy(&self->arena, lv_json_get_str(entry->columns, "operation"));
        self->undated--;
    }
    return self->undated > 0;
}

/* The planner shows its observer only files. */
static void note_directory(void *context, const lv_entry *entry)
{
    if (entry->verdict == LV_DELETE_DIRECTORY)
        note_verdict(context, entry);
}

void lv_inquiry_finish(lv_inquiry *self)
{
    lv_table *table = self->run->table;
    locate_all(self);
    for (size_t i = 0; i < self->count; i++)
        self->undated += lacks_date(&self->sorted[i]);
    lv_history_query query = {LV_UNSET, LV_UNSET, LV_UNSET, note_version, self};
    lv_error err;
    if (!lv_spool_each(&self->run->plan.deletes, note_directory, self, &err) ||
        (self->undated && !table->history->list(table, &query, &err)))
        lv_warn(table->host, "some evidence is left out: %s", err.message);
}

const lv_evidence *lv_inquiry_evidence(const lv_inquiry *self, size_t index)
{
    return find(self, self->asked[index].root, self->asked[index].path);
}
