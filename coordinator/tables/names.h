/* The tables that a command line names: its operands, --tables-from and --discover. */
#pragma once

#include "coordinator/tables/discover.h"

/* Each table once, in the order given. The caller releases *names, even after a failure. */
LV_MUST_USE bool lv_table_names_gather(lv_context *context, lv_table_names *names, lv_error *err);
void lv_table_names_release(lv_table_names *names);

/* Appends the names in the text of a --tables-from file: one a line, with blank lines and # comments. */
LV_MUST_USE bool lv_table_names_parse(lv_str text, lv_table_names *names, lv_error *err);
