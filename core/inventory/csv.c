#include "core/inventory/csv.h"

#include "core/inventory/spelling.h"

#include <inttypes.h>

enum { LONGEST_RECORD = 1 << 20, MOST_TITLE_LINES = 50 };

typedef enum outcome { WHOLE, UNFINISHED, MALFORMED } outcome;

void lv_csv_release(lv_csv *csv)
{
    lv_buf_release(&csv->pending);
    lv_buf_release(&csv->unquoted);
    free(csv->fields.items);
}

static bool ends_field(char c, char delimiter)
{
    return c == delimiter || c == '\n' || c == '\r';
}

static size_t skip_spaces(lv_str s, size_t at)
{
    while (at < s.size && s.data[at] == ' ')
        at++;
    return at;
}

/* `unquoted` has room for the whole text, so fields that point into it stay valid. */
static outcome read_quoted(lv_csv *csv, lv_str s, size_t *at, lv_str *field)
{
    char *start = csv->unquoted.data + csv->unquoted.size, *out = start;
    for (size_t i = *at + 1; i < s.size; i++) {
        if (s.data[i] == '"' && (++i == s.size || s.data[i] != '"')) {
            *field = (lv_str){start, (size_t)(out - start)};
            csv->unquoted.size += field->size;
            *at = skip_spaces(s, i);
            return WHOLE;
        }
        *out++ = s.data[i];
    }
    return UNFINISHED;
}

/* Splits the record that starts `s` into csv->fields, and gives its size with its line end. */
static outcome split(lv_csv *csv, lv_str s, char delimiter, bool is_last, size_t *size)
{
    size_t at = 0;
    csv->fields.count = csv->unquoted.size = 0;
    lv_buf_reserve(&csv->unquoted, s.size);
    do {
        size_t start = at = skip_spaces(s, at);
        lv_str field;
        if (at < s.size && s.data[at] == '"') {
            if (read_quoted(csv, s, &at, &field) == UNFINISHED)
                return is_last ? MALFORMED : UNFINISHED;
            if (at < s.size && !ends_field(s.data[at], delimiter))
                return MALFORMED;
        } else {
            while (at < s.size && !ends_field(s.data[at], delimiter))
                at++;
            field = lv_str_trim((lv_str){s.data + start, at - start});
        }
        LV_PUSH(csv->fields, field);
    } while (at < s.size && s.data[at++] == delimiter);
    if (at == s.size && !is_last)
        return UNFINISHED;
    *size = at + (at > 0 && at < s.size && s.data[at - 1] == '\r' && s.data[at] == '\n');
    return WHOLE;
}

static size_t count_filled(const lv_csv *csv)
{
    size_t count = csv->fields.count;
    while (count > 0 && csv->fields.items[count - 1].size == 0)
        count--;
    return count;
}

static bool take_row(lv_csv *csv, lv_error *err)
{
    const lv_inventory_layout *layout = &csv->rows->layout;
    const lv_str *fields = csv->fields.items;
    if (count_filled(csv) == 0 || lv_str_starts(fields[0], LV_STR("#")))
        return true;
    if (csv->fields.count < layout->width || count_filled(csv) > layout->width)
        return lv_fail(err, LV_REFUSED, "it has %zu fields, not %zu", csv->fields.count, layout->width) ||
               lv_error_advise(err, "A value that holds the delimiter needs double quotes around it.");
    lv_inventory_cell cells[LV_COLUMN_COUNT] = {0};
    for (size_t i = 0; i < LV_COLUMN_COUNT; i++)
        if (layout->places[i] != LV_NOWHERE)
            cells[i].text = fields[layout->places[i]];
    /* Files that were joined end to end repeat their header. */
    return lv_inventory_take_row(csv->rows, cells, err) || lv_inventory_is_header(fields, csv->fields.count);
}

/* Spark writes no header unless it is asked to. */
static bool is_bare_row(const lv_csv *csv)
{
    const lv_str *fields = csv->fields.items;
    return csv->fields.count == 4 && lv_location_is_absolute(fields[0]) &&
           !lv_spelt_number(fields[1], &(int64_t){0}) && !lv_spelt_flag(fields[2], &(bool){false});
}

static bool start_rows(lv_csv *csv, lv_error *err)
{
    const lv_str usual[] = {LV_STR("path"), LV_STR("length"), LV_STR("isDir"), LV_STR("modificationTime")};
    if (is_bare_row(csv))
        return lv_inventory_match(usual, LV_COUNT(usual), &csv->rows->layout, err) && take_row(csv, err);
    return lv_inventory_match(csv->fields.items, count_filled(csv), &csv->rows->layout, err);
}

static bool fail_without_header(lv_error *err)
{
    return lv_fail(err, LV_REFUSED, "no header names the columns path, length, isDir and modificationTime") ||
           lv_error_advise(
               err,
               "Give a CSV or Parquet file with those columns, or the manifest of an S3 or Azure report.");
}

static bool seek_header(lv_csv *csv, lv_str line, lv_error *err)
{
    size_t size;
    for (const char *delimiter = ",;\t|"; *delimiter; delimiter++)
        if (split(csv, line, *delimiter, true, &size) == WHOLE &&
            (lv_inventory_is_header(csv->fields.items, csv->fields.count) || is_bare_row(csv))) {
            csv->delimiter = *delimiter;
            return start_rows(csv, err);
        }
    csv->has_text = csv->has_text || lv_str_trim(line).size > 0;
    return csv->lines < MOST_TITLE_LINES || fail_without_header(err);
}

/* Takes one record, or sets *size to 0 if more text must come first. */
static bool take_record(lv_csv *csv, lv_str s, bool is_last, size_t *size, lv_error *err)
{
    *size = 0;
    if (csv->delimiter) {
        outcome result = split(csv, s, csv->delimiter, is_last, size);
        return result == UNFINISHED ||
               (result == WHOLE ? take_row(csv, err) : lv_fail(err, LV_REFUSED, "its quotes do not pair up"));
    }
    size_t end = 0;
    while (end < s.size && !ends_field(s.data[end], '\n'))
        end++;
    if (end + 1 >= s.size && !is_last)
        return true;
    *size = LV_MIN(s.size, end + 1 + lv_str_starts(lv_str_from(s, end), LV_STR("\r\n")));
    return seek_header(csv, lv_str_first(s, end), err);
}

bool lv_csv_feed(lv_csv *csv, lv_str piece, bool is_last, lv_error *err)
{
    if (csv->rows->has_layout)
        csv->delimiter = ',';
    lv_buf_add(&csv->pending, piece);
    lv_str rest = lv_buf_str(&csv->pending);
    for (size_t size = 1; rest.size > 0 && size > 0; rest = lv_str_from(rest, size)) {
        lv_str_take_prefix(&rest, LV_STR("\xef\xbb\xbf"));
        if (!take_record(csv, rest, is_last, &size, err))
            return lv_error_wrap(err, "line %" PRId64, csv->lines + 1);
        csv->lines += size > 0;
    }
    if (rest.size > LONGEST_RECORD)
        return lv_fail(err, LV_REFUSED, "line %" PRId64 " is over 1 MiB, or its quotes do not pair up",
                       csv->lines + 1);
    if (rest.size > 0)
        memmove(csv->pending.data, rest.data, rest.size);
    csv->pending.size = rest.size;
    return !is_last || csv->delimiter || !csv->has_text || fail_without_header(err);
}
