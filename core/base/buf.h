/* A growable byte buffer. Zero is empty. */
#pragma once

#include "core/base/str.h"

typedef struct lv_buf {
    char *data;
    size_t size;
    size_t capacity;
} lv_buf;

void lv_buf_release(lv_buf *buf);
/* For lv_buf_reserve. */
void lv_buf_grow(lv_buf *buf, size_t extra);

/* Makes room for `extra` more bytes and returns where they go; the caller then raises `size`. */
LV_NEVER_NULL static inline char *lv_buf_reserve(lv_buf *buf, size_t extra)
{
    if (!buf->data || extra > buf->capacity - buf->size)
        lv_buf_grow(buf, extra);
    return buf->data + buf->size;
}

/* `bytes` must not point into the buffer. */
static inline void lv_buf_add(lv_buf *buf, lv_str bytes)
{
    if (bytes.size == 0)
        return;
    memcpy(lv_buf_reserve(buf, bytes.size), bytes.data, bytes.size);
    buf->size += bytes.size;
}

static inline void lv_buf_add_byte(lv_buf *buf, char byte)
{
    *lv_buf_reserve(buf, 1) = byte;
    buf->size++;
}

LV_ALWAYS_INLINE void lv_buf_add_varint(lv_buf *buf, uint64_t value)
{
    uint8_t *out = (uint8_t *)lv_buf_reserve(buf, 10);
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        out[size++] = (uint8_t)(value | 0x80);
    out[size++] = (uint8_t)value;
    buf->size += size;
}

LV_ALWAYS_INLINE void lv_buf_add_zigzag(lv_buf *buf, int64_t value)
{
    lv_buf_add_varint(buf, ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0));
}

void lv_buf_set(lv_buf *buf, lv_str bytes);
LV_PRINTF(2, 3) void lv_buf_printf(lv_buf *buf, const char *format, ...);
void lv_buf_add_hex(lv_buf *buf, lv_str bytes);
/* The contents with a NUL after them; valid until the buffer changes. */
LV_NEVER_NULL const char *lv_buf_cstr(lv_buf *buf);

static inline lv_str lv_buf_str(const lv_buf *buf)
{
    return (lv_str){buf->data ? buf->data : "", buf->size};
}
