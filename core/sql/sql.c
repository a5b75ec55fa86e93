#include "core/sql/sql.h"

#include "core/sql/statements.h"

enum { LARGEST_SCRIPT = 4 << 20 };

static const struct {
    const char *first_word;
    bool (*parse)(lv_sql_parser *parser);
} grammars[] = {
    {"ALTER", lv_sql_alter},       {"CALL", lv_sql_call},       {"DESC", lv_sql_describe},
    {"DESCRIBE", lv_sql_describe}, {"RESTORE", lv_sql_restore}, {"SELECT", lv_sql_select},
    {"SET", lv_sql_set},           {"SHOW", lv_sql_show},       {"VACUUM", lv_sql_vacuum},
};

static bool parse_statement(lv_sql_parser *parser)
{
    for (size_t i = 0; i < LV_COUNT(grammars); i++)
        if (lv_sql_take(parser, grammars[i].first_word))
            return grammars[i].parse(parser) &&
                   (lv_sql_at_end(parser) || lv_sql_unexpected(parser, "the end of the statement"));
    return lv_sql_fail_at(
        parser, &parser->token,
        "%.*s starts none of the statements in `lakevac sql --help`: for other SQL, use a query engine",
        LV_STR_ARG(lv_str_first(parser->token.source, 50)));
}

bool lv_sql_parse(lv_str text, lv_sql_script *script, lv_error *err)
{
    if (text.size > LARGEST_SCRIPT)
        return lv_fail(err, LV_USAGE, "the script is over %d MiB", LARGEST_SCRIPT >> 20) ||
               lv_error_advise(err, "Split it, or name the tables to a command with --tables-from.");
    lv_sql_parser parser = {.text = text, .rest = text, .arena = &script->arena, .err = err};
    lv_sql_advance(&parser);
    const char *counted = text.data;
    for (int line = 1; parser.token.kind != LV_SQL_END;) {
        if (lv_sql_take(&parser, ";"))
            continue;
        for (; counted < parser.token.source.data; counted++)
            line += *counted == '\n';
        parser.statement = (lv_sql_statement){.line = line};
        bool ok = parse_statement(&parser);
        if (parser.statement.command)
            LV_PUSH(script->statements, parser.statement);
        if (!ok)
            return false;
    }
    return true;
}

void lv_sql_script_release(lv_sql_script *script)
{
    for (size_t i = 0; i < script->statements.count; i++)
        free((void *)script->statements.items[i].options.items);
    free(script->statements.items);
    lv_arena_release(&script->arena);
    *script = (lv_sql_script){0};
}
