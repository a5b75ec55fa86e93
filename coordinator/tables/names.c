#include "coordinator/tables/names.h"

#include "coordinator/cli/input.h"
#include "coordinator/tables/iceberg.h"
#include "core/base/fingerprint.h"
#include "core/base/text.h"

#include <ctype.h>

void lv_table_names_release(lv_table_names *names)
{
    while (names->count)
        free(names->items[--names->count]);
    free((void *)names->items);
    *names = (lv_table_names){0};
}

static lv_str name_in(lv_str line)
{
    line = lv_str_trim(line);
    if (line.size >= 2 && (line.data[0] == '"' || line.data[0] == '\'')) {
        size_t end = lv_str_find_byte(lv_str_from(line, 1), line.data[0]);
        lv_str rest = end == LV_NOWHERE ? line : lv_str_trim(lv_str_from(line, end + 2));
        if (rest.size == 0 || rest.data[0] == '#')
            return (lv_str){line.data + 1, end};
    }
    /* A name may hold '#', even after a space, so a comment's stands alone or starts the line. */
    for (size_t i = 0; i < line.size; i++) {
        bool stands_alone = i > 0 && isspace((unsigned char)line.data[i - 1]) &&
                            (i + 1 == line.size || isspace((unsigned char)line.data[i + 1]));
        if (line.data[i] == '#' && (i == 0 || stands_alone))
            return lv_str_trim(lv_str_first(line, i));
    }
    return line;
}

bool lv_table_names_parse(lv_str text, lv_table_names *names, lv_error *err)
{
    lv_buf converted = {0};
    text = lv_utf8_of_text(text, &converted);
    bool ok = lv_str_find_byte(text, '\0') == LV_NOWHERE ||
              lv_fail(err, LV_USAGE, "it is not text: save it as UTF-8, one table a line");
    while (ok && text.size) {
        for (lv_str lines = lv_str_take_until(&text, '\n'); lines.size;) {
            lv_str line = lv_str_take_until(&lines, '\r');
            lv_str_take_prefix(&line, LV_STR("\xef\xbb\xbf"));
            lv_str name = name_in(line);
            if (name.size)
                LV_PUSH(*names, lv_str_dup(name));
        }
    }
    lv_buf_release(&converted);
    return ok;
}

static bool read_list(const char *path, lv_table_names *names, lv_error *err)
{
    lv_buf text = {0};
    size_t before = names->count;
    bool ok = lv_read_input(path, &text, err) && lv_table_names_parse(lv_buf_str(&text), names, err) &&
              (names->count > before || lv_fail(err, LV_USAGE, "it names no table"));
    lv_buf_release(&text);
    return ok || lv_error_wrap(err, "--tables-from %s", path);
}

static void drop_repeats(lv_table_names *names)
{
    lv_fingerprint_set seen = {0};
    size_t kept = 0;
    for (size_t i = 0; i < names->count; i++) {
        char *real = realpath(names->items[i], NULL);
        lv_str name = lv_str_of(real ? real : names->items[i]);
        lv_str_take_suffix(&name, LV_STR("/"));
        if (lv_fingerprint_set_add(&seen, lv_fingerprint_wide(name, 0)))
            names->items[kept++] = names->items[i];
        else
            free(names->items[i]);
        free(real);
    }
    names->count = kept;
    lv_fingerprint_set_release(&seen);
}

bool lv_table_names_gather(lv_context *context, lv_table_names *names, lv_error *err)
{
    const lv_args *args = context->args;
    if (args->operands.count == 0 && !lv_args_has(args, "tables-from") && !lv_args_has(args, "discover"))
        return lv_fail(err, LV_USAGE, "%s needs a TABLE, --tables-from or --discover", args->command->name);
    for (size_t i = 0; i < args->operands.count; i++)
        LV_PUSH(*names, lv_str_dup(lv_str_of(args->operands.items[i])));
    const char *text;
    for (size_t i = 0; (text = lv_args_nth(args, "tables-from", i)); i++)
        if (!read_list(text, names, err))
            return false;
    for (size_t i = 0; (text = lv_args_nth(args, "discover", i)); i++)
        if (!(lv_is_catalog_name(args, text) ? lv_discover_in_catalog : lv_discover_tables)(context, text,
                                                                                            names, err))
            return lv_error_wrap(err, "--discover");
    drop_repeats(names);
    return true;
}
