#include "coordinator/tables/fleet.h"

#include "coordinator/cli/output.h"
#include "coordinator/cli/stop.h"
#include "core/base/text.h"

#include <pthread.h>

enum { DEFAULT_PARALLEL_TABLES = 4 };

const lv_option lv_fleet_options[] = {
    {.name = "tables-from",
     .value = "FILE",
     .help = "the tables in this file, one a line, or on standard input for -",
     .repeatable = true,
     .from_environment = true},
    {.name = "discover",
     .value = "PREFIX",
     .help = "every table below this directory or URL; with --catalog, in this namespace",
     .repeatable = true,
     .from_environment = true},
    {.name = "parallel-tables",
     .value = "N",
     .help = "tables to work on at once, over the same workers (default 4)",
     .from_environment = true},
    {0},
};

typedef struct fleet_run {
    lv_fleet *fleet;
    const lv_args *args;
    bool json, text;
    pthread_mutex_t lock; /* for all below */
    size_t started, finished;
    int64_t by_status[LV_STOPPED + 1];
    lv_progress progress;
} fleet_run;

bool lv_fleet_gather(lv_fleet *fleet, const lv_args *args, lv_error *err)
{
    lv_context *context = lv_context_new(args);
    context->stop = lv_stop_flag();
    bool ok = fleet->names.count > 0 || lv_table_names_gather(context, &fleet->names, err);
    lv_context_destroy(&context);
    fleet->alone =
        fleet->names.count == 1 && !lv_args_has(args, "tables-from") && !lv_args_has(args, "discover");
    return ok;
}

static void report(fleet_run *run, lv_turn *turn, const lv_error *err)
{
    const lv_fleet *fleet = run->fleet;
    lv_json_set_cstr(turn->json, "status", lv_status_name(err->code));
    lv_json_set_cstr(turn->json, "reason", err->code == LV_OK ? NULL : err->message);
    pthread_mutex_lock(&run->lock);
    run->by_status[lv_exit_status(err->code)]++;
    if (fleet->collect)
        fleet->collect(fleet->context, turn->json);
    if (run->json)
        lv_print_json(turn->json);
    else if (run->text && !fleet->alone)
        lv_print("%-9s%-*s  %s", lv_status_name(err->code), (int)strlen(fleet->columns),
                 lv_buf_cstr(&turn->cells), turn->shown);
    /* A stop reaches every table that is left, and is said once at the end. */
    if (err->code != LV_OK && (fleet->alone || err->code != LV_STOPPED || err->advice[0]))
        lv_log_error(fleet->alone ? NULL : turn->shown, err);
    if (!fleet->alone)
        lv_progress_update(&run->progress, (int64_t)++run->finished, LV_UNSET);
    pthread_mutex_unlock(&run->lock);
}

static void take_turn(fleet_run *run, lv_context *context, const char *name)
{
    lv_fleet *fleet = run->fleet;
    lv_buf shown = {0};
    lv_progress silent = {0};
    lv_location_add_redacted(&shown, lv_str_of(name));
    lv_turn turn = {context,
                    name,
                    lv_buf_cstr(&shown),
                    fleet->alone,
                    fleet->alone ? &run->progress : &silent,
                    lv_json_new_object(),
                    {0}};
    lv_json_set_cstr(turn.json, "table", turn.shown);
    lv_json_set(turn.json, "status", NULL);
    lv_json_set(turn.json, "reason", NULL);
    context->label = fleet->alone ? NULL : turn.shown;
    lv_error err = {0};
    if (fleet->run(fleet->context, &turn, &err))
        err.code = LV_OK;
    else if (err.code == LV_OK || (err.code == LV_USAGE && !fleet->alone))
        err.code = LV_FAILED;
    context->label = NULL;
    report(run, &turn, &err);
    json_object_put(turn.json);
    lv_buf_release(&turn.cells);
    lv_buf_release(&shown);
}

static void *take_turns(void *shared)
{
    fleet_run *run = shared;
    lv_context *context = lv_context_new(run->args);
    for (;;) {
        pthread_mutex_lock(&run->lock);
        size_t index = run->started++;
        pthread_mutex_unlock(&run->lock);
        if (index >= run->fleet->names.count)
            break;
        take_turn(run, context, run->fleet->names.items[index]);
    }
    lv_context_destroy(&context);
    return NULL;
}

static void summarise(const fleet_run *run)
{
    static const lv_code statuses[] = {LV_OK, LV_REFUSED, LV_FAILED, LV_STOPPED};
    lv_buf counts = {0};
    for (size_t i = 0; i < LV_COUNT(statuses); i++)
        if (run->by_status[statuses[i]] || statuses[i] == LV_OK)
            lv_buf_printf(&counts, "%s%s %s", i ? ", " : "", lv_text_count(run->by_status[statuses[i]]).text,
                          lv_status_name(statuses[i]));
    if (run->text)
        lv_print("%s: %s.", lv_text_amount((int64_t)run->fleet->names.count, "table").text,
                 lv_buf_cstr(&counts));
    lv_buf_release(&counts);
    lv_error stop;
    if (run->by_status[LV_STOPPED] && !lv_stop_check(&stop))
        lv_log(LV_LOG_WARNING, NULL, "%s; running the same command again finishes the rest", stop.message);
}

bool lv_fleet_run(lv_fleet *fleet, const lv_args *args, lv_error *err)
{
    int64_t parallel = DEFAULT_PARALLEL_TABLES;
    if (!lv_args_number(args, "parallel-tables", 1, 256, &parallel, err))
        return false;
    fleet_run run = {.fleet = fleet,
                     .args = args,
                     .json = lv_args_has(args, "json"),
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .progress = lv_progress_new()};
    run.text = !run.json && !fleet->silent;
    if (!fleet->alone && run.text)
        lv_print("%-9s%s  table", "status", fleet->columns);
    lv_progress_begin(&run.progress, "working", "tables", (int64_t)fleet->names.count);

    /* This thread takes turns too, so a thread that cannot be started costs only speed. */
    LV_ARRAY(pthread_t) threads = {0};
    for (pthread_t thread; threads.count + 1 < LV_MIN((size_t)parallel, fleet->names.count) &&
                           pthread_create(&thread, NULL, take_turns, &run) == 0;)
        LV_PUSH(threads, thread);
    take_turns(&run);
    for (size_t i = 0; i < threads.count; i++)
        pthread_join(threads.items[i], NULL);
    free(threads.items);
    lv_progress_end(&run.progress);
    if (!fleet->alone)
        summarise(&run);

    static const lv_code gravest_first[] = {LV_USAGE, LV_FAILED, LV_STOPPED, LV_REFUSED};
    for (size_t i = 0; i < LV_COUNT(gravest_first); i++)
        if (run.by_status[gravest_first[i]])
            return lv_fail(err, gravest_first[i], "%s", "");
    return true;
}

bool lv_fleet_gather_and_run(lv_fleet *fleet, const lv_args *args, lv_error *err)
{
    bool ok = lv_fleet_gather(fleet, args, err) && lv_fleet_run(fleet, args, err);
    lv_table_names_release(&fleet->names);
    return ok;
}
