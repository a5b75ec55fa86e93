#include "core/sql/statements.h"

#include "core/base/time.h"

#include <inttypes.h>
#include <math.h>

static bool start(lv_sql_parser *p, const char *command)
{
    p->statement.command = command;
    return lv_sql_table(p);
}

static bool whole_number(lv_sql_parser *p, const char *option)
{
    if (p->token.kind != LV_SQL_NUMBER || !lv_str_to_int(p->token.value, &(int64_t){0}))
        return lv_sql_unexpected(p, "a whole number");
    lv_sql_option(p, option, lv_sql_advance(p));
    return true;
}

static bool retention(lv_sql_parser *p)
{
    const double most_hours = 1e8;
    double hours = p->token.kind == LV_SQL_NUMBER ? strtod(p->token.value.data, NULL) : INFINITY;
    if (hours > most_hours)
        return lv_sql_unexpected(p, "a number of hours");
    lv_sql_advance(p);
    lv_sql_option(p, "retain",
                  lv_arena_printf(p->arena, "%" PRId64 " seconds", (int64_t)llround(hours * 3600)).data);
    return lv_sql_take(p, "HOUR") || lv_sql_expect(p, "HOURS");
}

static bool inventory(lv_sql_parser *p)
{
    const char *file;
    if (!lv_sql_expect(p, "INVENTORY"))
        return false;
    if (!lv_sql_take_kind(p, LV_SQL_STRING, &file))
        return lv_sql_unexpected(p, "the path of an inventory file, in quotes");
    lv_sql_option(p, "inventory", file);
    return true;
}

/* Clauses come in any order, each once. */
static bool vacuum_clause(lv_sql_parser *p, unsigned *seen)
{
    enum { MODE = 1, RETAIN = 2, DRY_RUN = 4, INVENTORY = 8 };
    lv_sql_token first = p->token;
    bool is_lite = lv_sql_take(p, "LITE");
    unsigned clause = is_lite || lv_sql_take(p, "FULL") ? MODE
                      : lv_sql_take(p, "RETAIN")        ? RETAIN
                      : lv_sql_take(p, "DRY")           ? DRY_RUN
                      : lv_sql_take(p, "USING")         ? INVENTORY
                                                        : 0;
    if (clause == 0)
        return lv_sql_unexpected(p, "FULL, LITE, RETAIN, DRY RUN or USING INVENTORY");
    if (*seen & clause)
        return lv_sql_fail_at(p, &first, "%s repeats or contradicts an earlier clause", first.value.data);
    *seen |= clause;
    if (clause == RETAIN || clause == INVENTORY)
        return clause == RETAIN ? retention(p) : inventory(p);
    if (clause == MODE) {
        lv_sql_option(p, "mode", is_lite ? "lite" : "full");
        return true;
    }
    lv_sql_option(p, "dry-run", NULL);
    return lv_sql_expect(p, "RUN");
}

bool lv_sql_vacuum(lv_sql_parser *parser)
{
    const lv_sql_settings *settings = &parser->settings;
    bool ok = start(parser, "vacuum");
    for (unsigned seen = 0; ok && !lv_sql_at_end(parser);)
        ok = vacuum_clause(parser, &seen);
    if (settings->skip_retention_check)
        lv_sql_option(parser, "no-retention-check", NULL);
    if (settings->record_option)
        lv_sql_option(parser, settings->record_option, NULL);
    if (settings->serial_deletes)
        lv_sql_option(parser, "workers", "1");
    if (settings->serial_deletes || settings->parallelism)
        lv_sql_option(parser, "concurrency", settings->serial_deletes ? "1" : settings->parallelism);
    return ok;
}

bool lv_sql_describe(lv_sql_parser *parser)
{
    if (lv_sql_take(parser, "HISTORY"))
        return start(parser, "history") && (!lv_sql_take(parser, "LIMIT") || whole_number(parser, "limit"));
    if (!lv_sql_take(parser, "DETAIL"))
        lv_sql_take(parser, "TABLE");
    return start(parser, "describe");
}

static bool as_of(lv_sql_parser *p)
{
    const char *value;
    if (lv_sql_take(p, "VERSION") || lv_sql_take(p, "SYSTEM_VERSION")) {
        if (!lv_sql_expect(p, "AS OF"))
            return false;
        if (!lv_sql_take_kind(p, LV_SQL_STRING, &value))
            return whole_number(p, "version");
        lv_sql_option(p, "version", value);
        return true;
    }
    if (!lv_sql_take(p, "TIMESTAMP") && !lv_sql_take(p, "SYSTEM_TIME"))
        return lv_sql_unexpected(p, "VERSION AS OF or TIMESTAMP AS OF");
    if (!lv_sql_expect(p, "AS OF") || !lv_sql_time(p, &value))
        return false;
    lv_sql_option(p, "timestamp", value);
    return true;
}

bool lv_sql_restore(lv_sql_parser *parser)
{
    lv_sql_take(parser, "TABLE");
    if (!start(parser, "restore"))
        return false;
    lv_sql_take(parser, "TO");
    return as_of(parser);
}

static bool property_key(lv_sql_parser *p, const char **key)
{
    return lv_sql_take_kind(p, LV_SQL_STRING, key) || lv_sql_name(p, "a property's key", key);
}

static bool property_change(lv_sql_parser *p, bool sets)
{
    const char *key, *value;
    if (!property_key(p, &key))
        return false;
    if (!sets) {
        lv_sql_option(p, "unset", key);
        return true;
    }
    if (strchr(key, '='))
        return lv_sql_fail_at(p, &p->previous, "a property's key cannot hold an equals sign");
    lv_sql_take(p, "=");
    if (!lv_sql_literal(p, "a value", &value))
        return false;
    lv_sql_option(p, "set", lv_arena_printf(p->arena, "%s=%s", key, value).data);
    return true;
}

bool lv_sql_alter(lv_sql_parser *parser)
{
    if (!lv_sql_take(parser, "TABLE"))
        return lv_sql_needs_engine(parser);
    if (!start(parser, "properties"))
        return false;
    bool sets = lv_sql_take(parser, "SET");
    if (!sets && !lv_sql_take(parser, "UNSET"))
        return lv_sql_needs_engine(parser);
    bool ok = lv_sql_expect(parser, "TBLPROPERTIES");
    if (ok && !sets)
        lv_sql_take(parser, "IF EXISTS");
    ok = ok && lv_sql_expect(parser, "(") && property_change(parser, sets);
    while (ok && lv_sql_take(parser, ","))
        ok = property_change(parser, sets);
    return ok && lv_sql_expect(parser, ")");
}

bool lv_sql_show(lv_sql_parser *parser)
{
    const char *key;
    if (!lv_sql_take(parser, "TBLPROPERTIES"))
        return lv_sql_needs_engine(parser);
    if (!start(parser, "properties"))
        return false;
    if (!lv_sql_take(parser, "("))
        return true;
    if (!property_key(parser, &key))
        return false;
    lv_sql_option(parser, "get", key);
    return lv_sql_expect(parser, ")");
}

static bool take_count(lv_sql_parser *p)
{
    const char *ignored;
    return lv_sql_take(p, "COUNT (") &&
           (lv_sql_take(p, "*") || lv_sql_take_kind(p, LV_SQL_NUMBER, &ignored)) && lv_sql_take(p, ")") &&
           (!lv_sql_take(p, "AS") || lv_sql_take_kind(p, LV_SQL_WORD, &ignored)) && lv_sql_take(p, "FROM");
}

static bool starts_as_of(const lv_sql_parser *p)
{
    lv_sql_parser ahead = *p;
    return lv_sql_take(&ahead, "VERSION") || lv_sql_take(&ahead, "TIMESTAMP");
}

bool lv_sql_select(lv_sql_parser *parser)
{
    const char *suffix;
    if (!take_count(parser))
        return lv_sql_needs_engine(parser);
    if (!start(parser, "describe"))
        return false;
    lv_sql_option(parser, "count", NULL);
    if (lv_sql_take(parser, "@")) {
        if (!lv_sql_literal(parser, "a version such as v14", &suffix))
            return false;
        parser->statement.table =
            lv_arena_printf(parser->arena, "%s@%s", parser->statement.table, suffix).data;
    } else if ((lv_sql_take(parser, "FOR") || starts_as_of(parser)) && !as_of(parser)) {
        return false;
    }
    return lv_sql_at_end(parser) || lv_sql_needs_engine(parser);
}

static bool switch_value(lv_sql_parser *p, bool *is_off)
{
    *is_off = lv_str_equal_nocase(p->token.value, LV_STR("false"));
    if (!*is_off && !lv_str_equal_nocase(p->token.value, LV_STR("true")))
        return lv_sql_unexpected(p, "true or false");
    lv_sql_advance(p);
    return true;
}

static bool is_setting(const char *name, const char *ending)
{
    lv_str rest = lv_str_of(name);
    return (lv_str_starts_nocase(rest, LV_STR("spark.databricks.delta.")) ||
            lv_str_starts_nocase(rest, LV_STR("spark.delta."))) &&
           lv_str_equal_nocase(
               lv_str_from(rest, (size_t)(strcasestr(name, ".delta.") - name) + strlen(".delta.")),
               lv_str_of(ending));
}

bool lv_sql_set(lv_sql_parser *parser)
{
    lv_sql_settings *settings = &parser->settings;
    lv_sql_token first = parser->token;
    const char *name;
    if (!lv_sql_name(parser, "the name of a setting", &name))
        return false;
    first.source.size =
        (size_t)(parser->previous.source.data - first.source.data) + parser->previous.source.size;
    if (!lv_sql_expect(parser, "="))
        return false;
    if (is_setting(name, "retentionDurationCheck.enabled"))
        return switch_value(parser, &settings->skip_retention_check);
    if (is_setting(name, "vacuum.parallelDelete.enabled"))
        return switch_value(parser, &settings->serial_deletes);
    if (is_setting(name, "vacuum.logging.enabled")) {
        bool is_off, ok = switch_value(parser, &is_off);
        settings->record_option = is_off ? "no-record" : "record";
        return ok;
    }
    if (!is_setting(name, "vacuum.parallelDelete.parallelism"))
        return lv_sql_fail_at(parser, &first, "%s is not a setting that lakevac has", name);
    int64_t parallelism;
    if (!lv_str_to_int(parser->token.value, &parallelism) || parallelism < 1)
        return lv_sql_unexpected(parser, "a whole number above 0");
    settings->parallelism = lv_sql_advance(parser);
    return true;
}
