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

/* Times and sizes take several bytes, and a loop over them is mostly mispredicted branches. */
static bool take_varint_from_word(lv_str *s, uint64_t *value)
{
    uint64_t word;
    if (s->size < sizeof word)
        return false;
    memcpy(&word, s->data, sizeof word);
    word = le64toh(word);
    uint64_t ends = ~word & LV_EACH_BYTE(0x80);
    if (!ends)
        return false;
    word &= (ends ^ (ends - 1)) & LV_EACH_BYTE(0x7f);
    word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
    word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
    *value = (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
    *s = lv_str_from(*s, (size_t)__builtin_ctzll(ends) / 8 + 1);
    return true;
}

bool lv_str_take_long_varint(lv_str *s, uint64_t *value)
{
    if (take_varint_from_word(s, value))
        return true;
    uint64_t total = 0;
    for (size_t i = 0; i < s->size && i < 10; i++) {
        uint8_t byte = (uint8_t)s->data[i];
        total |= (uint64_t)(byte & 0x7f) << (7 * i);
        if (byte < 0x80) {
            *s = lv_str_from(*s, i + 1);
            *value = total;
            return i < 9 || byte <= 1;
        }
    }
    return false;
}

bool lv_str_take_zigzag(lv_str *s, int64_t *value)
{
    uint64_t raw;
    if (!lv_str_take_varint(s, &raw))
        return false;
    *value = (int64_t)((raw >> 1) ^ (0 - (raw & 1)));
    return true;
}

char *lv_str_dup(lv_str s)
{
    char *copy = lv_alloc(s.size + 1, 1);
    if (s.size)
        memcpy(copy, s.data, s.size);
    return copy;
}
