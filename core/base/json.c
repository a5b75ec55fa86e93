#include "core/base/json.h"

#include "core/base/text.h"

#include <limits.h>

bool lv_json_parse(lv_str text, json_object **value, lv_error *err)
{
    *value = NULL;
    text = lv_str_trim(text);
    if (text.size == 0 || text.size >= INT_MAX)
        return lv_fail(err, LV_REFUSED, "invalid JSON: it is %s", text.size ? "over 2 GiB" : "empty");
    json_tokener *tokener = lv_allocated(json_tokener_new_ex(LV_JSON_MAX_DEPTH));
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    json_object *parsed = json_tokener_parse_ex(tokener, text.data, (int)text.size);
    size_t end = json_tokener_get_parse_end(tokener);
    /* A bare number or literal ends only at a terminator. */
    if (json_tokener_get_error(tokener) == json_tokener_continue)
        parsed = json_tokener_parse_ex(tokener, "", 1);
    enum json_tokener_error problem = json_tokener_get_error(tokener);
    json_tokener_free(tokener);
    if (problem == json_tokener_success && end == text.size) {
        *value = parsed;
        return true;
    }
    json_object_put(parsed);
    return lv_fail(err, LV_REFUSED, "invalid JSON at byte %zu: %s", end,
                   problem == json_tokener_success ? "text after the value"
                                                   : json_tokener_error_desc(problem));
}

lv_str lv_json_text(json_object *value)
{
    lv_str text;
    text.data = json_object_to_json_string_length(
        value, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE, &text.size);
    if (!text.data)
        lv_out_of_memory();
    return text;
}

json_object *lv_json_get(json_object *object, const char *key)
{
    json_object *member = NULL;
    return json_object_object_get_ex(object, key, &member) ? member : NULL;
}

bool lv_json_may_be(json_object *object, const char *key, json_type type)
{
    json_object *member = lv_json_get(object, key);
    return !member || json_object_is_type(member, type);
}

static json_object *get_typed(json_object *object, const char *key, json_type type)
{
    json_object *member = lv_json_get(object, key);
    return json_object_is_type(member, type) ? member : NULL;
}

json_object *lv_json_get_object(json_object *object, const char *key)
{
    return get_typed(object, key, json_type_object);
}

json_object *lv_json_get_array(json_object *object, const char *key)
{
    return get_typed(object, key, json_type_array);
}

lv_str lv_json_as_str(json_object *value)
{
    if (!json_object_is_type(value, json_type_string))
        return (lv_str){0};
    return (lv_str){json_object_get_string(value), (size_t)json_object_get_string_len(value)};
}

lv_str lv_json_get_str(json_object *object, const char *key)
{
    return lv_json_as_str(lv_json_get(object, key));
}

int64_t lv_json_get_int(json_object *object, const char *key, int64_t absent)
{
    json_object *member = get_typed(object, key, json_type_int);
    return member ? json_object_get_int64(member) : absent;
}

bool lv_json_get_bool(json_object *object, const char *key, bool absent)
{
    json_object *member = get_typed(object, key, json_type_boolean);
    return member ? json_object_get_boolean(member) != 0 : absent;
}

size_t lv_json_length(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

json_object *lv_json_new_object(void)
{
    return lv_allocated(json_object_new_object());
}

json_object *lv_json_new_array(void)
{
    return lv_allocated(json_object_new_array());
}

json_object *lv_json_new_str(lv_str text)
{
    lv_buf repaired = {0};
    if (!lv_utf8_is_valid(text)) {
        lv_text_add_printable(&repaired, text);
        text = lv_buf_str(&repaired);
    }
    json_object *value = lv_allocated(json_object_new_string_len(text.data ? text.data : "", (int)text.size));
    lv_buf_release(&repaired);
    return value;
}

void lv_json_set(json_object *object, const char *key, json_object *value)
{
    if (json_object_object_add(object, key, value) != 0)
        lv_out_of_memory();
}

void lv_json_set_str(json_object *object, const char *key, lv_str text)
{
    lv_json_set(object, key, lv_json_new_str(text));
}

void lv_json_set_cstr(json_object *object, const char *key, const char *text)
{
    lv_json_set(object, key, text ? lv_json_new_str(lv_str_of(text)) : NULL);
}

void lv_json_set_int(json_object *object, const char *key, int64_t value)
{
    lv_json_set(object, key, value == LV_UNSET ? NULL : lv_allocated(json_object_new_int64(value)));
}

void lv_json_set_bool(json_object *object, const char *key, bool value)
{
    lv_json_set(object, key, lv_allocated(json_object_new_boolean(value)));
}

void lv_json_push(json_object *array, json_object *value)
{
    if (json_object_array_add(array, value) != 0)
        lv_out_of_memory();
}
