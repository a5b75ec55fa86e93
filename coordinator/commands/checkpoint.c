#include "core/delta/checkpoint.h"

#include "coordinator/cli/output.h"
#include "coordinator/commands/commands.h"
#include "coordinator/tables/fleet.h"
#include "coordinator/tables/open.h"
#include "core/delta/history.h"

#include <inttypes.h>

static const lv_option options[] = {
    {.name = "dry-run",
     .help = "build the checkpoint and show its size, writing nothing",
     .from_environment = true},
    {0},
};

static void report(lv_turn *turn, const lv_delta_checkpoint_result *result, bool dry_run)
{
    lv_json_set_bool(turn->json, "dry_run", dry_run);
    lv_json_set_int(turn->json, "version", result->version);
    lv_json_set_bool(turn->json, "existed", result->existed);
    lv_json_set_int(turn->json, "actions", result->existed ? LV_UNSET : result->actions);
    lv_json_set_int(turn->json, "files", result->existed ? LV_UNSET : result->files);
    lv_json_set_int(turn->json, "bytes", result->existed ? LV_UNSET : result->bytes);
    lv_buf_printf(&turn->cells, "%10" PRId64 "%12s", result->version,
                  result->existed ? "existed" : lv_text_bytes(result->bytes).text);
    if (!turn->alone || lv_args_has(turn->context->args, "json"))
        return;
    if (result->existed)
        lv_print("Version %" PRId64 " has a checkpoint already.", result->version);
    else
        lv_print("%s %s: %s, %s.", dry_run ? "Dry run: nothing was written. It would write" : "Wrote",
                 lv_delta_checkpoint_path(result->version).text,
                 lv_text_amount(result->files, "live file").text, lv_text_bytes(result->bytes).text);
}

static bool take_turn(void *context, lv_turn *turn, lv_error *err)
{
    (void)context;
    bool dry_run = lv_args_has(turn->context->args, "dry-run");
    lv_table *table = lv_open_delta_table(turn->context, turn->name, err);
    lv_delta_checkpoint_result result;
    bool ok = table && lv_delta_ensure_loaded(lv_delta_of(table), err) &&
              lv_delta_write_checkpoint(lv_delta_of(table), dry_run, &result, err);
    if (ok)
        report(turn, &result, dry_run);
    lv_table_destroy(&table);
    return ok;
}

static bool run(lv_args *args, lv_error *err)
{
    return lv_fleet_gather_and_run(&(lv_fleet){.run = take_turn, .columns = "   version  checkpoint"}, args,
                                   err);
}

const lv_command lv_command_checkpoint = {
    .name = "checkpoint",
    .operands = "TABLE...",
    .max_operands = SIZE_MAX,
    .summary = "write a Delta checkpoint of the latest version",
    .description = "Writes a Parquet checkpoint of a Delta table's latest version, so that readers need not "
                   "replay the commits before it, "
                   "and clean-log can delete them. It refuses a table whose checkpoint would lose a field.",
    .examples = "lakevac checkpoint s3://lake/events\n"
                "lakevac checkpoint --discover s3://lake",
    .groups = {options, lv_table_options, lv_fleet_options},
    .run = run,
};
