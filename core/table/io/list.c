#include "core/table/io/list.h"

enum { SLOTS = 64, PROBE_KEYS = 100 };

typedef struct slot {
    lv_range *range; /* NULL while free */
    lv_request request;
} slot;

static bool collect(lv_store *store, lv_lister *lister, slot *busy, lv_error *err)
{
    lv_range *range = busy->range;
    busy->range = NULL;
    return lv_store_wait(store, &busy->request, err) &&
           (lv_lister_accept(lister, range, lv_buf_str(&busy->request.data),
                             lv_buf_str(&busy->request.next_token), SLOTS, err) ||
            lv_error_wrap(err, "listing %.*s", LV_STR_ARG(store->url)));
}

bool lv_list_calibrate(lv_store *store, lv_str prefix, lv_error *err)
{
    lv_request probe = {.op = LV_OP_LIST, .path = prefix, .list.max_keys = PROBE_KEYS};
    bool ok = !store->extras.calibrate || store->extras.calibrate(store, &probe, err);
    lv_request_release(store, &probe);
    return ok;
}

/* Whether the lister will have one range, whose first page is what a probe asks for. */
static bool starts_like_a_probe(const lv_listing *listing)
{
    return listing->one_level && listing->sample_count == 0 && !listing->versions && !listing->thaw_state;
}

bool lv_list(lv_store *store, const lv_listing *listing, lv_error *err)
{
    slot *slots = lv_alloc(SLOTS, sizeof *slots);
    lv_request *probe = &slots[0].request;
    bool may_keep_probe = starts_like_a_probe(listing);
    *probe = (lv_request){
        .op = LV_OP_LIST, .path = listing->prefix, .list.max_keys = may_keep_probe ? 0 : PROBE_KEYS};
    bool ok = !store->extras.calibrate || store->extras.calibrate(store, probe, err);
    lv_lister *lister = lv_lister_new(store->traits, listing);
    /* A store that turns out to have no start key is listed by delimiter, where this token means nothing. */
    if (ok && may_keep_probe && probe->done && (store->traits.start_key || probe->next_token.size == 0))
        slots[0].range = lv_lister_take(lister);
    while (ok && !lv_lister_done(lister)) {
        bool progressed = false;
        for (slot *each = slots; ok && each < slots + SLOTS; each++) {
            if (each->range && each->request.done) {
                ok = collect(store, lister, each, err);
                progressed = true;
            }
            if (ok && !each->range && (each->range = lv_lister_take(lister))) {
                lv_lister_describe(lister, each->range, &each->request);
                lv_store_submit(store, &each->request);
                progressed = true;
            }
        }
        if (!progressed)
            store->ops->advance(store);
    }
    for (size_t i = 0; i < SLOTS; i++)
        lv_request_release(store, &slots[i].request);
    free(slots);
    lv_lister_destroy(&lister);
    return ok;
}

typedef struct file_filter {
    lv_object_visitor visit;
    void *context;
} file_filter;

/* A symlink passes too: whoever reads it is told why it cannot be, where skipping it would hide a commit. */
static void visit_unless_directory(void *context, const lv_object *object)
{
    const file_filter *filter = context;
    if (object->kind == LV_OBJECT_FILE || object->link_target.size)
        filter->visit(filter->context, object);
}

bool lv_list_directory(lv_store *store, lv_str directory, lv_object_visitor visit, void *context,
                       lv_error *err)
{
    file_filter filter = {visit, context};
    lv_listing listing = {
        .prefix = directory, .one_level = true, .visit = visit_unless_directory, .context = &filter};
    return lv_list(store, &listing, err);
}
