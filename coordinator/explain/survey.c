#include "coordinator/explain/survey.h"

#include "coordinator/cli/output.h"

const lv_option lv_survey_options[] = {
    {.name = "allow-missing", .help = "go on although files that the table needs are not in the listing"},
    {0},
};

bool lv_survey_request_read(lv_args *args, lv_run_request *request, lv_error *err)
{
    bool ok = lv_run_request_read(args, request, err);
    request->dry_run = request->policy.skip_retention_check = true;
    return ok;
}

static void stay_silent(lv_host *host, const char *message)
{
    (void)host, (void)message;
}

bool lv_survey_replan(lv_run *run, lv_run_request *request, const lv_spool *listing, int64_t retain_ms,
                      lv_error *err)
{
    /* The first plan checked the listing. What it lacks now was committed since. */
    request->planner = (lv_planner_options){.allow_missing = true, .max_delete_permille = LV_UNSET};
    run->request = request;
    run->listing = listing;
    run->policy.retain_ms = retain_ms;
    lv_host *host = run->table->host, speaking = *host;
    host->warn = stay_silent;
    bool ok = lv_run_plan(run, false, err);
    host->warn = speaking.warn;
    return ok;
}

lv_str lv_survey_hold(const lv_run *run)
{
    return lv_property(run->table->state.properties, LV_PROPERTY_HOLD);
}

void lv_survey_add_hold(const lv_run *run, lv_buf *lines)
{
    if (lv_survey_hold(run).data)
        lv_add_line(lines, "On hold, so nothing is deleted for now: %s", lv_survey_hold(run).data);
}

void lv_survey_fill_json(const lv_run *run, json_object *json)
{
    lv_json_set_cstr(json, "format", run->table->format);
    lv_json_set_int(json, "version", run->table->state.version);
    lv_json_set_cstr(json, "hold", lv_survey_hold(run).data);
}

const char *lv_version_noun(const lv_table *table)
{
    return strcmp(table->format, "delta") == 0 ? "version" : "snapshot";
}
