#include "coordinator/tables/iceberg.h"

#include "coordinator/cli/output.h"
#include "core/iceberg/iceberg.h"
#include "storage/catalog/catalog.h"

const lv_option lv_iceberg_orphan_options[] = {
    {.name = "include-write-paths",
     .help = "Iceberg: look for orphans under write.data.path and write.metadata.path too; no other table "
             "may use them"},
    {.name = "ignore-prefix-mismatch",
     .help = "Iceberg: keep a file whose path the table records in another store, instead of refusing"},
    {0},
};

static const char *const catalog_settings[] = {"catalog-name", "warehouse", "catalog-option"};
static const char *const flags[] = {"include-write-paths", "ignore-prefix-mismatch", "no-summary-check",
                                    "allow-missing"};

static lv_iceberg_options options_of(const lv_context *context)
{
    const lv_args *args = context->args;
    return (lv_iceberg_options){.maps = context->maps.items,
                                .map_count = context->maps.count,
                                .list_write_paths = lv_args_has(args, "include-write-paths"),
                                .ignore_prefix_mismatch = lv_args_has(args, "ignore-prefix-mismatch"),
                                .skip_summary_check = lv_args_has(args, "no-summary-check"),
                                .allow_missing = lv_args_has(args, "allow-missing"),
                                .restore_ancestor_only = lv_args_has(args, "ancestor-only")};
}

bool lv_is_catalog_name(const lv_args *args, const char *name)
{
    return lv_args_has(args, "catalog") && (!strchr(name, '/') || strchr(name, '`'));
}

static bool read_catalog_options(const lv_args *args, json_object *options, lv_error *err)
{
    const char *text;
    for (size_t i = 0; (text = lv_args_nth(args, "catalog-option", i)); i++) {
        const char *equals = strchr(text, '=');
        if (!equals)
            return lv_fail(err, LV_USAGE, "--catalog-option takes KEY=VALUE");
        char *key = lv_str_dup((lv_str){text, (size_t)(equals - text)});
        lv_json_set_cstr(options, key, equals + 1);
        free(key);
    }
    if (lv_args_has(args, "catalog-name"))
        lv_json_set_cstr(options, "name", lv_args_text(args, "catalog-name"));
    if (lv_args_has(args, "warehouse"))
        lv_json_set_cstr(options, "warehouse", lv_args_text(args, "warehouse"));
    return true;
}

static lv_catalog *open_catalog(lv_context *context, lv_error *err)
{
    json_object *options = lv_json_new_object();
    lv_catalog *catalog =
        read_catalog_options(context->args, options, err)
            ? lv_catalog_open(context->storage, lv_str_of(lv_args_text(context->args, "catalog")), options,
                              err)
            : NULL;
    json_object_put(options);
    return catalog;
}

lv_table *lv_open_in_catalog(lv_context *context, const char *name, lv_error *err)
{
    lv_iceberg_options options = options_of(context);
    lv_catalog *catalog = open_catalog(context, err);
    lv_table *table =
        catalog ? lv_iceberg_open_in_catalog(&context->host, catalog, lv_str_of(name), &options, err) : NULL;
    if (!table)
        lv_catalog_destroy(&catalog);
    return table;
}

lv_table *lv_open_iceberg_path(lv_context *context, lv_store *store, lv_error *err)
{
    lv_iceberg_options options = options_of(context);
    return lv_iceberg_open_path(&context->host, store, &options, err);
}

static void add_name(void *context, lv_str name)
{
    LV_PUSH(*(lv_table_names *)context, lv_str_dup(name));
}

bool lv_discover_in_catalog(lv_context *context, const char *space, lv_table_names *names, lv_error *err)
{
    size_t before = names->count;
    lv_catalog_name parsed;
    lv_catalog *catalog = NULL;
    bool ok = lv_catalog_name_parse(lv_str_of(space), &context->arena, &parsed, err) &&
              (catalog = open_catalog(context, err)) &&
              catalog->ops->list(catalog, parsed, add_name, names, err);
    if (ok && names->count == before)
        lv_log(LV_LOG_WARNING, NULL, "%s has no Iceberg table in namespace '%s'", lv_buf_cstr(&catalog->uri),
               space);
    lv_catalog_destroy(&catalog);
    return ok;
}

static void store_value(json_object *options, const char *option, lv_str value)
{
    if (!lv_json_get(options, option))
        lv_json_set(options, option, lv_json_new_array());
    lv_json_push(lv_json_get(options, option), lv_json_new_str(value));
}

static void store_options(json_object *options, const lv_args *args, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (size_t n = 0; lv_args_nth(args, names[i], n); n++)
            store_value(options, names[i], lv_str_of(lv_args_nth(args, names[i], n)));
}

void lv_add_iceberg_locator(json_object *locator, const lv_args *args, const char *name,
                            const lv_table *table)
{
    const lv_iceberg_table *iceberg = lv_iceberg_of((lv_table *)table);
    json_object *options = lv_json_get(locator, "options");
    if (iceberg)
        store_options(options, args, flags, LV_COUNT(flags));
    if (!iceberg || !iceberg->catalog)
        return;
    lv_json_set_cstr(locator, "table", name);
    store_value(options, "catalog", lv_buf_str(&iceberg->catalog->uri));
    store_options(options, args, catalog_settings, LV_COUNT(catalog_settings));
}

void lv_apply_iceberg_locator(json_object *locator, lv_args *args)
{
    for (size_t i = 0; i < LV_COUNT(flags); i++)
        if (lv_json_get(lv_json_get(locator, "options"), flags[i]) && !lv_args_has(args, flags[i]))
            lv_args_supply(args, flags[i], LV_STR(""));
}

bool lv_check_table_writable(lv_table *table, lv_error *err)
{
    const lv_iceberg_table *iceberg = lv_iceberg_of(table);
    return !iceberg || lv_iceberg_check_writable(iceberg, err);
}
