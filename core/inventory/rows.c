#include "core/inventory/rows.h"

#include "core/base/text.h"
#include "core/inventory/spelling.h"

#include <ctype.h>
#include <inttypes.h>

static const struct dialect {
    const char *names[LV_COLUMN_COUNT];
    lv_inventory_column also_needed; /* besides the path, the size and the time */
} dialects[LV_DIALECT_COUNT] = {
    [LV_DIALECT_DELTA] = {{"path", "length", "modificationTime", "isDir"}, LV_COLUMN_IS_DIRECTORY},
    [LV_DIALECT_S3] = {{"Key", "Size", "LastModifiedDate", NULL, "Bucket", NULL, "IsLatest",
                        "IsDeleteMarker"},
                       LV_COLUMN_BUCKET},
    [LV_DIALECT_AZURE] = {{"Name", "Content-Length", "Last-Modified", "hdi_isfolder", NULL, "VersionId",
                           "IsCurrentVersion", "Deleted", "Snapshot"},
                          LV_COLUMN_PATH},
};

static int take_letter(lv_str *s)
{
    while (s->size > 0) {
        int c = (uint8_t)s->data[0];
        *s = lv_str_from(*s, 1);
        if (isalnum(c))
            return tolower(c);
    }
    return 0;
}

static bool same_name(lv_str found, const char *wanted)
{
    lv_str rest = lv_str_of(wanted);
    for (int c; wanted && (c = take_letter(&found)) == take_letter(&rest);)
        if (c == 0)
            return true;
    return false;
}

/* Gives the number of the dialect's columns among the names. */
static size_t place_columns(const lv_str *names, lv_inventory_layout *layout, const char **repeated)
{
    size_t found = 0;
    for (size_t column = 0; column < LV_COLUMN_COUNT; column++) {
        const char *wanted = dialects[layout->dialect].names[column];
        layout->places[column] = LV_NOWHERE;
        for (size_t i = 0; i < layout->width; i++)
            if (same_name(names[i], wanted)) {
                *repeated = layout->places[column] != LV_NOWHERE ? wanted : *repeated;
                layout->places[column] = i;
            }
        found += layout->places[column] != LV_NOWHERE;
    }
    return found;
}

static size_t best_layout(const lv_str *names, size_t count, lv_inventory_layout *best, const char **repeated)
{
    size_t most = 0;
    for (lv_inventory_dialect dialect = 0; dialect < LV_DIALECT_COUNT; dialect++) {
        lv_inventory_layout layout = {.dialect = dialect, .width = count};
        const char *twice = NULL;
        size_t found = place_columns(names, &layout, &twice);
        if (found > most || dialect == 0) {
            most = found;
            *best = layout;
            *repeated = twice;
        }
    }
    return most;
}

bool lv_inventory_is_header(const lv_str *names, size_t count)
{
    return best_layout(names, count, &(lv_inventory_layout){0}, &(const char *){NULL}) >= 2;
}

bool lv_inventory_match(const lv_str *names, size_t count, lv_inventory_layout *layout, lv_error *err)
{
    const char *repeated;
    best_layout(names, count, layout, &repeated);
    if (repeated)
        return lv_fail(err, LV_REFUSED, "the column %s appears twice", repeated);
    const struct dialect *dialect = &dialects[layout->dialect];
    const lv_inventory_column needed[] = {LV_COLUMN_PATH, LV_COLUMN_SIZE, LV_COLUMN_TIME,
                                          dialect->also_needed};
    for (size_t i = 0; i < LV_COUNT(needed); i++)
        if (layout->places[needed[i]] == LV_NOWHERE)
            return lv_fail(err, LV_REFUSED, "it has no column %s", dialect->names[needed[i]]) ||
                   lv_error_advise(
                       err, layout->dialect == LV_DIALECT_DELTA
                                ? "An inventory has the columns path, length, isDir and modificationTime."
                                : "Add that field to the report's configuration.");
    return true;
}

typedef struct row {
    lv_inventory_rows *rows;
    const lv_inventory_cell *cells;
    lv_error *err;
} row;

static bool accept(const row *r, lv_inventory_column column, const char *problem)
{
    if (!problem)
        return true;
    const lv_inventory_cell *cell = &r->cells[column];
    const char *name = dialects[r->rows->layout.dialect].names[column];
    if (cell->is_number)
        return lv_fail(r->err, LV_REFUSED, "%s %" PRId64 " %s", name, cell->number, problem);
    return lv_fail(r->err, LV_REFUSED, "%s '%.*s' %s", name, LV_STR_ARG(lv_str_first(cell->text, 300)),
                   problem);
}

static bool read_flag(const row *r, lv_inventory_column column, bool *flag)
{
    const lv_inventory_cell *cell = &r->cells[column];
    *flag = cell->number != 0;
    return cell->is_number || accept(r, column, lv_spelt_flag(lv_str_trim(cell->text), flag));
}

static bool read_size_and_time(const row *r, lv_object *object)
{
    const lv_inventory_cell *size = &r->cells[LV_COLUMN_SIZE], *time = &r->cells[LV_COLUMN_TIME];
    object->size = size->number;
    return accept(r, LV_COLUMN_SIZE,
                  !size->is_number   ? lv_spelt_number(lv_str_trim(size->text), &object->size)
                  : size->number < 0 ? "is negative"
                                     : NULL) &&
           accept(r, LV_COLUMN_TIME,
                  time->is_number ? lv_epoch_time(time->number, &object->modified_ms)
                                  : lv_spelt_time(lv_str_trim(time->text), &object->modified_ms));
}

static bool is_null(const lv_inventory_cell *cell)
{
    return !cell->is_number && cell->text.size == 0;
}

/* Not a directory, an old version, a snapshot or a deleted object. */
static bool is_current_file(const row *r, bool *result)
{
    bool is_directory, is_current, is_deleted;
    if (!read_flag(r, LV_COLUMN_IS_DIRECTORY, &is_directory) ||
        !read_flag(r, LV_COLUMN_IS_CURRENT, &is_current) || !read_flag(r, LV_COLUMN_IS_DELETED, &is_deleted))
        return false;
    bool is_versioned = !is_null(&r->cells[LV_COLUMN_VERSION]) || !is_null(&r->cells[LV_COLUMN_IS_CURRENT]);
    *result = !is_directory && !is_deleted && (is_current || !is_versioned) &&
              is_null(&r->cells[LV_COLUMN_SNAPSHOT]);
    return true;
}

/* S3 escapes a space as a plus sign, and a plus sign as %2B. */
static bool add_unescaped_key(lv_buf *url, lv_str key)
{
    for (size_t plus; (plus = lv_str_find_byte(key, '+')) != LV_NOWHERE; key = lv_str_from(key, plus + 1)) {
        if (!lv_percent_decode(url, lv_str_first(key, plus)))
            return false;
        lv_buf_add_byte(url, ' ');
    }
    return lv_percent_decode(url, key);
}

/* Gives what is wrong, if anything is. */
static const char *build_url(const row *r, lv_buf *url)
{
    lv_str path = r->cells[LV_COLUMN_PATH].text, host = r->rows->azure_host;
    url->size = 0;
    if (path.size + r->cells[LV_COLUMN_BUCKET].text.size > LV_LONGEST_PATH)
        return "is over 16 KiB";
    if (r->rows->layout.dialect == LV_DIALECT_S3) {
        lv_buf_printf(url, "s3://%.*s/", LV_STR_ARG(r->cells[LV_COLUMN_BUCKET].text));
        if (r->rows->has_layout)
            return add_unescaped_key(url, path) ? NULL : "has a % without its two hex digits";
    } else if (r->rows->layout.dialect == LV_DIALECT_AZURE) {
        lv_str container = lv_str_take_until(&path, '/');
        lv_buf_printf(url, "%s://%.*s%s%.*s/", host.size ? "wasbs" : "az", LV_STR_ARG(container),
                      host.size ? "@" : "", LV_STR_ARG(host));
    } else if (!lv_location_is_absolute(path)) {
        return "is not a full path or URL";
    }
    lv_buf_add(url, path);
    return NULL;
}

static bool find_root(lv_inventory_rows *rows, int *root, lv_str *path)
{
    lv_str url = lv_prefix_map_apply(rows->inventory->maps, rows->inventory->map_count,
                                     lv_buf_str(&rows->url), &rows->mapped);
    for (*root = 0; (size_t)*root < rows->table->root_count; ++*root)
        if (lv_location_under(rows->table->roots[*root].store->url, url, path))
            /* "a/./b" is not among the names that the table needs, yet deleting it would delete "a/b". */
            return lv_path_is_confined(*path) && !lv_path_needs_normalising(*path) &&
                   !lv_str_ends(*path, LV_STR("/"));
    return false;
}

bool lv_inventory_take_row(lv_inventory_rows *rows, const lv_inventory_cell cells[LV_COLUMN_COUNT],
                           lv_error *err)
{
    const row r = {rows, cells, err};
    bool is_file;
    if (!is_current_file(&r, &is_file))
        return false;
    if (!is_file)
        return true;
    if (!accept(&r, LV_COLUMN_PATH, build_url(&r, &rows->url)))
        return false;
    if (rows->files++ == 0)
        lv_buf_set(&rows->first_url, lv_buf_str(&rows->url));
    int root;
    lv_object object = {.kind = LV_OBJECT_FILE};
    if (!find_root(rows, &root, &object.path))
        return true;
    if (!accept(&r, LV_COLUMN_PATH,
                lv_utf8_is_valid(object.path) ? NULL : "is not UTF-8: save the file in that encoding") ||
        !read_size_and_time(&r, &object))
        return false;
    rows->used++;
    rows->inventory->visit(rows->inventory->context, root, &object);
    return true;
}

void lv_inventory_rows_release(lv_inventory_rows *rows)
{
    lv_buf_release(&rows->url);
    lv_buf_release(&rows->mapped);
    lv_buf_release(&rows->first_url);
}
