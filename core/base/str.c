#include "core/base/str.h"

#include <ctype.h>

size_t lv_str_find(lv_str s, lv_str needle)
{
    if (needle.size == 0)
        return 0;
    const char *at = s.size ? memmem(s.data, s.size, needle.data, needle.size) : NULL;
    return at ? (size_t)(at - s.data) : LV_NOWHERE;
}

int lv_str_compare(lv_str a, lv_str b)
{
    size_t shared = LV_MIN(a.size, b.size);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

size_t lv_str_common_prefix(lv_str a, lv_str b)
{
    size_t i = 0;
    while (i < a.size && i < b.size && a.data[i] == b.data[i])
        i++;
    return i;
}

bool lv_str_equal_nocase(lv_str a, lv_str b)
{
    if (a.size != b.size)
        return false;
    for (size_t i = 0; i < a.size; i++)
        if (tolower((unsigned char)a.data[i]) != tolower((unsigned char)b.data[i]))
            return false;
    return true;
}

bool lv_str_starts_nocase(lv_str s, lv_str prefix)
{
    return lv_str_equal_nocase(lv_str_first(s, prefix.size), prefix);
}

lv_str lv_str_trim(lv_str s)
{
    while (s.size && isspace((unsigned char)s.data[0]))
        s = lv_str_from(s, 1);
    while (s.size && isspace((unsigned char)s.data[s.size - 1]))
        s.size--;
    return s;
}

bool lv_str_take_prefix(lv_str *s, lv_str prefix)
{
    if (!lv_str_starts(*s, prefix))
        return false;
    *s = lv_str_from(*s, prefix.size);
    return true;
}

bool lv_str_take_suffix(lv_str *s, lv_str suffix)
{
    if (!lv_str_ends(*s, suffix))
        return false;
    s->size -= suffix.size;
    return true;
}

lv_str lv_str_take_until(lv_str *s, char separator)
{
    lv_str head = lv_str_first(*s, lv_str_find_byte(*s, separator));
    *s = lv_str_from(*s, head.size + 1);
    return head;
}

lv_str lv_str_base_name(lv_str path)
{
    const char *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;
    return slash ? lv_str_from(path, (size_t)(slash - path.data) + 1) : path;
}

bool lv_str_to_int(lv_str s, int64_t *value)
{
    bool negative = lv_str_take_prefix(&s, LV_STR("-"));
    if (!negative)
        lv_str_take_prefix(&s, LV_STR("+"));
    int64_t total = 0;
    for (size_t i = 0; i < s.size; i++) {
        int digit = s.data[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(total, 10, &total) ||
            __builtin_add_overflow(total, negative ? -digit : digit, &total))
            return false;
    }
    *value = total;
    return s.size > 0;
}

char *lv_str_dup(lv_str s)
{
    char *copy = lv_alloc(s.size + 1, 1);
    if (s.size)
        memcpy(copy, s.data, s.size);
    return copy;
}
