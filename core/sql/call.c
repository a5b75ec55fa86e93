/* CALL [catalog.]system.procedure(...), for the procedures that Iceberg adds to Spark. */
#include "core/sql/statements.h"

enum { MAX_PARAMETERS = 12 };

typedef struct parameter {
    const char *name;
    bool (*parse)(lv_sql_parser *p, const char *option);
    const char *option;
} parameter;

typedef struct procedure {
    const char *name, *command;
    const char *flag;                     /* that the command always gets; may be NULL */
    parameter parameters[MAX_PARAMETERS]; /* in Spark's order */
} procedure;

static bool string(lv_sql_parser *p, const char **value)
{
    return (lv_sql_take_kind(p, LV_SQL_STRING, value) && **value) || lv_sql_unexpected(p, "a string");
}

static bool table(lv_sql_parser *p, const char *option)
{
    (void)option;
    if (!string(p, &p->statement.table))
        return false;
    p->statement.in_catalog = !strchr(p->statement.table, '/');
    return true;
}

static bool text(lv_sql_parser *p, const char *option)
{
    const char *value;
    if (!string(p, &value))
        return false;
    lv_sql_option(p, option, value);
    return true;
}

static bool instant(lv_sql_parser *p, const char *option)
{
    const char *value;
    if (!lv_sql_time(p, &value))
        return false;
    lv_sql_option(p, option, value);
    return true;
}

static bool number(lv_sql_parser *p, const char *option)
{
    lv_str digits = p->token.source;
    lv_str_take_suffix(&digits, LV_STR("L")); /* Spark's mark of a long */
    if (!lv_str_to_int(digits, &(int64_t){0}))
        return lv_sql_unexpected(p, "a whole number");
    lv_sql_option(p, option, lv_arena_copy(p->arena, digits).data);
    lv_sql_advance(p);
    return true;
}

static bool numbers(lv_sql_parser *p, const char *option)
{
    bool ok = lv_sql_expect(p, "ARRAY (") && number(p, option);
    while (ok && lv_sql_take(p, ","))
        ok = number(p, option);
    return ok && lv_sql_expect(p, ")");
}

/* Without an option, it only tunes how Spark goes about its work. */
static bool flag(lv_sql_parser *p, const char *option)
{
    if (!lv_sql_take(p, "TRUE"))
        return lv_sql_take(p, "FALSE") || lv_sql_unexpected(p, "true or false");
    if (option)
        lv_sql_option(p, option, NULL);
    return true;
}

static bool mismatch_mode(lv_sql_parser *p, const char *option)
{
    bool ignores = lv_str_equal_nocase(p->token.value, LV_STR("ignore"));
    if (!ignores && !lv_str_equal_nocase(p->token.value, LV_STR("error")))
        return lv_sql_unexpected(p, "'ERROR' or 'IGNORE'");
    lv_sql_advance(p);
    if (ignores)
        lv_sql_option(p, option, NULL);
    return true;
}

static bool unsupported(lv_sql_parser *p, const char *instead)
{
    return lv_sql_take(p, "FALSE") ||
           lv_sql_fail_at(p, &p->token, "lakevac does not take this argument: %s", instead);
}

static const procedure procedures[] = {
    {"expire_snapshots",
     "expire-snapshots",
     NULL,
     {{"table", table, NULL},
      {"older_than", instant, "older-than"},
      {"retain_last", number, "retain-last"},
      {"max_concurrent_deletes", number, "concurrency"},
      {"stream_results", flag, NULL},
      {"snapshot_ids", numbers, "snapshot-id"},
      {"clean_expired_metadata", unsupported, "it keeps every schema and partition spec"}}},
    {"remove_orphan_files",
     "remove-orphans",
     NULL,
     {{"table", table, NULL},
      {"older_than", instant, "older-than"},
      {"location", unsupported, "use remove-orphans --prefix or --include-write-paths"},
      {"dry_run", flag, "dry-run"},
      {"max_concurrent_deletes", number, "concurrency"},
      {"file_list_view", unsupported, "use remove-orphans --inventory"},
      {"equal_schemes", unsupported, "use --map-prefix; s3, s3a and s3n are equal already"},
      {"equal_authorities", unsupported, "use --map-prefix"},
      {"prefix_mismatch_mode", mismatch_mode, "ignore-prefix-mismatch"},
      {"prefix_listing", flag, NULL},
      {"stream_results", flag, NULL}}},
    {"rollback_to_snapshot",
     "restore",
     "ancestor-only",
     {{"table", table, NULL}, {"snapshot_id", number, "version"}}},
    {"set_current_snapshot",
     "restore",
     NULL,
     {{"table", table, NULL}, {"snapshot_id", number, "version"}, {"ref", text, "version"}}},
};

/* Takes "name =>" if it is there. *index is the argument's position, and becomes its parameter's. */
static bool take_name(lv_sql_parser *p, const procedure *called, size_t *index, bool *by_name)
{
    lv_sql_parser ahead = *p;
    const char *name;
    if (!(lv_sql_take_kind(&ahead, LV_SQL_WORD, &name) ||
          lv_sql_take_kind(&ahead, LV_SQL_BACKTICKED, &name)) ||
        !lv_sql_take(&ahead, "=>"))
        return (!*by_name && called->parameters[*index].name) ||
               lv_sql_unexpected(p, "an argument's name and =>");
    for (*index = 0; called->parameters[*index].name; ++*index) {
        if (lv_str_equal_nocase(lv_str_of(name), lv_str_of(called->parameters[*index].name))) {
            *p = ahead;
            return *by_name = true;
        }
    }
    return lv_sql_fail_at(p, &p->token, "%s has no argument %s", called->name, name);
}

static bool arguments(lv_sql_parser *p, const procedure *called)
{
    bool given[MAX_PARAMETERS] = {false}, by_name = false;
    size_t index = 0;
    do {
        lv_sql_token first = p->token;
        if (!take_name(p, called, &index, &by_name))
            return false;
        const parameter *wanted = &called->parameters[index];
        if (given[index])
            return lv_sql_fail_at(p, &first, "%s is given twice", wanted->name);
        given[index++] = true;
        if (!lv_sql_take(p, "NULL") && !wanted->parse(p, wanted->option))
            return false;
    } while (lv_sql_take(p, ","));
    return (p->statement.table || lv_sql_unexpected(p, "table => 'namespace.table'")) &&
           lv_sql_expect(p, ")");
}

/* --catalog says which catalog is meant, so Spark's name for it is dropped. */
static void drop_catalog(lv_sql_statement *statement, lv_str catalog_and_dot)
{
    lv_str name = lv_str_of(statement->table);
    if (statement->in_catalog && lv_str_take_prefix(&name, catalog_and_dot) &&
        lv_str_find_byte(name, '.') != LV_NOWHERE)
        statement->table = name.data;
}

bool lv_sql_call(lv_sql_parser *parser)
{
    const char *name;
    if (!lv_sql_name(parser, "system.procedure", &name))
        return false;
    for (const procedure *called = procedures; called < procedures + LV_COUNT(procedures); called++) {
        lv_str whole = lv_str_of(name), ending = lv_arena_printf(parser->arena, "system.%s", called->name);
        lv_str catalog = lv_str_first(whole, whole.size - LV_MIN(whole.size, ending.size));
        if (!lv_str_equal_nocase(lv_str_from(whole, catalog.size), ending) ||
            (catalog.size && !lv_str_ends(catalog, LV_STR("."))))
            continue;
        parser->statement.command = called->command;
        if (called->flag)
            lv_sql_option(parser, called->flag, NULL);
        if (!lv_sql_expect(parser, "(") || !arguments(parser, called))
            return false;
        drop_catalog(&parser->statement, catalog);
        return true;
    }
    return lv_sql_fail_at(parser, &parser->previous,
                          "lakevac has the procedures system.expire_snapshots, "
                          "remove_orphan_files, rollback_to_snapshot and set_current_snapshot");
}
