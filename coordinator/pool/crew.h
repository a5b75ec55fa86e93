/* The pool's workers, and the ways to reach them: its own processes and remote ones over a link, and the
 * embedded one. Unless told otherwise, it starts no process until a run has outgrown the embedded worker.
 * It belongs to one thread at a time, and processes die with the thread that started them. */
#pragma once

#include "coordinator/cli/args.h"
#include "coordinator/schedule/scheduler.h"

typedef struct lv_crew lv_crew;

/* Reads --workers, --min-workers, --listen and --key-file, and fills in the options that follow from them. */
lv_crew *lv_crew_new(const lv_args *args, lv_scheduler_options *options, lv_error *err);
/* Ends the local workers. */
void lv_crew_destroy(lv_crew **crew);

typedef enum lv_demand { LV_DEMAND_NONE, LV_DEMAND_DISK, LV_DEMAND_PROCESSES } lv_demand;

/* Starts, retires or restarts workers to suit the demand. Call it before lv_crew_report. */
LV_MUST_USE bool lv_crew_muster(lv_crew *crew, lv_demand demand, int64_t now_ms, lv_error *err);
/* Passes what the workers have sent to the scheduler. */
void lv_crew_report(lv_crew *crew, lv_scheduler *scheduler);
/* Lets the embedded worker work, or waits for a message, for `fd` or for the time. Returns whether `fd` can
 * be read. */
bool lv_crew_wait(lv_crew *crew, int fd, int timeout_ms);
