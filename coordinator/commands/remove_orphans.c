#include "coordinator/commands/commands.h"
#include "coordinator/pool/pool.h"
#include "coordinator/run/vacuum.h"
#include "coordinator/tables/fleet.h"
#include "coordinator/tables/iceberg.h"
#include "coordinator/tables/open.h"

static const lv_option options[] = {
    {.name = "older-than",
     .value = "DURATION|TIME",
     .help = "delete only files older than this (default: 3 days)"},
    {.name = "no-retention-check", .help = "allow less than 24 hours, which is unsafe while anything writes"},
    {0},
};

static bool run(lv_args *args, lv_error *err)
{
    lv_run_request request;
    lv_policy *policy = &request.policy;
    bool ok = lv_run_request_read(args, &request, err) &&
              lv_args_age(args, "older-than", &policy->retain_ms, &policy->cutoff_ms, err);
    request.only_format = "iceberg";
    policy->expire = false;
    ok = ok && lv_vacuum_tables(args, &request, err);
    lv_run_request_release(&request);
    return ok;
}

const lv_command lv_command_remove_orphans = {
    .name = "remove-orphans",
    .operands = "TABLE...",
    .max_operands = SIZE_MAX,
    .summary = "delete the files that an Iceberg table does not name",
    .description = "Lists the table's location, and deletes the old files that no snapshot and no metadata "
                   "names, such as those "
                   "of failed writes. Every snapshot stays.",
    .examples = "lakevac remove-orphans s3://lake/db/events --dry-run\n"
                "lakevac remove-orphans db.events --catalog https://catalog.example.com --older-than 7d",
    .groups = {options, lv_inventory_options, lv_iceberg_orphan_options, lv_outcome_options, lv_scope_options,
               lv_table_options, lv_fleet_options, lv_pace_options, lv_pool_options},
    .run = run,
};
