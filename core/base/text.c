#include "core/base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

lv_text lv_text_count(int64_t count)
{
    char digits[24];
    int size = snprintf(digits, sizeof digits, "%" PRId64, count);
    lv_text result = {0};
    char *out = result.text;
    for (int i = 0; i < size; i++) {
        if (i > 0 && digits[i - 1] != '-' && (size - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return result;
}

lv_text lv_text_bytes(int64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    lv_text result;
    if (bytes < 1024) {
        snprintf(result.text, sizeof result.text, "%" PRId64 " B", bytes);
        return result;
    }
    double scaled = (double)bytes / 1024;
    size_t unit = 0;
    for (; scaled >= 1023.95 && unit + 1 < LV_COUNT(units); unit++)
        scaled /= 1024;
    snprintf(result.text, sizeof result.text, "%.1f %s", scaled, units[unit]);
    return result;
}

lv_text lv_text_amount(int64_t count, const char *noun)
{
    lv_text result;
    snprintf(result.text, sizeof result.text, "%.27s %.33s%s", lv_text_count(count).text, noun,
             count == 1 ? "" : "s");
    return result;
}

lv_text lv_text_uuid(const uint8_t bytes[16])
{
    lv_text result = {0};
    char *out = result.text;
    for (int i = 0; i < 16; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *out++ = '-';
        *out++ = "0123456789abcdef"[bytes[i] >> 4];
        *out++ = "0123456789abcdef"[bytes[i] & 15];
    }
    return result;
}

lv_text lv_text_random_uuid(const uint8_t random[16])
{
    uint8_t bytes[16];
    memcpy(bytes, random, sizeof bytes);
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    return lv_text_uuid(bytes);
}

size_t lv_utf8_sequence(lv_str s)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)s.data;
    if (s.size == 0 || bytes[0] < 0x80)
        return s.size > 0;
    size_t size = bytes[0] >= 0xf8   ? 0
                  : bytes[0] >= 0xf0 ? 4
                  : bytes[0] >= 0xe0 ? 3
                  : bytes[0] >= 0xc0 ? 2
                                     : 0;
    if (size == 0 || size > s.size)
        return 0;
    uint32_t code_point = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code_point = code_point << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = code_point >= 0xd800 && code_point <= 0xdfff;
    return code_point < smallest[size] || code_point > 0x10ffff || surrogate ? 0 : size;
}

bool lv_utf8_is_valid(lv_str s)
{
    for (size_t size; (size = lv_utf8_sequence(s)) > 0;)
        s = lv_str_from(s, size);
    return s.size == 0;
}

void lv_utf8_add(lv_buf *out, uint32_t code_point)
{
    static const uint8_t lead[] = {0x00, 0xc0, 0xe0, 0xf0};
    int more = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    lv_buf_add_byte(out, (char)(lead[more] | code_point >> (6 * more)));
    while (more-- > 0)
        lv_buf_add_byte(out, (char)(0x80 | (code_point >> (6 * more) & 0x3f)));
}

void lv_text_add_printable(lv_buf *out, lv_str s)
{
    while (s.size) {
        const uint8_t *bytes = (const uint8_t *)s.data;
        size_t size = lv_utf8_sequence(s);
        bool control =
            bytes[0] < 0x20 || bytes[0] == 0x7f || (size == 2 && bytes[0] == 0xc2 && bytes[1] < 0xa0);
        if (size == 0 || control) {
            lv_buf_printf(out, "\\x%02x", bytes[0]);
            size = 1;
        } else {
            lv_buf_add(out, lv_str_first(s, size));
        }
        s = lv_str_from(s, size);
    }
}

void lv_text_add_shell_word(lv_buf *out, lv_str s)
{
    bool plain = s.size > 0;
    for (size_t i = 0; i < s.size; i++)
        plain = plain && s.data[i] && (isalnum((unsigned char)s.data[i]) || strchr("_-./:=@%+,", s.data[i]));
    if (plain) {
        lv_buf_add(out, s);
        return;
    }
    lv_buf_add_byte(out, '\'');
    for (size_t i = 0; i < s.size; i++)
        lv_buf_add(out, s.data[i] == '\'' ? LV_STR("'\\''") : (lv_str){s.data + i, 1});
    lv_buf_add_byte(out, '\'');
}

static uint32_t utf16_unit(lv_str s, size_t at, bool big_endian)
{
    return (uint32_t)(uint8_t)s.data[at + !big_endian] << 8 | (uint8_t)s.data[at + big_endian];
}

lv_str lv_utf8_add_utf16(lv_buf *out, lv_str utf16, bool big_endian)
{
    while (utf16.size >= 2) {
        uint32_t code = utf16_unit(utf16, 0, big_endian),
                 low = utf16.size >= 4 ? utf16_unit(utf16, 2, big_endian) : 0;
        bool is_pair = code >> 10 == 0xd800 >> 10 && low >> 10 == 0xdc00 >> 10;
        if (!is_pair && code >= 0xd800 && code < 0xe000)
            break;
        lv_utf8_add(out, is_pair ? 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff)) : code);
        utf16 = lv_str_from(utf16, is_pair ? 4 : 2);
    }
    return utf16;
}

lv_str lv_utf8_of_text(lv_str text, lv_buf *scratch)
{
    bool big_endian = lv_str_take_prefix(&text, LV_STR("\xfe\xff"));
    if (!big_endian && !lv_str_take_prefix(&text, LV_STR("\xff\xfe")))
        return text;
    scratch->size = 0;
    if (lv_utf8_add_utf16(scratch, text, big_endian).size > 0)
        lv_buf_add_byte(scratch, '\0');
    return lv_buf_str(scratch);
}
