/* Numbers and untrusted names as people read them. */
#pragma once

#include "core/base/buf.h"

/* A short string returned by value: printf("%s", lv_text_count(n).text). */
typedef struct lv_text {
    char text[64];
} lv_text;

lv_text lv_text_count(int64_t count); /* 1,204,331 */
lv_text lv_text_bytes(int64_t bytes); /* 402.5 GiB */
/* "1 file", "2,000 files". `noun` is short and takes an s. */
lv_text lv_text_amount(int64_t count, const char *noun);
/* A version 4 UUID from 16 random bytes, and the usual spelling of any 16 bytes. */
lv_text lv_text_random_uuid(const uint8_t random[16]);
lv_text lv_text_uuid(const uint8_t bytes[16]);

/* The length of the well-formed UTF-8 sequence that starts `s`, or 0. */
size_t lv_utf8_sequence(lv_str s);
bool lv_utf8_is_valid(lv_str s);
void lv_utf8_add(lv_buf *out, uint32_t code_point);
/* Appends UTF-16 as UTF-8, up to the first character that is damaged or incomplete, and returns the rest. */
lv_str lv_utf8_add_utf16(lv_buf *out, lv_str utf16, bool big_endian);
/* PowerShell and Notepad save UTF-16, with a byte order mark. Gives such a text as UTF-8, held in `scratch`
 * and with a NUL in place of any damage, and any other text as it is. */
lv_str lv_utf8_of_text(lv_str text, lv_buf *scratch);

/* Writes control characters and bytes that are not UTF-8 as \xNN, so that `s` stays on its line and
 * cannot drive a terminal. */
void lv_text_add_printable(lv_buf *out, lv_str s);
/* Quotes `s`, where needed, as one word of a shell command. */
void lv_text_add_shell_word(lv_buf *out, lv_str s);
