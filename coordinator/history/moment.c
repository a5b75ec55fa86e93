#include "coordinator/history/moment.h"

#include "coordinator/tables/open.h"
#include "core/base/time.h"
#include "core/presence.h"

#include <stdio.h>
#include <unistd.h>

const lv_option lv_moment_options[] = {
    {.name = "version", .value = "N", .help = "this version; for Iceberg, a snapshot id, branch or tag"},
    {.name = "timestamp",
     .value = "TIME",
     .help = "the version that was current at this time, such as '2026-06-20 14:30:00' (UTC)"},
    {0},
};

static bool is_digits(const char *text)
{
    return *text && text[strspn(text, "0123456789")] == '\0';
}

static bool parse_compact_time(const char *digits, int64_t *ms, lv_error *err)
{
    char text[32];
    snprintf(text, sizeof text, "%.4s-%.2s-%.2s %.2s:%.2s:%.2s.%.3s", digits, digits + 4, digits + 6,
             digits + 8, digits + 10, digits + 12, digits + 14);
    return lv_time_parse(lv_str_of(text), ms) ||
           lv_fail(err, LV_USAGE, "@%s is not a time of the form yyyyMMddHHmmssSSS", digits);
}

/* A directory that really has such a name is meant as it is. */
static bool take_suffix(lv_context *context, const char **name, lv_moment *moment, lv_error *err)
{
    const char *at = strrchr(*name, '@');
    bool is_version = at && (at[1] == 'v' || at[1] == 'V') && is_digits(at + 2);
    bool is_time = at && is_digits(at + 1) && strlen(at + 1) == strlen("yyyyMMddHHmmssSSS");
    if ((!is_version && !is_time) || access(*name, F_OK) == 0)
        return true;
    if (moment->version.size || moment->timestamp_ms != LV_UNSET)
        return lv_fail(err, LV_USAGE, "%s and --version or --timestamp cannot be used together", at);
    *name = lv_arena_copy(&context->arena, (lv_str){*name, (size_t)(at - *name)}).data;
    if (is_version)
        moment->version = lv_str_of(at + 2);
    return is_version || parse_compact_time(at + 1, &moment->timestamp_ms, err);
}

bool lv_open_table_at(lv_context *context, const char *name, bool to_restore, lv_table_at *at, lv_error *err)
{
    const lv_args *args = context->args;
    *at = (lv_table_at){.moment = {lv_str_of(lv_args_text(args, "version")), LV_UNSET, to_restore}};
    lv_moment *moment = &at->moment;
    if (moment->version.data && moment->version.size == 0)
        return lv_fail(err, LV_USAGE, "--version is empty");
    if (!lv_args_exclusive(args, "version", "timestamp", err) ||
        !lv_args_time(args, "timestamp", &moment->timestamp_ms, err) ||
        !take_suffix(context, &name, moment, err))
        return false;
    if (to_restore && moment->version.size == 0 && moment->timestamp_ms == LV_UNSET)
        return lv_fail(err, LV_USAGE, "restore needs --version or --timestamp");
    at->table = lv_open_table(context, name, err);
    return at->table && at->table->history->resolve(at->table, *moment, &at->version, err);
}

bool lv_check_readable(lv_table *table, int64_t version, lv_error *err)
{
    lv_sought_files files = {0};
    bool ok = lv_seek_files_of(table, version, &files, err) && lv_look_inside(table, &files, err) &&
              lv_check_none_absent(table, version, &files, LV_FAILED, err);
    lv_sought_files_release(&files);
    return ok;
}
