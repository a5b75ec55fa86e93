#include "core/delta/write/hint.h"

#include "core/delta/read/log.h"

enum {
    LARGEST_HINT = 32 << 20 /* _last_checkpoint may hold a schema and a list of sidecars */
};

int64_t lv_delta_read_hint(lv_store *store, const char *name, const char *field)
{
    lv_buf path = {0}, text = {0};
    cJSON *hint = NULL;
    lv_error ignored;
    lv_buf_printf(&path, LV_DELTA_LOG "%s", name);
    bool readable = lv_store_read_start(store, lv_buf_str(&path), LARGEST_HINT, &text, &ignored) &&
                    lv_json_parse(lv_buf_str(&text), &hint, &ignored);
    int64_t version = readable ? lv_json_get_int(hint, field, -1) : -1;
    cJSON_Delete(hint);
    lv_buf_release(&path);
    lv_buf_release(&text);
    return version >= 0 && version < INT64_MAX / 2 ? version : -1;
}

bool lv_delta_overwrite(lv_store *store, lv_str directory, const char *name, lv_str contents, lv_error *err)
{
    lv_buf path = {0};
    lv_buf_printf(&path, "%.*s%s", LV_STR_ARG(directory), name);
    bool ok = lv_store_write(store, lv_buf_str(&path), contents, err);
    lv_buf_release(&path);
    return ok;
}
