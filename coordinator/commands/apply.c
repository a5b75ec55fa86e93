#include "coordinator/commands/commands.h"
#include "coordinator/run/stored_plan.h"
#include "coordinator/run/vacuum.h"
#include "coordinator/tables/iceberg.h"
#include "coordinator/tables/open.h"

static const lv_option options[] = {
    {.name = "allow-missing", .help = "go on although files that the table needs are not in a fresh listing"},
    {0},
};

static bool run(lv_args *args, lv_error *err)
{
    lv_context *context = lv_context_new(args);
    lv_spool planned = {.host = &context->host};
    lv_run_request request;
    bool ok = lv_run_request_read(args, &request, err) &&
              lv_stored_plan_load(context, args->operands.items[0], &request.plan_header, &planned, err) &&
              lv_stored_plan_read_policy(request.plan_header, &args->arena, &request, err);
    if (ok) {
        request.planned = &planned;
        request.plan_source = args->operands.items[0];
        request.table = lv_table_locator_apply(request.plan_header, args);
        ok = lv_vacuum_tables(args, &request, err);
    }
    json_object_put(request.plan_header);
    lv_run_request_release(&request);
    lv_spool_release(&planned);
    lv_context_destroy(&context);
    return ok;
}

const lv_command lv_command_apply = {
    .name = "apply",
    .operands = "PLAN",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "carry out a saved plan, or resume a stopped run",
    .description = "Deletes the files of a saved plan without listing the table again. It reads the table's "
                   "metadata afresh and "
                   "spares whatever is needed now. A plan over a day old is also checked against a fresh "
                   "listing. A damaged "
                   "plan, or one for a table that has been made anew, is refused.",
    .examples = "lakevac vacuum s3://lake/events --dry-run --plan events.plan\n"
                "lakevac apply events.plan --max-runtime 1h",
    .groups = {lv_outcome_options, options, lv_record_options, lv_commit_options, lv_iceberg_orphan_options,
               lv_table_options, lv_pace_options, lv_pool_options},
    .run = run,
};
