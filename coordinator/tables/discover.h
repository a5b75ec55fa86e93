/* Finds the tables below a directory or key prefix. It does not look inside a table or a hidden directory. */
#pragma once

#include "coordinator/tables/context.h"

/* Names that the list owns. */
typedef LV_ARRAY(char *) lv_table_names;

/* Appends the tables' locations, sorted. */
LV_MUST_USE bool lv_discover_tables(lv_context *context, const char *prefix, lv_table_names *names,
                                    lv_error *err);
