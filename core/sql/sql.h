/* Turns the maintenance statements of Spark SQL into the commands' own arguments. It runs nothing. */
#pragma once

#include "core/base/arena.h"
#include "core/base/error.h"

typedef struct lv_sql_statement {
    const char *command;
    const char *table;
    bool in_catalog;                /* the table is a dotted name, not a location */
    LV_ARRAY(const char *) options; /* each is --name or --name=value */
    int line;
} lv_sql_statement;

/* Zero is empty. A SET is no statement here: it has become options of those that follow it. */
typedef struct lv_sql_script {
    LV_ARRAY(lv_sql_statement) statements;
    lv_arena arena;
} lv_sql_script;

/* Fails with LV_USAGE, and advice that points at the word. Release the script after a failure too. */
LV_MUST_USE bool lv_sql_parse(lv_str text, lv_sql_script *script, lv_error *err);
void lv_sql_script_release(lv_sql_script *script);
