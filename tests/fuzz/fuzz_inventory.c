#include "core/inventory/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_object(void *context, int root, const lv_object *object)
{
    (void)context;
    if (root != 0 || !lv_path_is_confined(object->path) || lv_path_needs_normalising(object->path) ||
        object->size < 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { PIECE = 61 };
    lv_store store = {.url = LV_STR("s3://b/t")};
    lv_table table = {.roots = &(lv_root){.store = &store}, .root_count = 1};
    lv_inventory_rows rows = {.table = &table, .inventory = &(lv_inventory){.visit = check_object}};
    lv_inventory_text text = {.csv = {.rows = &rows}};
    lv_error err;
    lv_str rest = {(const char *)data, size};
    while (rest.size > 0 &&
           lv_inventory_text_feed(&text, lv_str_first(rest, PIECE), rest.size <= PIECE, &err))
        rest = lv_str_from(rest, PIECE);
    lv_inventory_text_release(&text);
    lv_inventory_rows_release(&rows);
    return 0;
}
