#include "storage/auth/fields.h"

#include "core/base/location.h"
#include "storage/http/message.h"

static lv_fields room_for(lv_arena *arena, lv_str text, char separator)
{
    size_t count = 1;
    for (; text.size; count++)
        lv_str_take_until(&text, separator);
    return (lv_fields){lv_arena_alloc(arena, count, sizeof(lv_field)), 0};
}

lv_str lv_lower_case(lv_arena *arena, lv_str text)
{
    char *lower = lv_arena_alloc(arena, text.size + 1, 1);
    for (size_t i = 0; i < text.size; i++)
        lower[i] = (char)(text.data[i] >= 'A' && text.data[i] <= 'Z' ? text.data[i] | 0x20 : text.data[i]);
    return (lv_str){lower, text.size};
}

lv_fields lv_fields_of_headers(lv_arena *arena, lv_str headers)
{
    lv_fields fields = room_for(arena, headers, '\n');
    for (lv_str name, value; lv_http_take_header(&headers, &name, &value);)
        fields.items[fields.count++] = (lv_field){lv_lower_case(arena, name), value};
    return fields;
}

static lv_str unescaped(lv_arena *arena, lv_str text)
{
    lv_buf plain = {0};
    if (lv_str_find_byte(text, '%') != LV_NOWHERE && lv_percent_decode(&plain, text))
        text = lv_arena_copy(arena, lv_buf_str(&plain));
    lv_buf_release(&plain);
    return text;
}

lv_fields lv_fields_of_query(lv_arena *arena, lv_str query)
{
    lv_fields fields = room_for(arena, query, '&');
    while (query.size) {
        lv_str value = lv_str_take_until(&query, '&'), name = lv_str_take_until(&value, '=');
        fields.items[fields.count++] = (lv_field){unescaped(arena, name), unescaped(arena, value)};
    }
    return fields;
}

static int compare_fields(const void *left, const void *right)
{
    const lv_field *a = left, *b = right;
    int order = lv_str_compare(a->name, b->name);
    return order ? order : lv_str_compare(a->value, b->value);
}

void lv_fields_sort(lv_fields fields)
{
    qsort(fields.items, fields.count, sizeof *fields.items, compare_fields);
}
