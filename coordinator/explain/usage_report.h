/* Usage as people and programs read it. */
#pragma once

#include "coordinator/explain/usage.h"

#define LV_USAGE_COLUMNS "       total        live time travel     garbage  garbage a month"

void lv_usage_fill_json(const lv_usage *usage, json_object *json);
void lv_usage_add_cells(const lv_usage_figures *figures, lv_buf *cells);
void lv_usage_add_lines(const lv_usage *usage, lv_buf *lines);

/* What a page shows: all the tables of a command together. Zero is empty. */
typedef struct lv_usage_page {
    lv_usage all; /* its partitions' names start with their table's, where there are several */
    lv_worst worst_tables;
    const char *only_table; /* NULL if there are several */
    int64_t tables, tables_left_out;
    int64_t made_ms;
} lv_usage_page;

/* One HTML page that needs no other file and runs no script. */
void lv_usage_add_page(const lv_usage_page *page, lv_buf *html);
