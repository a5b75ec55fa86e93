#include "coordinator/run/resume.h"

#include "coordinator/cli/output.h"
#include "coordinator/run/file_at.h"
#include "coordinator/run/stored_plan.h"
#include "core/base/text.h"

#include <inttypes.h>

#define REST_SUFFIX ".rest"

/* A plan that the user asked for stays as it was made, so what is left of it goes beside it. */
static void choose_location(const lv_run *run, lv_buf *location)
{
    const char *plan = lv_args_text(run->turn->context->args, "plan");
    plan = plan ? plan : run->request->plan_source;
    if (!plan) {
        lv_buf_printf(location, "%s/lakevac-%016" PRIx64 REST_SUFFIX, lv_temporary_directory(),
                      lv_random_u64(run->table->host));
        return;
    }
    lv_buf name = {0};
    lv_location_add_redacted(&name, lv_str_of(plan));
    lv_location_add_suffixed(location, plan,
                             lv_str_ends(lv_buf_str(&name), LV_STR(REST_SUFFIX)) ? "" : REST_SUFFIX);
    lv_buf_release(&name);
}

/* The plan holds the rest, and the time limit is for the user to choose anew. */
static bool is_for_resuming(const char *option)
{
    static const char *const kept[] = {
        "workers",         "concurrency", "listen",  "key-file",    "min-workers", "delete-batch",
        "max-delete-rate", "receipt",     "metrics", "commit-meta", "json",        "log-format"};
    for (size_t i = 0; i < LV_COUNT(kept); i++)
        if (strcmp(option, kept[i]) == 0)
            return true;
    return false;
}

static bool save_rest(const lv_run *run, const lv_spool *left, lv_buf *command)
{
    lv_buf location = {0}, shown = {0};
    lv_error err;
    choose_location(run, &location);
    bool saved = lv_stored_plan_save(run, left, lv_buf_cstr(&location), &err);
    if (saved) {
        lv_location_add_redacted(&shown, lv_buf_str(&location));
        lv_buf_add(command, LV_STR("lakevac apply "));
        lv_text_add_shell_word(command, lv_buf_str(&shown));
        lv_args_add_options(run->turn->context->args, is_for_resuming, command);
    } else {
        lv_warn(run->table->host, "%s", err.message);
    }
    lv_buf_release(&location);
    lv_buf_release(&shown);
    return saved;
}

void lv_resume_offer(const lv_run *run, const lv_spool *left, lv_error *stop)
{
    lv_buf command = {0};
    bool saved = left && save_rest(run, left, &command);
    if (!saved && run->turn->alone)
        lv_args_add_command(run->turn->context->args, (const char *[]){"max-runtime", NULL}, &command);
    if (command.size) {
        lv_json_set_str(run->turn->json, "resume", lv_buf_str(&command));
        lv_error_set_advice(stop, "To resume%s: %s", saved ? " without listing again" : "",
                            lv_buf_cstr(&command));
    }
    lv_buf_release(&command);
}
