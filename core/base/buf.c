#include "core/base/buf.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

void lv_buf_release(lv_buf *buf)
{
    free(buf->data);
    *buf = (lv_buf){0};
}

void lv_buf_grow(lv_buf *buf, size_t extra)
{
    if (extra > SIZE_MAX / 4 - buf->size)
        lv_out_of_memory();
    buf->capacity = LV_MAX(buf->size + extra, buf->capacity + buf->capacity / 2) + 32;
    buf->data = lv_realloc(buf->data, buf->capacity, 1);
}

void lv_buf_set(lv_buf *buf, lv_str bytes)
{
    buf->size = 0;
    lv_buf_add(buf, bytes);
}

void lv_buf_printf(lv_buf *buf, const char *format, ...)
{
    va_list args;
    char *end = lv_buf_reserve(buf, 1);
    size_t room = buf->capacity - buf->size;
    va_start(args, format);
    int size = vsnprintf(end, room, format, args);
    va_end(args);
    assert(size >= 0);
    if ((size_t)size >= room) {
        va_start(args, format);
        vsnprintf(lv_buf_reserve(buf, (size_t)size + 1), (size_t)size + 1, format, args);
        va_end(args);
    }
    buf->size += (size_t)size;
}

void lv_buf_add_hex(lv_buf *buf, lv_str bytes)
{
    static const char digits[] = "0123456789abcdef";
    char *out = lv_buf_reserve(buf, bytes.size * 2);
    for (size_t i = 0; i < bytes.size; i++) {
        *out++ = digits[(uint8_t)bytes.data[i] >> 4];
        *out++ = digits[(uint8_t)bytes.data[i] & 15];
    }
    buf->size += bytes.size * 2;
}

const char *lv_buf_cstr(lv_buf *buf)
{
    *lv_buf_reserve(buf, 1) = '\0';
    return buf->data;
}
