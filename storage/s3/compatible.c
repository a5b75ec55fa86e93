/* What may not be assumed of a store that speaks S3 at another endpoint than AWS's.
 *
 * Storj lists in the order of its encrypted keys, and takes a start key in that order too. A listing of a log
 * from its last known commit would then miss new commits, with no sign of it. So no start key is sent until a
 * listing has shown enough keys in order, or has come from a server that is known to sort them.
 *
 * SeaweedFS sorts each folder by itself, so "a/x" comes before "a b/x". Few pages show that, so it is known
 * by its name. */
#include "storage/environment.h"
#include "storage/s3/internal.h"

/* Twelve keys of a directory fall in order by chance once in 479 million times. */
enum { CONVINCING_KEYS = 12 };

typedef LV_ARRAY(lv_object) objects;

static int compare_paths(const void *left, const void *right)
{
    return lv_str_compare(((const lv_object *)left)->path, ((const lv_object *)right)->path);
}

static bool is_sorted(objects page)
{
    for (size_t i = 1; i < page.count; i++)
        if (compare_paths(&page.items[i - 1], &page.items[i]) > 0)
            return false;
    return true;
}

static void sort_page(objects page, lv_buf *data)
{
    lv_buf sorted = {0};
    qsort(page.items, page.count, sizeof *page.items, compare_paths);
    for (size_t i = 0; i < page.count; i++)
        lv_object_pack(&sorted, &page.items[i]);
    lv_buf_release(data);
    *data = sorted;
}

bool lv_s3_order_is_in_doubt(const lv_s3 *s3)
{
    return s3->remote.base.extras.calibrate && s3->remote.base.plans_listings && !s3->order_is_proven;
}

static bool is_known_unsorted(const lv_store *store)
{
    return store->quirks.unsorted || store->quirks.sorts_by_folder;
}

static void learn_order(lv_s3 *s3, lv_str server, objects page)
{
    lv_store *store = &s3->remote.base;
    store->quirks.sorts_by_folder |= lv_str_starts(server, LV_STR("SeaweedFS"));
    store->quirks.unsorted |= !store->quirks.sorts_by_folder && !is_sorted(page);
    if (is_known_unsorted(store))
        store->traits.start_key = store->traits.any_delimiter = false;
    else
        s3->order_is_proven =
            page.count >= CONVINCING_KEYS || lv_str_is(server, "AmazonS3") || lv_str_is(server, "MinIO");
}

bool lv_s3_check_order(lv_pending_request *pending)
{
    lv_s3 *s3 = lv_s3_of(pending);
    lv_store *store = &s3->remote.base;
    lv_request *request = pending->request;
    if (!lv_s3_order_is_in_doubt(s3) || is_known_unsorted(store) || request->list.delimiter ||
        request->list.versions)
        return true;
    objects page = {0};
    lv_str packed = lv_buf_str(&request->data);
    for (lv_object object; lv_object_unpack(&packed, &object);)
        LV_PUSH(page, object);
    learn_order(s3, lv_http_reply_header(&pending->call.reply, "server"), page);
    if (is_known_unsorted(store) && page.count)
        sort_page(page, &request->data);
    free(page.items);
    /* A lister began just now, when the keys were few and in order, and expects one order throughout. */
    if (is_known_unsorted(store) && request->list.in_parts && request->next_token.size)
        return lv_pending_fail(
            pending, LV_FAILED,
            "the store's listings turn out to be unsorted; run again with LAKEVAC_S3_UNSORTED=true");
    return true;
}

static bool calibrate(lv_store *store, lv_request *probe, lv_error *err)
{
    lv_s3 *s3 = (lv_s3 *)store;
    /* If the whole store had too few keys to tell, no part of it has more. */
    if (!lv_s3_order_is_in_doubt(s3) || is_known_unsorted(store) || s3->root_was_probed)
        return true;
    lv_store_submit(store, probe);
    bool ok = lv_store_wait(store, probe, err);
    s3->root_was_probed = ok && probe->path.size == 0;
    return ok;
}

void lv_s3_expect_differences(lv_s3 *s3)
{
    lv_store *store = &s3->remote.base;
    store->creates = LV_CREATE_UNPROVEN;
    if (!store->traits.start_key)
        return;
    store->extras.calibrate = calibrate;
    store->quirks.unsorted = lv_setting_is_on(lv_env("LAKEVAC_S3_UNSORTED"));
    store->traits.start_key = store->traits.any_delimiter = !store->quirks.unsorted;
}
