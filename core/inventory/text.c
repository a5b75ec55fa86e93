#include "core/inventory/text.h"

#include "core/base/text.h"

enum { INFLATED_PIECE = 256 << 10, GZIP_FRAMING = MAX_WBITS + 16 };

void lv_inventory_text_release(lv_inventory_text *text)
{
    if (text->is_gzip)
        inflateEnd(&text->inflater);
    lv_buf_release(&text->undecoded);
    lv_buf_release(&text->decoded);
    lv_csv_release(&text->csv);
}

/* Leaves an incomplete character for the next piece. */
static bool decode_utf16(lv_inventory_text *text, bool is_last)
{
    text->decoded.size = 0;
    lv_str rest =
        lv_utf8_add_utf16(&text->decoded, lv_buf_str(&text->undecoded), text->encoding == LV_TEXT_UTF16_BIG);
    if (rest.size > 0)
        memmove(text->undecoded.data, rest.data, rest.size);
    text->undecoded.size = rest.size;
    return rest.size < (is_last ? 1 : 4);
}

static bool feed_plain(lv_inventory_text *text, lv_str piece, bool is_last, lv_error *err)
{
    if (text->encoding == LV_TEXT_UNKNOWN && piece.size > 0)
        text->encoding = lv_str_starts(piece, LV_STR("\xff\xfe"))   ? LV_TEXT_UTF16_LITTLE
                         : lv_str_starts(piece, LV_STR("\xfe\xff")) ? LV_TEXT_UTF16_BIG
                                                                    : LV_TEXT_UTF8;
    if (text->encoding <= LV_TEXT_UTF8)
        return lv_csv_feed(&text->csv, piece, is_last, err);
    lv_buf_add(&text->undecoded, piece);
    return decode_utf16(text, is_last) ? lv_csv_feed(&text->csv, lv_buf_str(&text->decoded), is_last, err)
                                       : lv_fail(err, LV_REFUSED, "its UTF-16 is damaged or cut short");
}

static bool feed_gzip(lv_inventory_text *text, lv_str piece, lv_error *err)
{
    z_stream *z = &text->inflater;
    char *inflated = lv_alloc(INFLATED_PIECE, 1);
    bool ok = true;
    z->next_in = (const Bytef *)piece.data;
    z->avail_in = (uInt)piece.size;
    while (ok && (z->avail_in > 0 || (z->avail_out == 0 && !text->member_ended))) {
        if (text->member_ended)
            inflateReset(z);
        z->next_out = (Bytef *)inflated;
        z->avail_out = INFLATED_PIECE;
        int status = inflate(z, Z_NO_FLUSH);
        if (status == Z_MEM_ERROR)
            lv_out_of_memory();
        text->member_ended = status == Z_STREAM_END;
        ok = status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR
                 ? feed_plain(text, (lv_str){inflated, INFLATED_PIECE - z->avail_out}, false, err)
                 : lv_fail(err, LV_REFUSED, "its gzip data is damaged");
    }
    free(inflated);
    return ok;
}

bool lv_inventory_text_feed(lv_inventory_text *text, lv_str piece, bool is_last, lv_error *err)
{
    if (!text->started && lv_str_starts(piece, LV_STR("\x1f\x8b"))) {
        if (inflateInit2(&text->inflater, GZIP_FRAMING) != Z_OK)
            lv_out_of_memory();
        text->is_gzip = true;
    }
    text->started = true;
    if (!text->is_gzip)
        return feed_plain(text, piece, is_last, err);
    if (!feed_gzip(text, piece, err))
        return false;
    return !is_last || (text->member_ended ? feed_plain(text, LV_STR(""), true, err)
                                           : lv_fail(err, LV_REFUSED, "its gzip data is cut short"));
}
