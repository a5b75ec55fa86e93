#include "coordinator/history/render.h"

#include "coordinator/cli/output.h"

void lv_add_plain_value(lv_buf *out, json_object *value)
{
    if (!json_object_is_type(value, json_type_array))
        lv_buf_add(out, json_object_is_type(value, json_type_string) ? lv_json_as_str(value)
                                                                     : lv_json_text(value));
    for (size_t i = 0; i < lv_json_length(value); i++) {
        lv_buf_add(out, i ? LV_STR(", ") : LV_STR(""));
        lv_add_plain_value(out, json_object_array_get_idx(value, i));
    }
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void lv_add_property_lines(lv_buf *lines, const char *indent, json_object *properties)
{
    if (!properties)
        return;
    const char **keys = lv_alloc((size_t)json_object_object_length(properties), sizeof *keys);
    size_t count = 0;
    json_object_object_foreach(properties, key, value)
    {
        if (value)
            keys[count++] = key;
    }
    qsort((void *)keys, count, sizeof *keys, compare_keys);
    for (size_t i = 0; i < count; i++)
        lv_add_line(lines, "%s%s = %s", indent, keys[i],
                    json_object_get_string(lv_json_get(properties, keys[i])));
    free((void *)keys);
}

void lv_json_set_or_empty(json_object *object, const char *key, json_object *value, json_type type)
{
    lv_json_set(object, key,
                value                     ? value
                : type == json_type_array ? lv_json_new_array()
                                          : lv_json_new_object());
}
