/* The bytes of a text inventory, as they arrive in pieces: gzip or not, in UTF-8 or UTF-16. */
#pragma once

#include "core/inventory/csv.h"

#define ZLIB_CONST
#include <zlib.h>

/* Set `csv.rows`; the rest starts as zero. */
typedef struct lv_inventory_text {
    lv_csv csv;
    bool started, is_gzip, member_ended;
    z_stream inflater;
    enum { LV_TEXT_UNKNOWN, LV_TEXT_UTF8, LV_TEXT_UTF16_LITTLE, LV_TEXT_UTF16_BIG } encoding;
    lv_buf undecoded, decoded;
} lv_inventory_text;

/* The first piece has at least two bytes, unless it is also the last. */
LV_MUST_USE bool lv_inventory_text_feed(lv_inventory_text *text, lv_str piece, bool is_last, lv_error *err);
void lv_inventory_text_release(lv_inventory_text *text);
