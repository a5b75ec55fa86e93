/* Opens Iceberg tables and their catalogs as the command line says. */
#pragma once

#include "coordinator/tables/discover.h"
#include "core/table.h"

/* For commands that look for orphans. */
extern const lv_option lv_iceberg_orphan_options[];

/* With --catalog, whatever has no slash in it is a name there. */
bool lv_is_catalog_name(const lv_args *args, const char *name);
lv_table *lv_open_in_catalog(lv_context *context, const char *name, lv_error *err);
/* Fails with LV_NOT_FOUND if there is no Iceberg table. On success the table owns the store. */
lv_table *lv_open_iceberg_path(lv_context *context, lv_store *store, lv_error *err);
/* Appends the names of the tables in a namespace and below it. */
LV_MUST_USE bool lv_discover_in_catalog(lv_context *context, const char *space, lv_table_names *names,
                                        lv_error *err);

/* Adds to a locator (see lv_table_locator) what an Iceberg table needs; any other is left alone. */
void lv_add_iceberg_locator(json_object *locator, const lv_args *args, const char *name,
                            const lv_table *table);
/* Supplies those options again. */
void lv_apply_iceberg_locator(json_object *locator, lv_args *args);
/* Fails with LV_REFUSED for an Iceberg table that can only be read, so that a run need not be planned first.
 */
LV_MUST_USE bool lv_check_table_writable(lv_table *table, lv_error *err);
