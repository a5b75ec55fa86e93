/* Borrowed views of bytes. A view need not end in NUL, and zero is the empty view. */
#pragma once

#include "core/base/memory.h"

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct lv_str {
    const char *data;
    size_t size;
} lv_str;

#define LV_STR(literal) ((lv_str){"" literal, sizeof(literal) - 1})
/* The arguments of "%.*s". */
#define LV_STR_ARG(s) (int)(s).size, (s).data ? (s).data : ""
#define LV_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (uint8_t)(byte))
#define LV_NOWHERE SIZE_MAX
/* Stands for a number that is absent or unknown. */
#define LV_UNSET INT64_MIN

/* For sums of numbers that come from outside. */
static inline int64_t lv_add_saturating(int64_t a, int64_t b)
{
    int64_t sum;
    return !__builtin_add_overflow(a, b, &sum) ? sum : b > 0 ? INT64_MAX : INT64_MIN + 1;
}

static inline lv_str lv_str_of(const char *text)
{
    return (lv_str){text, text ? strlen(text) : 0};
}

/* Everything from `offset` on, and the first `size` bytes; both stop at the end of the view. */
static inline lv_str lv_str_from(lv_str s, size_t offset)
{
    return offset < s.size ? (lv_str){s.data + offset, s.size - offset} : (lv_str){"", 0};
}

static inline lv_str lv_str_first(lv_str s, size_t size)
{
    return (lv_str){s.data, LV_MIN(size, s.size)};
}

static inline bool lv_str_equal(lv_str a, lv_str b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool lv_str_is(lv_str s, const char *text)
{
    return lv_str_equal(s, lv_str_of(text));
}

static inline bool lv_str_starts(lv_str s, lv_str prefix)
{
    return lv_str_equal(lv_str_first(s, prefix.size), prefix);
}

static inline bool lv_str_ends(lv_str s, lv_str suffix)
{
    return s.size >= suffix.size && lv_str_equal(lv_str_from(s, s.size - suffix.size), suffix);
}

/* The offset of the first match, or LV_NOWHERE. */
static inline size_t lv_str_find_byte(lv_str s, char byte)
{
    const char *at = s.size ? memchr(s.data, byte, s.size) : NULL;
    return at ? (size_t)(at - s.data) : LV_NOWHERE;
}

/* How many bytes at the start are ASCII from the space up, and none of these three. It looks at eight at a
 * time, so the count may be a few short. */
static inline size_t lv_str_plain_run(lv_str s, char a, char b, char c)
{
    size_t run = 0;
    for (uint64_t word; run + sizeof word <= s.size; run += sizeof word) {
        memcpy(&word, s.data + run, sizeof word);
        /* Each term has a top bit set if some byte is of its kind, given that all are ASCII. */
        uint64_t odd = word | (word - LV_EACH_BYTE(' ')) | ((word ^ LV_EACH_BYTE(a)) - LV_EACH_BYTE(1)) |
                       ((word ^ LV_EACH_BYTE(b)) - LV_EACH_BYTE(1)) |
                       ((word ^ LV_EACH_BYTE(c)) - LV_EACH_BYTE(1));
        odd &= LV_EACH_BYTE(0x80);
        if (odd)
            return BYTE_ORDER == LITTLE_ENDIAN ? run + (size_t)__builtin_ctzll(odd) / 8 : run;
    }
    return run;
}

size_t lv_str_find(lv_str s, lv_str needle);
int lv_str_compare(lv_str a, lv_str b);
size_t lv_str_common_prefix(lv_str a, lv_str b);
bool lv_str_equal_nocase(lv_str a, lv_str b);
bool lv_str_starts_nocase(lv_str s, lv_str prefix);
lv_str lv_str_trim(lv_str s);
/* Each removes the prefix or suffix from *s if it is there, and says whether it was. */
bool lv_str_take_prefix(lv_str *s, lv_str prefix);
bool lv_str_take_suffix(lv_str *s, lv_str suffix);
/* Returns what precedes the first `separator` (all of *s if there is none) and leaves what follows it. */
lv_str lv_str_take_until(lv_str *s, char separator);
/* What follows the last slash. */
lv_str lv_str_base_name(lv_str path);
/* The whole view as a decimal integer with an optional sign; false on anything else or on overflow. */
LV_MUST_USE bool lv_str_to_int(lv_str s, int64_t *value);

/* Takes a little-endian base-128 number; false if it is cut short or too long. Every packed object and every
 * Avro record is made of these, and a call would force the view out of its registers. */
LV_MUST_USE LV_ALWAYS_INLINE bool lv_str_take_varint(lv_str *s, uint64_t *value)
{
    uint64_t total = *value = 0; /* or GCC, once this is inlined, takes it for unset */
    for (size_t i = 0; i < 10; i++) {
        if (i == s->size)
            return false;
        uint8_t byte = (uint8_t)s->data[i];
        total |= (uint64_t)(byte & 0x7f) << (7 * i);
        if (byte < 0x80) {
            *s = (lv_str){s->data + i + 1, s->size - i - 1};
            *value = total;
            return i < 9 || byte <= 1;
        }
    }
    return false;
}

LV_MUST_USE LV_ALWAYS_INLINE bool lv_str_take_zigzag(lv_str *s, int64_t *value)
{
    uint64_t raw;
    bool ok = lv_str_take_varint(s, &raw);
    *value = (int64_t)((raw >> 1) ^ (0 - (raw & 1)));
    return ok;
}

LV_MUST_USE LV_ALWAYS_INLINE bool lv_str_take_bytes(lv_str *s, uint64_t size, lv_str *bytes)
{
    if (size > s->size)
        return false;
    *bytes = lv_str_first(*s, size);
    *s = lv_str_from(*s, size);
    return true;
}

/* A NUL-terminated copy; release with free(). */
LV_NEVER_NULL char *lv_str_dup(lv_str s);
