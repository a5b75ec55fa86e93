#include "storage/storage.h"

#include "core/base/location.h"
#include "storage/local/local.h"

#include <poll.h>

struct lv_storage {
    lv_local_queue local;
};

lv_storage *lv_storage_new(void)
{
    return LV_NEW(lv_storage);
}

void lv_storage_destroy(lv_storage **storage)
{
    free(*storage);
    *storage = NULL;
}

lv_store *lv_storage_open(lv_storage *storage, lv_str url, lv_str settings, lv_error *err)
{
    (void)settings;
    lv_location location = lv_location_parse(url);
    if (lv_str_is(lv_location_family(location), "file"))
        return lv_local_open(&storage->local, url, err);
    lv_error_set(err, LV_USAGE, "'%.*s' is not a kind of URL that lakevac knows",
                 LV_STR_ARG(location.scheme));
    return NULL;
}

void lv_storage_poll(lv_storage *storage, int fd, int timeout_ms)
{
    if (!lv_local_queue_run_one(&storage->local))
        poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout_ms);
}
